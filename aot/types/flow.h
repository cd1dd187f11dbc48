// Where a value inside a kernel may have come from, in terms of the kernel's parameters.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace pyker::aot {

/// The parameter numbered `parameter`, with `depth` fewer axes.
struct View {
  int parameter = 0;
  int depth = 0;

  bool operator<(const View& other) const {
    return std::pair(parameter, depth) < std::pair(other.parameter, other.depth);
  }
};

struct Flow {
  /// The views that the value may be.
  std::set<View> views;
  /// The views that it may be computed from, element by element.
  std::set<View> operands;
  /// The views whose shape it may be.
  std::set<View> shapes;
  /// The parameters that must be integers for it to be one.
  std::set<int> sources;
  /// Those of `sources` that it equals, give or take a sum.
  std::set<int> summands;
  /// The least rank of an array that the kernel made, and that it is or is computed from.
  int made_axes = 0;
  /// The value is made from ids, sizes or loop counters.
  bool is_position = false;
  /// The functions that it may be, as the tracer numbers them.
  std::set<int> functions;
  /// If it may be a tuple.
  std::vector<Flow> elements;
  /// If it may be a generator, one Flow for all that it gives.
  std::vector<Flow> items;

  /// Makes it stand for `other` as well.
  void join(const Flow& other);
  /// Forgets the inside of its elements and items if there is too much of it, so that `t = (t, t)` cannot
  /// grow.
  Flow bounded() &&;
};

using Variables = std::map<std::string, Flow>;

void join(Variables& variables, const Variables& others);

}  // namespace pyker::aot
