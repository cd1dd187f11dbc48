// The functions that make arrays inside a kernel.
#include "frontend/lower/arrays/arrays.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/budget.h"
#include "frontend/lower/builtins/calls.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/lower/values/subscripts.h"

namespace pyker::frontend {
namespace {

using Call = const LibraryCall&;

std::vector<Extent> shape_given(Code& code, const Value& given) {
  if (given.kind == Value::Kind::Tuple) check_rank(code, given.elements.size());
  std::vector<Extent> shape;
  for (const Value& size : given.kind == Value::Kind::Tuple ? given.elements : std::vector{given}) {
    const Expr length = code.cheap(to_index(code, size, "an array's length"), "length");
    if (!length->uniform && !size.number.limit) {
      code.refuse("the size of this array must be known at launch, and the same for all items",
                  "make it of the largest size that any item needs, and use a slice of it");
    }
    // A length that has a limit is another array's.
    if (!length->uniform) {
      shape.push_back({length, size.number.limit});
      continue;
    }
    const bool is_natural =
        length->kind == ir::Node::Kind::Input && length->input.kind != abi::Input::Kind::Scalar;
    if (!is_natural)
      code.check(ir::binary(Op::GreaterEqual, length, ir::integer(0)), "ValueError",
                 "negative dimensions are not allowed");
    shape.push_back({length, is_natural ? length : ir::binary(Op::Max, length, ir::integer(0))});
  }
  return shape;
}

std::optional<DType> dtype_given(Call call, const Value& given) {
  const std::optional<DType> type = dtype_of(given);
  if (!type && !given.is_none())
    call.code.refuse(fmt::format("{}() needs the dtype of a number, not {}", call.name, describe(given)));
  return type;
}

/// A vector type stands for its element type and one more axis.
Array layout_given(Call call, const Value& shape_value, const Value& dtype) {
  std::vector<Extent> shape = shape_given(call.code, shape_value);
  const auto vector =
      dtype.is_object(Object::Kind::Library) ? vector_type_named(dtype.object.name) : std::nullopt;
  if (vector) shape.push_back({ir::integer(vector->second), ir::integer(vector->second)});
  Array layout = whole_array(
      Array::kNoBuffer, vector ? vector->first : dtype_given(call, dtype).value_or(DType::Float64), shape);
  layout.has_named_parts = vector && call.name.ends_with("_array");
  return layout;
}

/// What the function's name says that it is filled with, unless `given` does.
Value new_array(Call call, const Array& layout, const Value* given) {
  const bool is_empty = given == nullptr && !call.name.starts_with("zeros") && !call.name.starts_with("ones");
  const Value fill = given != nullptr ? *given : python_int(call.name.starts_with("ones") ? 1 : 0);
  const bool is_python =
      fill.kind == Value::Kind::Number && fill.number.weak && abi::is_integer(fill.number.dtype());
  Value array = filled(
      call.code, shape_of(layout),
      is_python ? converted_for(call.code, fill, layout.dtype) : cast_element(call.code, fill, layout.dtype));
  array.array.is_empty = is_empty;
  array.array.has_named_parts = layout.has_named_parts;
  return array;
}

Value from_shape(Call call) {
  const std::vector<Value> x = call.match({"shape", "dtype"}, 1);
  return new_array(call, layout_given(call, x[0], x[1]), nullptr);
}

Value full(Call call) {
  const std::vector<Value> x = call.match({"shape", "fill_value", "dtype"}, 2);
  const auto of_type = [&](const Value& dtype) {
    return new_array(call, layout_given(call, x[0], dtype), &x[1]);
  };
  if (!x[2].is_none()) return of_type(x[2]);
  return for_each_dtype(call.code, x[1], [&](DType dtype) { return of_type(dtype_value(dtype)); });
}

Value like(Call call) {
  const bool has_fill = call.name == "full_like";
  const std::vector<Value> x =
      has_fill ? call.match({"a", "fill_value", "dtype"}, 2) : call.match({"a", "dtype"}, 1);
  Array layout = to_array(call.code, x[0]).array;
  layout.dtype = dtype_given(call, x.back()).value_or(layout.dtype);
  return new_array(call, layout, has_fill ? &x[1] : nullptr);
}

Value local_array(Call call) {
  Code& code = call.code;
  const std::vector<Value> x = call.match({"shape", "dtype"}, 1);
  if (code.session.loop_depth > 0)
    code.refuse("a local array cannot be made inside a loop",
                "make it before the loop, and pass it to any helper that needs it");
  const Array layout = layout_given(call, x[0], x[1]);
  const std::vector<Extent> shape = shape_of(layout);
  if (!std::ranges::all_of(shape, [](const Extent& extent) { return extent.length->uniform; }))
    code.refuse("the size of a local array must be known at launch");
  code.module().observes_group = true;
  Array array =
      whole_array(code.module().add_buffer("", layout.dtype, ir::Buffer::Space::Local, room_for(shape)),
                  layout.dtype, shape);
  array.has_named_parts = layout.has_named_parts;
  return Value::of_array(std::move(array));
}

Value copy_of(Code& code, const Value& array) {
  if (!array.is_array()) return array;
  if (array.array.rank() == 0) return filled(code, {}, load_element(code, array));
  return elementwise(code, {array}, [](Code&, const std::vector<Value>& x) { return x[0]; });
}

Value convert(Call call) {
  const std::vector<Value> x = call.match({"object", "dtype"}, 1);
  const Value source = x[0].is_special("generator") ? Value::tuple(unpack(call.code, x[0])) : x[0];
  const auto of_type = [&](DType dtype) {
    Value array = to_array(call.code, source, dtype);
    if (source.is_array() && call.name != "asarray") array = copy_of(call.code, array);
    array.array.has_named_parts = false;
    return array;
  };
  const std::optional<DType> dtype = dtype_given(call, x[1]);
  return dtype ? of_type(*dtype) : for_each_dtype(call.code, source, of_type);
}

Value as_type(Call call) {
  const std::vector<Value> x = call.match({"self", "dtype"}, 2);
  const DType type = dtype_given(call, x[1]).value_or(DType::Float64);
  return x[0].is_array() ? copy_of(call.code, to_array(call.code, x[0], type))
                         : cast_element(call.code, x[0], type);
}

Value flattened(Call call) {
  call.expect(1);
  Code& code = call.code;
  const Value array = to_array(code, call.arguments[0]);
  if (array.array.rank() == 1) return call.name == "ravel" ? array : copy_of(code, array);
  if (call.name == "ravel")
    code.refuse("in a kernel, only a 1-D array can be ravelled",
                "use .flat[k] for a view, or .flatten() for a copy");
  const Number size = size_of(array.array);
  return from_indices(code, {code.cheap(size.expr), size.limit ? size.limit : size.expr}, array.array.dtype,
                      Value::special("flat", {array}),
                      [](Code& where, const std::vector<Value>& x) { return get_item(where, x[0], x[1]); });
}

Value arange(Call call) {
  Code& code = call.code;
  const bool has_dtype = call.keywords == std::vector<std::string>{"dtype"};
  if (!has_dtype) call.expect(1, 3);
  const Value range = call_library(code, "builtins.range",
                                   {{call.arguments.begin(), call.arguments.end() - (has_dtype ? 1 : 0)}});
  const DType type =
      has_dtype ? dtype_given(call, call.arguments.back()).value_or(DType::Int64) : DType::Int64;
  return from_indices(
      code, shape_given(code, length(code, range))[0], type, range,
      [](Code& where, const std::vector<Value>& x) { return sequence_of(where, x[0]).at(x[1].number.expr); });
}

Value transposed(Call call) {
  call.expect(1);
  Value array = to_array(call.code, call.arguments[0]);
  std::ranges::reverse(array.array.axes);
  return array;
}

Value item(Call call) {
  call.expect(1);
  Value scalar = call.arguments[0];
  if (!scalar.is_scalar()) call.code.refuse("in a kernel, only a number has item()", "index the array");
  const DType type = type_of(scalar).dtype;
  return call_library(call.code,
                      abi::is_complex(type) ? "builtins.complex"
                      : abi::is_float(type) ? "builtins.float"
                      : type == DType::Bool ? "builtins.bool"
                                            : "builtins.int",
                      {{scalar}});
}

}  // namespace

std::optional<std::pair<DType, int>> vector_type_named(std::string_view name) {
  constexpr std::string_view kPrefix = "pyker.vector.";
  if (!name.starts_with(kPrefix) || name.find('.', kPrefix.size()) != std::string_view::npos)
    return std::nullopt;
  const std::size_t cross = name.rfind('x');
  return std::pair(*abi::dtype_named(name.substr(kPrefix.size(), cross - kPrefix.size())),
                   std::stoi(std::string(name.substr(cross + 1))));
}

Value make_vector(const LibraryCall& call, DType element, int lanes) {
  call.expect(0, LibraryCall::kAny);
  Code& code = call.code;
  const auto& arguments = call.arguments;
  const auto is_unsized = [](const Value& value) {
    return value.array.rank() > 0 && !ir::is_constant(value.array.axes[0].length);
  };
  if (std::ranges::count_if(arguments, is_unsized) > 1)
    code.refuse("only one part of a vector may be an array whose length is not constant",
                "give the lanes one by one");
  std::vector<std::vector<Value>> parts;
  std::int64_t missing = lanes;
  for (const Value& argument : arguments) {
    missing -= std::ssize(parts.emplace_back(argument.is_scalar()   ? std::vector{argument}
                                             : is_unsized(argument) ? std::vector<Value>()
                                                                    : unpack(code, argument)));
  }
  std::vector<Value> values;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (is_unsized(arguments[index]))
      parts[index] = unpack(code, arguments[index], std::max<std::int64_t>(missing, 0));
    values.insert(values.end(), parts[index].begin(), parts[index].end());
  }
  if (arguments.empty() || (arguments.size() == 1 && arguments[0].is_scalar()))
    values.assign(lanes, arguments.empty() ? python_int(0) : code.cheap(arguments[0]));
  if (std::ssize(values) != lanes)
    code.refuse(fmt::format("this vector has {} lanes, but is given {} values", lanes, values.size()));
  Value vector = to_array(code, Value::tuple(std::move(values)), element);
  if (vector.array.rank() != 1) code.refuse("a vector is made of numbers, tuples and 1-D arrays");
  vector.array.has_named_parts = true;
  return vector;
}

void add_arrays(LibraryTable& table) {
  table["numpy.empty"] = table["numpy.zeros"] = table["numpy.ones"] =
      table["pyker.private_array"] = {from_shape};
  table["numpy.empty_like"] = table["numpy.zeros_like"] = table["numpy.ones_like"] =
      table["numpy.full_like"] = {like};
  table["numpy.full"] = {full};
  table["pyker.local_array"] = {local_array};
  table["numpy.array"] = table["numpy.asarray"] = table["numpy.copy"] = {convert};
  table["ndarray.astype"] = {as_type};
  table["ndarray.ravel"] = table["numpy.ravel"] = table["ndarray.flatten"] = {flattened};
  table["ndarray.transpose"] = table["numpy.transpose"] = {transposed};
  table["numpy.arange"] = {arange};
  table["ndarray.item"] = {item};
  table["ndarray.copy"] = {[](Call call) {
    call.expect(1);
    return copy_of(call.code, call.arguments[0]);
  }};
  table["pyker.prelude.make_vector"] = {[](Call call) {
    Value vector = to_array(call.code, call.arguments[0]);
    vector.array.has_named_parts = true;
    return vector;
  }};
}

}  // namespace pyker::frontend
