// The arrays of a whole program: their memory, their order in it, and the Parallel loops that fill them.
#pragma once

#include "frontend/lower/arrays/array_expressions.h"

namespace pyker::frontend {

/// For each axis, as ir/heap.h counts it. 0 is for an axis that has no say, since it has one element.
using AxisOrder = std::vector<int>;

AxisOrder c_order(std::size_t rank);
AxisOrder order_of(const Array& array);
/// The order that NumPy gives the result of an element-wise operation on the arrays among `operands`.
AxisOrder common_order(const std::vector<Value>& operands, std::size_t rank);
/// An axis of one element is the slowest, so that the fastest is one that has a unit stride.
AxisOrder with_ones_outermost(const AxisOrder& order, const std::vector<Extent>& shape);
/// The axes, from the slowest in memory.
std::vector<int> slowest_first(const AxisOrder& order);

/// Changes the order of an expression that shows all its root.
void set_order(Array& expression, const AxisOrder& order);

Extent extent_of(const Expr& length);

/// All of an expression's elements, which have no memory yet.
Array lazy_layout(DType dtype, const std::vector<Extent>& shape, const AxisOrder& order);
/// All of the array that has the handle.
Array heap_array(const Code& code, const Expr& handle, DType dtype, const std::vector<Extent>& shape,
                 const AxisOrder& order);
Array allocate(Code& code, const std::string& name, DType dtype, const std::vector<Extent>& shape,
               const AxisOrder& wanted);
Array argument_array(const Code& code, const Object& argument);

/// A new array with the elements of an array or of an expression, in the order that it has.
Value copy_to_heap(Code& code, const Value& source, const std::string& name = "temporary");

/// The length that two axes broadcast to. Raises ValueError if they do not.
Extent broadcast_extents(Code& code, const Extent& first, const Extent& second);
/// A view of the array with the shape, which it is known to broadcast to.
Value broadcast_view(Code& code, Value array, const std::vector<Extent>& shape);

/// Stores a number, or the elements of an array that has the target's shape, in a Parallel loop.
void fill(Code& code, const Array& target, const Value& source, bool is_new = false);

/// A Parallel loop over the `axes` of `shape`, in that order. Their places in `indices` get its indices.
void for_each_in_parallel(Code& code, const std::vector<Extent>& shape, const std::vector<int>& axes,
                          std::vector<Expr>& indices, const std::function<void()>& visit);

}  // namespace pyker::frontend
