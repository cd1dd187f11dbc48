// Makes a kernel's shared updates atomic, and refuses the launches in which its items are proved to race.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "compiler/typed_kernel.h"
#include "ir/analysis/dependence/work_item_races.h"

namespace pyker::compiler {

/// Immutable, so threads may share it.
class KernelRaces {
 public:
  /// Whether the kernel could have any, and the user has not opted out.
  static bool concern(const TypedKernel& kernel);

  explicit KernelRaces(const TypedKernel& kernel);

  /// In the result, `shared` has only buffers with updates that the user has not made atomic.
  ir::WorkItemRaces find(const abi::LaunchFacts& facts, ir::Numbers numbers) const;
  /// The kernel with atomic updates of the `shared` buffers. Its signature is the same.
  TypedKernel with_atomic_updates(const std::set<int>& shared) const;
  /// With every update atomic. It numbers its buffers as the kernel does.
  const ir::Module& analysed() const { return analysed_; }

 private:
  TypedKernel kernel_;
  ir::Module analysed_;
  std::size_t stack_bytes_ = 0;
  std::set<int> synchronised_;
  std::set<int> updated_;
};

/// Remembers what was found for earlier launches, so that a warm one only compares a few numbers. Threads may
/// share it.
class RaceGuard {
 public:
  explicit RaceGuard(const TypedKernel& kernel) : races_(kernel) {}

  const KernelRaces& races() const { return races_; }

  /// The buffers whose updates must be atomic. Throws frontend::CompileError for a race.
  const std::set<int>& shared_buffers(const abi::LaunchFacts& facts);

 private:
  /// The results of one kind of analysis, by the values of all the guards that it has ever had.
  struct Memo {
    std::vector<abi::Formula> formulas;
    /// Null if the exact numbers are needed.
    std::map<std::vector<std::int64_t>, const std::set<int>*> results;
  };

  const std::set<int>* look_up(Memo& memo, const abi::LaunchFacts& facts, ir::Numbers numbers);

  KernelRaces races_;
  std::mutex mutex_;
  Memo symbolic_;
  Memo exact_;
  std::set<std::set<int>> outcomes_;
  /// Kept for its memory.
  std::vector<std::int64_t> key_;
};

}  // namespace pyker::compiler
