// Decides how a parallel loop can give its serial answer in one launch, or refuses it.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "compiler/typed_kernel.h"
#include "frontend/region/lower_region.h"
#include "ir/analysis/dependence/dependences.h"
#include "ir/passes/parallel/inspect_writes.h"

namespace pyker::compiler {

/// How much of the order of a loop's iterations a kernel keeps.
enum class Order : std::uint8_t { None, LastStore, All };

struct DependenceResult {
  /// The deepest that is as safe as the loop alone, and its launch.
  std::size_t nest = 0;
  int rank = 1;
  std::array<std::int64_t, abi::kMaxLaunchRank> counts{};
  /// The buffers whose updates become atomic, and those whose stores are checked as they run.
  std::set<int> atomic;
  std::set<int> watched;
  /// The writes that an inspector looks at before each run, and the order that repeated stores then need.
  ir::OrderedWrites inspected;
  Order order_for_repeats = Order::LastStore;
  /// Where nothing is inspected.
  Order order = Order::None;
  /// A rough count of the operations of the whole loop.
  double work = 0;
  /// How each array is written, a sentence each.
  std::vector<std::string> decisions;

  /// All that it rests on. The premises are about the launch of the loop alone.
  std::vector<ir::RuntimeGuard> premises;
  std::vector<std::int64_t> overlaps;
};

class RegionAnalysis {
 public:
  /// The nests must outlive it.
  RegionAnalysis(const std::vector<frontend::Nest>& nests, const frontend::Options& options);

  /// `facts` are for the loop alone, with the arrays as they lie. Throws frontend::CompileError.
  DependenceResult judge(const abi::LaunchFacts& facts) const;
  bool still_holds(const DependenceResult& verdict, const abi::LaunchFacts& facts) const;

 private:
  void plan_order(const ir::Dependences& found, const abi::LaunchFacts& facts,
                  DependenceResult& verdict) const;

  const std::vector<frontend::Nest>& nests_;
  frontend::Options options_;
  /// For each nest, with its helpers written out.
  std::vector<ir::Module> flat_;
};

/// The nest with its helpers inlined, and the verdict's updates atomic.
ir::Module with_atomic_updates(const frontend::Nest& nest, const DependenceResult& verdict);

/// It takes the nest's arguments, then any partial results, then the owners of each watched array, or for
/// Order::LastStore the inspector's marks.
TypedKernel kernel_for(const frontend::Nest& nest, const DependenceResult& verdict,
                       const frontend::Options& options, Order order = Order::None);

}  // namespace pyker::compiler
