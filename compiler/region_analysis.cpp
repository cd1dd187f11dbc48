#include "compiler/region_analysis.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/race_errors.h"
#include "frontend/limits.h"
#include "ir/analysis/usage.h"
#include "ir/passes/parallel/instrument_races.h"
#include "ir/passes/parallel/make_updates_atomic.h"
#include "ir/passes/parallel/run_in_order.h"
#include "ir/passes/simplify/inline_calls.h"
#include "ir/passes/simplify/remove_dead_code.h"
#include "ir/traverse.h"

namespace pyker::compiler {
namespace {

/// A shorter inner loop does better inside an item.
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
  if (plain.contested.empty() || plain.old_value) return {std::move(plain)};
  ir::Module updated = module;
  if (!ir::make_updates_atomic(updated, plain.contested)) return {std::move(plain)};
  ir::Dependences second = ir::find_dependences(updated, facts, check_races);
  if (second.race && !plain.race && check_races) return {std::move(plain)};
  second.premises.insert(second.premises.end(), plain.premises.begin(), plain.premises.end());
  return {std::move(second), std::move(plain.contested)};
}

std::set<int> arguments_of(const ir::Module& module, const std::set<int>& buffers) {
  std::set<int> arguments;
  for (const int id : buffers) arguments.insert(module.buffers[id].argument);
  return arguments;
}

/// The buffers in which iterations multiply the same floats.
std::set<int> scattered_products(const ir::Module& module, const std::set<int>& contested) {
  std::set<int> buffers;
  ir::for_each_stmt(module.body, [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::Stmt::Kind::Atomic && static_cast<ir::AtomicOp>(stmt.id) == ir::AtomicOp::Multiply &&
        abi::is_float(ir::element_of(stmt.values[0])) && contested.contains(stmt.values[0]->id))
      buffers.insert(stmt.values[0]->id);
  });
  return buffers;
}

const char* describe_writes(int id, const ir::Dependences& found, const DependenceResult& verdict) {
  if (verdict.watched.contains(id)) return "checked as it runs: no iteration may meet what another stores";
  if (verdict.inspected.stores.contains(id))
    return "inspected before each run: where indices repeat, the later store stays";
  if (verdict.inspected.products.contains(id))
    return "a scatter of products: if one could overflow or underflow, the loop runs in order";
  if (found.trusted.contains(id) && verdict.order == Order::None)
    return "taken on trust to have distinct indices";
  return found.contested.contains(id) ? "a scatter: iterations update the same elements"
                                      : "disjoint: no iteration meets what another stores";
}

std::vector<std::string> describe(const ir::Module& module, const ir::Dependences& found,
                                  const DependenceResult& verdict) {
  std::vector<std::string> sentences;
  for (int id = 0; id < std::ssize(module.buffers); ++id) {
    const ir::Buffer& buffer = module.buffers[id];
    if (buffer.argument < 0 || buffer.argument == module.log.argument ||
        !module.arguments[buffer.argument].written)
      continue;
    sentences.push_back(fmt::format("{} is {}.", buffer.name, describe_writes(id, found, verdict)));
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
}

void RegionAnalysis::plan_order(const ir::Dependences& found, const abi::LaunchFacts& facts,
                                DependenceResult& verdict) const {
  ir::OrderedWrites writes;
  if (!options_.assumes_no_races) (options_.check_races ? verdict.watched : writes.stores) = found.trusted;
  if (writes.stores.empty() && verdict.atomic.empty()) return;
  ir::Module loop = with_atomic_updates(nests_[verdict.nest], verdict);
  const frontend::FastMath& fast = options_.fastmath;
  if (!fast.reassociate) writes.products = scattered_products(loop, found.contested);
  if (writes.empty()) return;
  writes.changing = ir::changing_arrays(loop, facts);
  const bool can_mark =
      verdict.counts[0] * verdict.counts[1] * verdict.counts[2] < ir::kMostInspectedIterations;
  if (can_mark &&
      ir::make_inspector(std::move(loop), writes, fast.contract || fast.reassociate || fast.native)) {
    verdict.inspected = std::move(writes);
    if (found.rereads) verdict.order_for_repeats = Order::All;
  } else if (writes.products.empty()) {
    verdict.watched = std::move(writes.stores);
  } else {
    verdict.order = Order::All;
  }
}

DependenceResult RegionAnalysis::judge(const abi::LaunchFacts& facts) const {
  frontend::require_stack_for_passes(flat_[0]);
  Finding best = examine(flat_[0], facts, options_.check_races);
  if (best.dependences.race) refuse_race(flat_[0], *best.dependences.race);
  DependenceResult verdict{
      .rank = facts.rank, .counts = facts.global_size, .work = best.dependences.work + 1};
  for (const std::int64_t count : facts.global_size) verdict.work *= static_cast<double>(count);
  verdict.premises = best.dependences.premises;
  verdict.overlaps = ir::describe_overlaps(flat_[0], facts);

  const std::set<int> contested = arguments_of(flat_[0], best.dependences.contested);
  abi::LaunchFacts deeper = facts;
  // The user's word, and the checks of it, are for the iterations of the loop itself.
  for (std::size_t number = 1; number < flat_.size() && best.dependences.trusted.empty(); ++number) {
    const abi::Formula& formula = nests_[number].inner_counts.back();
    const std::int64_t count =
        verdict.premises.emplace_back(formula, abi::evaluate(formula, facts)).second.as_integer();
    if (count < 1) break;
    deeper.global_size[deeper.rank++] = count;
    if (count < kShortestAxis) continue;
    Finding finding = examine(flat_[number], deeper, false);
    for (ir::RuntimeGuard& premise : finding.dependences.premises) {
      // The others are the inner counts, which have their own premises.
      if (abi::evaluate(premise.first, facts) == premise.second)
        verdict.premises.push_back(std::move(premise));
    }
    const ir::Dependences& found = finding.dependences;
    if (found.race || !found.trusted.empty() || arguments_of(flat_[number], found.contested) != contested)
      break;
    best = std::move(finding);
    verdict.nest = number;
    verdict.rank = deeper.rank;
    verdict.counts = deeper.global_size;
  }
  verdict.atomic = std::move(best.atomic);
  plan_order(best.dependences, facts, verdict);
  verdict.decisions = describe(flat_[verdict.nest], best.dependences, verdict);
  if (verdict.order == Order::All) {
    verdict.decisions.emplace_back("It runs in order, since its products cannot be bounded beforehand.");
  } else if (verdict.nest > 0) {
    verdict.decisions.push_back(verdict.nest == 1 ? "The loop inside it runs in parallel too."
                                                  : "The two loops inside it run in parallel too.");
  }
  return verdict;
}

bool RegionAnalysis::still_holds(const DependenceResult& verdict, const abi::LaunchFacts& facts) const {
  const auto holds = [&](const ir::RuntimeGuard& premise) {
    return abi::evaluate(premise.first, facts) == premise.second;
  };
  return std::ranges::all_of(verdict.premises, holds) &&
         ir::describe_overlaps(flat_[0], facts) == verdict.overlaps;
}

ir::Module with_atomic_updates(const frontend::Nest& nest, const DependenceResult& verdict) {
  ir::Module module = flattened(nest.module);
  if (!verdict.atomic.empty()) ir::make_updates_atomic(module, verdict.atomic);
  return module;
}

TypedKernel kernel_for(const frontend::Nest& nest, const DependenceResult& verdict,
                       const frontend::Options& options, Order order) {
  const bool is_rewritten = !verdict.atomic.empty() || !verdict.watched.empty() || order != Order::None;
  ir::Module module = order == Order::All ? flattened(nest.module)
                      : is_rewritten      ? with_atomic_updates(nest, verdict)
                                          : nest.module;
  if (!module.reductions.empty())
    module.partials = module.buffers[module.add_array("parts", abi::DType::Int64, 2)].argument;
  ir::instrument_races(module, verdict.watched);
  if (order == Order::LastStore) ir::keep_last_stores(module, verdict.inspected);
  if (order == Order::All) ir::run_in_order(module);
  return {std::move(module), options};
}

}  // namespace pyker::compiler
