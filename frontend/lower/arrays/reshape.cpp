#include "frontend/lower/arrays/reshape.h"

#include <algorithm>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/subscripts.h"

namespace pyker::frontend {
namespace {

using ir::binary;
using ir::integer;

std::vector<Extent> checked_shape(Code& code, const Array& array, const std::vector<Value>& lengths) {
  const Number size = size_of(array);
  const Expr total = code.cheap(size.expr, "size");
  std::vector<Extent> shape;
  std::optional<std::size_t> open;
  Expr known = integer(1);
  Expr is_valid = ir::boolean(true);
  for (const Value& each : lengths) {
    const Expr length = code.cheap(to_index(code, each, "an array's length"), "length");
    shape.push_back({length, length->uniform ? binary(Op::Max, length, integer(0)) : each.number.limit});
    if (ir::integer_value(length) == -1 && !open) {
      open = shape.size() - 1;
      continue;
    }
    if (!shape.back().limit)
      code.refuse("the lengths of this shape must be known at launch, or be -1",
                  "leave the one that varies as -1");
    is_valid = binary(Op::And, is_valid, binary(Op::GreaterEqual, length, integer(0)));
    known = ir::bounded_product(known, binary(Op::Max, length, integer(0)));
  }
  known = code.cheap(known, "size");
  const Expr divisor = binary(Op::Max, known, integer(1));
  const Expr fits = open ? binary(Op::And, binary(Op::Greater, known, integer(0)),
                                  binary(Op::Equal, binary(Op::Modulo, total, divisor), integer(0)))
                         : binary(Op::Equal, known, total);
  code.check(binary(Op::And, is_valid, fits), "ValueError",
             "cannot reshape an array of size {0} into this shape", {total});
  if (open) {
    const Expr length =
        shape.size() == 1 ? total : code.cheap(binary(Op::FloorDivide, total, divisor), "length");
    shape[*open] = {length, length->uniform ? length : size.limit ? size.limit : size.expr};
  }
  return shape;
}

/// Whether it is all of an array that the kernel has made, with no gaps.
bool is_packed(const Code& code, const Array& array) {
  if (array.is_expression() || code.module().buffers[array.buffer].argument >= 0 || !shows_root(array))
    return false;
  const Array packed = whole_array(array.buffer, array.dtype, shape_of(array));
  for (std::size_t axis = 0; axis < array.axes.size(); ++axis) {
    const Expr& length = array.axes[axis].length;
    const bool is_full = ir::same(length, array.axes[axis].limit) || length->uniform;
    if ((axis > 0 && !is_full) || !ir::same(array.roots[axis].stride, packed.roots[axis].stride))
      return false;
  }
  return true;
}

/// The axes of `shape` all go along `line`.
std::vector<Array::Axis> split(const Array::Axis& line, const std::vector<Extent>& shape) {
  std::vector<Array::Axis> axes(shape.size());
  Expr step = line.step;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    axes[axis] = {shape[axis].length, shape[axis].limit, line.root, step};
    step = binary(Op::Multiply, step, shape[axis].length);
  }
  return axes;
}

}  // namespace

Value reshaped_in_kernel(Code& code, const Value& array, const std::vector<Value>& lengths) {
  const std::vector<Extent> shape = checked_shape(code, array.array, lengths);
  Value view = array;
  Array& result = view.array;
  result.has_named_parts = false;
  std::erase_if(result.axes, [](const Array::Axis& axis) { return ir::integer_value(axis.length) == 1; });
  if (!result.is_expression() && result.axes.size() <= 1) {
    result.axes = split(result.axes.empty() ? Array::Axis{.step = integer(1)} : result.axes[0], shape);
    return view;
  }
  if (is_packed(code, array.array)) {
    const Expr size = code.module().buffers[result.buffer].length;
    result.roots = {{integer(0), size, integer(1)}};
    result.axes = split({.root = 0, .step = integer(1)}, shape);
    return view;
  }
  std::vector<Value> source{Value::special(Special::Flat, {array})};
  for (const Extent& extent : shape) source.emplace_back(python_int(extent.length));
  Value copy = from_function(
      code, shape, result.dtype, Value::tuple(std::move(source)),
      [](Code& where, const std::vector<Value>& x) {
        Expr position = integer(0);
        for (std::size_t axis = 0; axis < x[1].elements.size(); ++axis) {
          position = ir::plain_binary(
              Op::Add, ir::plain_binary(Op::Multiply, position, x[0].elements[axis + 1].number.expr),
              x[1].elements[axis].number.expr);
        }
        return get_item(where, x[0].elements[0], python_int(position));
      });
  copy.array.stands_for_view =
      array.array.stands_for_view || !(result.is_expression() || result.is_temporary);
  return copy;
}

}  // namespace pyker::frontend
