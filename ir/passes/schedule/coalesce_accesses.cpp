#include "ir/passes/schedule/coalesce_accesses.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/analysis/uniformity/adjacent_accesses.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/passes/schedule/prefetch_loads.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Place = AdjacentAccesses::Place;
/// A row, and the distance of a vector's first lane.
using Slot = std::pair<int, std::int64_t>;

/// Without the scopes that nothing leaves early.
Block flattened(Block block) {
  Block flat;
  for (Stmt& stmt : block) {
    const bool is_scope = stmt.kind == Stmt::Kind::Scope && !stmt.body.empty();
    if (is_scope && stmt.body.back().kind == Stmt::Kind::Leave && stmt.body.back().id == stmt.id)
      stmt.body.pop_back();
    if (stmt.kind == Stmt::Kind::Scope && !leaves(stmt.body, stmt.id)) {
      std::ranges::move(flattened(std::move(stmt.body)), std::back_inserter(flat));
    } else {
      flat.push_back(std::move(stmt));
    }
  }
  return flat;
}

/// Visits the loads that are made whenever the expression is computed.
template <typename Visit>
void for_each_sure_load(const Expr& expr, Visit&& visit) {
  if (expr->kind == Node::Kind::Load) visit(expr);
  for (const Expr& operand : expr->operands) {
    for_each_sure_load(operand, visit);
    if (is_lazy(expr)) break;
  }
}

std::int64_t lane_of(std::int64_t column, int lanes) { return column & (lanes - 1); }

class Coalescer {
 public:
  Coalescer(Module& module, Block early, Block late, const Expr& column, const Coalescing& plan)
      : code_(module, module.span),
        early_(std::move(early)),
        late_(std::move(late)),
        adjacent_(module, column, early_),
        plan_(plan) {}

  Block run() {
    for (const Stmt& stmt : early_) {
      for_each_sure_load(stmt.values[0], [&](const Expr& load) {
        if (const auto place = adjacent_.place_of(load)) loaded_[slot_of(*place)].insert(place->distance);
      });
    }
    for (Stmt& stmt : early_) {
      code_.span = stmt.span;
      stmt.values[0] = from_vectors(stmt.values[0]);
      code_.append(std::move(stmt));
    }
    add_late_part();
    return code_.finish();
  }

 private:
  struct Stored {
    Slot slot;
    Expr target;
    std::vector<Expr> values;
  };

  std::int64_t lane(const Place& place) const { return lane_of(plan_.phase + place.distance, plan_.lanes); }
  Slot slot_of(const Place& place) const { return {place.row, place.distance - lane(place)}; }

  Expr vector_around(const Expr& load, const Place& place) const {
    const Expr first = minus(address_of(load), integer(lane(place), DType::Int32));
    return aligned_load(load->id, {element_of(load), plan_.lanes}, first);
  }

  Expr from_vectors(const Expr& expr) {
    Expr scalar = map_operands(expr, [&](const Expr& operand) { return from_vectors(operand); });
    const auto place = expr->kind == Node::Kind::Load ? adjacent_.place_of(expr) : std::nullopt;
    if (!place || std::ssize(loaded_[slot_of(*place)]) < plan_.lanes) return scalar;
    Expr& vector = vectors_[slot_of(*place)];
    if (!vector)
      vector = code_.let(code_.module().buffers[expr->id].name + "_row", vector_around(scalar, *place));
    return extract_lane(vector, integer(lane(*place), DType::Int32));
  }

  /// Those that the late part only stores to, with no condition, and once in each lane of whole vectors.
  std::set<int> buffers_stored_whole() {
    std::map<int, int> others;
    for_each_node(late_,
                  [&](const Expr& node) { others[node->id] += node->kind == Node::Kind::Load ? 1 : 0; });
    std::map<std::pair<int, Slot>, std::set<std::int64_t>> stored;
    for (const Stmt& stmt : late_) {
      const auto place = stmt.kind == Stmt::Kind::Store ? adjacent_.place_of(stmt.values[0]) : std::nullopt;
      if (place) stored[{stmt.values[0]->id, slot_of(*place)}].insert(place->distance);
    }
    std::set<int> buffers;
    for (const auto& [key, distances] : stored) {
      if (std::ssize(distances) == plan_.lanes && (others[key.first] -= plan_.lanes) == 0)
        buffers.insert(key.first);
    }
    return buffers;
  }

  void add_late_part() {
    const std::set<int> deferred = buffers_stored_whole();
    std::vector<Stored> stores;
    for (Stmt& stmt : late_) {
      code_.span = stmt.span;
      const bool is_deferred = stmt.kind == Stmt::Kind::Store && deferred.contains(stmt.values[0]->id);
      const auto place = is_deferred ? adjacent_.place_of(stmt.values[0]) : std::nullopt;
      if (!place) {
        code_.append(std::move(stmt));
        continue;
      }
      auto store = std::ranges::find(stores, slot_of(*place), &Stored::slot);
      if (store == stores.end()) {
        store = stores.insert(
            store, {slot_of(*place), vector_around(stmt.values[0], *place), std::vector<Expr>(plan_.lanes)});
      }
      store->values[lane(*place)] = code_.let("value", stmt.values[1]);
    }
    for (Stored& store : stores) code_.store(store.target, pack_lanes(std::move(store.values)));
  }

  Builder code_;
  Block early_;
  Block late_;
  AdjacentAccesses adjacent_;
  const Coalescing& plan_;
  std::map<Slot, std::set<std::int64_t>> loaded_;
  std::map<Slot, Expr> vectors_;
};

Expr is_aligned(const Module& module, const Expr& load, const Place& place, int lanes) {
  const auto divides = [&](const Expr& elements) {
    return binary(Op::Equal, binary(Op::BitAnd, cast(DType::Int64, elements), integer(lanes - 1)),
                  integer(0));
  };
  Expr aligned = divides(input({abi::Input::Kind::Offset, module.buffers[load->id].argument}));
  for (std::size_t index = 0; index < load->operands.size(); index += 2) {
    if (index != place.operand) aligned = binary(Op::And, aligned, divides(load->operands[index + 1]));
  }
  return aligned;
}

/// What `lanes` neighbouring iterations need, one element at a time and with vectors.
struct AccessCounts {
  std::int64_t single = 0;
  std::int64_t coalesced = 0;
};

AccessCounts count_accesses(const std::vector<std::pair<Expr, Place>>& accesses, int lanes,
                            std::int64_t phase) {
  std::map<Slot, std::set<std::int64_t>> slots;
  for (const auto& [load, place] : accesses) {
    for (std::int64_t distance = place.distance; distance < place.distance + lanes; ++distance)
      slots[{place.row, distance - lane_of(phase + distance, lanes)}].insert(distance);
  }
  AccessCounts counts;
  for (const auto& [slot, distances] : slots) {
    counts.single += std::ssize(distances);
    counts.coalesced += std::ssize(distances) == lanes ? 1 : std::ssize(distances);
  }
  return counts;
}

}  // namespace

std::optional<Coalescing> plan_coalescing(Module& module, Block iteration, const Expr& column) {
  iteration = flattened(std::move(iteration));
  const Block early = take_prefetches(module, iteration);
  AdjacentAccesses adjacent(module, column, early);
  std::vector<std::pair<Expr, Place>> accesses;
  const auto note = [&](const Expr& load) {
    if (const auto place = adjacent.place_of(load)) accesses.emplace_back(load, *place);
  };
  for (const Stmt& stmt : early) for_each_sure_load(stmt.values[0], note);
  std::map<int, std::set<Slot>> read;
  for (const auto& [load, place] : accesses) read[load->id].emplace(place.row, place.distance);
  // With no element read by two iterations, single accesses keep up with memory.
  if (std::ranges::none_of(read, [](const auto& each) { return each.second.size() > 1; }))
    return std::nullopt;
  for (const Stmt& stmt : iteration) {
    if (stmt.kind == Stmt::Kind::Store) note(stmt.values[0]);
  }

  Coalescing plan{4, 0, boolean(true)};
  for (const auto& [load, place] : accesses)
    plan.lanes = std::min(plan.lanes, 16 / abi::size_of(element_of(load)));
  // Of equally good phases, the first aligns the last store, if there is one.
  const std::int64_t first_phase = -accesses.back().second.distance;
  AccessCounts fewest;
  for (int shift = 0; shift < plan.lanes; ++shift) {
    const std::int64_t phase = lane_of(first_phase + shift, plan.lanes);
    const AccessCounts counts = count_accesses(accesses, plan.lanes, phase);
    if (shift > 0 && counts.coalesced >= fewest.coalesced) continue;
    fewest = counts;
    plan.phase = phase;
  }
  if (4 * fewest.coalesced > 3 * fewest.single) return std::nullopt;
  std::set<int> guarded;
  for (const auto& [load, place] : accesses) {
    if (!guarded.insert(place.row).second) continue;
    const Expr aligned = is_aligned(module, load, place, plan.lanes);
    if (!any_node(plan.guard, [&](const Expr& node) { return same(node, aligned); }))
      plan.guard = binary(Op::And, plan.guard, aligned);
  }
  return plan;
}

Block coalesce_accesses(Module& module, std::vector<Block> iterations, const Expr& first_column,
                        const Coalescing& plan) {
  Block early;
  Block late;
  for (Block& iteration : iterations) {
    iteration = flattened(std::move(iteration));
    std::ranges::move(take_prefetches(module, iteration), std::back_inserter(early));
    std::ranges::move(iteration, std::back_inserter(late));
  }
  return Coalescer(module, std::move(early), std::move(late), first_column, plan).run();
}

}  // namespace pyker::ir
