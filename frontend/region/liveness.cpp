#include "frontend/region/liveness.h"

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "frontend/lower/values/locals.h"

namespace pyker::frontend {
namespace {

using syntax::Expr;
using syntax::Stmt;

/// Equal for expressions that are written alike.
std::size_t hash_of(const Expr& expr) {
  std::size_t hash = std::hash<std::string>()(expr.text);
  for (const Expr& operand : expr.operands) hash = 31 * hash + hash_of(operand);
  return hash;
}

bool is_call_of(const Expr& expr, std::initializer_list<std::string_view> names) {
  return expr.kind == Expr::Kind::Call && std::ranges::count(names, expr.operands[0].text) > 0;
}

/// Whether Python may skip its operand at that place.
bool may_skip(const Expr& expr, std::size_t place) {
  if (expr.kind == Expr::Kind::Boolean || expr.kind == Expr::Kind::Conditional) return place > 0;
  return expr.kind == Expr::Kind::Compare ? place > 1 : expr.kind == Expr::Kind::Lambda;
}

/// The test inside any `not`, and its value where the whole has the value `holds`.
std::pair<const Expr*, bool> without_negations(const Expr& test, bool holds) {
  const bool negates = test.kind == Expr::Kind::Unary && test.ops[0] == syntax::Operator::Not;
  return negates ? without_negations(test.operands[0], !holds) : std::pair(&test, holds);
}

/// Follows control forwards, with the names that may still hold a value from before.
class Flow {
 public:
  NameReads stale_reads;
  NameReads all_reads;
  /// Those that inner functions use.
  NameSet captured;
  /// Those that a function or a generator may read at any time after it is made.
  NameSet captured_for_later;

  /// Without a loop, it is hopeful, as `read_before_assigned` says, and `names` are stale from the start.
  /// Else the loop makes them stale.
  explicit Flow(const NameSet& names = {}, const Stmt* loop = nullptr)
      : loop_(loop),
        names_(std::vector(names.begin(), names.end())),
        none_(names.size()),
        all_(none_),
        breaks_(none_),
        continues_(none_) {
    for (std::size_t number = 0; number < names.size(); ++number) all_.insert(number);
    stale_ = loop == nullptr ? all_ : none_;
  }

  void follow(const std::vector<Stmt>& block) {
    for (const Stmt& stmt : block) follow(stmt);
  }

 private:
  /// What was stale at the end of the side that a test leads to if it has the value.
  struct Outcome {
    const Expr* test;
    bool value;
    LocalSet stale;
  };

  void note(const std::string& name, const SourceSpan& span) {
    if (std::ranges::count(hidden_, name) > 0) return;
    all_reads.try_emplace(name, span);
    if (const auto number = names_.find(name); number && stale_.contains(*number))
      stale_reads.try_emplace(name, span);
    if (function_depth_ > 0) captured.insert(name);
    if (function_depth_ + generator_depth_ > 0 && !set_in_parallel_loop_.contains(name))
      captured_for_later.insert(name);
  }

  void refresh(const std::string& name) {
    if (const auto number = names_.find(name)) stale_.erase(*number);
  }

  void hide(const Expr& target) {
    if (target.kind == Expr::Kind::Name) hidden_.push_back(target.text);
    for (const Expr& part : target.operands) hide(part);
  }

  /// With `is_used_up`, a generator ends with the call that it is given to.
  void read(const Expr& expr, bool is_used_up = false) {
    if (expr.kind == Expr::Kind::Name) return note(expr.text, expr.span);
    if (expr.kind == Expr::Kind::Named) {
      read(expr.operands[1]);
      if (loop_ == nullptr || skipped_depth_ == 0) assign(expr.operands[0]);
      return;
    }
    const std::size_t outer = hidden_.size();
    const auto depths = std::tuple(function_depth_, generator_depth_, skipped_depth_);
    for (const syntax::Parameter& parameter : expr.parameters) read(parameter.default_value);
    for (const syntax::Parameter& parameter : expr.parameters) hidden_.push_back(parameter.name);
    for (const Expr& clause : expr.operands) {
      if (clause.kind != Expr::Kind::ComprehensionFor) continue;
      read(clause.operands[1]);
      ++skipped_depth_;
      if (expr.kind == Expr::Kind::Generator && !is_used_up) ++generator_depth_;
      hide(clause.operands[0]);
      for (const Expr& test : std::span(clause.operands).subspan(2)) read(test);
    }
    if (expr.kind == Expr::Kind::Lambda) ++function_depth_;
    const bool uses_up =
        is_call_of(expr, {"sum", "min", "max", "any", "all", "tuple", "list", "sorted", "fsum", "prod"});
    for (std::size_t place = 0; place < expr.operands.size(); ++place) {
      if (may_skip(expr, place)) ++skipped_depth_;
      if (expr.operands[place].kind != Expr::Kind::ComprehensionFor) read(expr.operands[place], uses_up);
    }
    std::tie(function_depth_, generator_depth_, skipped_depth_) = depths;
    hidden_.resize(outer);
  }

  void assign(const Expr& target) {
    if (target.kind == Expr::Kind::Name) {
      refresh(target.text);
      if (is_in_parallel_loop_) set_in_parallel_loop_.insert(target.text);
    } else if (target.kind == Expr::Kind::Subscript || target.kind == Expr::Kind::Attribute) {
      read(target);
    } else {
      for (const Expr& part : target.operands) assign(part);
    }
  }

  void define(const Stmt& definition) {
    for (const Expr& decorator : definition.decorators) read(decorator);
    for (const syntax::Parameter& parameter : definition.parameters) read(parameter.default_value);
    ++function_depth_;
    note_free_names(definition);
    --function_depth_;
    refresh(definition.name);
  }

  void note_free_names(const Stmt& definition) {
    for (const std::string& name : free_names(definition)) note(name, definition.span);
    for (const std::string& name : declared_outside(definition)) note(name, definition.span);
    // A class hides no name from its methods, and `free_names` does not look inside one.
    bool has_class = false;
    for_each_statement(definition, true,
                       [&](const Stmt& stmt) { has_class = has_class || stmt.kind == Stmt::Kind::ClassDef; });
    if (loop_ == nullptr || !has_class) return;
    for_each_statement(definition, true, [&](const Stmt& stmt) {
      for (const std::string& name : names_.names()) {
        if (count_mentions(stmt, name) > 0) note(name, definition.span);
      }
    });
  }

  void follow_if(const Stmt& stmt) {
    const LocalSet before = stale_;
    const auto follow_side = [&](const std::vector<Stmt>& block, bool holds) {
      stale_ = before;
      if (const LocalSet* left = earlier_outcome(stmt.value, holds)) stale_.intersect(*left);
      follow(block);
      if (LocalSet* left = earlier_outcome(stmt.value, holds)) {
        left->intersect(stale_);
      } else if (loop_ == nullptr) {
        const auto [test, value] = without_negations(stmt.value, holds);
        earlier_tests_.emplace(hash_of(*test), Outcome{test, value, stale_});
      }
      return stale_;
    };
    if (const std::optional<bool> at_first = outcome_in_first_iteration(stmt.value)) {
      // What the first iteration sets is there for the later ones, which take the other side.
      const LocalSet after_first = follow_side(*at_first ? stmt.body : stmt.orelse, *at_first);
      stale_.intersect(before);
      follow(*at_first ? stmt.orelse : stmt.body);
      return stale_.unite(after_first);
    }
    const LocalSet if_true = follow_side(stmt.body, true);
    follow_side(stmt.orelse, false);
    stale_.unite(if_true);
  }

  /// Empty unless the test tells an enclosing `range` loop's first iteration from the others.
  std::optional<bool> outcome_in_first_iteration(const Expr& written) const {
    const auto [test, holds] = without_negations(written, true);
    const bool compares = test->kind == Expr::Kind::Compare && test->ops.size() == 1;
    const Expr& counter = compares ? test->operands[0] : *test;
    for (const Stmt* loop : range_loops_) {
      const std::vector<Expr>& call = loop->value.operands;
      const Expr* start = call.size() > 2 ? &call[1] : nullptr;
      const auto is_zero = [](const Expr* number) {
        return number == nullptr || (number->kind == Expr::Kind::Integer && number->integer == 0);
      };
      const Expr* bound = compares ? &test->operands[1] : nullptr;
      if (counter.kind != Expr::Kind::Name || !same_syntax(counter, loop->targets[0]) ||
          !((is_zero(start) && is_zero(bound)) ||
            (start != nullptr && bound != nullptr && same_syntax(*start, *bound))))
        continue;
      const syntax::Operator op = compares ? test->ops[0] : syntax::Operator::NotEqual;
      if (op == syntax::Operator::Equal) return holds;
      if (op == syntax::Operator::NotEqual || op == syntax::Operator::Greater) return !holds;
    }
    return std::nullopt;
  }

  /// The names that were stale at the end of a branch on a test that is written alike; null if there is none.
  LocalSet* earlier_outcome(const Expr& written, bool holds) {
    const auto [test, value] = without_negations(written, holds);
    for (auto [entry, end] = earlier_tests_.equal_range(hash_of(*test)); entry != end; ++entry) {
      Outcome& earlier = entry->second;
      if (earlier.value == value && same_syntax(*earlier.test, *test)) return &earlier.stale;
    }
    return nullptr;
  }

  void follow_loop(const Stmt& stmt) {
    const LocalSet outer_breaks = std::exchange(breaks_, none_);
    const LocalSet outer_continues = std::exchange(continues_, none_);
    const auto outer = std::pair(is_in_parallel_loop_, set_in_parallel_loop_);
    is_in_parallel_loop_ = is_in_parallel_loop_ || is_call_of(stmt.value, {"prange", "pndrange"});
    const bool counts = loop_ == nullptr && stmt.kind == Stmt::Kind::For && is_call_of(stmt.value, {"range"});
    if (counts) range_loops_.push_back(&stmt);
    for (LocalSet head = stale_;; head = stale_) {
      if (stmt.kind == Stmt::Kind::For) assign(stmt.targets[0]);
      follow(stmt.body);
      stale_.unite(continues_);
      if (stmt.kind == Stmt::Kind::While) read(stmt.value);
      if (loop_ == nullptr) break;
      stale_.unite(head);
      if (stale_ == head) break;
    }
    if (counts) range_loops_.pop_back();
    std::tie(is_in_parallel_loop_, set_in_parallel_loop_) = outer;
    const LocalSet breaks = std::exchange(breaks_, outer_breaks);
    continues_ = outer_continues;
    follow(stmt.orelse);
    stale_.unite(breaks);
  }

  /// Follows a statement that an exception may leave at any point.
  void follow_guarded(const Stmt& stmt) {
    LocalSet at_any_point = stale_;
    const int passes_before = passes_;
    const auto follow_part = [&](const std::vector<Stmt>& block) {
      follow(block);
      if (passes_ != passes_before) at_any_point.unite(all_);
    };
    follow_part(stmt.body);
    follow_part(stmt.orelse);
    for (const Stmt& clause : stmt.clauses) {
      stale_ = at_any_point;
      read(clause.value);
      read(clause.pattern);
      follow_part(clause.body);
    }
    if (stmt.kind != Stmt::Kind::With || loop_ != nullptr) stale_ = at_any_point;
    follow(stmt.finally);
  }

  void follow(const Stmt& stmt) {
    read(stmt.value);
    if (&stmt == loop_) {
      // The loop's own functions end with it.
      const auto outside = std::pair(captured, captured_for_later);
      follow_loop(stmt);
      std::tie(captured, captured_for_later) = outside;
      ++passes_;
      stale_.unite(all_);
      return follow(stmt.orelse);
    }
    switch (stmt.kind) {
      case Stmt::Kind::AnnotatedAssign:
        if (!stmt.value.present()) return;
        [[fallthrough]];
      case Stmt::Kind::Assign:
        for (const Expr& target : stmt.targets) assign(target);
        return;
      case Stmt::Kind::If: return follow_if(stmt);
      case Stmt::Kind::For:
      case Stmt::Kind::While: return follow_loop(stmt);
      case Stmt::Kind::FunctionDef:
      case Stmt::Kind::ClassDef: return define(stmt);
      case Stmt::Kind::Break: return breaks_.unite(std::exchange(stale_, none_));
      case Stmt::Kind::Continue: return continues_.unite(std::exchange(stale_, none_));
      default: break;
    }
    for (const Expr& target : stmt.targets) read(target);
    if (stmt.kind == Stmt::Kind::Return || stmt.kind == Stmt::Kind::Raise) stale_.clear();
    if (!stmt.body.empty() || !stmt.clauses.empty()) follow_guarded(stmt);
  }

  const Stmt* loop_;
  /// The names that are followed, which the sets hold by number.
  Locals names_;
  LocalSet none_;
  LocalSet all_;
  LocalSet stale_;
  int passes_ = 0;
  int function_depth_ = 0;
  int generator_depth_ = 0;
  /// Positive inside an operand that may not be evaluated.
  int skipped_depth_ = 0;
  /// The functions of another parallel loop end with its iteration, and see what that has set.
  bool is_in_parallel_loop_ = false;
  NameSet set_in_parallel_loop_;
  LocalSet breaks_;
  LocalSet continues_;
  std::vector<std::string> hidden_;
  /// By the hash of the test.
  std::multimap<std::size_t, Outcome> earlier_tests_;
  /// Those around the current statement, if the flow is hopeful.
  std::vector<const Stmt*> range_loops_;
};

}  // namespace

NameReads names_read(const std::vector<Stmt>& block) {
  Flow flow;
  flow.follow(block);
  return flow.all_reads;
}

NameReads read_before_assigned(const std::vector<Stmt>& block, const NameSet& names) {
  Flow flow(names);
  flow.follow(block);
  return flow.stale_reads;
}

NameSet declared_outside(const Stmt& function) {
  NameSet names;
  for_each_in_scope(function.body, [&](const Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::Global && stmt.kind != Stmt::Kind::Nonlocal) return;
    for (const Expr& target : stmt.targets) names.insert(target.text);
  });
  return names;
}

LaterUse later_use(const Stmt& function, const Stmt& loop, const NameSet& names) {
  Flow flow(names, &loop);
  flow.follow(function.body);
  const NameSet outside = declared_outside(function);
  const bool sees_all = std::ranges::any_of(std::array{"locals", "vars", "eval", "exec", "breakpoint"},
                                            [&](const char* name) { return flow.all_reads.contains(name); });
  LaterUse use;
  for (const std::string& name : names) {
    if (outside.contains(name) || flow.captured.contains(name)) use.shared.insert(name);
    if (outside.contains(name) || flow.captured_for_later.contains(name) || flow.stale_reads.contains(name) ||
        sees_all)
      use.read.insert(name);
  }
  return use;
}

}  // namespace pyker::frontend
