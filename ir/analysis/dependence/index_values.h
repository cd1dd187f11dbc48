// What the integer and bool expressions of a kernel or a parallel loop's body stand for, in one launch.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "ir/analysis/dependence/index_space.h"
#include "ir/expr_map.h"
#include "ir/module.h"

namespace pyker::ir {

/// A formula that an analysis has computed. Its result holds for all launches that give the same value.
using RuntimeGuard = std::pair<abi::Formula, abi::Scalar>;

/// How an analysis takes a launch's sizes and scalars.
enum class Numbers : std::uint8_t {
  Exact,
  Symbolic,  // As unknowns, so that its result holds for most other launches too.
};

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
  /// Each variable's value; null if nothing is known.
  using Variables = std::vector<std::shared_ptr<const Held>>;

  /// `is_stable` tells, for each buffer, that nothing in the loop changes it.
  IndexValues(const Module& module, const abi::LaunchFacts& facts, std::vector<bool> is_stable,
              Numbers numbers = Numbers::Exact);

  /// The value of an integer or a bool.
  Affine number(const Expr& expr);
  Truth truth(const Expr& expr);
  void assign(const Expr& variable, const Expr& value);
  void assign(const Expr& variable, Affine form);
  void forget(const Expr& variable) { variables[variable->id] = nullptr; }

  const Numbers numbers;
  IndexSpace space;
  /// The ids along the launch's axes.
  std::vector<Affine> ids;
  /// Those of the work-item's group, if the kernel can observe it.
  std::vector<Affine> groups;
  Variables variables;
  std::vector<RuntimeGuard> guards;

 private:
  Wide evaluate(const Expr& uniform);
  Affine uniform_number(const Expr& uniform);
  Affine work_item_number(const Expr& query);
  const Held& held(const Expr& variable);
  Affine unwrapped(const Expr& expr);
  Affine operation(const Expr& expr);
  Affine product(const Affine& left, const Affine& right, DType type);
  Affine element(const Expr& load);
  Truth comparison(const Expr& expr);

  const abi::LaunchFacts& facts_;
  std::vector<bool> is_stable_;
  ExprMap<Wide> evaluated_;
  ExprMap<std::size_t> unknowns_;
  std::vector<Affine> local_ids_;
};

}  // namespace pyker::ir
