// Whether linear equations and inequalities have a solution in integers. The method is Pugh's Omega test.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/analysis/ranges/linear.h"

namespace pyker::ir {

/// The sum of `constant` and of each unknown times its coefficient is zero, or else at least zero.
struct Constraint {
  std::vector<Wide> coefficients;
  Wide constant = 0;
  bool is_equation = false;
};

enum class Solvable : std::uint8_t { No, Unknown, Yes };

/// All constraints have the same number of coefficients. Each step takes from `budget`; the answer is Unknown
/// if that runs out, or if the numbers grow too large.
Solvable solve(std::vector<Constraint> system, std::int64_t& budget);

}  // namespace pyker::ir
