// Views of arrays: indexing, slicing, and reaching one element.
#pragma once

#include <string>
#include <vector>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// The length of an axis, and a uniform bound on it.
struct Extent {
  Expr length;
  Expr limit;
};

std::vector<Extent> shape_of(const Array& array);
/// The number of elements that a buffer needs for the shape: uniform, and at least 1.
Expr room_for(const std::vector<Extent>& shape);
/// All of a buffer that has the shape in C order.
Array whole_array(int buffer, DType dtype, const std::vector<Extent>& shape);
/// Whether the view has its root's axes, in order and from their starts.
bool shows_root(const Array& array);

Number length_of(const Array& array, int axis);
Number size_of(const Array& array);

/// The index, checked and counted from the start. `where` says of what, for the message.
Expr checked_position(Code& code, const Value& index, const Expr& length, const std::string& where);
/// `array[index]`, of rank 0 if it is one element. `name` is for messages.
Array index_array(Code& code, Array array, const Value& index, const std::string& name);
/// The view at indices along the first axes that are known to be in range.
Array at_indices(Array array, const std::vector<Expr>& indices);
/// `array.flat[index]`
Array at_flat_index(Code& code, const Array& array, const Value& index);

/// The element of an array of rank 0.
Value load_element(Code& code, const Value& array);
/// The Load for a view of rank 0 of a buffer with real elements.
Expr element_of(const Array& array);
/// The value as `array[i] = value` converts it; a Complex if the array's type is.
Value converted_for(Code& code, const Value& value, DType dtype);
/// Stores a value of its type to a view of rank 0. `mark` is the Store's.
void store_element(Code& code, const Array& array, const Value& value, int mark = 0);

/// A view of one field of some records.
Value field_view(const Code& code, const Value& records, const std::string& name);

}  // namespace pyker::frontend
