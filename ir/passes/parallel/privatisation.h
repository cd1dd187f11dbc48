// Privatisation: a small array that a loop only updates gets a local copy for each part of the launch.
#pragma once

#include <vector>

#include "ir/analysis/ranges/assumptions.h"
#include "ir/builder.h"

namespace pyker::ir {

class PrivatisedBins {
 public:
  /// Chooses the arrays, and sends their updates to the copies. `group_size` work-items share each copy.
  PrivatisedBins(Module& module, std::int64_t group_size, Assumptions& assumptions);

  bool empty() const { return copies_.empty(); }
  /// The names of the arrays, for a sentence.
  std::string names() const;

  /// These two do one work-item's share of the bins.
  void clear(Builder& code, const Expr& local_id) const;
  void add_to_arrays(Builder& code, const Expr& local_id) const;

 private:
  struct Copy {
    int array = 0;
    int bins = 0;
    AtomicOp op = AtomicOp::Add;
  };

  template <typename Visit>
  void for_each_bin(Builder& code, const Expr& local_id, Visit&& visit) const;
  void redirect(Stmt& update, const Copy& copy) const;

  Module& module_;
  std::int64_t group_size_;
  std::vector<Copy> copies_;
};

}  // namespace pyker::ir
