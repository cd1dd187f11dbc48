// The functions that make arrays inside a kernel.
#include "frontend/lower/arrays/views.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/arrays/reshape.h"
#include "frontend/lower/budget.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/lower/values/subscripts.h"
#include "frontend/program/heap_arrays.h"

namespace pyker::frontend {
namespace {

using Call = const LibraryCall&;

std::vector<Extent> shape_given(Code& code, const Value& given) {
  if (given.kind == Value::Kind::Tuple) check_rank(code, given.elements.size());
  std::vector<Extent> shape;
  for (const Value& size : given.kind == Value::Kind::Tuple ? given.elements : std::vector{given}) {
    const Expr length = code.cheap(to_index(code, size, "an array's length"), "length");
    if (!length->uniform && !size.number.limit && !code.is_in_program()) {
      code.refuse("the size of this array must be known at launch, and the same for all items",
                  "make it of the largest size that any item needs, and use a slice of it");
    }
    // A length that has a limit is another array's.
    if (!length->uniform && size.number.limit) {
      shape.push_back({length, size.number.limit});
      continue;
    }
    const bool is_natural =
        length->kind == ir::Node::Kind::Input && length->input.kind != abi::Input::Kind::Scalar;
    if (!is_natural)
      code.check(ir::binary(Op::GreaterEqual, length, ir::integer(0)), "ValueError",
                 "negative dimensions are not allowed");
    shape.push_back(is_natural || code.is_in_program()
                        ? extent_of(length)
                        : Extent{length, ir::binary(Op::Max, length, ir::integer(0))});
  }
  return shape;
}

std::optional<DType> dtype_given(Call call, const Value& given) {
  const std::optional<DType> type = dtype_of(given);
  if (!type && !given.is_none())
    call.code.refuse(fmt::format("{}() needs the dtype of a number, not {}", call.name, describe(given)));
  return type;
}

/// A vector type stands for its element type and one more axis. NumPy's own arrays have no swizzles.
Array layout_given(Call call, const Value& shape_value, const Value& dtype, bool has_swizzles) {
  std::vector<Extent> shape = shape_given(call.code, shape_value);
  const bool is_vector = dtype.is_object(Object::Kind::Library) && is_vector_type(dtype.object.name);
  const ir::Type type =
      is_vector ? *library_type(dtype.object.name) : dtype_given(call, dtype).value_or(DType::Float64);
  if (is_vector) shape.push_back({ir::integer(type.lanes), ir::integer(type.lanes)});
  Array layout = whole_array(Array::kNoBuffer, type.element, shape);
  layout.has_named_parts = is_vector && has_swizzles;
  return layout;
}

/// What a new array holds; empty if its elements are not set.
using Fill = std::optional<Value>;

Value new_array(Call call, const Array& layout, const Fill& given) {
  const Value fill = given.value_or(python_int(0));
  const bool is_python =
      fill.kind == Value::Kind::Number && fill.number.weak && abi::is_integer(fill.number.dtype());
  Value array = filled(
      call.code, shape_of(layout),
      is_python ? converted_for(call.code, fill, layout.dtype) : cast_element(call.code, fill, layout.dtype));
  array.array.is_empty = !given;
  array.array.has_named_parts = layout.has_named_parts;
  return array;
}

Value from_shape(const Fill& fill, bool has_swizzles, Call call) {
  const std::vector<Value> x = call.match({"shape", "dtype"}, 1);
  return new_array(call, layout_given(call, x[0], x[1], has_swizzles), fill);
}

Value full(Call call) {
  const std::vector<Value> x = call.match({"shape", "fill_value", "dtype"}, 2);
  const auto of_type = [&](const Value& dtype) {
    return new_array(call, layout_given(call, x[0], dtype, false), x[1]);
  };
  if (!x[2].is_none()) return of_type(x[2]);
  return for_each_dtype(call.code, x[1], [&](DType dtype) { return of_type(Value::dtype(dtype)); });
}

Value new_like(Call call, const Value& model, const Value& dtype, const Fill& fill) {
  const Value like = to_array(call.code, model);
  Array layout = like.array;
  layout.dtype = dtype_given(call, dtype).value_or(layout.dtype);
  Value array = new_array(call, layout, fill);
  if (call.code.is_in_program()) set_order(array.array, common_order({like}, layout.axes.size()));
  return array;
}

Value like(const Fill& fill, Call call) {
  const std::vector<Value> x = call.match({"a", "dtype"}, 1);
  return new_like(call, x[0], x[1], fill);
}

Value full_like(Call call) {
  const std::vector<Value> x = call.match({"a", "fill_value", "dtype"}, 2);
  return new_like(call, x[0], x[2], x[1]);
}

Value local_array(Call call) {
  Code& code = call.code;
  const std::vector<Value> x = call.match({"shape", "dtype"}, 1);
  if (code.session.loop_depth > 0)
    code.refuse("a local array cannot be made inside a loop",
                "make it before the loop, and pass it to any helper that needs it");
  const Array layout = layout_given(call, x[0], x[1], true);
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
  const Value source = x[0].is_special(Special::Generator) ? Value::tuple(unpack(call.code, x[0])) : x[0];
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
  if (call.name == "ravel" && code.is_in_program()) code.refuse("this array cannot be ravelled in place");
  if (call.name == "ravel") return reshaped_in_kernel(code, array, {python_int(-1)});
  const Number size = size_of(array.array);
  return from_indices(code, {code.cheap(size.expr), size.limit ? size.limit : size.expr}, array.array.dtype,
                      Value::special(Special::Flat, {array}),
                      [](Code& where, const std::vector<Value>& x) { return get_item(where, x[0], x[1]); });
}

Value reshape(bool is_method, Call call) {
  if (call.code.is_in_program()) call.code.refuse("this array cannot be reshaped in place");
  if (is_method) call.expect(2, LibraryCall::kAny);
  const std::vector<Value> x = is_method ? call.arguments : call.match({"a", "shape"}, 2);
  const bool is_tuple = x.size() == 2 && x[1].kind == Value::Kind::Tuple;
  const std::vector<Value> lengths = is_tuple ? x[1].elements : std::vector(x.begin() + 1, x.end());
  check_rank(call.code, lengths.size());
  return reshaped_in_kernel(call.code, to_array(call.code, x[0]), lengths);
}

Value upper_bound(Call call) {
  const Number& length = call.arguments[0].number;
  return length.limit && !call.code.is_in_program() ? python_int(length.limit) : python_int(length.expr);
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

/// A vector type has OpenCL's name, such as float4, unless that is a scalar type's. It is then like int32x8.
void add_vector_types(LibraryTable& table) {
  for (const DType element : all_dtypes()) {
    if (element == DType::Bool || abi::is_complex(element)) continue;
    for (const int length : {2, 3, 4, 8, 16}) {
      std::string name = fmt::format("{}{}", abi::storage_name_of(element), length);
      if (abi::dtype_named(name)) name = fmt::format("{}x{}", abi::name_of(element), length);
      const ir::Type type(element, length);
      table["pyker." + name] = {.lower = [type](Call call) { return make_vector(call, type); }, .type = type};
    }
  }
}

}  // namespace

Value make_vector(const LibraryCall& call, ir::Type type) {
  call.expect(0, LibraryCall::kAny);
  Code& code = call.code;
  const auto& arguments = call.arguments;
  const auto is_unsized = [](const Value& value) {
    return value.array.rank() > 0 && !ir::is_constant(value.array.axes[0].length);
  };
  if (std::ranges::count_if(arguments, is_unsized) > 1)
    code.refuse("only one part of a vector may be an array whose length is not constant",
                "give the components one by one");
  std::vector<std::vector<Value>> parts;
  std::int64_t missing = type.lanes;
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
    values.assign(type.lanes, arguments.empty() ? python_int(0) : code.cheap(arguments[0]));
  if (std::ssize(values) != type.lanes)
    code.refuse(
        fmt::format("this vector has {} components, but is given {} values", type.lanes, values.size()));
  Value vector = to_array(code, Value::tuple(std::move(values)), type.element);
  if (vector.array.rank() != 1) code.refuse("a vector is made of numbers, tuples and 1-D arrays");
  vector.array.has_named_parts = true;
  return vector;
}

void add_arrays(LibraryTable& table) {
  for (const auto& [name, fill] : {std::pair<std::string, Fill>{"numpy.empty", std::nullopt},
                                   {"numpy.zeros", python_int(0)},
                                   {"numpy.ones", python_int(1)}}) {
    table[name] = {std::bind_front(from_shape, fill, false)};
    table[name + "_like"] = {std::bind_front(like, fill)};
  }
  table["numpy.ndarray"] = table["pyker.ndarray"] = table["numpy.empty"];
  table["numpy.full"] = {full};
  table["numpy.full_like"] = {full_like};
  table["pyker.private_array"] = {std::bind_front(from_shape, std::nullopt, true)};
  table["pyker.local_array"] = {local_array, kNeedsWorkItem};
  add_vector_types(table);
  table["numpy.array"] = table["numpy.asarray"] = table["numpy.copy"] = {convert};
  table["ndarray.astype"] = {as_type};
  table["ndarray.ravel"] = table["numpy.ravel"] = table["ndarray.flatten"] = {flattened};
  table["ndarray.transpose"] = table["numpy.transpose"] = {transposed};
  table["ndarray.reshape"] = {std::bind_front(reshape, true)};
  table["numpy.reshape"] = {std::bind_front(reshape, false)};
  table["pyker.prelude.upper_bound"] = {upper_bound};
  table["numpy.arange"] = {arange};
  table["ndarray.item"] = {item};
  table["ndarray.copy"] = {[](Call call) {
    call.expect(1);
    Value copy = copy_of(call.code, call.arguments[0]);
    if (call.code.is_in_program()) set_order(copy.array, c_order(copy.array.axes.size()));
    return copy;
  }};
  table["pyker.prelude.make_vector"] = {[](Call call) {
    Value vector = to_array(call.code, call.arguments[0]);
    vector.array.has_named_parts = true;
    return vector;
  }};
}

}  // namespace pyker::frontend
