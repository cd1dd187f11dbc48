#include "compiler/kernel_races.h"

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

/// Enough for each step of an elimination or a sorting network.
constexpr std::size_t kResultsKept = 4096;

ir::Module inlined(ir::Module module) {
  ir::inline_calls(module);
  return module;
}

std::multiset<int> atomically_written(const ir::Module& module) {
  std::multiset<int> buffers;
  ir::for_each_stmt(module.body, [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::Stmt::Kind::Atomic) buffers.insert(stmt.values[0]->id);
  });
  return buffers;
}

}  // namespace

bool KernelRaces::concern(const TypedKernel& kernel) {
  return kernel.is_users_kernel() && !kernel.options().is_task && !kernel.options().assumes_no_races;
}

KernelRaces::KernelRaces(const TypedKernel& kernel) : kernel_(kernel) {
  kernel.require_stack();
  analysed_ = inlined(kernel.module());
  const std::multiset<int> by_user = atomically_written(analysed_);
  synchronised_.insert(by_user.begin(), by_user.end());
  const std::vector<ir::BufferUse> uses = ir::buffer_uses(analysed_);
  std::set<int> candidates;
  for (int id = 0; id < std::ssize(uses); ++id) {
    const ir::Buffer& buffer = analysed_.buffers[id];
    const bool is_users =
        buffer.space == ir::Buffer::Space::Global && buffer.argument != analysed_.log.argument;
    if (uses[id].read && uses[id].written && (is_users || buffer.space == ir::Buffer::Space::Local))
      candidates.insert(id);
  }
  if (!candidates.empty()) ir::make_updates_atomic(analysed_, candidates);
  stack_bytes_ = ir::code_size(analysed_).stack_bytes;
  const std::multiset<int> all = atomically_written(analysed_);
  std::ranges::set_difference(all, by_user, std::inserter(updated_, updated_.end()));
}

ir::WorkItemRaces KernelRaces::find(const abi::LaunchFacts& facts, ir::Numbers numbers) const {
  frontend::require_stack(analysed_.span, stack_bytes_);
  ir::WorkItemRaces found = ir::find_work_item_races(analysed_, synchronised_, facts, numbers);
  std::erase_if(found.shared, [&](int id) { return !updated_.contains(id); });
  return found;
}

TypedKernel KernelRaces::with_atomic_updates(const std::set<int>& shared) const {
  ir::Module module = inlined(kernel_.module());
  ir::make_updates_atomic(module, shared);
  return kernel_.rewritten(std::move(module));
}

const std::set<int>* RaceGuard::look_up(Memo& memo, const abi::LaunchFacts& facts, ir::Numbers numbers) {
  const auto add_to_key = [&](const abi::Formula& formula) {
    key_.push_back(abi::evaluate(formula, facts).as_integer());
  };
  const std::size_t start = key_.size();
  std::ranges::for_each(memo.formulas, add_to_key);
  if (const auto known = memo.results.find(key_); known != memo.results.end()) return known->second;

  ir::WorkItemRaces found = races_.find(facts, numbers);
  if (found.race) refuse_race_of_items(races_.analysed(), *found.race);
  const std::size_t formulas_before = memo.formulas.size();
  for (ir::RuntimeGuard& guard : found.guards) {
    if (std::ranges::count(memo.formulas, guard.first) == 0) memo.formulas.push_back(std::move(guard.first));
  }
  if (memo.formulas.size() > formulas_before || memo.results.size() == kResultsKept) memo.results.clear();
  key_.resize(start);
  std::ranges::for_each(memo.formulas, add_to_key);
  const bool is_decided = numbers == ir::Numbers::Exact || !found.needs_exact_numbers;
  return memo.results[key_] = is_decided ? &*outcomes_.insert(std::move(found.shared)).first : nullptr;
}

const std::set<int>& RaceGuard::shared_buffers(const abi::LaunchFacts& facts) {
  const std::vector<std::int64_t> overlaps = ir::describe_overlaps(races_.analysed(), facts);
  const std::lock_guard lock(mutex_);
  if (overlaps.empty()) {
    key_.clear();
    if (const std::set<int>* shared = look_up(symbolic_, facts, ir::Numbers::Symbolic)) return *shared;
  }
  key_ = overlaps;
  return *look_up(exact_, facts, ir::Numbers::Exact);
}

}  // namespace pyker::compiler
