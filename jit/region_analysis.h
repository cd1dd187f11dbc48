// Decides how a parallel loop can give its serial answer in one launch, or refuses it.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "frontend/region/lower_region.h"
#include "ir/analysis/dependences.h"
#include "jit/compiler.h"

namespace pyker::jit {

struct Verdict {
  /// The deepest that is as safe as the loop alone, and its launch.
  std::size_t nest = 0;
  int rank = 1;
  std::array<std::int64_t, abi::kMaxLaunchRank> counts{};
  /// The buffers whose updates become atomic, and those whose stores are checked as they run.
  std::set<int> atomic;
  std::set<int> watched;
  /// A rough count of the operations of the whole loop.
  double work = 0;
  /// How each array is written, a sentence each.
  std::vector<std::string> decisions;

  /// All that it rests on. The premises are about the launch of the loop alone.
  std::vector<ir::Premise> premises;
  std::vector<std::int64_t> overlaps;
};

class RegionAnalysis {
 public:
  /// The nests must outlive it.
  RegionAnalysis(const std::vector<frontend::Nest>& nests, bool check_races);

  /// `facts` are for the loop alone, with the arrays as they lie. Throws frontend::CompileError.
  Verdict judge(const abi::LaunchFacts& facts) const;
  bool still_holds(const Verdict& verdict, const abi::LaunchFacts& facts) const;

 private:
  const std::vector<frontend::Nest>& nests_;
  bool check_races_;
  /// For each nest, with its helpers written out.
  std::vector<ir::Module> flat_;
};

/// It takes the nest's arguments, then any partial results, then the owners of each watched array.
TypedKernel kernel_for(const frontend::Nest& nest, const Verdict& verdict, const frontend::Options& options);

}  // namespace pyker::jit
