#pragma once

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// As Code::for_each_type, for an arithmetic operator or a comparison. Beside a NumPy float, a Python number
/// acts as its rounded value does. So a sum that began as `0.0` needs no test of its type to go on.
Value apply_operator(Code& code, const Value& left, const Value& right, const Code::NumberFunction& lower);

/// A Python int that is unsigned on some paths, as unsigned on all, if it is about to be mixed with another
/// int. That is the state of a hash, whose product a modulus must be able to see as one expression.
Value as_hash_state(const Value& value, const Value& other);

}  // namespace pyker::frontend
