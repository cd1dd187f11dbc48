// While and for loops.
#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/budget.h"
#include "frontend/lower/flow/body.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/assignments.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/program/lists.h"
#include "frontend/program/state.h"

namespace pyker::frontend {
namespace {

using IrKind = ir::Stmt::Kind;

/// A loop over a longer tuple picks its items as it runs.
constexpr std::int64_t kMostUnrolled = 32;

std::string counter_name(const syntax::Expr& target) {
  return target.kind == syntax::Expr::Kind::Name ? target.text : "k";
}

bool may_break(const syntax::Stmt& loop) {
  bool found = !loop.orelse.empty();
  for_each_in_scope(
      loop.body, [&](const syntax::Stmt& stmt) { found = found || stmt.kind == syntax::Stmt::Kind::Break; });
  return found;
}

bool has_many_cases(const Value& value) {
  constexpr std::ptrdiff_t kMostCases = 12;
  const auto counts = [](const Value& each) { return each.kind != Value::Kind::Object; };
  return value.kind == Value::Kind::Choice && std::ranges::count_if(value.elements, counts) > kMostCases;
}

/// Whether the expression names an instance that a call could change.
bool reads_owned_instance(const Expressions& expressions, const syntax::Expr& expr) {
  const auto local =
      expr.kind == syntax::Expr::Kind::Name ? expressions.locals.find(expr.text) : std::nullopt;
  return (local && expressions.bindings.get(*local).is_owned) ||
         std::ranges::any_of(expr.operands, [&](const syntax::Expr& operand) {
           return reads_owned_instance(expressions, operand);
         });
}

}  // namespace

void Body::lower_break() {
  Loop& loop = *loops_.back();
  // The counter ends with the loop, so a name that is needed afterwards takes a copy.
  const auto counter =
      loop.stmt.kind == syntax::Stmt::Kind::For ? locals_.find(loop.stmt.targets[0].text) : std::nullopt;
  if (counter && locals_.live_after(loop.stmt).contains(*counter) &&
      bindings_.get(*counter).kind == Value::Kind::Number)
    bindings_.assign(*counter, bindings_.get(*counter));
  end_path(loop.breaks);
  code_.add(loop.stmt.orelse.empty() && !loop.iteration_label ? IrKind::Break : IrKind::Leave, {},
            loop.label);
}

void Body::lower_continue() {
  Loop& loop = *loops_.back();
  end_path(loop.continues);
  code_.add(loop.iteration_label ? IrKind::Leave : IrKind::Continue, {}, loop.iteration_label.value_or(0));
}

void Body::continue_unless(const Expr& condition) {
  if (ir::is_true(condition)) return;
  code_.branch(ir::unary(Op::Not, condition), code_.capture([&] { lower_continue(); }));
  reachable_ = !ir::is_false(condition);
}

void Body::lower_while(const syntax::Stmt& stmt) {
  const syntax::Expr& written = stmt.value;
  const bool endless = written.kind == syntax::Expr::Kind::True || written.integer > 0U;
  Expr condition;
  const auto iteration = [&] {
    const int assignments = code_.assignments;
    ir::Block preparation = code_.capture([&] { condition = test(written); });
    const bool changes_instance = code_.assignments != assignments;
    if (changes_instance && !stmt.orelse.empty()) {
      attempt([&] {
        code_.refuse("the test of this loop changes an instance, so the loop cannot have an else",
                     "write while True, and test with an if that breaks");
      });
    }
    if (changes_instance || !preparation.empty()) {
      code_.append(std::move(preparation));
      // Only a break that ends a path hands the changed instance on.
      const auto leave = [&] { changes_instance ? lower_break() : void(code_.add(IrKind::Break)); };
      code_.branch(ir::unary(Op::Not, condition), code_.capture(leave));
      reachable_ = reachable_ || (changes_instance && !ir::is_false(condition));
      condition = ir::boolean(true);
    }
    lower(stmt.body);
  };
  lower_loop(stmt, endless, iteration, [&](ir::Block body) { code_.while_loop(condition, std::move(body)); });
}

Value Body::iterable_of(const syntax::Stmt& stmt) {
  const AtSpan at(code_, stmt.value.span);
  // The loop pins what it goes through. If that were the buffer of a name that it assigns to, each iteration
  // of an outer loop would need one more.
  const bool is_range = stmt.value.kind == syntax::Expr::Kind::Call && stmt.value.operands[0].text == "range";
  for (const std::size_t local : locals_.bound_by(stmt)) {
    if (session_.loop_depth > 0 && !is_range && mentions(stmt.value, locals_.name(local)))
      bindings_.set_aside(local);
  }
  Value iterable = expressions_.lower_kept(stmt.value);
  if (!code_.is_prelude) {
    if (any_part(iterable, [](const Value& part) { return part.is_special(Special::Generator); })) {
      code_.refuse("in a kernel, a for loop cannot go through a generator or a comprehension",
                   "loop over what that goes through");
    }
    iterable = materialised(code_, iterable);
    const auto gives_arrays = [](const Value& part) {
      return part.kind == Value::Kind::Tuple || part.array.rank() > 1;
    };
    if (shared_temporary(iterable) && any_part(iterable, gives_arrays))
      code_.refuse("this loop would meet one new array twice", "give what it goes through a name first");
  }
  // Any call in the body may change a field that the loop has read.
  const bool may_change =
      reads_owned_instance(expressions_, stmt.value) ||
      std::ranges::any_of(locals_.bound_by(stmt),
                          [&](std::size_t local) { return mentions(stmt.value, locals_.name(local)); }) ||
      any_part(iterable, [](const Value& part) { return part.has_class(); }) ||
      stmt.value.kind == syntax::Expr::Kind::Attribute;
  const std::string name = counter_name(stmt.targets[0]);
  return map_leaves(iterable, [&](const Expr& leaf, const std::string& suffix) {
    const std::string own = !iterable.is_special(Special::Range) ? name + suffix
                                                                 : name + (suffix == "_0"   ? "_start"
                                                                           : suffix == "_1" ? "_stop"
                                                                                            : "_step");
    return may_change && !leaf->uniform ? code_.let(own, leaf) : code_.cheap(leaf, own);
  });
}

void Body::lower_for(const syntax::Stmt& stmt) {
  const syntax::Expr& target = stmt.targets[0];
  const auto fail = [&] { mark_failed({.kind = syntax::Stmt::Kind::For, .targets = {target}}); };
  Value iterable;
  const auto check = [&] {
    iterable = iterable_of(stmt);
    const AtSpan at(code_, stmt.value.span);
    if (!iterable.is_special(Special::Generator)) code_.capture([&] { sequence_of(code_, iterable); });
  };
  if (!attempt(check)) {
    return count_through(stmt, {ir::integer(0), ir::integer(1), ir::integer(1)}, "k", [&](const Expr&) {
      fail();
      lower(stmt.body);
    });
  }
  const bool counts = iterable.is_special(Special::Range) && target.kind == syntax::Expr::Kind::Name;
  const Pinning pinning(&bindings_, std::span(&iterable, 1));
  const auto consume = [&](const Value& item) {
    if (counts) {
      bindings_.alias(*locals_.find(target.text), item);
    } else if (!attempt([&] { assign_to(expressions_, target, item); })) {
      fail();
    }
    lower(stmt.body);
  };
  if (!code_.is_in_program()) return iterate(stmt, iterable, consume);
  ir::Block loop = code_.capture([&] { iterate(stmt, iterable, consume); });
  refuse_resizing(code_, iterable, loop);
  code_.append(std::move(loop));
}

void Body::nest_pranges(const syntax::Stmt& stmt, const std::vector<Value>& lengths,
                        std::vector<Value> indices, const Consumer& consume) {
  if (indices.size() == lengths.size()) return consume(Value::tuple(std::move(indices)));
  const auto inner = [&](const Expr& counter) {
    std::vector<Value> longer = indices;
    longer.emplace_back(python_int(counter));
    nest_pranges(stmt, lengths, std::move(longer), consume);
  };
  count_through(stmt, {ir::integer(0), lengths[indices.size()].number.expr, ir::integer(1)}, "k", inner,
                true);
}

void Body::iterate(const syntax::Stmt& stmt, const Value& iterable, const Consumer& consume) {
  if (iterable.is_special(Special::Generator)) {
    const auto& parts = iterable.elements;
    // The prelude's loops have no break or else, so those of a generator's clauses can simply nest.
    return iterate(stmt, parts[kSource], [&](const Value& written) {
      const Value item = code_.cheap(written);
      if (!parts[kKeeps].is_none())
        continue_unless(truth(code_, call_function(code_, parts[kKeeps], {{item}})));
      if (!reachable_) return;
      const Value given = call_function(code_, parts[kGives], {{item}});
      ir::is_true(parts[kFlattens].number.expr) ? iterate(stmt, given, consume) : consume(given);
    });
  }
  const std::string name = counter_name(stmt.targets[0]);
  if (iterable.is_special(Special::Range)) {
    const auto& parts = iterable.elements;
    return count_through(
        stmt, {parts[0].number.expr, parts[1].number.expr, parts[2].number.expr}, name,
        [&](const Expr& counter) { consume(python_int(counter)); }, iterable.object.name == kPrange);
  }
  if (code_.is_in_program() && iterable.is_special(Special::PndRange) && !iterable.elements.empty() &&
      !may_break(stmt))
    return nest_pranges(stmt, iterable.elements, {}, consume);
  const Sequence sequence = sequence_of(code_, iterable);
  if (sequence.most && *sequence.most <= kMostUnrolled) return unroll(stmt, sequence, consume);
  count_through(stmt, {ir::integer(0), sequence.count, ir::integer(1)}, "k",
                [&](const Expr& counter) { consume(sequence.at(counter)); });
}

void Body::count_through(const syntax::Stmt& stmt, const std::vector<Expr>& range, const std::string& name,
                         const std::function<void(const Expr&)>& iteration, bool is_prange) {
  const Expr counter = session_.module.add_variable(name, DType::Int64);
  const Nesting nesting(is_prange ? &session_.program->prange_depth : nullptr);
  lower_loop(
      stmt, false, [&] { iteration(counter); },
      [&](ir::Block body) {
        ir::Stmt::Loop& loop = code_.for_loop(counter, range[0], range[1], range[2], std::move(body)).loop;
        loop.over_axis = code_.is_prelude;
        loop.is_prange = is_prange;
      });
}

void Body::unroll(const syntax::Stmt& stmt, const Sequence& sequence, const Consumer& consume) {
  Loop loop{stmt, session_.module.add_label()};
  code_.scope(loop.label, code_.capture([&] {
    for (std::int64_t index = 0; reachable_ && index < *sequence.most; ++index) {
      loop.iteration_label = session_.module.add_label();
      code_.scope(*loop.iteration_label, lower_iteration(loop, [&] {
        continue_unless(ir::binary(Op::Less, ir::integer(index), sequence.count));
        if (reachable_) consume(sequence.at(ir::integer(index)));
      }));
      meet(std::exchange(loop.continues, {}), locals_.live_in_loop(stmt));
    }
    lower(stmt.orelse);
    end_path(loop.breaks);
  }));
  meet(loop.breaks, locals_.live_after(stmt));
}

void Body::lower_loop(const syntax::Stmt& stmt, bool endless, const Action& iteration,
                      const std::function<void(ir::Block)>& add_loop) {
  const bool has_else = !stmt.orelse.empty();
  // Without an else clause, a break lands where the loop ends, which has the state of the loop's head.
  const bool breaks_meet_head = !endless && !has_else;
  const Edge entry{bindings_.state, add_placeholder()};
  Loop loop{stmt, session_.module.add_label()};
  ir::Block whole = code_.capture([&] {
    add_loop(lower_to_fixed_point(loop, entry, breaks_meet_head, iteration));
    if (breaks_meet_head) return;
    reachable_ = !endless;
    lower(stmt.orelse);
    end_path(loop.breaks);
  });
  has_else ? code_.scope(loop.label, std::move(whole)) : code_.append(std::move(whole));
  if (!breaks_meet_head) meet(loop.breaks, locals_.live_after(stmt));
}

ir::Block Body::lower_iteration(Loop& loop, const Action& iteration) {
  take_steps(code_);
  const int repeats = loop.iteration_label ? 0 : 1;
  loops_.push_back(&loop);
  session_.loop_depth += repeats;
  ir::Block body = code_.capture([&] {
    attempt(iteration);
    end_path(loop.continues);
  });
  session_.loop_depth -= repeats;
  loops_.pop_back();
  return body;
}

ir::Block Body::lower_to_fixed_point(Loop& loop, const Edge& entry, bool breaks_meet_head,
                                     const Action& iteration) {
  constexpr int kMostTries = 32;
  const LocalSet& live = locals_.live_in_loop(loop.stmt);
  const auto errors_before = static_cast<std::ptrdiff_t>(session_.errors.size());
  const std::size_t returns_before = returns_.size();
  for (int tries = 1;; ++tries) {
    const State head = bindings_.state;
    ir::Block body = lower_iteration(loop, iteration);
    std::vector<Edge> edges = std::exchange(loop.continues, {});
    if (breaks_meet_head) edges.insert(edges.end(), loop.breaks.begin(), loop.breaks.end());
    edges.push_back(entry);
    // An error in an early try may go once the head knows more: `previous` is unset only in the first
    // iteration. So what failed must not reach the head, where it would hide the error if that stays.
    for (Edge& edge : edges) {
      for (const std::size_t local : edge.state.differences(head)) {
        const auto value = edge.state.at(local);
        if (value && value->kind == Value::Kind::Failed) edge.state.set(local, head.at(local));
      }
    }
    meet(edges, live, &head);
    if (Bindings::same_values(bindings_.state, head, live)) return body;
    const auto has_grown_wild = [&](std::size_t local) {
      return any_part(bindings_.get(local), has_many_cases);
    };
    if (tries == kMostTries || std::ranges::any_of(bindings_.state.differences(head), has_grown_wild)) {
      code_.refuse("the types in this loop never converge",
                   "keep a tuple from growing, and update an array in place, as in a[:] = ...");
    }
    session_.errors.erase(session_.errors.begin() + errors_before, session_.errors.end());
    returns_.resize(returns_before);
    loop.breaks.clear();
  }
}

}  // namespace pyker::frontend
