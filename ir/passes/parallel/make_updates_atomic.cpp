#include <algorithm>
#include <span>
#include <utility>

#include "ir/analysis/dependence/updates.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Where a whole array is updated, the frontend has made sure that its own elements are read in step.
Expr without_broadcasts(const Expr& element) {
  return rewrite_nodes(element, [](const Expr& node) {
    const bool broadcasts = node->kind == Node::Kind::Call && node->builtin->spelling == "broadcast_index";
    return broadcasts ? node->operands[0] : node;
  });
}

/// Gives the checks that `with_old_value` changes, and adds the others to `before`. The operand is computed
/// whatever the element holds, so its checks no longer wait on a test of that.
Block sort_checks(Block checks, Block& before, const std::function<Expr(const Expr&)>& with_old_value) {
  Block after;
  for (Stmt& check : checks) {
    const std::vector<Expr> written = check.values;
    if (check.kind != Kind::Assign) std::ranges::transform(written, check.values.begin(), with_old_value);
    const bool reads_element = check.values != written;
    if (reads_element) check.body = sort_checks(std::move(check.body), before, with_old_value);
    (reads_element ? after : before).push_back(std::move(check));
  }
  return after;
}

/// `known` holds definitions as they were written, so that one can outlive those that it names.
Expr expand(const Expr& expr, const Substitution& known) {
  return rewrite_nodes(expr, [&](const Expr& node) {
    const auto found = node->kind == Node::Kind::Variable ? known.find(node->id) : known.end();
    return found == known.end() ? node : expand(found->second, known);
  });
}

std::vector<Expr> conjuncts_of(const Expr& condition) {
  if (!is_operation(condition, Op::And)) return {condition};
  std::vector<Expr> all = conjuncts_of(condition->operands[0]);
  std::ranges::move(conjuncts_of(condition->operands[1]), std::back_inserter(all));
  return all;
}

/// Takes the checks and definitions from the end of the block, as far back as each check could come last.
Block take_last_checks(Block& block) {
  std::vector<Expr> assigned;
  for (auto place = std::ssize(block) - 1; place >= 0; --place) {
    if (block[place].kind == Kind::Assign) {
      assigned.push_back(block[place].targets[0]);
      continue;
    }
    bool can_move = only_checks(block[place]);
    for_each_node(Block{block[place]}, [&](const Expr& node) {
      can_move =
          can_move && std::ranges::none_of(assigned, [&](const Expr& each) { return same(each, node); });
    });
    if (can_move) continue;
    Block checks(block.begin() + place + 1, block.end());
    block.resize(place + 1);
    return checks;
  }
  return std::exchange(block, {});
}

bool is_among(const Expr& condition, const std::vector<Expr>& guards) {
  return std::ranges::all_of(conjuncts_of(condition), [&](const Expr& part) {
    return std::ranges::any_of(guards, [&](const Expr& guard) { return same(guard, part); });
  });
}

/// Whether, where the `guards` hold, a check in the block has made sure of the expanded `condition`, and
/// nothing can have changed it since. `assigned` gathers the variables that are assigned later.
bool has_passed(const Expr& condition, const Block& block, const std::vector<Expr>& guards,
                const Substitution& known, std::map<int, int>& assigned) {
  const auto is_stale = [&](const Expr& node) {
    return node->kind == Node::Kind::Variable && assigned.contains(node->id);
  };
  for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
    const Block alone{*stmt};
    if (any_stmt(alone, [](const Stmt& each) { return is_write(each) || each.kind == Kind::Call; }))
      return false;
    const bool checks = stmt->kind == Kind::Check
                            ? same(expand(stmt->values[0], known), condition)
                            : stmt->kind == Kind::If && is_among(expand(stmt->values[0], known), guards) &&
                                  has_passed(condition, stmt->body, guards, known, assigned);
    assigned.merge(count_assignments(alone));
    if (checks && !any_node(stmt->values[0], is_stale)) return true;
  }
  return false;
}

/// Whether each check in the statement repeats one that has passed in `before`.
bool only_repeats_checks(const Stmt& stmt, const Block& before, std::vector<Expr> guards,
                         const Substitution& known) {
  if (stmt.kind == Kind::Assign) return true;
  const Expr test = expand(stmt.values[0], known);
  if (std::map<int, int> assigned; stmt.kind == Kind::Check)
    return has_passed(test, before, guards, known, assigned);
  std::ranges::move(conjuncts_of(test), std::back_inserter(guards));
  return std::ranges::all_of(
      stmt.body, [&](const Stmt& inner) { return only_repeats_checks(inner, before, guards, known); });
}

class Rewriter {
 public:
  Rewriter(Module& module, const std::set<int>& buffers) : module_(module), buffers_(buffers) {}

  bool run() {
    module_.body = rewrite(std::move(module_.body), {}, false);
    return has_changed_;
  }

 private:
  /// Drops the definitions that the statement, or one inside it, may make stale.
  void forget_after(const Stmt& stmt, Substitution& known) const {
    for (const Expr& target : stmt.targets) {
      known.erase(target->id);
      if (in_definitions_.contains(target->id))
        std::erase_if(known, [&](const auto& each) { return reads(each.second, target); });
    }
    if (is_write(stmt)) {
      const Expr& stored = stmt.values[0];
      const auto is_global = [&](const Expr& load) {
        return module_.buffers[load->id].space == Buffer::Space::Global;
      };
      const auto may_change = [&](const Expr& node) {
        if (node->kind != Node::Kind::Load) return false;
        return node->id == stored->id ? node->part == stored->part : is_global(node) && is_global(stored);
      };
      std::erase_if(known, [&](const auto& each) { return any_node(each.second, may_change); });
    }
    // Other work-items may have stored anywhere meanwhile.
    if (is_barrier_or_fence(stmt) || stmt.kind == Kind::Call)
      std::erase_if(known, [](const auto& each) { return contains(each.second, Node::Kind::Load); });
    for (const Block* block : {&stmt.body, &stmt.orelse}) {
      for (const Stmt& inner : *block) forget_after(inner, known);
    }
  }

  /// A store to one of the buffers, which may stand under a test and after checks.
  const Stmt* store_in(const Stmt& stmt) const {
    const Stmt* last = &stmt;
    if (stmt.kind == Kind::If && stmt.orelse.empty() && !stmt.body.empty()) {
      const auto is_harmless = [](const Stmt& inner) {
        return inner.kind == Kind::Assign || only_checks(inner);
      };
      if (std::all_of(stmt.body.begin(), stmt.body.end() - 1, is_harmless)) last = &stmt.body.back();
    }
    if (last->kind != Kind::Store || !buffers_.contains(last->values[0]->id)) return nullptr;
    // A narrow element is updated by way of its word, and a local array need not hold whole words.
    const Buffer& buffer = module_.buffers[last->values[0]->id];
    const bool has_atomics = buffer.space == Buffer::Space::Global ? buffer.element != DType::Float16
                                                                   : abi::size_of(buffer.element) >= 4;
    return has_atomics ? last : nullptr;
  }

  /// Adds the atomic operation, then the checks that need the element's old value, then those that the order
  /// did not matter. `add_checks` is given a function that puts that value for the element in an expression.
  template <typename IsElement, typename AddChecks>
  void add_atomic(Builder& code, const Expr& element, const IsElement& is_element, const Update& update,
                  const AddChecks& add_checks) {
    const Expr old = module_.add_variable("old", element->type);
    const Expr operand = update.minds_nan ? code.let("value", update.operand) : update.operand;
    const Expr fits = is_true(update.fits) ? update.fits : code.let("fits", update.fits);
    code.add(Kind::Atomic, {element, operand}, static_cast<int>(update.op)).targets = {old};
    add_checks([&](const Expr& value) {
      return rewrite_nodes(value, [&](const Expr& node) { return is_element(node) ? old : node; });
    });
    code.check(fits, "OverflowError",
               "this minimum or maximum wraps as it is stored, so its result would depend on the order");
    if (!update.minds_nan) return;
    const auto is_nan = [](const Expr& number) { return call("isnan", {number}); };
    code.check(unary(Op::Not, binary(Op::Or, is_nan(old), is_nan(operand))), "ValueError", kOrderOfNan);
  }

  /// `if x > a[k]: a[k] = x` keeps its test, without the part that reads the element.
  bool rewrite_guarded(Stmt& stmt, const Block& before, Substitution known) {
    std::vector<Expr> guards = conjuncts_of(expand(stmt.values[0], known));
    Expr test = std::move(guards.back());
    guards.pop_back();
    learn_under_guards(before, guards, known);
    test = expand(test, known);
    Stmt& store = stmt.body.back();
    bool repeats_checks = true;
    for (const Stmt& inner : std::span(stmt.body).first(stmt.body.size() - 1)) {
      if (inner.kind == Kind::Assign && !is_local_to(stmt, inner.targets[0])) return false;
      repeats_checks = repeats_checks && only_repeats_checks(inner, before, guards, known);
      learn(inner, known);
    }
    const Expr element = expand(store.values[0], known);
    const auto is_element = [&](const Expr& node) { return same(node, element); };
    const auto update = match_update(select(test, expand(store.values[1], known), element), is_element);
    if (!update || !any_node(test, is_element) || update->minds_nan) return false;
    stmt.values[0] = boolean(true);
    for (const Expr& guard : guards) stmt.values[0] = binary(Op::And, stmt.values[0], guard);
    Builder code(module_, store.span);
    const Expr place = repeats_checks ? store.values[0] : element;
    stmt.body.pop_back();
    if (repeats_checks) code.append(std::exchange(stmt.body, {}));
    // Any others apply only where the test holds, which the element's old value tells.
    add_atomic(code, place, is_element, *update,
               [&](const auto& with_old) { code.branch(with_old(test), std::move(stmt.body)); });
    stmt.body = code.finish();
    return true;
  }

  /// What the later parts of `a and b` need is defined just before it, under the earlier parts.
  void learn_under_guards(const Block& before, const std::vector<Expr>& guards, Substitution& known) {
    const Substitution outside = known;
    for (const Block* block = &before; !block->empty(); block = &block->back().body) {
      const Stmt& branch = block->back();
      if (branch.kind != Kind::If || !branch.orelse.empty()) return;
      const Expr condition = expand(branch.values[0], outside);
      const auto may_change_condition = [&](const Stmt& inner) {
        return inner.kind == Kind::Assign ? reads(condition, inner.targets[0])
                                          : inner.kind != Kind::Check && inner.kind != Kind::If;
      };
      if (!is_among(condition, guards) || any_stmt(branch.body, may_change_condition)) return;
      for (const Stmt& inner : branch.body) learn(inner, known);
    }
  }

  /// Whether nothing outside the branch reads the variable.
  bool is_local_to(const Stmt& branch, const Expr& variable) const {
    int count = 0;
    for_each_node(branch.body, [&](const Expr& node) { count += same(node, variable) ? 1 : 0; });
    return count == reads_[variable->id];
  }

  void learn(const Stmt& stmt, Substitution& known) {
    if (stmt.kind != Kind::Assign) return forget_after(stmt, known);
    constexpr int kLargest = 256;
    const Expr& target = stmt.targets[0];
    Expr value = stmt.values[0];
    if (const auto old = known.find(target->id); old != known.end()) {
      const Substitution earlier{*old};
      value = substitute(value, earlier);
      for (auto& each : known) each.second = substitute(each.second, earlier);
    }
    forget_after(stmt, known);
    if (reads(value, target) || expand(value, known)->size > kLargest) return;
    for_each_node(value, [&](const Expr& node) {
      if (node->kind == Node::Kind::Variable) in_definitions_.insert(node->id);
    });
    known[target->id] = value;
  }

  /// The second part of a complex sum is computed before the first is stored, which may change the term.
  void name_term(Stmt& stmt, Substitution& known, Block& output) {
    if (stmt.kind != Kind::Assign) return;
    const Expr sum = stmt.values[0];
    if (!is_operation(sum, Op::Add) && !is_operation(sum, Op::Subtract)) return;
    std::vector<Expr> operands = sum->operands;
    const auto part = std::ranges::find_if(operands, [&](const Expr& each) {
      return each->kind == Node::Kind::Load && buffers_.contains(each->id) &&
             abi::is_complex(module_.buffers[each->id].element);
    });
    if (part == operands.end()) return;
    Expr& term = operands[part == operands.begin() ? 1 : 0];
    Builder code(module_, stmt.span);
    term = code.let("term", term);
    stmt.values[0] = binary(sum->op, operands[0], operands[1]);
    for (Stmt& definition : code.finish()) learn(output.emplace_back(std::move(definition)), known);
  }

  /// Replaces the store, and moves the checks just before it that read the element to after it.
  bool rewrite_store(const Stmt& store, const Substitution& known, bool is_whole_array, Block& output) {
    const Expr element = expand(store.values[0], known);
    const auto is_element = [&](const Expr& node) {
      return node->kind == Node::Kind::Load && node->id == element->id &&
             (same(node, element) || (is_whole_array && same(without_broadcasts(node), element)));
    };
    const auto update = match_update(expand(store.values[1], known), is_element);
    if (!update) return false;

    Builder code(module_, store.span);
    add_atomic(code, store.values[0], is_element, *update, [&](const auto& with_old) {
      code.append(sort_checks(take_last_checks(output), output, [&](const Expr& value) {
        const Expr whole = expand(value, known);
        return any_node(whole, is_element) ? with_old(whole) : value;
      }));
    });
    std::ranges::move(code.finish(), std::back_inserter(output));
    return true;
  }

  /// `known` has the variables whose definitions would still give the same value.
  Block rewrite(Block block, Substitution known, bool is_whole_array) {
    Block output;
    for (Stmt& stmt : block) {
      name_term(stmt, known, output);
      const Stmt* store = store_in(stmt);
      if (store == &stmt && rewrite_store(stmt, known, is_whole_array, output)) {
        has_changed_ = true;
        forget_after(stmt, known);
        continue;
      }
      if (store != nullptr && store != &stmt && rewrite_guarded(stmt, output, known)) has_changed_ = true;
      if (is_loop(stmt)) forget_after(stmt, known);
      stmt.body = rewrite(std::move(stmt.body), known, stmt.loop.over_axis);
      stmt.orelse = rewrite(std::move(stmt.orelse), known, false);
      learn(stmt, known);
      output.push_back(std::move(stmt));
    }
    return output;
  }

  Module& module_;
  const std::set<int>& buffers_;
  std::vector<int> reads_ = count_reads(module_);
  /// The variables that a known definition has ever read. No other can make one stale.
  std::set<int> in_definitions_;
  bool has_changed_ = false;
};

}  // namespace

bool make_updates_atomic(Module& module, const std::set<int>& buffers) {
  const bool has_changed = Rewriter(module, buffers).run();
  remove_dead_code(module);
  return has_changed;
}

}  // namespace pyker::ir
