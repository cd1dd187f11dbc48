// Types as values: casts, dtypes, `isinstance` and `type`. All are decided at compile time.
#include <fmt/core.h>

#include <cmath>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/objects/classes.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;
using Call = const LibraryCall&;

char kind_letter(DType type) {
  return type == DType::Bool      ? 'b'
         : abi::is_signed(type)   ? 'i'
         : abi::is_unsigned(type) ? 'u'
         : abi::is_float(type)    ? 'f'
                                  : 'c';
}

Value type_of_value(const Code& code, const Value& value) {
  if (value.has_class()) return class_of(value);
  if (value.is_array()) return Value::library("numpy.ndarray");
  if (value.kind == Kind::Tuple) return Value::library("builtins.tuple");
  if (value.is_object(Object::Kind::String)) return Value::library("builtins.str");
  if (!value.is_scalar()) code.refuse(fmt::format("a kernel cannot take the type of {}", describe(value)));
  const NumberType type = type_of(value);
  return type.weak
             ? Value::library("builtins." + abi::to_string({type.dtype, abi::ArgumentType::kScalar, true}))
             : numpy_type(type.dtype);
}

/// Whether NumPy's type for `dtype` is derived from the type `name`. Empty if that is no type.
std::optional<bool> is_subtype(DType dtype, const std::string& name) {
  static const std::map<std::string_view, std::string_view> kKinds{
      {"numpy.generic", "biufc"},   {"numpy.number", "iufc"},       {"numpy.integer", "iu"},
      {"numpy.signedinteger", "i"}, {"numpy.unsignedinteger", "u"}, {"numpy.inexact", "fc"},
      {"numpy.floating", "f"},      {"numpy.complexfloating", "c"}, {"numpy.ndarray", ""},
      {"builtins.tuple", ""},       {"builtins.str", ""},           {"builtins.list", ""},
      {"builtins.bool", ""},        {"builtins.int", ""},           {"builtins.range", ""},
      {"builtins.slice", ""},       {"pyker.ndarray", ""}};
  if (const auto kinds = kKinds.find(name); kinds != kKinds.end())
    return kinds->second.find(kind_letter(dtype)) != std::string_view::npos;
  const std::optional<DType> exact = dtype_of(Value::library(name));
  return exact ? std::optional(*exact == dtype) : std::nullopt;
}

bool is_of_class(Code& code, const Value& value, const Value& type) {
  const int handle = type.object.handle;
  if (value.has_class() && value.object.handle == handle) return true;
  std::optional<bool> answer;
  if (type.object.has_instance_check || (value.is_none() && type.is_object(Object::Kind::Namespace))) {
    // A join may change a number's type, which classes such as numbers.Integral would show.
    const bool is_known = value.has_class() || value.is_none() ||
                          (type.is_object(Object::Kind::Class) &&
                           (value.is_scalar() || value.is_array() || value.kind == Kind::Tuple));
    if (is_known)
      answer = code.session.environment.is_subclass(
          value.is_none() ? value.object : type_of_value(code, value).object, handle);
  } else if (value.has_class()) {
    answer = std::ranges::count(code.session.class_info(value.object.handle).bases, handle) > 0;
  } else if (type.is_object(Object::Kind::Class) || value.kind != Kind::Object ||
             value.is_object(Object::Kind::String)) {
    answer = false;
  }
  if (answer) return *answer;
  code.refuse(fmt::format("a kernel cannot tell whether {} is an instance of '{}'", describe(value),
                          type.object.name),
              "test for a type of number, such as (int, np.integer), a tuple, np.ndarray or a dataclass");
}

bool is_instance(Code& code, const Value& value, const Value& type) {
  if (type.kind == Kind::Tuple)
    return std::ranges::any_of(type.elements,
                               [&](const Value& each) { return is_instance(code, value, each); });
  if (type.is_object(Object::Kind::Class) || type.is_object(Object::Kind::Namespace))
    return is_of_class(code, value, type);
  const std::string& name = type.object.name;
  if (!type.is_object(Object::Kind::Library) || !is_subtype(DType::Bool, name)) {
    code.refuse(fmt::format("in a kernel, isinstance() cannot test for {}", describe(type)),
                "test for a type of number, a tuple, np.ndarray or a dataclass");
  }
  if (value.is_list()) return name == "builtins.list";
  if (value.kind == Kind::Tuple) return name == "builtins.tuple";
  if (value.is_special(Special::Range)) return name == "builtins.range";
  if (value.is_special(Special::Slice)) return name == "builtins.slice";
  if (value.kind == Kind::Records)
    return name == (value.array.rank() > 0 ? "numpy.ndarray" : "numpy.generic");
  if (value.is_scalar() && !type_of(value).weak) return *is_subtype(type_of(value).dtype, name);
  if (!value.is_scalar() && !value.is_array() && !value.is_object(Object::Kind::String)) return false;
  const Value own = type_of_value(code, value);
  return own.is_library(name) || (own.is_library("builtins.bool") && name == "builtins.int");
}

DType required_dtype(Call call, const Value& value) {
  const std::optional<DType> type = dtype_of(value);
  if (!type) call.code.refuse(fmt::format("{}() needs a dtype, not {}", call.name, describe(value)));
  return *type;
}

Value builtin_type(Call call) {
  call.expect(1);
  return call.code.for_each_form(call.arguments,
                                 [&](const std::vector<Value>& x) { return type_of_value(call.code, x[0]); });
}

Value builtin_isinstance(Call call) {
  call.expect(2);
  return call.code.for_each_form(call.arguments, [&](const std::vector<Value>& x) {
    return python_bool(ir::boolean(is_instance(call.code, x[0], x[1])));
  });
}

Value type_limits(bool (*accepts)(DType), Call call) {
  const Value given = call.match({"dtype"}, 1)[0];
  const DType type =
      abi::part_of(given.kind == Kind::Number ? given.number.dtype() : required_dtype(call, given));
  if (!accepts(type)) call.code.refuse(fmt::format("{}() does not take {}", call.name, abi::name_of(type)));
  return Value::of_object({Object::Kind::TypeLimits, {type}});
}

Value cast(Call call, DType type) {
  call.expect(0, 1);
  Code& code = call.code;
  const Value value = call.arguments.empty() ? python_int(0) : call.arguments[0];
  if (value.kind == Kind::Tuple || value.is_array()) return to_array(code, value, type);
  if (abi::is_complex(type) || (value.kind == Kind::Complex && type == DType::Bool))
    return converted_for(code, value, type);
  if (value.is_object(Object::Kind::String))
    return cast({code, call.name, {call_library(code, "builtins.float", {{value}})}, {}}, type);
  return LibraryCall{code, call.name, {value}, {}}.on_numbers(
      1, [&](const std::vector<Number>& x) { return Number{construct(code, x[0], type)}; });
}

Value result_type(Call call) {
  call.expect(1, LibraryCall::kAny);
  return call.code.for_each_form(call.arguments, [&](const std::vector<Value>& forms) {
    NumberType common{DType::Bool, true};
    // Python's numbers give way only to all of NumPy's together.
    for (const bool weak : {false, true}) {
      for (const Value& form : forms) {
        const NumberType type =
            form.is_scalar() ? type_of(form)
                             : NumberType{form.is_array() ? form.array.dtype : required_dtype(call, form)};
        if (type.weak == weak) common = promote(call.code, common, type);
      }
    }
    return Value::dtype(common.dtype);
  });
}

Value reinterpret(Call call) {
  const std::vector<Value> given = call.match({"self", "dtype"}, 2);
  const DType to = required_dtype(call, given[1]);
  return LibraryCall{call.code, call.name, {given[0]}, {}}.on_numbers(1, [&](const std::vector<Number>& x) {
    const DType from = x[0].dtype();
    const auto is_plain = [](DType type) {
      return type != DType::Bool && type != DType::Float16 && !abi::is_complex(type);
    };
    if (abi::size_of(from) != abi::size_of(to) || !is_plain(from) || !is_plain(to)) {
      call.code.refuse(
          "in a kernel, view() goes between an integer, a float32 or a float64 and another of its size");
    }
    const bool is_wide = abi::size_of(to) == 8;
    Expr bits =
        abi::is_float(from) ? ir::call(ir::builtin(is_wide ? "as_long" : "as_int"), {x[0].expr}) : x[0].expr;
    return Number{abi::is_float(to) ? ir::call(ir::builtin(is_wide ? "as_double" : "as_float"), {bits})
                                    : ir::cast(to, bits)};
  });
}

std::optional<Value> dtype_attribute(DType type, std::string_view name) {
  if (name == "type") return numpy_type(type);
  if (name == "itemsize") return python_int(abi::size_of(type));
  if (name == "kind") return Value::string({kind_letter(type)});
  if (name == "name") return Value::string(std::string(abi::name_of(type)));
  return std::nullopt;
}

std::optional<Value> integer_limit(DType type, std::string_view name) {
  if (name == "bits") return python_int(std::int64_t{8} * abi::size_of(type));
  if (name == "min") return wide_constant(ir::Interval::of(type).low);
  if (name == "max") return wide_constant(ir::Interval::of(type).high);
  return std::nullopt;
}

std::optional<Value> float_limit(DType type, std::string_view name) {
  const int digits = type == DType::Float16 ? 10 : type == DType::Float32 ? 23 : 52;
  const int highest = type == DType::Float16 ? 15 : type == DType::Float32 ? 127 : 1023;
  const double largest = std::ldexp(2 - std::ldexp(1, -digits), highest);
  const std::map<std::string_view, double> reals{{"eps", std::ldexp(1, -digits)},
                                                 {"max", largest},
                                                 {"min", -largest},
                                                 {"tiny", std::ldexp(1, 1 - highest)},
                                                 {"smallest_normal", std::ldexp(1, 1 - highest)},
                                                 {"smallest_subnormal", std::ldexp(1, 1 - highest - digits)}};
  if (const auto found = reals.find(name); found != reals.end()) return Number{ir::real(found->second, type)};
  const std::map<std::string_view, int> counts{
      {"bits", 8 * abi::size_of(type)}, {"nmant", digits}, {"maxexp", highest + 1}, {"minexp", 1 - highest}};
  const auto found = counts.find(name);
  return found != counts.end() ? std::optional<Value>(python_int(found->second)) : std::nullopt;
}

}  // namespace

std::vector<DType> all_dtypes() {
  std::vector<DType> types;
  for (int number = 0; number <= static_cast<int>(DType::Complex128); ++number)
    types.push_back(static_cast<DType>(number));
  return types;
}

Value numpy_type(DType type) {
  return Value::library(type == DType::Bool ? "numpy.bool_" : fmt::format("numpy.{}", abi::name_of(type)));
}

std::optional<ir::Type> library_type(std::string_view name) { return library_row(name).type; }

bool is_vector_type(std::string_view name) { return library_type(name).value_or(ir::Type()).lanes > 1; }

std::optional<DType> dtype_of(const Value& value) {
  const std::string& name = value.object.name;
  if (value.is_object(Object::Kind::String)) {
    for (const DType type : all_dtypes()) {
      if (name == abi::name_of(type) || name == fmt::format("{}{}", kind_letter(type), abi::size_of(type)))
        return type;
    }
  }
  if (value.is_object(Object::Kind::DType)) return value.object.type.dtype;
  const auto type = value.is_object(Object::Kind::Library) ? library_type(name) : std::nullopt;
  return type && type->lanes == 1 ? std::optional(type->element) : std::nullopt;
}

Value type_attribute(const Code& code, const Value& holder, const std::string& name) {
  const DType type = holder.object.type.dtype;
  const auto find = holder.is_object(Object::Kind::DType) ? dtype_attribute
                    : abi::is_float(type)                 ? float_limit
                                                          : integer_limit;
  if (const std::optional<Value> value = find(type, name)) return *value;
  code.refuse_attribute(fmt::format("in a kernel, {} has no attribute '{}'", describe(holder), name),
                        "read it outside the kernel, and keep it in a global");
}

void add_types(LibraryTable& table) {
  for (const DType type : all_dtypes())
    table[numpy_type(type).object.name] = {.lower = [type](Call call) { return cast(call, type); },
                                           .type = type};
  table["numpy.result_type"] = table["numpy.promote_types"] = {result_type};
  table["ndarray.view"] = {reinterpret};
  table["numpy.dtype"] = {
      [](Call call) { return Value::dtype(required_dtype(call, call.match({"dtype"}, 1)[0])); }};
  table["builtins.type"] = {builtin_type, kShowsLists};
  table["builtins.isinstance"] = {builtin_isinstance, kShowsLists};
  table["numpy.issubdtype"] = {[](Call call) -> std::optional<Value> {
    call.expect(2);
    const std::optional<DType> exact = dtype_of(call.arguments[1]);
    const DType type = required_dtype(call, call.arguments[0]);
    const std::optional<bool> answer =
        exact ? *exact == type : is_subtype(type, call.arguments[1].object.name);
    return answer ? std::optional<Value>(python_bool(ir::boolean(*answer))) : std::nullopt;
  }};
  table["numpy.finfo"] = {std::bind_front(type_limits, abi::is_float)};
  table["numpy.iinfo"] = {std::bind_front(type_limits, abi::is_integer)};
}

}  // namespace pyker::frontend
