// What the passes may take for granted about a launch.
//
// A pass asks whether it may assume a uniform condition. The answer comes from a sample launch, and each yes
// becomes a guard that the host tests before it runs the code. So the tuned code is right for every launch
// that passes its guards, whatever the sample was.
#pragma once

#include <vector>

#include "ir/expr_map.h"

namespace pyker::ir {

class Assumptions {
 public:
  /// Grants nothing.
  Assumptions() = default;
  /// `typical` are made-up launches, the likeliest first. `sample` gives the answers: it is a real launch, or
  /// one of those, or null to grant nothing.
  Assumptions(const abi::LaunchFacts* sample, std::vector<const abi::LaunchFacts*> typical)
      : sample_(sample), typical_(std::move(typical)) {}

  /// Whether asking is any use.
  bool available() const { return sample_ != nullptr; }

  bool assume(const Expr& condition);
  /// Asks for a condition that a check tests. Programs are mostly right, so a made-up sample is no
  /// reason to doubt it.
  bool assume_no_error(const Expr& condition);

  static constexpr int kNever = 1000;
  /// The place of the first typical launch of which the condition holds, else kNever. It makes no guard, so
  /// it may steer speed but not meaning. The real sample has no say: a tiny first call must not spoil the
  /// code for the large ones after it.
  int unlikeliness(const Expr& condition) const;

  const std::vector<Expr>& granted() const { return granted_; }
  const std::vector<Expr>& refused() const { return refused_; }
  /// The first, and the negations of the second. A launch of which they all hold would get the same answers.
  std::vector<Expr> conditions_that_hold() const;

 private:
  bool ask(const Expr& condition, bool trusted);

  const abi::LaunchFacts* sample_ = nullptr;
  std::vector<const abi::LaunchFacts*> typical_;
  std::vector<Expr> granted_;
  std::vector<Expr> refused_;
  ExprMap<bool> answers_;
};

/// Sizes below this leave room for a few additions in 32 bits.
inline constexpr std::int64_t kSmallLimit = std::int64_t{1} << 30;

}  // namespace pyker::ir
