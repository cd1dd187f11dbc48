#include "ir/analysis/program/effects.h"

#include "ir/analysis/dependence/integer_system.h"
#include "ir/heap.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

bool exits(const Stmt& stmt, bool is_in_loop, std::vector<int>& scopes) {
  if (stmt.kind == Kind::Leave) return std::ranges::count(scopes, stmt.id) == 0;
  if (is_jump(stmt)) return stmt.kind == Kind::Return || !is_in_loop;
  if (stmt.kind == Kind::Scope) scopes.push_back(stmt.id);
  const auto inner = [&](const Stmt& each) { return exits(each, is_in_loop || is_loop(stmt), scopes); };
  return std::ranges::any_of(stmt.body, inner) || std::ranges::any_of(stmt.orelse, inner);
}

/// The equations and inequalities for two accesses, each with its own copy of what varies.
class System {
 public:
  System(Definitions& definitions, int first) : definitions_(definitions), first_(first) {}

  Affine value(const Expr& expr, int side) {
    const Affine form = definitions_.affine(expr);
    Affine sum = form.constant;
    for (const auto& [symbol, factor] : form.terms) sum = sum + unknown(symbol, side) * factor;
    return sum;
  }

  void add(Relation relation) { relations_.push_back(std::move(relation)); }

  bool is_solvable(const std::vector<Relation>& more) const {
    std::vector<Constraint> constraints;
    for (const std::vector<Relation>* relations : {&relations_, &more}) {
      for (const Relation& relation : *relations) {
        Constraint& row = constraints.emplace_back(
            Constraint{std::vector<Wide>(count_), relation.form.constant, relation.is_equation});
        for (const auto& [symbol, factor] : relation.form.terms) row.coefficients[symbol] = factor;
      }
    }
    std::int64_t budget = 2000;
    return solve(std::move(constraints), budget) != Solvable::No;
  }

 private:
  Affine unknown(int symbol, int side) {
    const Expr atom = definitions_.atom(symbol);
    if (contains(atom, Node::Kind::Load)) return Affine::of_symbol(count_++);
    const auto [known, is_new] =
        unknowns_.try_emplace({symbol, definitions_.varies_from(atom, first_) ? side : 0}, count_);
    const Affine own = Affine::of_symbol(known->second);
    if (!is_new) return own;
    ++count_;
    if (is_operation(atom, {Op::Min, Op::Max}) && element_of(atom) == DType::Int64) {
      for (const Expr& operand : atom->operands)
        add({(value(operand, side) - own) * (atom->op == Op::Min ? 1 : -1)});
    }
    const auto range = is_variable(atom) ? definitions_.range_of(atom) : std::nullopt;
    if (!range || range->direction == 0) return own;
    add({(own - value(range->start, side)) * range->direction});
    add({(value(unclamped(*range), side) - own) * range->direction - 1});
    return own;
  }

  /// A loop from 0 to `max(n, 0)` runs only if that is `n`.
  Expr unclamped(const Definitions::Range& range) {
    const Affine form = definitions_.affine(range.stop);
    if (integer_value(range.start) != 0 || form.terms.size() != 1 ||
        !(form == Affine::of_symbol(form.terms.begin()->first)))
      return range.stop;
    const Expr& atom = definitions_.atom(form.terms.begin()->first);
    return range.direction > 0 && is_operation(atom, Op::Max) && integer_value(atom->operands[1]) == 0
               ? atom->operands[0]
               : range.stop;
  }

  Definitions& definitions_;
  int first_;
  int count_ = 0;
  std::map<std::pair<int, int>, int> unknowns_;
  std::vector<Relation> relations_;
};

bool share_any(const std::set<int>& one, const std::set<int>& other) {
  return std::ranges::any_of(one, [&](int id) { return other.contains(id); });
}

}  // namespace

bool has_exit(std::span<const Stmt> statements) {
  std::vector<int> scopes;
  return std::ranges::any_of(statements, [&](const Stmt& stmt) { return exits(stmt, false, scopes); });
}

Effects::Effects(const Module& module, std::span<const Stmt> statements)
    : has_exit(ir::has_exit(statements)) {
  const auto add = [&](const Stmt& stmt) {
    for (const Expr& target : stmt.targets) assigned.insert(target->id);
    has_check = has_check || stmt.kind == Kind::Check;
    has_invoke = has_invoke || stmt.kind == Kind::Invoke;
    for (const Expr& value : stmt.values) {
      const bool is_stored = is_write(stmt) && &value == stmt.values.data();
      if (is_stored) accesses.push_back({handle_of(value), value, true, &stmt});
      if (is_stored && (stmt.kind != Kind::Store || stmt.id != Stmt::kInitialising)) has_visible_write = true;
      if (stmt.kind == Kind::Invoke && is_variable(value))
        accesses.push_back({value, nullptr, module.host_calls[stmt.id].writes, &stmt});
      for_each_node(value, [&](const Expr& node) {
        if (is_variable(node)) read.insert(node->id);
        if (node->kind == Node::Kind::Load && !(is_stored && node == value))
          accesses.push_back({handle_of(node), node, false, &stmt});
      });
    }
  };
  for (const Stmt& stmt : statements) {
    add(stmt);
    for_each_stmt(stmt.body, add);
    for_each_stmt(stmt.orelse, add);
  }
}

IndexPairs paired(const std::vector<Expr>& first, const std::vector<Expr>& second) {
  IndexPairs pairs;
  for (std::size_t place = 0; place < first.size(); ++place) pairs.emplace_back(first[place], second[place]);
  return pairs;
}

bool ProgramDependences::is_solvable(const ElementAccess& one, const ElementAccess& other, int first,
                                     const IndexPairs& indices) {
  if (!one.is_write && !other.is_write) return false;
  // Most words of a host call are no handles.
  if ((!one.element && !aliases.is_handle(one.handle)) ||
      (!other.element && !aliases.is_handle(other.handle)))
    return false;
  if (!aliases.may_alias(one.handle, other.handle)) return false;
  if (!one.element || !other.element || !same(one.handle, other.handle)) return true;
  System system(definitions, first);
  for (int axis = 0; axis < rank_of(one.element); ++axis)
    system.add(
        equal(system.value(index_of(one.element, axis), 0), system.value(index_of(other.element, axis), 1)));
  if (indices.empty()) return system.is_solvable({});
  return std::ranges::any_of(indices, [&](const auto& pair) {
    const Affine left = system.value(pair.first, 0);
    const Affine right = system.value(pair.second, 1);
    return system.is_solvable({below(left, right)}) || system.is_solvable({below(right, left)});
  });
}

bool ProgramDependences::may_conflict(const ElementAccess& one, const ElementAccess& other, int first) {
  return is_solvable(one, other, first, {});
}

bool ProgramDependences::may_conflict(const Effects& one, const Effects& other, int first) {
  return std::ranges::any_of(one.accesses, [&](const ElementAccess& left) {
    return std::ranges::any_of(other.accesses,
                               [&](const ElementAccess& right) { return may_conflict(left, right, first); });
  });
}

bool ProgramDependences::may_conflict_across(const ElementAccess& one, const ElementAccess& other, int first,
                                             const IndexPairs& indices) {
  return is_solvable(one, other, first, indices);
}

std::optional<ElementAccess> ProgramDependences::find_conflict_across(const Effects& one,
                                                                      const Effects& other, int first,
                                                                      const IndexPairs& indices) {
  for (const ElementAccess& left : one.accesses) {
    if (one.assigned.contains(left.handle->id)) continue;
    for (const ElementAccess& right : other.accesses) {
      if (!other.assigned.contains(right.handle->id) && may_conflict_across(left, right, first, indices))
        return left.is_write ? left : right;
    }
  }
  return std::nullopt;
}

bool ProgramDependences::commute(const Effects& earlier, const Effects& later, int first) {
  if (earlier.has_exit || later.has_exit) return false;
  if (share_any(earlier.assigned, later.read) || share_any(later.assigned, earlier.read) ||
      share_any(later.assigned, earlier.assigned))
    return false;
  const auto may_raise = [](const Effects& each) { return each.has_check || each.has_invoke; };
  const auto is_seen = [&](const Effects& each) { return may_raise(each) || each.has_visible_write; };
  // A load may be safe only after a check.
  if (may_raise(earlier) && (is_seen(later) || !later.accesses.empty())) return false;
  return !(may_raise(later) && is_seen(earlier)) && !may_conflict(earlier, later, first);
}

}  // namespace pyker::ir
