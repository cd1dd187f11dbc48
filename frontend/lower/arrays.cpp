#include "frontend/lower/arrays.h"

#include <fmt/core.h>

#include "frontend/lower/conversions.h"
#include "frontend/lower/library.h"
#include "ir/builtins.h"

namespace pyker::frontend {
namespace {

using InputKind = abi::Input::Kind;

/// The index, checked and counted from the start.
Expr position(Code& code, const Array& array, const Value& index) {
  const Expr length = length_of(array, 0);
  const Expr value = code.cheap(to_index(code, index, "an array index"), "index");
  const auto known = ir::integer_value(value);
  if (code.options.boundscheck) {
    const Expr not_too_low =
        known >= 0 ? ir::boolean(true) : ir::binary(Op::GreaterEqual, value, ir::unary(Op::Negate, length));
    const Expr not_too_high = known && *known < 0 ? ir::boolean(true) : ir::binary(Op::Less, value, length);
    code.check(ir::binary(Op::And, not_too_low, not_too_high), "IndexError",
               fmt::format("index {{0}} is out of bounds for axis {} of '{}' with size {{1}}",
                           array.indices.size(), code.module().buffers[array.buffer].name),
               {value, length});
  }
  if (!known) return ir::call(ir::builtin("wrap_index"), {value, length});
  return *known < 0 ? ir::binary(Op::Subtract, length, ir::unary(Op::Negate, value)) : value;
}

Expr size_of(const Array& array) {
  if (array.indices.empty() && array.rank() > 1) return ir::input({InputKind::Size, array.argument});
  Expr size = ir::integer(1);
  for (int axis = 0; axis < array.rank(); ++axis)
    size = ir::plain_binary(Op::Multiply, size, length_of(array, axis));
  return size;
}

}  // namespace

Expr length_of(const Array& array, int axis) {
  return ir::input({InputKind::Shape, array.argument, static_cast<int>(array.indices.size()) + axis});
}

Array index_array(Code& code, Array array, const Value& index) {
  const std::vector<Value> indices = index.kind == Value::Kind::Tuple ? index.elements : std::vector{index};
  if (static_cast<int>(indices.size()) > array.rank()) {
    code.refuse(fmt::format("too many indices: the array has {} dimension{}, but {} given", array.rank(),
                            array.rank() == 1 ? "" : "s",
                            indices.size() == 1 ? "one is" : fmt::format("{} are", indices.size())));
  }
  for (const Value& each : indices) array.indices.push_back(position(code, array, each));
  return array;
}

Expr element_of(const Array& array) {
  std::vector<Expr> address;
  for (int axis = 0; axis < array.full_rank; ++axis) {
    address.push_back(array.indices[axis]);
    address.push_back(ir::input({InputKind::Stride, array.argument, axis}));
  }
  return ir::load(array.buffer, array.dtype, std::move(address));
}

Value array_attribute(Code& code, const Array& array, const std::string& name) {
  if (name == "size") return python_int(size_of(array));
  if (name == "ndim") return python_int(array.rank());
  if (name == "itemsize") return python_int(abi::size_of(array.dtype));
  if (name == "dtype") return dtype_value(array.dtype);
  if (name != "shape") {
    code.refuse(fmt::format("a kernel cannot use an array's '{}'", name),
                "it can index an array, and read its shape, size, ndim, itemsize and dtype.type");
  }
  std::vector<Value> lengths;
  lengths.reserve(array.rank());
  for (int axis = 0; axis < array.rank(); ++axis) lengths.emplace_back(python_int(length_of(array, axis)));
  return Value::tuple(std::move(lengths));
}

}  // namespace pyker::frontend
