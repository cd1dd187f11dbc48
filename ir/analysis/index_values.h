// What the integer and bool expressions of a parallel loop's body stand for, in one launch.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "ir/analysis/index_space.h"
#include "ir/module.h"

namespace pyker::ir {

/// A formula that an analysis has worked out. Its result holds for all launches that give the same value.
using Premise = std::pair<abi::Formula, abi::Scalar>;

struct Truth {
  Condition if_true = Condition::unknown();
  Condition if_false = Condition::unknown();
};

class IndexValues {
 public:
  struct Held {
    Affine number;
    Truth truth;
  };
  /// For each variable; null if nothing is known.
  using Variables = std::vector<std::shared_ptr<const Held>>;

  /// `is_stable` tells, for each buffer, that nothing in the loop changes it.
  IndexValues(const Module& module, const abi::LaunchFacts& facts, std::vector<bool> is_stable);

  /// For an integer or a bool.
  Affine number(const Expr& expr);
  Truth truth(const Expr& expr);
  void assign(const Expr& variable, const Expr& value);
  void assign(const Expr& variable, Affine form);
  void forget(const Expr& variable) { variables[variable->id] = nullptr; }

  IndexSpace space;
  /// The ids along the launch's axes.
  std::vector<Affine> ids;
  Variables variables;
  std::vector<Premise> premises;

 private:
  Wide evaluate(const Expr& uniform);
  const Held& held(const Expr& variable);
  Affine unwrapped(const Expr& expr);
  Affine operation(const Expr& expr);
  Affine product(const Affine& left, const Affine& right, DType type);
  Affine element(const Expr& load);
  Truth comparison(const Expr& expr);

  const abi::LaunchFacts& facts_;
  std::vector<bool> is_stable_;
  std::vector<std::pair<Expr, Wide>> evaluated_;
};

}  // namespace pyker::ir
