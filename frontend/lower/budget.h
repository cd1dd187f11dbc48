// The limits that lowering keeps to as it goes. What is beyond them throws a LimitError.
#pragma once

#include <cstdint>
#include <span>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// Counts work, which a short text can multiply by helpers, by loops that are unrolled, and by retries.
void take_steps(const Code& code, std::int64_t steps = 1);

/// Refuses values that would be too large or too deep to keep, `copies` times over. Gives their parts.
std::int64_t check_size(const Code& code, std::span<const Value> values, std::int64_t copies = 1);

void check_rank(const Code& code, std::size_t rank);

/// The expression, or a variable with its value if it is deeper than a driver's compiler may read.
Expr shallow(Code& code, const Expr& expr);

}  // namespace pyker::frontend
