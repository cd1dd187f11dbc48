// Work on whole arrays. An element-wise expression is evaluated only where its elements are wanted, unless
// it must be kept: under a name, for a function, or across a store.
#pragma once

#include "frontend/lower/arrays/views.h"

namespace pyker::frontend {

/// `function` of the operands' elements, with broadcasting. Operands that are no arrays go to it as they are.
/// If it gives a tuple, so does this.
Value elementwise(Code& code, std::vector<Value> operands, const ElementFunction& function);

/// The shape that the arrays among the operands broadcast to.
std::vector<Extent> common_shape(Code& code, const std::vector<Value>& operands);

/// An array of the shape, each of whose elements is `value`, a NumPy number.
Value filled(Code& code, const std::vector<Extent>& shape, const Value& value);

/// An array whose element at a tuple of indices is `function({source, indices})`, converted to `dtype`.
Value from_function(Code& code, const std::vector<Extent>& shape, DType dtype, const Value& source,
                    const ElementFunction& function);

/// A vector whose element `k` is `function({source, k})`, converted to `dtype`.
Value from_indices(Code& code, const Extent& extent, DType dtype, const Value& source,
                   const ElementFunction& function);

/// As `np.asarray(value)`, for an array, a number, or a tuple or range of those.
Value to_array(Code& code, const Value& value, std::optional<DType> dtype = {});

/// The array that `make` gives for the type that NumPy would hold the value in. That may depend on the path,
/// as for a float32 sum that began as `0.0`.
Value for_each_dtype(Code& code, const Value& value, const std::function<Value(DType)>& make);

/// Refuses an array that `stands_for_view`.
void require_keepable(const Code& code, const Array& array);

/// The value, with each expression in it written to a temporary array.
Value materialised(Code& code, const Value& value, const std::string& name = "temporary");

/// The source without any leading axes that the target lacks, after checking that it fits.
Value fitted_to(Code& code, const Array& target, Value source);

/// As `target[...] = value`.
void assign_array(Code& code, const Array& target, const Value& value);

/// As `scalar.astype(dtype)`: nothing is checked.
Value cast_element(Code& code, const Value& scalar, DType dtype);

}  // namespace pyker::frontend
