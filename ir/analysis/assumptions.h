// What the passes may take for granted about a launch.
//
// A pass asks whether it may assume a uniform condition. The answer comes from a sample launch, and each yes
// becomes a guard that the host tests before it runs the code. So the tuned code is right for every launch
// that passes its guards, whatever the sample was.
#pragma once

#include <vector>

#include "ir/expr.h"

namespace pyker::ir {

class Assumptions {
 public:
  /// The sample is a real launch, or it was made up because none is at hand.
  enum class Sample : std::uint8_t { Real, Invented };

  /// Grants nothing.
  Assumptions() = default;
  /// The first of `samples` gives the answers. The rest are only for `unlikeliness`.
  Assumptions(std::vector<const abi::LaunchFacts*> samples, Sample kind, bool grants = true)
      : samples_(std::move(samples)), kind_(kind), grants_(grants) {}

  /// Whether asking is any use.
  bool available() const { return grants_; }

  bool assume(const Expr& condition);
  /// For a condition under which a check passes. Programs are mostly right, so an invented sample is no
  /// reason to doubt it.
  bool assume_no_error(const Expr& condition);

  static constexpr int kNever = 1000;
  /// 0 if the condition holds of the first sample, more if only of a later one, else kNever. It makes no
  /// guard, so it may steer speed but not meaning.
  int unlikeliness(const Expr& condition) const;

  const std::vector<Expr>& granted() const { return granted_; }
  const std::vector<Expr>& refused() const { return refused_; }

 private:
  bool ask(const Expr& condition, bool trusted);

  std::vector<const abi::LaunchFacts*> samples_;
  Sample kind_ = Sample::Real;
  bool grants_ = false;
  std::vector<Expr> granted_;
  std::vector<Expr> refused_;
};

/// Sizes below this leave room for a few additions in 32 bits.
inline constexpr std::int64_t kSmallLimit = std::int64_t{1} << 30;

}  // namespace pyker::ir
