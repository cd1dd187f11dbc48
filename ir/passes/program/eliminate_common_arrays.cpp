#include <fmt/core.h>

#include "ir/analysis/program/effects.h"
#include "ir/builder.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/producers.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Compares statements, but for the names of the variables that they define.
class Matcher {
 public:
  bool match(const Stmt& first, const Stmt& second) {
    // Where the first passes its checks, so does the second.
    const bool has_own_id = first.kind == Kind::Check || first.kind == Kind::Invoke;
    if (first.kind != second.kind || (!has_own_id && first.id != second.id) ||
        first.targets.size() != second.targets.size() ||
        !std::ranges::equal(first.values, second.values, [&](const Expr& one, const Expr& other) {
          return same(one, substitute(other, names_));
        }))
      return false;
    for (std::size_t place = 0; place < first.targets.size(); ++place) {
      const Expr& known = names_.try_emplace(second.targets[place]->id, first.targets[place]).first->second;
      if (!same(known, first.targets[place]) || known->type != second.targets[place]->type) return false;
    }
    const auto match_one = [&](const Stmt& one, const Stmt& other) { return match(one, other); };
    return std::ranges::equal(first.body, second.body, match_one) &&
           std::ranges::equal(first.orelse, second.orelse, match_one);
  }

 private:
  Substitution names_;
};

class Eliminator {
 public:
  explicit Eliminator(Module& module) : module_(module), dependences_(module) {}

  bool run_on(Block& block) {
    std::vector<Candidate> available;
    Substitution replacements;
    std::set<std::size_t> dropped;
    for (std::size_t place = 0; place < block.size(); ++place) {
      Stmt& stmt = block[place];
      if (!replacements.empty()) {
        for (Expr& value : stmt.values) value = substitute(value, replacements);
        for (Block* inner : {&stmt.body, &stmt.orelse})
          rewrite_values(*inner, [&](const Expr& value) { return substitute(value, replacements); });
      }
      std::optional<Candidate> own = candidate_at(block, place);
      if (!own) {
        forget_what_changes(stmt, available);
        continue;
      }
      const auto twin =
          std::ranges::find_if(available, [&](const Candidate& each) { return are_alike(each, *own); });
      if (twin == available.end()) {
        available.push_back(std::move(*own));
        continue;
      }
      for (std::size_t index = 0; index < own->head->targets.size(); ++index)
        replacements[own->head->targets[index]->id] = twin->head->targets[index];
      dropped.insert(place);
      if (own->head != own->work)
        remark(module_, stmt.span,
               fmt::format("An array that line {} has computed is used again.", twin->work->span.line));
    }
    for (const std::size_t place : dropped) block[place] = {Kind::If, {}, 0, {}, {}, {boolean(false)}};
    return !dropped.empty();
  }

 private:
  /// An Allocate and its producer, or a pure Invoke as both.
  struct Candidate {
    const Stmt* head;
    const Stmt* work;
    Effects effects;
  };

  std::optional<Candidate> candidate_at(const Block& block, std::size_t place) const {
    const Stmt& stmt = block[place];
    const std::span<const Stmt> rest = std::span(block).subspan(place + 1);
    if (stmt.kind == Kind::Invoke && module_.host_calls[stmt.id].is_pure) {
      const bool makes_arrays = module_.host_calls[stmt.id].kind == abi::HostCall::Kind::Library;
      if (makes_arrays && !results_are_only_read(module_, rest, stmt)) return std::nullopt;
      return Candidate{&stmt, &stmt, {module_, stmt}};
    }
    const std::optional<Producer> producer = producer_at(block, place);
    if (!producer || !is_only_read(module_, rest, producer->handle, true)) return std::nullopt;
    return Candidate{&block[producer->allocation], &stmt, {module_, stmt}};
  }

  bool are_alike(const Candidate& first, const Candidate& second) const {
    Matcher matcher;
    if (!matcher.match(*first.head, *second.head)) return false;
    if (first.head != first.work) return matcher.match(*first.work, *second.work);
    abi::HostCall call = module_.host_calls[first.head->id];
    call.site = module_.host_calls[second.head->id].site;
    return call == module_.host_calls[second.head->id];
  }

  void forget_what_changes(const Stmt& stmt, std::vector<Candidate>& available) {
    if (available.empty()) return;
    const Effects effects(module_, stmt);
    std::set<int> attributes;
    for_each_stmt_in({&stmt, 1}, [&](const Stmt& each) {
      if (each.kind == Kind::Invoke &&
          module_.host_calls[each.id].kind == abi::HostCall::Kind::WriteAttribute)
        attributes.insert(module_.host_calls[each.id].index);
    });
    std::erase_if(available, [&](const Candidate& each) {
      if (each.head->kind == Kind::Invoke &&
          module_.host_calls[each.head->id].kind == abi::HostCall::Kind::ReadAttribute)
        return attributes.contains(module_.host_calls[each.head->id].index);
      return std::ranges::any_of(each.effects.accesses, [&](const ElementAccess& read) {
        return !read.is_write && std::ranges::any_of(effects.accesses, [&](const ElementAccess& other) {
          return dependences_.may_conflict(read, other, 0);
        });
      });
    });
  }

  Module& module_;
  ProgramDependences dependences_;
};

}  // namespace

bool eliminate_common_arrays(Module& module) {
  Eliminator eliminator(module);
  return change_blocks(module.body, [&](Block& block) { return eliminator.run_on(block); });
}

}  // namespace pyker::ir
