// A small array that a loop only updates gets a copy for each part of the launch, in local memory.
#pragma once

#include <vector>

#include "ir/analysis/ranges/assumptions.h"
#include "ir/builder.h"

namespace pyker::ir {

class PrivatisedBins {
 public:
  /// Chooses the arrays, and sends their updates to the copies. `lanes` items share each copy.
  PrivatisedBins(Module& module, std::int64_t lanes, Assumptions& assumptions);

  bool empty() const { return copies_.empty(); }
  /// The names of the arrays, for a sentence.
  std::string names() const;

  /// Each is for one lane's share of the bins.
  void clear(Builder& code, const Expr& lane) const;
  void add_to_arrays(Builder& code, const Expr& lane) const;

 private:
  struct Copy {
    int array = 0;
    int bins = 0;
    AtomicOp op = AtomicOp::Add;
  };

  template <typename Visit>
  void for_each_bin(Builder& code, const Expr& lane, Visit&& visit) const;
  void redirect(Stmt& update, const Copy& copy) const;

  Module& module_;
  std::int64_t lanes_;
  std::vector<Copy> copies_;
};

}  // namespace pyker::ir
