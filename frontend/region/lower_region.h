// An outlined loop becomes a kernel with an item for each iteration.
#pragma once

#include <string>
#include <vector>

#include "frontend/options.h"
#include "frontend/region/outline.h"
#include "ir/module.h"

namespace pyker::frontend {

struct RegionArguments {
  /// One for each of Outline::inputs. A name that is not set is Unsupported, with no name.
  std::vector<Object> inputs;
  /// A prange's start and step, or a pndrange's lengths.
  std::vector<Object> bounds;
  bool is_pndrange = false;
};

/// The loop, with some of those inside it. The first axes of its launch are the loop's own; where a pndrange
/// has more than three, the first stands for several.
struct Nest {
  ir::Module module;
  /// The length of each further axis.
  std::vector<abi::Formula> inner_counts;
  /// As Results describes them.
  std::string results = "[]";  // It stays so if every iteration raises.
  /// One item of the launch runs all the iterations, and the names go from each to the next as in Python.
  bool is_serial = false;
};

/// The loop alone, and then with one more inner loop each, as far as that can be done. If it has a product of
/// floats, a serial nest comes last, if that can be done. They number their arguments alike. Throws
/// CompileError.
std::vector<Nest> lower_region(Environment& environment, int function, const Outline& outline,
                               const RegionArguments& arguments, const Options& options);

}  // namespace pyker::frontend
