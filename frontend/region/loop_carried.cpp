#include "frontend/region/loop_carried.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "frontend/region/liveness.h"

namespace pyker::frontend {
namespace {

using syntax::Expr;
using syntax::Operator;
using syntax::Stmt;
using Kind = Carried::Kind;

constexpr const char* kSerialAdvice = "if each iteration needs the one before it, use range for this loop";

std::optional<Kind> kind_for(Operator op) {
  switch (op) {
    case Operator::Add:
    case Operator::Subtract: return Kind::Sum;
    case Operator::Multiply: return Kind::Product;
    case Operator::BitAnd: return Kind::BitAnd;
    case Operator::BitOr: return Kind::BitOr;
    case Operator::BitXor: return Kind::BitXor;
    case Operator::And: return Kind::And;
    case Operator::Or: return Kind::Or;
    default: return std::nullopt;
  }
}

void require_order(Expr& operand) { operand = region_call("ordered", {operand}, operand.span); }

Expr quoted(const std::string& text) { return {.kind = Expr::Kind::String, .text = text}; }

/// A test such as `x < best`.
struct ExtremeTest {
  const Expr* candidate = nullptr;
  bool is_less = false;
  bool is_strict = false;

  bool offers(const Expr& value) const {
    return same_syntax(candidate->kind == Expr::Kind::Named ? candidate->operands[0] : *candidate, value);
  }
};

class Classifier {
 public:
  Classifier(const std::string& name, const SourceSpan& first_read) : name_(name), result_{name} {
    result_.span = first_read;
  }

  Carried run(std::vector<Stmt>& body) {
    visit(body);
    for (const std::string& companion : result_.companions) {
      if (count_mentions(body, companion) == mentions_in_extreme_updates_[companion]) continue;
      object(result_.span,
             fmt::format("'{}' goes with the best '{}' so far, so the loop cannot use it elsewhere",
                         companion, name_),
             "use it after the loop");
    }
    for (const auto& [name, mentions] : conditional_mentions_) {
      result_.conditional_names.insert(name);
      if (!result_.problem && count_mentions(body, name) != mentions)
        result_.problem = set_by_order(result_, name);
    }
    return std::move(result_);
  }

 private:
  bool is_name(const Expr& expr) const { return expr.kind == Expr::Kind::Name && expr.text == name_; }
  bool has_name(const Expr& expr) const { return mentions(expr, name_); }

  void object(const SourceSpan& span, std::string message, std::string note) {
    if (!result_.problem) result_.problem = {span, std::move(message), {std::move(note)}};
  }

  Expr step(RegionStep action, const SourceSpan& span) const {
    return region_step(action, {quoted(name_)}, span);
  }

  void mark_term(Expr& term, bool is_subtracted = false) const {
    // The sides are apart so that `x if c else 0` is seen to add nothing on one of them.
    if (term.kind == Expr::Kind::Conditional) {
      for (Expr& side : std::span(term.operands).subspan(1)) mark_term(side, is_subtracted);
      return;
    }
    const SourceSpan span = term.span;
    term = region_step(
        RegionStep::Term,
        {quoted(name_), {is_subtracted ? Expr::Kind::True : Expr::Kind::False}, std::move(term)}, span);
  }

  /// `parts` run or not according to the value so far, and only they and `body` may see what they set.
  void note_conditional(const SourceSpan& span, std::span<const Expr> parts,
                        const std::vector<Stmt>& body = {}) {
    result_.conditional_spans.push_back(span);
    std::vector<Stmt> values;
    for (const Expr& part : parts) values.push_back({.kind = Stmt::Kind::Expression, .value = part});
    for (const Stmt& stmt : body) values.push_back({.kind = Stmt::Kind::Expression, .value = stmt.value});
    const std::vector<std::string> bound = names_bound_in(values);
    for (const std::string& name : NameSet(bound.begin(), bound.end()))
      conditional_mentions_[name] += count_mentions(values, name);
  }

  /// Returns whether the kind agrees with that of the updates so far.
  bool unify_kind(Kind kind) {
    if (std::exchange(has_kind_, true)) return result_.kind == kind;
    result_.kind = kind;
    return true;
  }

  /// The one operand that has the name, or null.
  Expr* running_operand(std::vector<Expr>& operands) const {
    const auto test = [&](const Expr& operand) { return has_name(operand); };
    return std::ranges::count_if(operands, test) == 1 ? &*std::ranges::find_if(operands, test) : nullptr;
  }

  std::optional<ExtremeTest> extreme_test_in(const Expr& test) const {
    if (test.kind != Expr::Kind::Compare || test.ops.size() != 1) return std::nullopt;
    const Operator op = test.ops[0];
    const bool is_first = is_name(test.operands[0]);
    const Expr& candidate = test.operands[is_first ? 1 : 0];
    if (op < Operator::Less || op > Operator::GreaterEqual || !is_name(test.operands[is_first ? 0 : 1]) ||
        has_name(candidate))
      return std::nullopt;
    return ExtremeTest{&candidate, (op <= Operator::LessEqual) != is_first,
                       op == Operator::Less || op == Operator::Greater};
  }

  bool is_extreme_call(Expr& call) {
    static const std::map<std::string_view, std::pair<Kind, const char*>> kFunctions{
        {"min", {Kind::Min, "builtins.min"}},
        {"max", {Kind::Max, "builtins.max"}},
        {"minimum", {Kind::Minimum, "numpy.minimum"}},
        {"maximum", {Kind::Maximum, "numpy.maximum"}}};
    const auto found = kFunctions.find(call.operands[0].text);
    Expr* running = running_operand(call.operands);
    const auto is_plain = [](const Expr& argument) {
      return argument.kind != Expr::Kind::Keyword && argument.kind != Expr::Kind::Starred;
    };
    if (found == kFunctions.end() || running == nullptr || call.operands.size() < 3 ||
        !std::ranges::all_of(call.operands, is_plain))
      return false;
    const auto [kind, library_name] = found->second;
    if (!unify_kind(kind) || !is_update(*running)) return false;
    call.operands[0] = expecting(call.operands[0], library_name);
    // Python's keep their first argument if either is a NaN.
    if (kind <= Kind::Max && running != &call.operands[1]) {
      result_.later_wins = true;
      std::for_each(&call.operands[1], running + 1, require_order);
    }
    for (Expr& argument : std::span(call.operands).subspan(1)) {
      if (&argument != running) mark_term(argument);
    }
    return true;
  }

  bool is_conditional_update(Expr& choice) {
    Expr& test = choice.operands[0];
    if (!has_name(test)) return is_update(choice.operands[1]) && is_update(choice.operands[2]);
    const std::optional<ExtremeTest> extreme = extreme_test_in(test);
    const bool keeps_if_true = is_name(choice.operands[1]);
    if (!extreme || !is_name(choice.operands[keeps_if_true ? 1 : 2]) ||
        !extreme->offers(choice.operands[keeps_if_true ? 2 : 1]))
      return false;
    if (keeps_if_true) std::ranges::for_each(test.operands, require_order);
    Expr& taken = choice.operands[keeps_if_true ? 2 : 1];
    note_conditional(taken.span, {&taken, 1});
    mark_term(taken);
    result_.later_wins = result_.later_wins || extreme->is_strict == keeps_if_true;
    return unify_kind(extreme->is_less != keeps_if_true ? Kind::Min : Kind::Max);
  }

  /// Whether the expression is the name's value, combined with others.
  bool is_update(Expr& value) {
    if (value.kind == Expr::Kind::Name) return is_name(value);
    if (value.kind == Expr::Kind::Call) return is_extreme_call(value);
    if (value.kind == Expr::Kind::Conditional) return is_conditional_update(value);
    if (value.kind != Expr::Kind::Binary && value.kind != Expr::Kind::Boolean) return false;
    const std::optional<Kind> kind = kind_for(value.ops[0]);
    Expr* running = running_operand(value.operands);
    const bool is_first = running == value.operands.data();
    if (!kind || running == nullptr || (value.ops[0] == Operator::Subtract && !is_first)) return false;
    if (value.kind == Expr::Kind::Binary) {
      mark_term(value.operands[is_first ? 1 : 0], value.ops[0] == Operator::Subtract);
    } else {
      result_.later_wins = result_.later_wins || !is_first;
      const std::span later(running + 1, value.operands.data() + value.operands.size());
      if (!later.empty()) note_conditional(value.span, later);
      for (Expr& operand : later) {
        const SourceSpan span = operand.span;
        mark_term(operand);
        operand = {.kind = Expr::Kind::Boolean,
                   .span = span,
                   .ops = {Operator::And},
                   .operands = {step(RegionStep::Enter, span), std::move(operand)}};
      }
    }
    return unify_kind(*kind) && is_update(*running);
  }

  void note_update(const Stmt& stmt, bool is_reduction) {
    if (updates_++ == 0) result_.span = stmt.span;
    if (!result_.companions.empty()) is_reduction = false;
    if (is_reduction) return;
    const bool divides = stmt.kind == Stmt::Kind::AugmentedAssign && stmt.op == Operator::Divide;
    object(stmt.span,
           fmt::format("'{}' is carried from one iteration to the next, and this update is no reduction, so "
                       "their order matters",
                       name_),
           divides ? fmt::format("multiply the divisors up in the loop, and divide '{}' once after it", name_)
                   : fmt::format(
                         "a parallel loop can combine values with just one of + * & | ^ min max and or; {}",
                         kSerialAdvice));
  }

  /// Whether the statement is `if x < best: best = x`, which may have further tests and further assignments.
  bool is_extreme_update(Stmt& stmt) {
    const bool is_joined = stmt.value.kind == Expr::Kind::Boolean && stmt.value.ops[0] == Operator::And;
    std::vector<Expr> tests = is_joined ? stmt.value.operands : std::vector{stmt.value};
    const Expr* test = running_operand(tests);
    const std::optional<ExtremeTest> extreme = test != nullptr ? extreme_test_in(*test) : std::nullopt;
    if (!extreme || !stmt.orelse.empty() || count_mentions(stmt.body, name_) != 1) return false;
    std::vector<std::string> companions;
    Expr* taken = nullptr;
    const auto take = [&](const Expr& target, Expr& value) {
      if (!is_name(target)) companions.push_back(target.text);
      if (is_name(target) && extreme->offers(value)) taken = &value;
      return target.kind == Expr::Kind::Name;
    };
    for (Stmt& inner : stmt.body) {
      if (inner.kind != Stmt::Kind::Assign || inner.targets.size() != 1) return false;
      const Expr& target = inner.targets[0];
      const bool is_pairwise = target.kind == Expr::Kind::Tuple && inner.value.kind == Expr::Kind::Tuple;
      if (!(is_pairwise ? std::ranges::equal(target.operands, inner.value.operands, take)
                        : take(target, inner.value)))
        return false;
    }
    std::ranges::sort(companions);
    companions.erase(std::unique(companions.begin(), companions.end()), companions.end());
    const bool agrees =
        companions == result_.companions && (companions.empty() || result_.later_wins != extreme->is_strict);
    if (taken == nullptr || (updates_ > 0 && !agrees) ||
        !unify_kind(extreme->is_less ? Kind::Min : Kind::Max))
      return false;
    if (updates_++ == 0) result_.span = stmt.span;
    for (const std::string& companion : companions)
      mentions_in_extreme_updates_[companion] += count_mentions(stmt.body, companion);
    result_.companions = std::move(companions);
    result_.later_wins = result_.later_wins || !extreme->is_strict;
    result_.is_assigned = true;
    const auto later = tests.begin() + (test - tests.data()) + 1;
    note_conditional(stmt.span, {later, tests.end()}, stmt.body);
    mark_term(*taken);
    tests.insert(later, step(RegionStep::Enter, stmt.span));
    stmt.value = {.kind = Expr::Kind::Boolean,
                  .span = stmt.value.span,
                  .ops = {Operator::And},
                  .operands = std::move(tests)};
    stmt.body.push_back(
        {.kind = Stmt::Kind::Expression, .span = stmt.span, .value = step(RegionStep::Leave, stmt.span)});
    return true;
  }

  void visit(std::vector<Stmt>& block) {
    for (Stmt& stmt : block) {
      if (stmt.kind == Stmt::Kind::If && has_name(stmt.value) && is_extreme_update(stmt)) continue;
      const bool assigns = stmt.targets.size() == 1 && is_name(stmt.targets[0]);
      if (assigns && stmt.kind == Stmt::Kind::AugmentedAssign) {
        result_.is_augmented = true;
        const std::optional<Kind> kind = kind_for(stmt.op);
        note_update(stmt, kind && !has_name(stmt.value) && unify_kind(*kind));
        mark_term(stmt.value, stmt.op == Operator::Subtract);
      } else if (assigns && (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::AnnotatedAssign)) {
        result_.is_assigned = result_.is_assigned || stmt.value.present();
        if (stmt.value.present()) visit_assignment(stmt);
      } else {
        visit_other(stmt);
      }
    }
  }

  void visit_assignment(Stmt& stmt) {
    if (has_name(stmt.value)) return note_update(stmt, is_update(stmt.value));
    object(stmt.span,
           fmt::format("'{}' is set here, and may be read before that in a later iteration", name_),
           fmt::format("give it a value at the top of the loop's body; {}", kSerialAdvice));
  }

  void visit_other(Stmt& stmt) {
    const bool is_definition = stmt.kind == Stmt::Kind::FunctionDef;
    const bool is_used =
        has_name(stmt.value) || (is_definition && count_mentions(stmt, name_) > 0) ||
        std::ranges::any_of(stmt.targets, [&](const Expr& target) { return has_name(target); });
    if (is_used) {
      object(stmt.value.present() ? stmt.value.span : stmt.span,
             fmt::format("the value of '{}' here depends on the iterations before this one", name_),
             fmt::format("set it at the top of the loop's body, or read it only after the loop (a minimum is "
                         "written m = min(m, x), and np.cumsum gives running totals); {}",
                         kSerialAdvice));
    }
    if (is_definition) return;
    const std::vector<std::string> bound =
        names_bound({.kind = stmt.kind, .value = stmt.value, .targets = stmt.targets});
    result_.is_assigned = result_.is_assigned || std::ranges::count(bound, name_) > 0;
    visit(stmt.body);
    visit(stmt.orelse);
  }

  std::string name_;
  Carried result_;
  bool has_kind_ = false;
  int updates_ = 0;
  std::map<std::string, int> mentions_in_extreme_updates_;
  std::map<std::string, int> conditional_mentions_;
};

}  // namespace

Expr region_call(const std::string& function, std::vector<Expr> arguments, const SourceSpan& span) {
  arguments.insert(arguments.begin(),
                   {.kind = Expr::Kind::Name, .span = span, .text = "pyker.region." + function});
  return {.kind = Expr::Kind::Call, .span = span, .operands = std::move(arguments)};
}

Expr region_step(RegionStep action, std::vector<Expr> arguments, const SourceSpan& span) {
  arguments.insert(arguments.begin(), {.kind = Expr::Kind::Integer, .integer = static_cast<int>(action)});
  for (Expr& argument : arguments) {
    if (argument.span.line == 0) argument.span = span;
  }
  return region_call("step", std::move(arguments), span);
}

Diagnostic set_by_order(const Carried& carried, const std::string& other) {
  return {carried.span,
          fmt::format("whether '{}' changes here depends on '{}', and so on the iterations before this one",
                      other, carried.name),
          {fmt::format("set it on a line of its own, before the update; {}", kSerialAdvice)}};
}

Expr expecting(Expr expr, const std::string& name) {
  const SourceSpan span = expr.span;
  return region_call("expect", {std::move(expr), {.kind = Expr::Kind::String, .span = span, .text = name}},
                     span);
}

Carried classify_carried(const std::string& name, const SourceSpan& first_read, std::vector<Stmt>& body) {
  return Classifier(name, first_read).run(body);
}

}  // namespace pyker::frontend
