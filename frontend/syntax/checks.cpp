#include "frontend/syntax/checks.h"

#include <fmt/core.h>

#include <set>
#include <string_view>

#include "frontend/diagnostic.h"

namespace pyker::syntax {
namespace {

using frontend::refuse;

void check_target(const Expr& target, std::string_view verb) {
  switch (target.kind) {
    case Expr::Kind::Name:
    case Expr::Kind::Attribute:
    case Expr::Kind::Subscript: return;
    case Expr::Kind::Tuple:
    case Expr::Kind::List: break;
    default:
      refuse(target.span, fmt::format("cannot {} this: it is not a name, an element or an attribute", verb));
  }
  int stars = 0;
  for (const Expr& element : target.operands) {
    const bool is_starred = element.kind == Expr::Kind::Starred && verb != "delete";
    if (is_starred && ++stars > 1) refuse(element.span, "an assignment can have only one starred target");
    check_target(is_starred ? element.operands[0] : element, verb);
  }
}

void check_targets(const Stmt& statement) {
  switch (statement.kind) {
    case Stmt::Kind::AugmentedAssign:
    case Stmt::Kind::AnnotatedAssign:
      if (const Expr& target = statement.targets[0];
          target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List) {
        refuse(target.span, "this kind of assignment takes a single target");
      }
      [[fallthrough]];
    case Stmt::Kind::Assign:
    case Stmt::Kind::For:
      for (const Expr& target : statement.targets) check_target(target, "assign to");
      break;
    case Stmt::Kind::Delete:
      for (const Expr& target : statement.targets) check_target(target, "delete");
      break;
    case Stmt::Kind::With:
      for (std::size_t index = 1; index < statement.targets.size(); index += 2) {
        if (statement.targets[index].present()) check_target(statement.targets[index], "assign to");
      }
      break;
    default: break;
  }
}

/// The body of a module, a class, a function or a comprehension.
class Scope {
 public:
  enum class Kind : std::uint8_t { Module, Class, Function, AsyncFunction, Comprehension };

  explicit Scope(Kind kind, bool may_await = false) : kind_(kind), may_await_(may_await) {}

  void check(const std::vector<Stmt>& block) {
    for (const Stmt& statement : block) check(statement);
  }

 private:
  bool is_function() const { return kind_ == Kind::Function || kind_ == Kind::AsyncFunction; }

  void check(const Stmt& statement) {
    check_keyword(statement);
    if (statement.kind == Stmt::Kind::Global || statement.kind == Stmt::Kind::Nonlocal) {
      check_declaration(statement);
      return;
    }
    check_targets(statement);
    check(statement.value);
    check(statement.annotation);
    for (const Expr& target : statement.targets) check(target);
    for (const Expr& decorator : statement.decorators) check(decorator);

    if (statement.kind == Stmt::Kind::FunctionDef) {
      enter_function(statement.parameters, statement.is_async).check(statement.body);
    } else if (statement.kind == Stmt::Kind::ClassDef) {
      Scope(Kind::Class).check(statement.body);
    } else {
      const int is_loop = statement.kind == Stmt::Kind::For || statement.kind == Stmt::Kind::While ? 1 : 0;
      loops_ += is_loop;
      check(statement.body);
      loops_ -= is_loop;
    }
    check(statement.clauses);
    check(statement.orelse);
    check(statement.finally);
  }

  void check_keyword(const Stmt& statement) const {
    const SourceSpan& span = statement.span;
    if (statement.kind == Stmt::Kind::Break && loops_ == 0) refuse(span, "'break' is outside a loop");
    if (statement.kind == Stmt::Kind::Continue && loops_ == 0) refuse(span, "'continue' is outside a loop");
    if (statement.kind == Stmt::Kind::Return && !is_function())
      refuse(span, "'return' is outside a function");
    if (statement.is_async && statement.kind != Stmt::Kind::FunctionDef && kind_ != Kind::AsyncFunction) {
      refuse(span, "'async' is outside an async function");
    }
    if (kind_ == Kind::Module) {
      if (statement.kind == Stmt::Kind::Nonlocal) refuse(span, "'nonlocal' is outside a function");
    } else if (statement.kind == Stmt::Kind::ImportFrom && statement.imports[0].name == "*") {
      refuse(span, "'import *' is allowed only at module level");
    }
  }

  void check_declaration(const Stmt& statement) const {
    for (const Expr& name : statement.targets) {
      if (name.kind != Expr::Kind::Name) refuse(name.span, "invalid syntax: expected a name");
      if (!names_.contains(name.text)) continue;
      refuse(name.span, fmt::format("'{}' is a parameter, or is used before it is declared {}", name.text,
                                    statement.kind == Stmt::Kind::Global ? "global" : "nonlocal"));
    }
  }

  Scope enter_function(const std::vector<Parameter>& parameters, bool is_async) {
    Scope inner(is_async ? Kind::AsyncFunction : Kind::Function, is_async);
    for (const Parameter& parameter : parameters) {
      check(parameter.default_value);
      check(parameter.annotation);
      inner.names_.insert(parameter.name);
    }
    return inner;
  }

  void check(const Expr& expression) {
    switch (expression.kind) {
      case Expr::Kind::Name: names_.insert(expression.text); return;
      case Expr::Kind::Lambda:
        enter_function(expression.parameters, false).check(expression.operands[0]);
        return;
      case Expr::Kind::ListComprehension:
      case Expr::Kind::SetComprehension:
      case Expr::Kind::DictComprehension:
      case Expr::Kind::Generator: check_comprehension(expression); return;
      case Expr::Kind::Yield:
      case Expr::Kind::YieldFrom:
        if (!is_function())
          refuse(expression.span, "'yield' is outside a function, or inside a comprehension");
        break;
      case Expr::Kind::Await:
        if (!may_await_) refuse(expression.span, "'await' is outside an async function");
        break;
      default: break;
    }
    for (const Expr& operand : expression.operands) check(operand);
  }

  void check_comprehension(const Expr& comprehension) {
    Scope inner(Kind::Comprehension, may_await_ || comprehension.kind == Expr::Kind::Generator);
    // The first iterable alone is evaluated outside.
    const Expr* outside = nullptr;
    for (const Expr& part : comprehension.operands) {
      if (part.kind != Expr::Kind::ComprehensionFor) {
        inner.check(part);
        continue;
      }
      check_target(part.operands[0], "assign to");
      if (outside == nullptr) outside = &part.operands[1];
      for (const Expr& operand : part.operands) (&operand == outside ? *this : inner).check(operand);
    }
  }

  Kind kind_;
  bool may_await_;
  int loops_ = 0;
  std::set<std::string_view> names_;  // Those met so far.
};

}  // namespace

void check_placement(const std::vector<Stmt>& module_body) { Scope(Scope::Kind::Module).check(module_body); }

}  // namespace pyker::syntax
