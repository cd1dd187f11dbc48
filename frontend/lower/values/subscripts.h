// `base[index]`, on anything that can be indexed.
#pragma once

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

Value get_item(Code& code, const Value& base, const Value& index);

/// Whether `base[index] = value` stores to no view, and so takes `set_item`.
bool has_no_place(Code& code, const Value& base, const Value& index);
void set_item(Code& code, const Value& base, const Value& index, const Value& value);

/// The view of an array or of records that `base[index] = ...` stores to.
Value place_of_item(Code& code, const Value& base, const Value& index);
/// What reading a place gives: its element if it has rank 0, or else the view itself.
Value read_place(Code& code, const Value& place);
void write_place(Code& code, const Value& place, const Value& value);

/// `elements[index]`, for an index that is not negative and in range.
Value pick(Code& code, const std::vector<Value>& elements, const Expr& index);

}  // namespace pyker::frontend
