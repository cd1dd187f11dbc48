#include "python/native/call/parameters.h"

#include <fmt/core.h>

#include <utility>

#include "python/native/reflect/live_environment.h"
#include "python/native/reflect/trace.h"
#include "runtime/errors.h"

namespace pyker::python {
namespace {

/// A scalar may become one of its own kind or of a later one.
int kind_of(abi::DType type) {
  return type == abi::DType::Bool ? 0 : abi::is_integer(type) ? 1 : abi::is_float(type) ? 2 : 3;
}

}  // namespace

Parameters::Parameters(nb::handle function, const nb::tuple& annotations, std::string kernel_name)
    : kernel_name_(std::move(kernel_name)) {
  const nb::object code = function.attr("__code__");
  const nb::object variables = code.attr("co_varnames");
  positional_only_count_ = nb::cast<std::size_t>(code.attr("co_posonlyargcount"));
  positional_count_ = nb::cast<std::size_t>(code.attr("co_argcount"));
  for (const nb::handle annotation : annotations) {
    name_objects_.emplace_back(variables[names_.size()]);
    names_.push_back(to_string(name_objects_.back()));
    const bool is_const = !annotation.is_none() && nb::cast<bool>(annotation.attr("is_const"));
    const int vector_length = annotation.is_none() ? 0 : nb::cast<int>(annotation.attr("lanes"));
    marks_.push_back(is_const ? kConstParameter : vector_length > 0 ? kVectorParameter : kPlainParameter);
    std::optional<Annotation>& slot = annotations_.emplace_back();
    if (annotation.is_none() || is_const) continue;
    const nb::object rank = annotation.attr("rank");
    slot = {{abi::dtype_named(to_string(annotation.attr("dtype"))).value(),
             rank.is_none() ? abi::ArgumentType::kScalar : nb::cast<int>(rank),
             nb::cast<bool>(annotation.attr("weak"))},
            annotation.attr("scalar_class"),
            vector_length};
  }
}

int Parameters::position_of(nb::handle keyword) const {
  for (std::size_t index = positional_only_count_; index < names_.size(); ++index) {
    if (name_objects_[index].is(keyword) ||
        PyUnicode_Compare(name_objects_[index].ptr(), keyword.ptr()) == 0) {
      return static_cast<int>(index);
    }
  }
  return -1;
}

Values Parameters::match(nb::handle function, const nb::args& args, const nb::kwargs& kwargs,
                         LaunchKeywords& keywords) const {
  if (args.size() > positional_count_) {
    throw runtime::WrongType(fmt::format("{}() takes {} positional argument{} but {} were given",
                                         kernel_name_, positional_count_, positional_count_ == 1 ? "" : "s",
                                         args.size()));
  }
  Values values;
  values.reserve(names_.size());
  for (const nb::handle argument : args) values.push_back(classify(nb::borrow(argument)));
  values.resize(names_.size());

  for (const auto& [name, argument] : kwargs) {
    const int position = position_of(name);
    if (position < 0) {
      keywords.take(name, argument, kernel_name_);
    } else if (values[position].kind == Value::Kind::Missing) {
      values[position] = classify(nb::borrow(argument));
    } else {
      throw runtime::WrongType(
          fmt::format("{}() got multiple values for argument '{}'", kernel_name_, names_[position]));
    }
  }

  for (std::size_t index = 0; index < values.size(); ++index) {
    Value& value = values[index];
    if (value.kind == Value::Kind::Missing) {
      const Route route{index < positional_count_ ? Route::Kind::Default : Route::Kind::KeywordDefault, 0,
                        static_cast<int>(index), name_objects_[index]};
      value = classify(follow(route, function));
    }
    if (value.kind == Value::Kind::Missing) {
      throw runtime::WrongType(fmt::format("{}() is missing the argument '{}'", kernel_name_, names_[index]));
    }
    if (annotations_[index]) apply_annotation(index, value);
  }
  return values;
}

void Parameters::apply_annotation(std::size_t index, Value& value) const {
  const auto& [wanted, scalar_class, vector_length] = *annotations_[index];
  const auto is_scalar = [&] {
    return value.kind == Value::Kind::Number || value.kind == Value::Kind::Complex;
  };
  const bool is_typed = is_scalar() || value.kind == Value::Kind::Array;
  if (is_typed && value.type == wanted) {
    const int length = vector_length == 0 ? 0 : nb::cast<int>(value.object.attr("shape")[wanted.rank - 1]);
    if (length == vector_length) return;
    throw runtime::WrongType(
        fmt::format("{}(): '{}' is annotated with vectors of {}, but its last axis has the length {}",
                    kernel_name_, names_[index], vector_length, length));
  }

  // An int of any size, or an enumeration's member, may still fit the annotated type.
  const bool is_other_int = value.kind == Value::Kind::Other && PyLong_Check(value.object.ptr());
  const int given_kind = is_other_int ? 1 : kind_of(value.type.dtype);
  if (!wanted.is_array() && (is_other_int || is_scalar()) && given_kind <= kind_of(wanted.dtype)) {
    // By way of a Python int, which NumPy checks for overflow where it would wrap one of its own.
    const nb::object source = abi::is_integer(wanted.dtype) ? nb::int_(value.object) : value.object;
    try {
      value = classify(scalar_class(source));
    } catch (nb::python_error& error) {
      if (!error.matches(PyExc_OverflowError)) throw;
      throw std::overflow_error(fmt::format("{}(): the argument '{}' does not fit {}", kernel_name_,
                                            names_[index], abi::to_string(wanted)));
    }
    if (is_scalar()) return;
  }
  if (value.kind == Value::Kind::Other) refuse_argument(kernel_name_, names_[index], value);
  throw runtime::WrongType(fmt::format(
      "{}(): '{}' is annotated {}, but the argument is {}", kernel_name_, names_[index],
      abi::to_string(wanted), is_typed ? abi::to_string(value.type) : Py_TYPE(value.object.ptr())->tp_name));
}

}  // namespace pyker::python
