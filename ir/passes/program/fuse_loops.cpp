#include <fmt/core.h>

#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/effects.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/producers.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Beyond these, a loop runs out of registers, and a kernel out of arguments.
constexpr int kMostCost = 600;
constexpr std::size_t kMostArrays = 20;

/// Leaves the nest only its first `rank` indices, with the others in a nest inside.
void split_nest(Stmt& nest, std::size_t rank) {
  if (nest.targets.size() == rank) return;
  Stmt inner{Kind::Parallel, nest.span};
  inner.targets.assign(nest.targets.begin() + static_cast<std::ptrdiff_t>(rank), nest.targets.end());
  inner.values.assign(nest.values.begin() + static_cast<std::ptrdiff_t>(2 * rank), nest.values.end());
  inner.body = std::exchange(nest.body, {});
  nest.targets.resize(rank);
  nest.values.resize(2 * rank);
  nest.body.push_back(std::move(inner));
}

class Fuser {
 public:
  explicit Fuser(Module& module) : module_(module), dependences_(module) {}

  bool run_on(Block& block) {
    bool has_changed = false;
    std::optional<std::size_t> previous;
    for (std::size_t place = 0; place < block.size(); ++place) {
      if (block[place].kind != Kind::Parallel) continue;
      const std::optional<std::size_t> fused = previous ? fuse(block, *previous, place) : std::nullopt;
      has_changed = has_changed || fused;
      previous = place = fused.value_or(place);
    }
    return has_changed;
  }

 private:
  bool are_equal(const Expr& first, const Expr& second) {
    Definitions& definitions = dependences_.definitions;
    if (contains(first, Node::Kind::Load) || contains(second, Node::Kind::Load)) return false;
    return definitions.affine(first) == definitions.affine(second);
  }

  bool pays(const Stmt& first, const Effects& one, const Stmt& second, const Effects& other) const {
    std::set<int> arrays;
    bool shares_array = false;
    for (const ElementAccess& access : one.accesses) arrays.insert(access.handle->id);
    const std::set<int> firsts = arrays;
    for (const ElementAccess& access : other.accesses) {
      shares_array = shares_array || firsts.contains(access.handle->id);
      arrays.insert(access.handle->id);
    }
    if (arrays.size() > kMostArrays || cost_of(first.body) + cost_of(second.body) > kMostCost) return false;
    const bool is_same_rank = first.targets.size() == second.targets.size();
    if (!any_stmt(first.body, is_any_loop) && !any_stmt(second.body, is_any_loop)) return is_same_rank;
    const Orientation left = orientation_of(first.body, first.targets.back(), dependences_.definitions);
    const Orientation right = orientation_of(second.body, second.targets.back(), dependences_.definitions);
    if (is_same_rank)
      return left == Orientation::None || right == Orientation::None || (left == right && shares_array);
    // A row that one nest has reduced is still in the cache for the other.
    const bool is_first_shorter = first.targets.size() < second.targets.size();
    return shares_array && (is_first_shorter ? left : right) == Orientation::Rows &&
           contains((is_first_shorter ? first : second).body, Kind::Parallel) &&
           (is_first_shorter ? right : left) == Orientation::None;
  }

  /// Gives the place of the fused nest, if the two could be fused.
  std::optional<std::size_t> fuse(Block& block, std::size_t earlier, std::size_t later) {
    Stmt& first = block[earlier];
    Stmt& second = block[later];
    const std::size_t rank = std::min(first.targets.size(), second.targets.size());
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (!are_equal(first.values[2 * axis + 1], second.values[2 * axis + 1])) return std::nullopt;
    }
    const Effects one(module_, first);
    const Effects other(module_, second);
    if (!pays(first, one, second, other) || (other.has_check && one.has_visible_write)) return std::nullopt;
    const int start = dependences_.definitions.position(first.targets[0]);
    const auto prefix = [&](const Stmt& nest) {
      return std::vector(nest.targets.begin(), nest.targets.begin() + static_cast<std::ptrdiff_t>(rank));
    };
    const auto is_in_both = [&](int id) { return other.assigned.contains(id); };
    if (std::ranges::any_of(one.assigned, is_in_both) ||
        dependences_.find_conflict_across(one, other, start, paired(prefix(first), prefix(second))))
      return std::nullopt;

    // What stands between the two goes before both, or else after.
    std::vector<std::size_t> hoisted;
    std::vector<std::size_t> sunk;
    std::vector<Effects> passed{one};
    for (std::size_t place = earlier + 1; place < later; ++place) {
      Effects own(module_, block[place]);
      const bool can_hoist = std::ranges::all_of(
          passed, [&](const Effects& each) { return dependences_.commute(each, own, start); });
      if (!can_hoist && !dependences_.commute(own, other, start)) return std::nullopt;
      (can_hoist ? hoisted : sunk).push_back(place);
      if (!can_hoist) passed.push_back(std::move(own));
    }

    if (first.span.line != second.span.line)
      remark(module_, second.span, fmt::format("It shares a loop with line {}.", first.span.line));
    first.loop.is_prange = first.loop.is_prange && second.loop.is_prange;
    split_nest(first, rank);
    split_nest(second, rank);
    Substitution indices;
    for (std::size_t axis = 0; axis < rank; ++axis) indices[second.targets[axis]->id] = first.targets[axis];
    // New names, since the analysis knows the old ones by the old indices.
    for_each_stmt(second.body, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets) {
        if (dependences_.definitions.position(target) < dependences_.definitions.position(second.targets[0]))
          indices[target->id] = target;
      }
    });
    Block added = copy_with_new_names(module_, std::move(second.body), indices);
    dependences_.definitions.add(added);
    std::ranges::move(added, std::back_inserter(first.body));

    Block reordered;
    for (const std::size_t place : hoisted) reordered.push_back(std::move(block[place]));
    reordered.push_back(std::move(first));
    for (const std::size_t place : sunk) reordered.push_back(std::move(block[place]));
    block.erase(std::ranges::move(reordered, block.begin() + static_cast<std::ptrdiff_t>(earlier)).out);
    return earlier + hoisted.size();
  }

  Module& module_;
  ProgramDependences dependences_;
};

}  // namespace

bool fuse_loops(Module& module) {
  Fuser fuser(module);
  return change_blocks(module.body, [&](Block& block) { return fuser.run_on(block); });
}

}  // namespace pyker::ir
