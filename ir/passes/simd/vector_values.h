// Turns the expressions of a loop's body into ones on vectors.
#pragma once

#include <map>

#include "ir/analysis/uniformity/simd_shapes.h"
#include "ir/builder.h"

namespace pyker::ir {

/// Whether evaluating the expression speculatively could crash.
bool may_fault(const Expr& expr);

/// A variable that is Uniform stays as it is, and one that is Consecutive holds its first lane's value.
class VectorValues {
 public:
  /// `active` is the mask of the statement at hand, which has at least one lane.
  VectorValues(Builder& code, const ShapeAnalysis& analysis, Expr active)
      : code_(code), analysis_(analysis), active_(std::move(active)), lanes_(active_->type.lanes) {}

  Expr vector(const Expr& expr) { return vector(expr, active_); }
  void store(const Expr& element, const Expr& value);

 private:
  Expr vector(const Expr& expr, const Expr& mask);
  Expr varying_variable(const Expr& variable);
  Expr scalar(const Expr& expr, const Expr& mask) const;
  Expr elements(const Expr& load, const Expr& mask);
  Expr choice(const Expr& expr, const Expr& mask);
  Expr operation(const Expr& expr, const Expr& mask);
  Expr kept(const Expr& value);

  Builder& code_;
  const ShapeAnalysis& analysis_;
  Expr active_;
  int lanes_;
  std::map<int, Expr> variables_;
};

}  // namespace pyker::ir
