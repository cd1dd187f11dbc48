#include "frontend/lower/statements.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/lower/assignments.h"
#include "frontend/lower/conversions.h"
#include "frontend/lower/join.h"
#include "frontend/lower/raising.h"
#include "frontend/lower/unsupported.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using Kind = syntax::Stmt::Kind;
using IrKind = ir::Stmt::Kind;
using State = Bindings::State;

class Statements {
 public:
  Statements(Session& session, int handle, const syntax::Stmt& definition, bool is_kernel)
      : session_(session),
        definition_(definition),
        is_kernel_(is_kernel),
        locals_(session.locals_of(definition)),
        expressions_(session, handle, locals_),
        code_(expressions_.code),
        bindings_(expressions_.bindings) {}

  LoweredFunction run(const std::vector<Value>& arguments) {
    LoweredFunction lowered{{definition_.name}};
    code_.span = definition_.span;
    for (std::size_t local = 0; local < arguments.size(); ++local) {
      bindings_.alias(local, map_leaves(arguments[local], [&](const Expr& leaf, const std::string& suffix) {
                        if (leaf->uniform) return leaf;
                        return lowered.function.parameters.emplace_back(
                            bindings_.variable_for(local, suffix, leaf->type));
                      }));
    }
    lower(definition_.body);
    if (reachable_) returns_.push_back({Value::none(), leave_gap()});
    lowered.result = finish_returns(lowered.function);
    lowered.function.body = fill_gaps(code_.finish());
    return lowered;
  }

 private:
  /// A path on its way to a meeting point. What it must do on arriving is known only when all paths are, so
  /// it leaves a gap in the code.
  struct Edge {
    State state;
    int gap;
  };
  struct Return {
    Value value;
    int gap;
  };
  struct Loop {
    const syntax::Stmt& stmt;
    /// A break skips an else clause by leaving the scope with this label.
    int label;
    std::vector<Edge> continues;
    std::vector<Edge> breaks;
  };

  /// Until it is filled, a gap is a scope with a negative label.
  int leave_gap() {
    gaps_.emplace_back();
    code_.scope(-static_cast<int>(gaps_.size()), {});
    return static_cast<int>(gaps_.size()) - 1;
  }

  ir::Block fill_gaps(ir::Block block) {
    ir::Builder filled(session_.module);
    for (ir::Stmt& stmt : block) {
      if (stmt.kind == IrKind::Scope && stmt.id < 0) {
        filled.append(std::move(gaps_[-stmt.id - 1]));
        continue;
      }
      stmt.body = fill_gaps(std::move(stmt.body));
      stmt.orelse = fill_gaps(std::move(stmt.orelse));
      filled.append(std::move(stmt));
    }
    return filled.finish();
  }

  void end_path(std::vector<Edge>& edges) {
    if (reachable_) edges.push_back({bindings_.state, leave_gap()});
    reachable_ = false;
  }

  /// Goes on from where the edges meet. `also`, if given, is one more state for the result to cover.
  void meet(const std::vector<Edge>& edges, const LocalSet& live, const State* also = nullptr) {
    reachable_ = !edges.empty();
    if (!reachable_) return;
    std::vector<const State*> states;
    states.reserve(edges.size() + 1);
    for (const Edge& edge : edges) states.push_back(&edge.state);
    if (also != nullptr) states.push_back(also);
    std::vector<ir::Block> copies;
    bindings_.state = bindings_.merge(states, live, copies);
    for (std::size_t index = 0; index < edges.size(); ++index)
      gaps_[edges[index].gap] = std::move(copies[index]);
  }

  Value finish_returns(ir::Function& function) {
    if (returns_.empty()) return Value::none();
    std::vector<Value> values;
    values.reserve(returns_.size());
    for (const Return& each : returns_) values.push_back(each.value);
    std::vector<ir::Substitution> by_path(values.size());
    Value result = join(values, [&](const std::vector<Expr>& leaves, const std::string&) {
      Expr stand_in = session_.module.add_variable("result", leaves.front()->type);
      for (std::size_t path = 0; path < leaves.size(); ++path) by_path[path][stand_in->id] = leaves[path];
      return stand_in;
    });
    std::vector<Expr> results;
    map_leaves(result, [&](const Expr& leaf, const std::string&) {
      return leaf->uniform ? leaf : results.emplace_back(leaf);
    });
    for (const Expr& each : results) function.results.push_back(each->type);
    for (std::size_t path = 0; path < returns_.size(); ++path) {
      gaps_[returns_[path].gap] = code_.capture([&] {
        ir::Stmt& stmt = code_.add(IrKind::Return);
        for (const Expr& each : results) stmt.values.push_back(ir::substitute(each, by_path[path]));
      });
    }
    return result;
  }

  /// Runs `lower`, and returns false if it found an error.
  template <typename Lower>
  bool attempt(Lower&& lower) {
    try {
      lower();
      return true;
    } catch (const CompileError& error) {
      session_.errors.insert(session_.errors.end(), error.diagnostics().begin(), error.diagnostics().end());
    } catch (const AlreadyReported&) {
      return false;
    }
    return false;
  }

  /// After an error in a test, what it guards is still lowered, to find the errors there.
  Expr test(const syntax::Expr& expr) {
    Expr condition;
    if (attempt([&] { condition = expressions_.condition(expr); })) return condition;
    return session_.module.add_variable("unknown", DType::Bool);
  }

  void lower(const std::vector<syntax::Stmt>& block) {
    for (auto stmt = block.begin(); reachable_ && stmt != block.end(); ++stmt) {
      const AtSpan at(code_, stmt->span);
      if (attempt([&] { lower(*stmt); })) continue;
      for (const std::size_t local : locals_.bound_by(*stmt))
        bindings_.alias(local, Value::of_kind(Value::Kind::Failed));
    }
  }

  void lower(const syntax::Stmt& stmt) {
    switch (stmt.kind) {
      case Kind::Pass: return;
      case Kind::Expression:
        // A lone string is a docstring, and `...` stands for an empty body.
        if (stmt.value.kind == syntax::Expr::Kind::String || stmt.value.kind == syntax::Expr::Kind::Ellipsis)
          return;
        expressions_.lower(stmt.value);
        return;
      case Kind::Assign:
      case Kind::AnnotatedAssign:
      case Kind::AugmentedAssign: return lower_assignment(expressions_, locals_, stmt);
      case Kind::If: return lower_if(stmt);
      case Kind::While: return lower_while(stmt);
      case Kind::For: return lower_for(stmt);
      case Kind::Break: return lower_break();
      case Kind::Continue:
        end_path(loops_.back()->continues);
        code_.add(IrKind::Continue);
        return;
      case Kind::Return: return lower_return(stmt);
      case Kind::Assert: return lower_assert(expressions_, stmt);
      case Kind::Raise:
        lower_raise(expressions_, stmt);
        reachable_ = false;
        return;
      default: refuse_unsupported(stmt);
    }
  }

  void lower_return(const syntax::Stmt& stmt) {
    reachable_ = false;
    const Value value = stmt.value.present() ? expressions_.lower(stmt.value) : Value::none();
    if (is_kernel_ && !value.is_object(Object::Kind::None)) {
      code_.refuse("a kernel cannot return a value", "pass an array, and store the result in it");
    }
    returns_.push_back({value, leave_gap()});
  }

  void lower_if(const syntax::Stmt& stmt) {
    const Expr condition = test(stmt.value);
    if (ir::is_constant(condition)) return lower(ir::is_true(condition) ? stmt.body : stmt.orelse);
    const State before = bindings_.state;
    std::vector<Edge> ends;
    const auto side = [&](const std::vector<syntax::Stmt>& block) {
      return code_.capture([&] {
        bindings_.state = before;
        reachable_ = true;
        lower(block);
        end_path(ends);
      });
    };
    ir::Block if_true = side(stmt.body);
    code_.branch(condition, std::move(if_true), side(stmt.orelse));
    meet(ends, locals_.live_after(stmt));
  }

  void lower_break() {
    Loop& loop = *loops_.back();
    // The counter ends with the loop, so a name that is needed afterwards takes a copy.
    const auto counter = loop.stmt.kind == Kind::For ? locals_.find(loop.stmt.targets[0].text) : std::nullopt;
    if (counter && locals_.live_after(loop.stmt)[*counter])
      bindings_.assign(*counter, Value(bindings_.get(*counter)));
    end_path(loop.breaks);
    code_.add(loop.stmt.orelse.empty() ? IrKind::Break : IrKind::Leave, {}, loop.label);
  }

  void lower_while(const syntax::Stmt& stmt) {
    const syntax::Expr& written = stmt.value;
    const bool endless = written.kind == syntax::Expr::Kind::True || written.integer > 0U;
    Expr condition;
    const auto start_round = [&] {
      ir::Block preparation = code_.capture([&] { condition = test(written); });
      if (preparation.empty()) return;
      code_.append(std::move(preparation));
      code_.branch(ir::unary(Op::Not, condition), code_.capture([&] { code_.add(IrKind::Break); }));
      condition = ir::boolean(true);
    };
    lower_loop(stmt, endless, start_round,
               [&](ir::Block body) { code_.while_loop(condition, std::move(body)); });
  }

  /// The start, stop and step, which the loop cannot change.
  std::vector<Expr> range_of(const syntax::Stmt& stmt) {
    const syntax::Expr& iterable = stmt.value;
    const AtSpan at(code_, iterable.span);
    const bool is_call = iterable.kind == syntax::Expr::Kind::Call;
    if (!is_call || !same(expressions_.lower(iterable.operands[0]),
                          Value::of_object(Object::Kind::Library, "builtins.range"))) {
      code_.refuse("in a kernel, a for loop must run over range(...)",
                   "loop over the indices: for k in range(len(a))");
    }
    if (stmt.targets[0].kind != syntax::Expr::Kind::Name)
      refuse(stmt.targets[0].span, "a loop over range(...) needs one name");
    if (iterable.operands.size() < 2 || iterable.operands.size() > 4 ||
        iterable.operands.back().kind == syntax::Expr::Kind::Keyword) {
      code_.refuse("range() takes a stop, or a start, a stop and perhaps a step");
    }
    std::vector<Expr> range;
    for (const Value& argument : expressions_.lower_all(iterable.operands, 1)) {
      range.push_back(to_index(code_, argument, "an argument of range()"));
    }
    if (range.size() == 1) range.insert(range.begin(), ir::integer(0));
    if (range.size() == 2) range.push_back(ir::integer(1));
    const bool may_change = std::ranges::any_of(
        locals_.bound_by(stmt), [&](std::size_t local) { return mentions(iterable, locals_.name(local)); });
    const std::string& counter = stmt.targets[0].text;
    for (const auto& [index, suffix] : {std::pair{0, "_start"}, {1, "_stop"}, {2, "_step"}}) {
      Expr& value = range[index];
      value = may_change && !value->uniform ? code_.let(counter + suffix, value)
                                            : code_.cheap(value, counter + suffix);
    }
    code_.check(ir::binary(Op::NotEqual, range[2], ir::integer(0)), "ValueError",
                "range() arg 3 must not be zero");
    return range;
  }

  void lower_for(const syntax::Stmt& stmt) {
    std::vector<Expr> range{ir::integer(0), ir::integer(1), ir::integer(1)};
    const bool valid = attempt([&] { range = range_of(stmt); });
    const Expr counter = session_.module.add_variable(stmt.targets[0].text, DType::Int64);
    const auto start_round = [&] {
      if (valid) return bindings_.alias(*locals_.find(stmt.targets[0].text), python_int(counter));
      syntax::Stmt heading;
      heading.kind = Kind::For;
      heading.targets = stmt.targets;
      for (const std::size_t local : locals_.bound_by(heading))
        bindings_.alias(local, Value::of_kind(Value::Kind::Failed));
    };
    lower_loop(stmt, false, start_round, [&](ir::Block body) {
      code_.for_loop(counter, range[0], range[1], range[2], std::move(body));
    });
  }

  template <typename StartRound, typename AddLoop>
  void lower_loop(const syntax::Stmt& stmt, bool endless, StartRound&& start_round, AddLoop&& add_loop) {
    const bool has_else = !stmt.orelse.empty();
    // Without an else clause, a break lands where the loop ends, which has the state of the loop's head.
    const bool breaks_meet_head = !endless && !has_else;
    const Edge entry{bindings_.state, leave_gap()};
    Loop loop{stmt, session_.module.add_label()};
    ir::Block whole = code_.capture([&] {
      add_loop(settle_loop(loop, entry, breaks_meet_head, start_round));
      if (breaks_meet_head) return;
      reachable_ = !endless;
      lower(stmt.orelse);
      end_path(loop.breaks);
    });
    has_else ? code_.scope(loop.label, std::move(whole)) : code_.append(std::move(whole));
    if (!breaks_meet_head) meet(loop.breaks, locals_.live_after(stmt));
  }

  /// Lowers the body again and again, until the types at its head stay the same from round to round.
  template <typename StartRound>
  ir::Block settle_loop(Loop& loop, const Edge& entry, bool breaks_meet_head, StartRound& start_round) {
    constexpr int kMostTries = 64;
    const LocalSet& live = locals_.live_in_loop(loop.stmt);
    const auto errors_before = static_cast<std::ptrdiff_t>(session_.errors.size());
    const std::size_t returns_before = returns_.size();
    for (int tries = 1;; ++tries) {
      const State head = bindings_.state;
      loops_.push_back(&loop);
      ir::Block body = code_.capture([&] {
        start_round();
        lower(loop.stmt.body);
        end_path(loop.continues);
      });
      loops_.pop_back();
      std::vector<Edge> edges = std::exchange(loop.continues, {});
      if (breaks_meet_head) edges.insert(edges.end(), loop.breaks.begin(), loop.breaks.end());
      edges.push_back(entry);
      const bool failed = session_.errors.begin() + errors_before != session_.errors.end();
      if (failed) keep_going_round(edges, head);
      meet(edges, live, &head);
      if (Bindings::same_values(bindings_.state, head, live)) return body;
      if (tries == kMostTries) code_.refuse("the types in this loop never settle");
      session_.errors.erase(session_.errors.begin() + errors_before, session_.errors.end());
      returns_.resize(returns_before);
      loop.breaks.clear();
    }
  }

  /// An error in an early try may go once the head knows more: `previous` is unset only in the first round.
  /// So what failed must not come round to the head, where it would hide the error if that stays.
  static void keep_going_round(std::vector<Edge>& edges, const State& head) {
    for (Edge& edge : edges) {
      for (std::size_t local = 0; local < head.size(); ++local) {
        if (edge.state[local] && edge.state[local]->kind == Value::Kind::Failed)
          edge.state[local] = head[local];
      }
    }
  }

  Session& session_;
  const syntax::Stmt& definition_;
  bool is_kernel_;
  const Locals& locals_;
  Expressions expressions_;
  Code& code_;
  Bindings& bindings_;
  bool reachable_ = true;
  std::vector<ir::Block> gaps_;
  std::vector<Return> returns_;
  std::vector<Loop*> loops_;
};

}  // namespace

LoweredFunction lower_function(Session& session, int handle, const syntax::Stmt& definition,
                               const std::vector<Value>& arguments, bool is_kernel) {
  return Statements(session, handle, definition, is_kernel).run(arguments);
}

}  // namespace pyker::frontend
