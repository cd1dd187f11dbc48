#include "ir/analysis/dependence/integer_system.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace pyker::ir {
namespace {

constexpr int kReach = 6;

bool has_solution_by_trial(const std::vector<Constraint>& system) {
  constexpr int kSide = 2 * kReach + 1;
  for (int point = 0; point < kSide * kSide * kSide; ++point) {
    const auto holds = [&](const Constraint& row) {
      const Wide sum = row.constant + row.coefficients[0] * (point % kSide - kReach) +
                       row.coefficients[1] * (point / kSide % kSide - kReach) +
                       row.coefficients[2] * (point / kSide / kSide - kReach);
      return row.is_equation ? sum == 0 : sum >= 0;
    };
    if (std::ranges::all_of(system, holds)) return true;
  }
  return false;
}

TEST(IntegerSystem, AgreesWithTryingEveryPoint) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases in every run.
  const auto up_to = [&](int limit) { return Wide{std::uniform_int_distribution(-limit, limit)(random)}; };
  int solvable = 0;
  constexpr int kTrials = 3000;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Constraint> system;
    for (int unknown = 0; unknown < 3; ++unknown) {
      for (const int sign : {1, -1})
        system.emplace_back(Constraint{{0, 0, 0}, kReach}).coefficients[unknown] = sign;
    }
    for (int row = 0; row < 2 + trial % 4; ++row)
      system.push_back({{up_to(11), up_to(11), up_to(11)}, up_to(30), row == 0 && trial % 3 == 0});
    std::int64_t budget = 1'000'000;
    const bool expected = has_solution_by_trial(system);
    ASSERT_EQ(solve(system, budget), expected ? Solvable::Yes : Solvable::No) << "trial " << trial;
    solvable += expected ? 1 : 0;
  }
  EXPECT_GT(solvable, kTrials / 10);
  EXPECT_LT(solvable, kTrials * 9 / 10);
}

TEST(IntegerSystem, GivesUpRatherThanGuess) {
  std::int64_t none = 0;
  EXPECT_EQ(solve({{{1}, 0}}, none), Solvable::Unknown);
  std::int64_t budget = 1000;
  EXPECT_EQ(solve({{{Wide{1} << 90, 1}, 0}}, budget), Solvable::Unknown);
}

}  // namespace
}  // namespace pyker::ir
