#include "frontend/region/name_flow.h"

#include <algorithm>
#include <span>
#include <utility>

#include "frontend/lower/locals.h"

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

/// Follows control forwards, with the names that may still hold a value from before.
class Flow {
 public:
  NameReads stale_reads;
  NameReads all_reads;
  /// Those that inner functions use, and those of them that the loop round the function does not set first.
  NameSet captured;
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
  void note(const std::string& name, const ir::SourceSpan& span) {
    if (std::ranges::count(hidden_, name) > 0) return;
    all_reads.try_emplace(name, span);
    if (const auto number = names_.find(name); number && stale_.contains(*number))
      stale_reads.try_emplace(name, span);
    if (function_depth_ == 0) return;
    captured.insert(name);
    if (!set_in_loop_.contains(name)) captured_for_later.insert(name);
  }

  void refresh(const std::string& name) {
    if (const auto number = names_.find(name)) stale_.erase(*number);
  }

  void hide(const Expr& target) {
    if (target.kind == Expr::Kind::Name) hidden_.push_back(target.text);
    for (const Expr& part : target.operands) hide(part);
  }

  void read(const Expr& expr) {
    if (expr.kind == Expr::Kind::Name) return note(expr.text, expr.span);
    if (expr.kind == Expr::Kind::Named) {
      read(expr.operands[1]);
      return assign(expr.operands[0]);
    }
    const std::size_t outer = hidden_.size();
    for (const syntax::Parameter& parameter : expr.parameters) read(parameter.default_value);
    for (const syntax::Parameter& parameter : expr.parameters) hidden_.push_back(parameter.name);
    for (const Expr& clause : expr.operands) {
      if (clause.kind != Expr::Kind::ComprehensionFor) continue;
      read(clause.operands[1]);
      hide(clause.operands[0]);
      for (const Expr& test : std::span(clause.operands).subspan(2)) read(test);
    }
    const int inside = expr.kind == Expr::Kind::Lambda ? 1 : 0;
    function_depth_ += inside;
    for (const Expr& operand : expr.operands) {
      if (operand.kind != Expr::Kind::ComprehensionFor) read(operand);
    }
    function_depth_ -= inside;
    hidden_.resize(outer);
  }

  void assign(const Expr& target) {
    if (target.kind == Expr::Kind::Name) {
      refresh(target.text);
      if (loop_depth_ > 0) set_in_loop_.insert(target.text);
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
    for (const std::string& name : free_names(definition)) note(name, definition.span);
    for (const std::string& name : declared_outside(definition)) note(name, definition.span);
    --function_depth_;
    refresh(definition.name);
  }

  void follow_if(const Stmt& stmt) {
    const LocalSet before = stale_;
    const std::size_t hash = hash_of(stmt.value);
    const auto earlier_test = [&]() -> LocalSet* {
      for (auto [entry, end] = earlier_tests_.equal_range(hash); entry != end; ++entry) {
        if (same_syntax(*entry->second.first, stmt.value)) return &entry->second.second;
      }
      return nullptr;
    };
    if (const LocalSet* left = earlier_test()) stale_.intersect(*left);
    follow(stmt.body);
    const LocalSet if_true = std::exchange(stale_, before);
    if (LocalSet* left = earlier_test()) {
      left->intersect(if_true);
    } else if (loop_ == nullptr) {
      earlier_tests_.emplace(hash, std::pair(&stmt.value, if_true));
    }
    follow(stmt.orelse);
    stale_.unite(if_true);
  }

  void follow_loop(const Stmt& stmt) {
    const LocalSet outer_breaks = std::exchange(breaks_, none_);
    const LocalSet outer_continues = std::exchange(continues_, none_);
    const NameSet outer_set = set_in_loop_;
    ++loop_depth_;
    for (LocalSet head = stale_;; head = stale_) {
      if (stmt.kind == Stmt::Kind::For) assign(stmt.targets[0]);
      follow(stmt.body);
      stale_.unite(continues_);
      if (stmt.kind == Stmt::Kind::While) read(stmt.value);
      if (loop_ == nullptr) break;
      stale_.unite(head);
      if (stale_ == head) break;
    }
    --loop_depth_;
    set_in_loop_ = outer_set;
    const LocalSet breaks = std::exchange(breaks_, outer_breaks);
    continues_ = outer_continues;
    follow(stmt.orelse);
    stale_.unite(breaks);
  }

  /// For a statement that an exception may leave at any point.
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
      // Its own functions end with it.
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
  int loop_depth_ = 0;
  NameSet set_in_loop_;
  LocalSet breaks_;
  LocalSet continues_;
  std::vector<std::string> hidden_;
  /// By their hashes, each with what was stale at the end of its true side.
  std::multimap<std::size_t, std::pair<const Expr*, LocalSet>> earlier_tests_;
};

}  // namespace

bool same_syntax(const Expr& left, const Expr& right) {
  return left.kind == right.kind && left.text == right.text && left.integer == right.integer &&
         left.real == right.real && left.ops == right.ops && left.parameters.empty() &&
         right.parameters.empty() && std::ranges::equal(left.operands, right.operands, same_syntax);
}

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
