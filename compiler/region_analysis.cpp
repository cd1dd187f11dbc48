#include "compiler/region_analysis.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/race_errors.h"
#include "frontend/limits.h"
#include "ir/analysis/code_size.h"
#include "ir/analysis/usage.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::compiler {
namespace {

/// A shorter inner loop does better inside a work-item.
constexpr std::int64_t kShortestAxis = 8;

ir::Module flattened(ir::Module module) {
  ir::inline_calls(module);
  ir::remove_dead_code(module);
  const std::vector<ir::BufferUse> uses = ir::buffer_uses(module);
  for (std::size_t id = 0; id < uses.size(); ++id) {
    if (module.buffers[id].argument >= 0)
      module.arguments[module.buffers[id].argument].written = uses[id].written;
  }
  return module;
}

struct Finding {
  /// Once the `atomic` buffers are updated atomically.
  ir::Dependences dependences;
  std::set<int> atomic;
};

Finding examine(const ir::Module& module, const abi::LaunchFacts& facts, bool check_races) {
  ir::Dependences plain = ir::find_dependences(module, facts, check_races);
  if (plain.old_value) plain.race = plain.old_value;
  if (plain.conflicting.empty() || plain.old_value) return {std::move(plain)};
  ir::Module updated = module;
  if (!ir::make_updates_atomic(updated, plain.conflicting)) return {std::move(plain)};
  ir::Dependences second = ir::find_dependences(updated, facts, check_races);
  if (second.race && !plain.race && check_races) return {std::move(plain)};
  second.guards.insert(second.guards.end(), plain.guards.begin(), plain.guards.end());
  return {std::move(second), std::move(plain.conflicting)};
}

std::set<int> arguments_of(const ir::Module& module, const std::set<int>& buffers) {
  std::set<int> arguments;
  for (const int id : buffers) arguments.insert(module.buffers[id].argument);
  return arguments;
}

/// The buffers in which iterations multiply the same floats.
std::set<int> scattered_products(const ir::Module& module, const std::set<int>& conflicting) {
  std::set<int> buffers;
  ir::for_each_stmt(module.body, [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::Stmt::Kind::Atomic && static_cast<ir::AtomicOp>(stmt.id) == ir::AtomicOp::Multiply &&
        abi::is_float(ir::element_of(stmt.values[0])) && conflicting.contains(stmt.values[0]->id))
      buffers.insert(stmt.values[0]->id);
  });
  return buffers;
}

const char* describe_writes(int id, const ir::Dependences& found, const DependenceResult& result) {
  if (result.instrumented.contains(id))
    return "checked as it runs: no iteration may meet what another stores";
  if (result.inspected.stores.contains(id) && result.inspected.counts_reads)
    return "inspected before each run: if two iterations meet one element, the loop runs in order";
  if (result.inspected.stores.contains(id))
    return "inspected before each run: where indices repeat, the later store stays";
  if (result.inspected.products.contains(id))
    return "a scatter of products: if one could overflow or underflow, the loop runs in order";
  if (found.trusted.contains(id) && result.order == Order::None)
    return "taken on trust to have distinct indices";
  return found.conflicting.contains(id) ? "a scatter: iterations update the same elements"
                                        : "disjoint: no iteration meets what another stores";
}

std::vector<std::string> describe(const ir::Module& module, const ir::Dependences& found,
                                  const DependenceResult& result) {
  std::vector<std::string> sentences;
  for (int id = 0; id < std::ssize(module.buffers); ++id) {
    const ir::Buffer& buffer = module.buffers[id];
    if (buffer.argument < 0 || buffer.argument == module.log.argument ||
        !module.arguments[buffer.argument].written)
      continue;
    sentences.push_back(fmt::format("{} is {}.", buffer.name, describe_writes(id, found, result)));
  }
  for (const ir::Reduction& reduction : module.reductions) {
    std::string sentence = fmt::format("{} is a reduction.", reduction.name);
    if (sentences.empty() || sentences.back() != sentence) sentences.push_back(std::move(sentence));
  }
  return sentences;
}

}  // namespace

RegionAnalysis::RegionAnalysis(const std::vector<frontend::Nest>& nests, const frontend::Options& options)
    : nests_(nests), options_(options) {
  for (const frontend::Nest& nest : nests) flat_.push_back(flattened(nest.module));
  stack_bytes_ = ir::code_size(flat_[0]).stack_bytes;
}

void RegionAnalysis::plan_order(const ir::Dependences& found, const std::optional<ir::Race>& undecided,
                                const abi::LaunchFacts& facts, DependenceResult& result) const {
  ir::OrderedWrites writes;
  writes.counts_reads = undecided.has_value();
  if (undecided) {
    writes.stores = found.trusted;
  } else if (!options_.assumes_no_races) {
    (options_.check_races ? result.instrumented : writes.stores) = found.trusted;
  }
  if (writes.stores.empty() && result.atomic.empty()) return;
  ir::Module loop = with_atomic_updates(nests_[result.nest], result);
  const frontend::FastMath& fast = options_.fastmath;
  if (!fast.reassociate) writes.products = scattered_products(loop, found.conflicting);
  if (writes.empty()) return;
  writes.changing = ir::changing_arrays(loop, facts);
  const bool can_mark = result.counts[0] * result.counts[1] * result.counts[2] < ir::kMostInspectedIterations;
  if (can_mark &&
      ir::make_inspector(std::move(loop), writes, fast.contract || fast.reassociate || fast.native)) {
    result.inspected = std::move(writes);
    if (found.rereads || undecided) result.order_for_repeats = Order::All;
  } else if (undecided) {
    refuse_race(flat_[0], *undecided);
  } else if (writes.products.empty()) {
    result.instrumented = std::move(writes.stores);
  } else {
    result.order = Order::All;
  }
}

DependenceResult RegionAnalysis::analyse(const abi::LaunchFacts& facts) const {
  frontend::require_stack(flat_[0].span, stack_bytes_);
  Finding best = examine(flat_[0], facts, options_.check_races);
  const std::optional<ir::Race> undecided = best.dependences.race;
  if (undecided && !undecided->is_certain && !options_.check_races) {
    const std::vector<ir::RuntimeGuard> guards = std::move(best.dependences.guards);
    best = examine(flat_[0], facts, true);
    best.dependences.guards.insert(best.dependences.guards.end(), guards.begin(), guards.end());
  }
  if (best.dependences.race) refuse_race(flat_[0], *undecided);
  DependenceResult result{{}, facts.rank, facts.global_size, best.dependences.work + 1};
  for (const std::int64_t count : facts.global_size) result.work *= static_cast<double>(count);
  result.guards = best.dependences.guards;
  result.overlaps = ir::describe_overlaps(flat_[0], facts);

  const std::set<int> conflicting = arguments_of(flat_[0], best.dependences.conflicting);
  abi::LaunchFacts deeper = facts;
  // The user's word, and the checks of it, are for the iterations of the loop itself.
  for (std::size_t number = 1; number < flat_.size() && best.dependences.trusted.empty(); ++number) {
    const abi::Formula& formula = nests_[number].inner_counts.back();
    const std::int64_t count =
        result.guards.emplace_back(formula, abi::evaluate(formula, facts)).second.as_integer();
    if (count < 1) break;
    deeper.global_size[deeper.rank++] = count;
    if (count < kShortestAxis) continue;
    Finding finding = examine(flat_[number], deeper, false);
    for (ir::RuntimeGuard& guard : finding.dependences.guards) {
      // The others are the inner counts, which have their own guards.
      if (abi::evaluate(guard.first, facts) == guard.second) result.guards.push_back(std::move(guard));
    }
    const ir::Dependences& found = finding.dependences;
    if (found.race || !found.trusted.empty() || arguments_of(flat_[number], found.conflicting) != conflicting)
      break;
    best = std::move(finding);
    result.nest = number;
    result.rank = deeper.rank;
    result.counts = deeper.global_size;
  }
  result.atomic = std::move(best.atomic);
  plan_order(best.dependences, undecided, facts, result);
  result.decisions = describe(flat_[result.nest], best.dependences, result);
  if (result.order == Order::All) {
    result.decisions.emplace_back("It runs in order, since its products cannot be bounded beforehand.");
  } else if (result.nest > 0) {
    result.decisions.push_back(result.nest == 1 ? "The loop inside it runs in parallel too."
                                                : "The two loops inside it run in parallel too.");
  }
  return result;
}

bool RegionAnalysis::still_holds(const DependenceResult& result, const abi::LaunchFacts& facts) const {
  const auto holds = [&](const ir::RuntimeGuard& guard) {
    return abi::evaluate(guard.first, facts) == guard.second;
  };
  return std::ranges::all_of(result.guards, holds) &&
         ir::describe_overlaps(flat_[0], facts) == result.overlaps;
}

ir::Module with_atomic_updates(const frontend::Nest& nest, const Strategy& strategy) {
  ir::Module module = flattened(nest.module);
  if (!strategy.atomic.empty()) ir::make_updates_atomic(module, strategy.atomic);
  return module;
}

ir::Module kernel_for(const frontend::Nest& nest, const Strategy& strategy, Order order) {
  const bool is_rewritten =
      !strategy.atomic.empty() || !strategy.instrumented.empty() || order != Order::None;
  ir::Module module = order == Order::All ? flattened(nest.module)
                      : is_rewritten      ? with_atomic_updates(nest, strategy)
                                          : nest.module;
  if (!module.reductions.empty())
    module.partials = module.buffers[module.add_array("parts", abi::DType::Int64, 2)].argument;
  ir::instrument_races(module, strategy.instrumented);
  if (order == Order::LastStore) ir::keep_last_stores(module, strategy.inspected);
  if (order == Order::All) ir::run_in_order(module);
  return module;
}

}  // namespace pyker::compiler
