#include "ir/analysis/program/definitions.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Takes away the Leaves that only go to the end of the block.
void drop_last_leaves(Block& block, int label) {
  if (block.empty()) return;
  Stmt& last = block.back();
  if (last.kind == Kind::Leave && last.id == label) return block.pop_back();
  if (last.kind != Kind::If) return;
  drop_last_leaves(last.body, label);
  drop_last_leaves(last.orelse, label);
}

/// What follows a branch that always jumps becomes its other side, so that an early return is a last
/// statement.
void nest_after_jumps(Block& block) {
  for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
    if (is_jump(*stmt)) return void(block.erase(stmt + 1, block.end()));
    if (stmt->kind != Kind::If || (!always_jumps(stmt->body) && !always_jumps(stmt->orelse))) continue;
    Block& other = always_jumps(stmt->body) ? stmt->orelse : stmt->body;
    std::move(stmt + 1, block.end(), std::back_inserter(other));
    block.erase(stmt + 1, block.end());
    nest_after_jumps(stmt->body);
    return nest_after_jumps(stmt->orelse);
  }
}

void tidy_control_flow(Module& module) {
  rewrite_stmts(module, module.body, [&](Builder& code, Stmt&& stmt) {
    if (stmt.kind == Kind::While && !is_true(stmt.values[0])) {
      stmt.body = code.capture([&] {
        code.jump_if(unary(Op::Not, std::exchange(stmt.values[0], boolean(true))), Kind::Break);
        code.append(std::move(stmt.body));
      });
    }
    if (stmt.kind != Kind::Scope) return code.append(std::move(stmt));
    nest_after_jumps(stmt.body);
    drop_last_leaves(stmt.body, stmt.id);
    leaves(stmt.body, stmt.id) ? code.append(std::move(stmt)) : code.append(std::move(stmt.body));
  });
}

/// By variable: whether it is assigned more than once, or read where its assignment is not in scope.
std::vector<bool> find_carriers(const Module& module) {
  std::vector<bool> carries(module.variables.size());
  std::vector<bool> is_assigned(carries.size());
  std::vector<bool> is_in_scope(carries.size());
  const std::function<void(const Block&)> walk = [&](const Block& block) {
    for (const Stmt& stmt : block) {
      for (const Expr& value : stmt.values) {
        for_each_node(value, [&](const Expr& node) {
          if (is_variable(node) && !is_in_scope[node->id]) carries[node->id] = true;
        });
      }
      for (const Expr& target : stmt.targets) {
        if (is_assigned[target->id]) carries[target->id] = true;
        is_assigned[target->id] = is_in_scope[target->id] = true;
      }
      walk(stmt.body);
      walk(stmt.orelse);
    }
    for (const Stmt& stmt : block) {
      for (const Expr& target : stmt.targets) is_in_scope[target->id] = false;
    }
  };
  walk(module.body);
  return carries;
}

class ValueNumbering {
 public:
  explicit ValueNumbering(Module& module)
      : module_(module),
        code_(module),
        carries_(find_carriers(module)),
        is_set_(carries_.size()),
        current_(carries_.size()) {}

  void run() {
    add(std::move(module_.body));
    module_.body = code_.finish();
  }

 private:
  struct Available {
    Expr variable;
    /// Of the memory that a load saw.
    int epoch = 0;
  };

  void set(int variable, Expr value) {
    undo_.emplace_back(variable, std::exchange(current_[variable], std::move(value)));
  }

  Expr fresh(const Expr& variable) {
    const Variable old = module_.variables[variable->id];
    return module_.add_variable(old.name, old.type, old.is_temporary);
  }

  /// Adds a statement, whose targets are then defined.
  void define(Stmt stmt) {
    definitions_.add_targets(stmt);
    code_.append(std::move(stmt));
  }

  Expr value_of(const Expr& variable) {
    if (current_[variable->id]) return current_[variable->id];
    if (!is_set_[variable->id]) return integer(0, element_of(variable));
    Expr copy = fresh(variable);
    define({Kind::Assign, code_.span, 0, {}, {copy}, {variable}});
    set(variable->id, copy);
    return copy;
  }

  std::optional<Wide> difference(const Expr& left, const Expr& right) {
    if (element_of(left) != DType::Int64) return std::nullopt;
    const Affine form = definitions_.affine(left) - definitions_.affine(right);
    return form.is_constant() ? std::optional(form.constant) : std::nullopt;
  }

  /// What stands for all the ways to write the value.
  Expr key_of(const Expr& expr) {
    if (element_of(expr) != DType::Int64 || contains(expr, Node::Kind::Load)) return expr;
    return definitions_.expression_of(definitions_.affine(expr));
  }

  /// Null if no variable or constant holds the value.
  Expr find(const Expr& expr) {
    const Expr key = key_of(expr);
    if (key->operands.empty()) return key;
    const auto found = available_.find(key);
    if (found == available_.end()) return nullptr;
    return found->second.epoch == epoch_ || !contains(expr, Node::Kind::Load) ? found->second.variable
                                                                              : nullptr;
  }

  void remember(const Expr& expr, const Expr& holder) {
    const Expr key = key_of(expr);
    available_[key] = {holder, epoch_};
    keys_.push_back(key);
  }

  Expr simplified(const Expr& node) {
    const auto& operands = node->operands;
    if (operands.empty() || node->kind == Node::Kind::Host) return node;
    // A name that has no array yet is only used on a path that is not taken.
    if (node->kind == Node::Kind::Load && is_constant(operands[0])) return cast(element_of(node), integer(0));
    if (node->kind == Node::Kind::Select && difference(operands[1], operands[2]) == 0 &&
        !contains(node, Node::Kind::Load))
      return operands[1];
    if (is_operation(node, {Op::Min, Op::Max}) && difference(operands[0], operands[1]) == 0)
      return operands[0];
    if (is_operation(node, {Op::Equal, Op::NotEqual})) {
      if (const auto gap = difference(operands[0], operands[1]))
        return boolean((*gap == 0) == (node->op == Op::Equal));
      // Such as the lengths of two slices from one place on.
      if (!node->uniform && element_of(operands[0]) == DType::Int64) {
        const Expr gap = key_of(binary(Op::Subtract, operands[0], operands[1]));
        if (gap->uniform) return binary(node->op, gap, integer(0));
      }
    }
    constexpr int kLargestSought = 32;
    if (element_of(node) != DType::Int64 || node->size > kLargestSought) return node;
    const Expr found = find(node);
    return found && (!node->uniform || found->uniform) ? found : node;
  }

  Expr rewrite(const Expr& expr) {
    if (is_variable(expr)) return value_of(expr);
    return simplified(map_operands(expr, [&](const Expr& operand) { return rewrite(operand); }));
  }

  /// The target gets a value that needs no statement, or that a new one has.
  void bind(const Expr& target, const Expr& value) {
    set(target->id, value);
    is_set_[target->id] = true;
    if (carries_[target->id]) code_.assign(target, value);
  }

  void add_assignment(const Stmt& stmt) {
    constexpr int kLargestRepeated = 24;
    const Expr& target = stmt.targets[0];
    const Expr& value = stmt.values[0];
    if ((value->operands.empty() && value->kind != Node::Kind::Load) ||
        (value->uniform && value->size <= kLargestRepeated))
      return bind(target, value);
    if (const Expr known = find(value)) return bind(target, known);
    const Expr holder = carries_[target->id] ? fresh(target) : target;
    define({Kind::Assign, stmt.span, 0, {}, {holder}, {value}});
    remember(value, holder);
    bind(target, holder);
  }

  bool changes_memory(const Stmt& stmt) const {
    if (stmt.kind == Kind::Invoke) return module_.host_calls[stmt.id].writes;
    return is_write(stmt);
  }

  void add_simple(Stmt stmt) {
    if (stmt.kind == Kind::Check) {
      if (is_true(stmt.values[0]) || (!is_constant(stmt.values[0]) && find(stmt.values[0]) == passed_))
        return;
      if (!stmt.values[0]->operands.empty()) remember(stmt.values[0], passed_);
    }
    if (is_write(stmt) && is_constant(stmt.values[0])) return;
    if (changes_memory(stmt)) ++epoch_;
    if (stmt.kind == Kind::Accumulate) {
      set(stmt.targets[0]->id, nullptr);
      return code_.append(std::move(stmt));
    }
    const std::vector<Expr> written = stmt.targets;
    for (Expr& target : stmt.targets) target = carries_[target->id] ? fresh(target) : target;
    const std::vector<Expr> holders = stmt.targets;
    define(std::move(stmt));
    for (std::size_t place = 0; place < written.size(); ++place) bind(written[place], holders[place]);
  }

  /// The new form of a block, after which all that it taught is forgotten.
  Block nested(Block block) {
    const std::size_t undo_mark = undo_.size();
    const std::size_t key_mark = keys_.size();
    Block result = code_.capture([&] { add(std::move(block)); });
    for (; undo_.size() > undo_mark; undo_.pop_back()) current_[undo_.back().first] = undo_.back().second;
    for (; keys_.size() > key_mark; keys_.pop_back()) available_.erase(keys_.back());
    return result;
  }

  /// Whether the loop runs just once, in which case its body has been added.
  bool add_if_single(Stmt& loop) {
    if (loop.kind == Kind::Parallel) {
      for (std::size_t axis = loop.targets.size(); axis-- > 0;) {
        if (integer_value(loop.values[2 * axis + 1]) != 1) continue;
        set(loop.targets[axis]->id, integer(0));
        loop.targets.erase(loop.targets.begin() + static_cast<std::ptrdiff_t>(axis));
        const auto bounds = loop.values.begin() + static_cast<std::ptrdiff_t>(2 * axis);
        loop.values.erase(bounds, bounds + 2);
      }
      if (!loop.targets.empty()) return false;
    } else {
      if (loop.kind != Kind::For || loop.loop.direction == 0 ||
          difference(loop.values[1], loop.values[0]) != loop.loop.direction ||
          jumps_in_loop(loop.body, Kind::Break) || jumps_in_loop(loop.body, Kind::Continue))
        return false;
      add_assignment({Kind::Assign, loop.span, 0, {}, loop.targets, {loop.values[0]}});
    }
    add(std::move(loop.body));
    return true;
  }

  void add_compound(Stmt stmt) {
    if (stmt.kind == Kind::If && is_constant(stmt.values[0]))
      return add(std::move(is_true(stmt.values[0]) ? stmt.body : stmt.orelse));
    if (add_if_single(stmt)) return;
    const bool repeats = is_loop(stmt) || stmt.kind == Kind::Parallel;
    std::map<int, Expr> assigned;
    for (const Block* block : {&stmt.body, &stmt.orelse}) {
      for_each_stmt(*block, [&](const Stmt& inner) {
        if (repeats && changes_memory(inner)) ++epoch_;
        for (const Expr& target : inner.targets) {
          if (carries_[target->id] && inner.kind != Kind::For && inner.kind != Kind::Parallel)
            assigned.emplace(target->id, target);
        }
      });
    }
    for (const auto& [id, variable] : assigned) {
      // So it is plain that no value comes from an earlier iteration of a loop around this.
      if (!is_set_[id]) bind(variable, integer(0, element_of(variable)));
      if (repeats) set(id, nullptr);
    }
    // What the statement leaves alone is copied out here, where it is plain that it does not vary.
    for (const Block* block : {&stmt.body, &stmt.orelse}) {
      for_each_node(*block, [&](const Expr& node) {
        if (is_variable(node) && carries_[node->id] && !assigned.contains(node->id)) value_of(node);
      });
    }
    for (Expr& counter : stmt.targets) {
      const int id = counter->id;
      if (carries_[id]) counter = fresh(counter);
      set(id, counter);
    }
    definitions_.add_targets(stmt);
    stmt.body = nested(std::move(stmt.body));
    stmt.orelse = nested(std::move(stmt.orelse));
    code_.append(std::move(stmt));
    for (const auto& [id, variable] : assigned) set(id, nullptr);
  }

  void add(Block block) {
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      for (Expr& value : stmt.values) {
        // The element that is stored to is not read.
        const bool is_place = is_write(stmt) && &value == stmt.values.data();
        value = is_place ? map_operands(value, [&](const Expr& operand) { return rewrite(operand); })
                         : rewrite(value);
      }
      const bool is_compound =
          is_loop(stmt) || stmt.kind == Kind::Parallel || stmt.kind == Kind::If || stmt.kind == Kind::Scope;
      if (stmt.kind == Kind::Assign) {
        add_assignment(stmt);
      } else {
        is_compound ? add_compound(std::move(stmt)) : add_simple(std::move(stmt));
      }
    }
  }

  Module& module_;
  Builder code_;
  std::vector<bool> carries_;
  std::vector<bool> is_set_;
  /// What each of the old variables holds here; null if that must be read from it.
  std::vector<Expr> current_;
  std::vector<std::pair<int, Expr>> undo_;
  Definitions definitions_;
  ExprMap<Available> available_;
  std::vector<Expr> keys_;
  /// What the condition of a check that has passed holds.
  const Expr passed_ = boolean(true);
  int epoch_ = 0;
};

}  // namespace

void number_values(Module& module) {
  tidy_control_flow(module);
  ValueNumbering(module).run();
  remove_dead_statements(module);
}

}  // namespace pyker::ir
