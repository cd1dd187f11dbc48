#include "frontend/program/heap_arrays.h"

#include <numeric>

#include "frontend/program/state.h"
#include "ir/heap.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using ir::binary;
using ir::integer;
using InputKind = abi::Input::Kind;

/// A last axis up to this length is built in, so that its loops unroll.
constexpr std::int64_t kLongestShortRow = 4;

Expr equals(const Expr& length, const Expr& other) {
  return ir::same(length, other) ? ir::boolean(true) : binary(Op::Equal, length, other);
}

bool is_one(const Expr& length) { return ir::integer_value(length) == 1; }

AxisOrder from_slowest_first(const std::vector<int>& axes) {
  AxisOrder order(axes.size());
  for (std::size_t place = 0; place < axes.size(); ++place)
    order[axes[place]] = static_cast<int>(axes.size() - place);
  return order;
}

/// NumPy's insertion sort: an axis moves inwards only past those that all operands with a say put outside it.
AxisOrder agreed_order(const std::vector<AxisOrder>& votes, std::size_t rank) {
  std::vector<int> fastest_first(rank);
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  for (std::size_t next = 1; next < rank; ++next) {
    std::size_t place = next;
    for (std::size_t other = next; other-- > 0;) {
      bool is_faster = false;
      bool is_slower = false;
      for (const AxisOrder& vote : votes) {
        const int own = vote[fastest_first[next]];
        const int others = vote[fastest_first[other]];
        if (own != 0 && others != 0) (own < others ? is_faster : is_slower) = true;
      }
      if (is_slower) break;
      if (is_faster) place = other;
    }
    const auto moved = fastest_first.begin() + static_cast<std::ptrdiff_t>(next);
    std::rotate(fastest_first.begin() + static_cast<std::ptrdiff_t>(place), moved, moved + 1);
  }
  return from_slowest_first({fastest_first.rbegin(), fastest_first.rend()});
}

}  // namespace

AxisOrder with_ones_outermost(const AxisOrder& order, const std::vector<Extent>& shape) {
  std::vector<int> axes = slowest_first(order);
  std::stable_partition(axes.begin(), axes.end(), [&](int axis) { return is_one(shape[axis].length); });
  return from_slowest_first(axes);
}

AxisOrder c_order(std::size_t rank) { return agreed_order({}, rank); }

AxisOrder order_of(const Array& array) {
  return ir::transformed(array.axes, [&](const Array::Axis& axis) {
    if (axis.root < 0 || is_one(axis.length) || is_one(axis.limit) || ir::integer_value(axis.step) == 0)
      return 0;
    return static_cast<int>(*ir::integer_value(array.roots[axis.root].stride));
  });
}

AxisOrder common_order(const std::vector<Value>& operands, std::size_t rank) {
  std::vector<AxisOrder> votes;
  for (const Value& operand : operands) {
    if (!operand.is_array()) continue;
    AxisOrder& vote = votes.emplace_back(order_of(operand.array));
    vote.insert(vote.begin(), rank - vote.size(), 0);
  }
  return agreed_order(votes, rank);
}

std::vector<int> slowest_first(const AxisOrder& order) {
  const AxisOrder whole = agreed_order({order}, order.size());
  std::vector<int> axes(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis)
    axes[order.size() - whole[axis]] = static_cast<int>(axis);
  return axes;
}

void set_order(Array& expression, const AxisOrder& order) {
  for (std::size_t axis = 0; axis < order.size(); ++axis)
    expression.roots[axis].stride = integer(order[axis]);
}

Extent extent_of(const Expr& length) { return {length, length->uniform ? length : integer(abi::kSizeLimit)}; }

Array lazy_layout(DType dtype, const std::vector<Extent>& shape, const AxisOrder& order) {
  Array array{.dtype = dtype};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    array.roots.push_back({integer(0), integer(abi::kSizeLimit), integer(order[axis])});
    array.axes.push_back({shape[axis].length, shape[axis].limit, array.rank(), integer(1)});
  }
  return array;
}

Array heap_array(const Code& code, const Expr& handle, DType dtype, const std::vector<Extent>& shape,
                 const AxisOrder& order) {
  Array array = lazy_layout(dtype, shape, order);
  array.buffer = ir::heap_of(code.module(), dtype);
  array.has_handle = true;
  array.roots.insert(array.roots.begin(), {handle, integer(abi::kSizeLimit), integer(0)});
  for (Array::Axis& axis : array.axes) ++axis.root;
  return array;
}

Array allocate(Code& code, const std::string& name, DType dtype, const std::vector<Extent>& shape,
               const AxisOrder& wanted) {
  const AxisOrder order = with_ones_outermost(wanted, shape);
  std::vector<Expr> values;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    values.insert(values.end(), {shape[axis].length, integer(order[axis])});
  const Expr handle = code.module().add_variable(name, DType::Int64);
  code.add(ir::Stmt::Kind::Allocate, std::move(values), ir::heap_of(code.module(), dtype)).targets = {handle};
  return heap_array(code, handle, dtype, shape, order);
}

Array argument_array(const Code& code, const Object& argument) {
  const abi::Layout& layout = *code.session.program->environment.facts().arguments[argument.argument].layout;
  const int rank = layout.rank();
  const auto along = [&](InputKind kind, int axis) { return ir::input({kind, argument.argument, axis}); };
  std::vector<Extent> shape;
  AxisOrder vote(rank);
  for (int axis = 0; axis < rank; ++axis) {
    const Expr length = along(InputKind::Shape, axis);
    const std::int64_t now = layout.shape[axis];
    const std::int64_t longest_built_in = rank < 2 ? 0 : axis == rank - 1 ? kLongestShortRow : 1;
    const bool is_built_in = longest_built_in > 0 && !code.session.program->environment.is_made_up() &&
                             assume(code, binary(Op::LessEqual, length, integer(longest_built_in))) &&
                             assume(code, equals(length, integer(now)));
    shape.push_back(extent_of(is_built_in ? integer(now) : length));
    if (now == 1) continue;
    for (int other = 0; other < rank; ++other) {
      const auto is_inside = std::pair(std::abs(layout.strides[other]), axis) <=
                             std::pair(std::abs(layout.strides[axis]), other);
      if (layout.strides[axis] != 0 && is_inside) ++vote[axis];
    }
  }
  // The same order must come of any call that passes the guards.
  for (int axis = 0; axis < rank; ++axis) {
    if (rank < 2 || is_one(shape[axis].length)) continue;
    const auto size = [&](int each) { return ir::unary(Op::Abs, along(InputKind::Stride, each)); };
    assume(code, equals(size(axis), integer(0)));
    for (int later = axis + 1; later < rank; ++later) {
      if (!is_one(shape[later].length)) assume(code, binary(Op::GreaterEqual, size(axis), size(later)));
    }
  }
  return heap_array(code, ir::argument_handle(argument.argument), argument.type.dtype, shape,
                    with_ones_outermost(agreed_order({vote}, rank), shape));
}

Value copy_to_heap(Code& code, const Value& source, const std::string& name) {
  const Array& array = source.array;
  Array copy = allocate(code, name, array.dtype, shape_of(array), common_order({source}, array.axes.size()));
  copy.has_named_parts = array.has_named_parts;
  if (!array.is_empty) fill(code, copy, source, true);
  return Value::of_array(std::move(copy));
}

Extent broadcast_extents(Code& code, const Extent& first, const Extent& second) {
  const Expr one = integer(1);
  if (is_one(second.length)) return first;
  if (is_one(first.length)) return second;
  const Expr are_equal = equals(first.length, second.length);
  if (assume_equal_lengths(code, are_equal)) return ir::is_constant(second.length) ? second : first;
  if (are_equal->uniform && assume(code, equals(second.length, one))) return first;
  if (are_equal->uniform && assume(code, equals(first.length, one))) return second;
  code.check(binary(Op::Or, are_equal, binary(Op::Or, equals(first.length, one), equals(second.length, one))),
             "ValueError", "operands could not be broadcast together: an axis has the lengths {0} and {1}",
             {first.length, second.length});
  // A length that is known to be no 1 is the result's, which keeps that uniform.
  for (const Extent* known : {&first, &second}) {
    if (assume(code, ir::unary(Op::Not, equals(known->length, one)))) return *known;
  }
  return extent_of(code.cheap(ir::select(equals(first.length, one), second.length, first.length), "length"));
}

Value broadcast_view(Code& code, Value array, const std::vector<Extent>& shape) {
  std::vector<Array::Axis>& axes = array.array.axes;
  axes.insert(axes.begin(), shape.size() - axes.size(), {integer(1), integer(1), -1, integer(1)});
  for (std::size_t place = 0; place < shape.size(); ++place) {
    Array::Axis& axis = axes[place];
    const Expr is_whole = equals(axis.length, shape[place].length);
    if (is_one(axis.length) || (is_whole->uniform && !assume_equal_lengths(code, is_whole))) {
      axis.root = -1;
    } else if (!is_whole->uniform) {
      axis.step = code.let("step", ir::select(is_whole, axis.step, integer(0)));
    }
    axis.length = shape[place].length;
    axis.limit = shape[place].limit;
  }
  return array;
}

void for_each_in_parallel(Code& code, const std::vector<Extent>& shape, const std::vector<int>& axes,
                          std::vector<Expr>& indices, const std::function<void()>& visit) {
  std::vector<Expr> counters;
  std::vector<Expr> lengths;
  for (const int axis : axes) {
    indices[axis] = integer(0);
    if (is_one(shape[axis].length)) continue;
    const std::string name(1, static_cast<char>('i' + axis % 6));
    indices[axis] = counters.emplace_back(code.module().add_variable(name, DType::Int64));
    lengths.push_back(shape[axis].length);
  }
  code.parallel(std::move(counters), lengths, code.capture(visit));
}

void fill(Code& code, const Array& target, const Value& source, bool is_new) {
  std::vector<Expr> indices(target.axes.size());
  for_each_in_parallel(code, shape_of(target), slowest_first(order_of(target)), indices, [&] {
    const Value element = cast_element(
        code,
        source.is_array()
            ? load_element(code, Value::of_array(at_indices(source.array, indices), source.elements))
            : source,
        target.dtype);
    store_element(code, at_indices(target, indices), element, is_new ? ir::Stmt::kInitialising : 0);
  });
}

}  // namespace pyker::frontend
