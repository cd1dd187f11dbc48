// Decides how a parallel loop can give its serial answer in one launch, or refuses it.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/region/lower_region.h"
#include "ir/analysis/dependence/dependences.h"
#include "ir/passes/parallel/inspect_writes.h"

namespace pyker::compiler {

/// How much of the order of a loop's iterations a kernel keeps.
enum class Order : std::uint8_t { None, LastStore, All };

/// Which kernels a loop needs. Launches with equal strategies share them.
struct Strategy {
  /// The deepest nest that is as safe as the loop alone.
  std::size_t nest = 0;
  /// The buffers whose updates become atomic, and those whose stores are checked as they run.
  std::set<int> atomic;
  std::set<int> instrumented;
  /// The writes that an inspector looks at before each run, and the order that repeated stores then need.
  ir::OrderedWrites inspected;
  Order order_for_repeats = Order::LastStore;
  /// Where nothing is inspected.
  Order order = Order::None;

  bool operator==(const Strategy&) const = default;
};

struct DependenceResult : Strategy {
  /// The launch of the nest.
  int rank = 1;
  std::array<std::int64_t, abi::kMaxLaunchRank> counts{};
  /// A rough count of the operations of the whole loop.
  double work = 0;
  /// How each array is written, a sentence each.
  std::vector<std::string> decisions;

  /// All that it rests on. The guards are about the launch of the loop alone.
  std::vector<ir::RuntimeGuard> guards;
  std::vector<std::int64_t> overlaps;
};

class RegionAnalysis {
 public:
  /// The nests must outlive it.
  RegionAnalysis(const std::vector<frontend::Nest>& nests, const frontend::Options& options);

  /// `facts` are for the loop alone, with the arrays as they lie. Throws frontend::CompileError.
  DependenceResult analyse(const abi::LaunchFacts& facts) const;
  bool still_holds(const DependenceResult& result, const abi::LaunchFacts& facts) const;

 private:
  /// `undecided` is a race that only the data can rule out.
  void plan_order(const ir::Dependences& found, const std::optional<ir::Race>& undecided,
                  const abi::LaunchFacts& facts, DependenceResult& result) const;

  const std::vector<frontend::Nest>& nests_;
  frontend::Options options_;
  /// Each nest, with its helpers inlined.
  std::vector<ir::Module> flat_;
  std::size_t stack_bytes_ = 0;
};

/// The nest with its helpers inlined, and the strategy's updates atomic.
ir::Module with_atomic_updates(const frontend::Nest& nest, const Strategy& strategy);

/// The kernel takes the nest's arguments, then any partial results, then the owners of each instrumented
/// array, or for Order::LastStore the inspector's marks.
ir::Module kernel_for(const frontend::Nest& nest, const Strategy& strategy, Order order);

}  // namespace pyker::compiler
