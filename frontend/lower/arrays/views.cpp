#include "frontend/lower/arrays/views.h"

#include <fmt/core.h>

#include <limits>
#include <span>

#include "frontend/diagnostic.h"
#include "frontend/lower/arrays/slices.h"
#include "frontend/lower/budget.h"
#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/program/state.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

void advance(Array& array, const Array::Axis& axis, const Expr& count) {
  if (axis.root < 0) return;
  Expr& start = array.roots[axis.root].start;
  start = ir::plain_binary(Op::Add, start, ir::plain_binary(Op::Multiply, count, axis.step));
}

/// The number of axes that `...` stands for.
int axes_left_over(const Code& code, const std::vector<Value>& indices, int rank) {
  const auto ellipses =
      std::ranges::count_if(indices, [](const Value& each) { return each.is_library("builtins.Ellipsis"); });
  if (ellipses > 1) code.refuse("an index can have only one '...'");
  const auto used = std::ssize(indices) - ellipses - std::ranges::count_if(indices, &Value::is_none);
  if (used > rank) {
    code.refuse(fmt::format("too many indices: the array has {} dimension{}, but {} given", rank,
                            rank == 1 ? "" : "s", used == 1 ? "one is" : fmt::format("{} are", used)));
  }
  return rank - static_cast<int>(used);
}

Value element_of_operand(Code& code, const Value& operand, const std::vector<Array::RootAxis>& place) {
  if (operand.is_special(Special::Index))
    return Value::tuple(
        ir::transformed(place, [](const Array::RootAxis& root) { return Value(python_int(root.start)); }));
  if (!operand.is_array()) return operand;
  std::vector<Expr> indices;
  const std::size_t skipped = place.size() - operand.array.axes.size();
  for (const Array::Axis& axis : operand.array.axes) {
    const Array::RootAxis& root = place[skipped + indices.size()];
    // The expression's root has, in place of a stride, the length that its operands were broadcast to.
    // A program's operands have been given that length.
    const bool is_whole =
        code.is_in_program() || ir::same(axis.length, root.stride) || ir::integer_value(axis.length) > 1;
    indices.push_back(is_whole ? root.start
                      : ir::integer_value(axis.length) == 1
                          ? ir::integer(0)
                          : ir::call(ir::builtin("broadcast_index"), {root.start, axis.length}));
  }
  return load_element(code, Value::of_array(at_indices(operand.array, indices), operand.elements));
}

}  // namespace

std::vector<Extent> shape_of(const Array& array) {
  std::vector<Extent> shape;
  shape.reserve(array.axes.size());
  for (const Array::Axis& axis : array.axes) shape.push_back({axis.length, axis.limit});
  return shape;
}

Expr room_for(const std::vector<Extent>& shape) {
  Expr room = ir::integer(1);
  for (const Extent& extent : shape) room = ir::bounded_product(room, extent.limit);
  return ir::binary(Op::Max, room, ir::integer(1));
}

Array whole_array(int buffer, DType dtype, const std::vector<Extent>& shape) {
  Array array{.buffer = buffer, .dtype = dtype, .roots = std::vector<Array::RootAxis>(shape.size())};
  Expr stride = ir::integer(1);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    array.roots[axis] = {ir::integer(0), shape[axis].limit, stride};
    stride = ir::plain_binary(Op::Multiply, stride, shape[axis].limit);
  }
  for (const Extent& extent : shape)
    array.axes.push_back({extent.length, extent.limit, array.rank(), ir::integer(1)});
  return array;
}

bool shows_root(const Array& array) {
  for (int axis = 0; axis < array.rank(); ++axis) {
    const Array::Axis& each = array.axes[axis];
    if (each.root != axis || ir::integer_value(each.step) != 1 ||
        ir::integer_value(array.roots[axis].start) != 0)
      return false;
  }
  return array.axes.size() == array.roots.size();
}

Number length_of(const Array& array, int axis) {
  const Array::Axis& each = array.axes[axis];
  return {each.length, true, std::nullopt, each.length->uniform ? nullptr : each.limit};
}

Number size_of(const Array& array) {
  Expr size = ir::integer(1);
  bool is_argument = array.rank() > 1 && array.axes.size() == array.roots.size();
  for (const Array::Axis& axis : array.axes) {
    size = ir::plain_binary(Op::Multiply, size, axis.length);
    is_argument =
        is_argument && axis.root >= 0 && std::ranges::count(array.axes, axis.root, &Array::Axis::root) == 1 &&
        array.buffer != Array::kNoBuffer && axis.length->kind == ir::Node::Kind::Input &&
        axis.length->input ==
            abi::Input{abi::Input::Kind::Shape, array.roots[axis.root].stride->input.argument, axis.root} &&
        array.roots[axis.root].stride->input.kind == abi::Input::Kind::Stride;
  }
  if (is_argument)
    return python_int(ir::input({abi::Input::Kind::Size, array.axes[0].length->input.argument}));
  return {size, true, std::nullopt, size->uniform ? nullptr : room_for(shape_of(array))};
}

Expr checked_position(Code& code, const Value& index, const Expr& length, const std::string& where) {
  const Expr value = code.cheap(to_index(code, index, "an array index"), "index");
  const auto known = ir::integer_value(value);
  if (code.options.boundscheck && !code.is_prelude) {
    const Expr not_too_low =
        known >= 0 ? ir::boolean(true) : ir::binary(Op::GreaterEqual, value, ir::unary(Op::Negate, length));
    const Expr not_too_high = known && *known < 0 ? ir::boolean(true) : ir::binary(Op::Less, value, length);
    code.check(ir::binary(Op::And, not_too_low, not_too_high), "IndexError",
               fmt::format("index {{0}} is out of bounds for {} with size {{1}}", where), {value, length});
  }
  if (!known) return ir::call(ir::builtin("wrap_index"), {value, length});
  return *known < 0 ? ir::binary(Op::Subtract, length, ir::unary(Op::Negate, value)) : value;
}

Array index_array(Code& code, Array array, const Value& index, const std::string& name) {
  const std::vector<Value> indices = index.kind == Value::Kind::Tuple ? index.elements : std::vector{index};
  const int left_over = axes_left_over(code, indices, array.rank());
  const std::vector<Array::Axis> axes = std::exchange(array.axes, {});
  auto next = axes.begin();
  for (const Value& each : indices) {
    if (each.is_none()) {
      array.axes.push_back({ir::integer(1), ir::integer(1), -1, ir::integer(1)});
    } else if (each.is_library("builtins.Ellipsis")) {
      array.axes.insert(array.axes.end(), next, next + left_over);
      next += left_over;
    } else if (each.is_special(Special::Slice)) {
      const SliceOfAxis slice = resolve_slice(code, each, {next->length, next->limit});
      advance(array, *next, slice.start);
      array.axes.push_back({slice.extent.length, slice.extent.limit, next->root,
                            ir::binary(Op::Multiply, next->step, slice.step)});
      ++next;
    } else {
      const bool shows_buffer = next->root >= 0 && array.buffer != Array::kNoBuffer && !array.has_handle;
      const std::string where = fmt::format("axis {}{}{}", shows_buffer ? next->root : next - axes.begin(),
                                            name.empty() ? "" : " of ", name);
      advance(array, *next, checked_position(code, each, next->length, where));
      ++next;
    }
  }
  array.axes.insert(array.axes.end(), next, axes.end());
  return array;
}

Array at_indices(Array array, const std::vector<Expr>& indices) {
  for (std::size_t axis = 0; axis < indices.size(); ++axis) advance(array, array.axes[axis], indices[axis]);
  array.axes.erase(array.axes.begin(), array.axes.begin() + std::ssize(indices));
  return array;
}

Array at_flat_index(Code& code, const Array& array, const Value& index) {
  Expr rest = checked_position(code, index, size_of(array).expr, "a flat array");
  std::vector<Expr> indices(array.axes.size());
  for (int axis = array.rank() - 1; axis > 0; --axis) {
    rest = code.cheap(rest, "position");
    indices[axis] = code.cheap(ir::plain_binary(Op::Modulo, rest, array.axes[axis].length), "index");
    rest = ir::plain_binary(Op::FloorDivide, rest, array.axes[axis].length);
  }
  if (array.rank() > 0) indices[0] = rest;
  return at_indices(array, indices);
}

Value load_element(Code& code, const Value& array) {
  const Array& view = array.array;
  if (view.is_expression()) {
    take_steps(code, std::ssize(array.elements));
    ProgramState* program = code.session.program;
    const Nesting nesting(program != nullptr ? &program->element_depth : nullptr);
    std::vector<Value> operands;
    operands.reserve(array.elements.size());
    for (const Value& operand : array.elements)
      operands.push_back(element_of_operand(code, operand, view.roots));
    return (*view.function)(code, operands);
  }
  if (!abi::is_complex(view.dtype)) return Number{element_of(view)};
  Array imaginary = view;
  imaginary.part = 1;
  return Value::complex({element_of(view)}, {element_of(imaginary)});
}

Expr element_of(const Array& array) {
  std::vector<Expr> address;
  for (const Array::RootAxis& root : array.roots) {
    address.push_back(root.start);
    address.push_back(root.stride);
  }
  return ir::load(array.buffer, abi::part_of(array.dtype), std::move(address), array.part);
}

Value converted_for(Code& code, const Value& value, DType dtype) {
  return code.for_each_case({value}, [&](const std::vector<Value>& cases) -> Value {
    Value scalar = cases[0];
    if (scalar.is_array() && scalar.array.rank() == 0) scalar = load_element(code, scalar);
    if (scalar.is_none() && abi::is_float(dtype))
      return Number{ir::real(std::numeric_limits<double>::quiet_NaN(), dtype)};
    if (abi::is_complex(dtype) && scalar.is_scalar()) return to_complex(code, scalar, {dtype, false});
    if (scalar.kind == Value::Kind::Complex && dtype == DType::Bool) return Number{truth(code, scalar)};
    return Number{to_element(code, scalar, dtype)};
  });
}

void store_element(Code& code, const Array& array, const Value& value, int mark) {
  const auto store = [&](const Array& view, const Expr& number) {
    code.add(ir::Stmt::Kind::Store, {element_of(view), number}, mark);
  };
  if (value.kind != Value::Kind::Complex) return store(array, value.number.expr);
  // The imaginary part may read the element that the real one replaces.
  const Expr imaginary = code.cheap(value.elements[1].number.expr, "imag");
  Array part = array;
  store(part, value.elements[0].number.expr);
  part.part = 1;
  store(part, imaginary);
}

Value field_view(const Code& code, const Value& records, const std::string& name) {
  const Value* whole = records.field(name);
  if (whole == nullptr)
    code.refuse(fmt::format("these records have no field '{}'", name), did_you_mean(name, records.fields));
  if (whole->kind == Value::Kind::Object) {
    code.refuse(fmt::format("the field '{}' is {}, which a kernel cannot use", name, whole->object.name),
                whole->object.note);
  }
  // A field's root has the records' axes, and then its own.
  Value view = *whole;
  const Array& outer = records.array;
  const int skipped = view.array.has_handle ? 1 : 0;
  for (std::size_t axis = 0; axis < outer.roots.size(); ++axis)
    view.array.roots[axis + skipped].start = outer.roots[axis].start;
  auto& axes = view.array.axes;
  axes.erase(axes.begin(), axes.begin() + std::ssize(outer.roots));
  axes.insert(axes.begin(), outer.axes.begin(), outer.axes.end());
  for (Array::Axis& axis : std::span(axes).first(outer.axes.size())) axis.root += axis.root < 0 ? 0 : skipped;
  return view;
}

}  // namespace pyker::frontend
