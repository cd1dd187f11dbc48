#include "aot/source/bindings.h"

#include <algorithm>
#include <set>

#include "support/words.h"

namespace pyker::aot {
namespace {

using syntax::Expr;
using syntax::Stmt;

bool is_sequence(const Expr& expression) {
  return expression.kind == Expr::Kind::Tuple || expression.kind == Expr::Kind::List;
}

bool has_star(const Expr& sequence) {
  return std::ranges::count(sequence.operands, Expr::Kind::Starred, &Expr::kind) != 0;
}

void append_leaves(const Expr& target, std::vector<const Expr*>& leaves) {
  if (!is_sequence(target) && target.kind != Expr::Kind::Starred) {
    leaves.push_back(&target);
    return;
  }
  for (const Expr& element : target.operands) append_leaves(element, leaves);
}

std::vector<std::string> walrus_names(const Stmt& statement) {
  std::vector<std::string> names;
  for_each_own_expression(statement, [&](const Expr& expression) {
    if (expression.kind == Expr::Kind::Named) names.push_back(expression.operands[0].text);
  });
  return names;
}

std::vector<std::string> names_bound_by(const Stmt& statement) {
  std::vector<std::string> names = walrus_names(statement);
  for (const Expr* target : stored_by(statement)) {
    if (target->kind == Expr::Kind::Name) names.push_back(target->text);
  }
  for (const auto& imported : statement.imports) names.push_back(name_bound_by(imported));
  if (statement.kind != Stmt::Kind::ImportFrom && statement.kind != Stmt::Kind::Case &&
      !statement.name.empty()) {
    names.push_back(statement.name);
  }
  return names;
}

/// Whether `user` only reads the dictionary that is its operand numbered `index`.
bool only_reads(const Expr& user, std::size_t index) {
  switch (user.kind) {
    case Expr::Kind::Attribute: return is_among(" copy get items keys values ", user.text);
    case Expr::Kind::Keyword: return user.text.empty() || user.text == "globals";
    case Expr::Kind::Call:
      return user.operands[0].kind == Expr::Kind::Name &&
             is_among(" dict eval len list print set sorted tuple ", user.operands[0].text);
    case Expr::Kind::Subscript: return index == 0;
    case Expr::Kind::Binary:
    case Expr::Kind::Compare:
    case Expr::Kind::ComprehensionFor: return true;
    default: return false;
  }
}

bool changes_globals(const Stmt& statement, bool is_at_module_level) {
  const auto is_globals = [&](const Expr& part) {
    return part.operands.size() == 1 &&
           (calls(part, "globals") || (is_at_module_level && (calls(part, "vars") || calls(part, "locals"))));
  };
  bool found = (is_globals(statement.value) && statement.kind != Stmt::Kind::For) ||
               std::ranges::any_of(stored_by(statement), [&](const Expr* target) {
                 return !target->operands.empty() && is_globals(target->operands[0]);
               });
  for_each_own_expression(statement, [&](const Expr& user) {
    found = found || (is_at_module_level && calls(user, "exec"));
    for (std::size_t index = 0; index < user.operands.size(); ++index)
      found = found || (is_globals(user.operands[index]) && !only_reads(user, index));
  });
  return found;
}

Binding with(Binding binding, Binding::Kind kind) {
  binding.kind = kind;
  return binding;
}

Binding unknown(const Binding& base, const Stmt& statement, std::string reason) {
  return {.position = base.position, .statement = &statement, .reason = std::move(reason)};
}

}  // namespace

std::vector<const Expr*> stored_by(const Stmt& statement) {
  std::vector<const Expr*> leaves;
  for (std::size_t index = 0; index < statement.targets.size(); ++index) {
    switch (statement.kind) {
      case Stmt::Kind::With:
        if (index % 2 == 0) break;
        [[fallthrough]];
      case Stmt::Kind::Assign:
      case Stmt::Kind::AugmentedAssign:
      case Stmt::Kind::AnnotatedAssign:
      case Stmt::Kind::For:
      case Stmt::Kind::Delete:
      case Stmt::Kind::Case: append_leaves(statement.targets[index], leaves); break;
      default: break;
    }
  }
  return leaves;
}

void for_each_own_expression(const Stmt& statement, const std::function<void(const Expr&)>& visit) {
  for_each_expression(statement.value, visit);
  for (const Expr& target : statement.targets) for_each_expression(target, visit);
  for (const Expr& decorator : statement.decorators) for_each_expression(decorator, visit);
  for (const auto& parameter : statement.parameters) for_each_expression(parameter.default_value, visit);
}

bool calls(const Expr& expression, std::string_view name) {
  return expression.kind == Expr::Kind::Call && expression.operands[0].kind == Expr::Kind::Name &&
         expression.operands[0].text == name;
}

Bindings::Bindings(const std::vector<Stmt>& body) {
  for (const Stmt& statement : body) {
    const Binding base{.position = static_cast<int>(&statement - body.data()), .statement = &statement};
    add_statement(statement, base);
    for_each_statement(statement, false, [&](const Stmt& inner) { add_side_effects(inner, base); });
    for_each_statement(statement, true, [&](const Stmt& inner) {
      add_global_statements(inner);
      if (inner.kind != Stmt::Kind::FunctionDef && !calls(inner.value, "globals")) return;
      for_each_statement(inner, true, [&](const Stmt& part) {
        if (changes_globals(part, false)) change_of_any_ = unknown({}, part, "may change any global");
      });
    });
  }
}

const Binding* Bindings::find(const std::string& name, int position) const {
  if (const auto changed = changed_by_functions_.find(name); changed != changed_by_functions_.end()) {
    return &changed->second;
  }
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  const auto later = std::ranges::lower_bound(found->second, position, {}, &Binding::position);
  return later == found->second.begin() ? nullptr : &*std::prev(later);
}

void Bindings::add_statement(const Stmt& statement, const Binding& base) {
  switch (statement.kind) {
    case Stmt::Kind::Import:
    case Stmt::Kind::ImportFrom: add_imports(statement, base); break;
    case Stmt::Kind::FunctionDef:
      by_name_[statement.name].push_back(with(base, Binding::Kind::Function));
      break;
    case Stmt::Kind::Assign:
    case Stmt::Kind::AnnotatedAssign:
      if (!statement.value.present()) break;
      for (const Expr& target : statement.targets) add_target(target, statement.value, base);
      break;
    case Stmt::Kind::AugmentedAssign:
      made_up_.push_back({.kind = Expr::Kind::Binary,
                          .span = statement.span,
                          .ops = {statement.op},
                          .operands = {statement.targets[0], statement.value}});
      add_target(statement.targets[0], made_up_.back(), base);
      break;
    case Stmt::Kind::Delete:
      for (const std::string& name : names_bound_by(statement))
        by_name_[name].push_back(with(base, Binding::Kind::Deleted));
      break;
    case Stmt::Kind::ClassDef: by_name_[statement.name].push_back(with(base, Binding::Kind::Class)); break;
    case Stmt::Kind::If:
    case Stmt::Kind::Match: add_unknown(statement, base, "binds it under a condition"); break;
    case Stmt::Kind::For:
    case Stmt::Kind::While: add_unknown(statement, base, "binds it in a loop"); break;
    default: add_unknown(statement, base, "binds it in a statement that would have to be run");
  }
}

void Bindings::add_imports(const Stmt& statement, const Binding& base) {
  for (const syntax::ImportedName& imported : statement.imports) {
    Binding binding = with(base, Binding::Kind::Module);
    if (statement.kind == Stmt::Kind::Import) {
      binding.module = imported.alias.empty() ? name_bound_by(imported) : imported.name;
    } else {
      binding.kind = imported.name == "*" ? Binding::Kind::Star : Binding::Kind::Member;
      binding.module = statement.name;
      binding.member = imported.name;
    }
    (binding.kind == Binding::Kind::Star ? wildcards_ : by_name_[name_bound_by(imported)]).push_back(binding);
  }
}

void Bindings::add_target(const Expr& target, const Expr& value, const Binding& base) {
  if (target.kind == Expr::Kind::Name) {
    by_name_[target.text].emplace_back(with(base, Binding::Kind::Value)).value = &value;
    return;
  }
  if (!is_sequence(target)) return;
  if (has_star(target) ||
      (is_sequence(value) && (has_star(value) || value.operands.size() != target.operands.size()))) {
    std::vector<const Expr*> leaves;
    append_leaves(target, leaves);
    for (const Expr* leaf : leaves) {
      if (leaf->kind != Expr::Kind::Name) continue;
      by_name_[leaf->text].push_back(unknown(base, *base.statement, "binds it by uneven unpacking"));
    }
    return;
  }
  for (std::size_t index = 0; index < target.operands.size(); ++index) {
    if (!is_sequence(value)) {
      const Expr number{.kind = Expr::Kind::Integer, .span = value.span, .integer = index};
      made_up_.push_back({.kind = Expr::Kind::Subscript, .span = value.span, .operands = {value, number}});
    }
    add_target(target.operands[index], is_sequence(value) ? value.operands[index] : made_up_.back(), base);
  }
}

void Bindings::add_unknown(const Stmt& statement, const Binding& base, const std::string& reason) {
  for_each_statement(statement, false, [&](const Stmt& inner) {
    for (const std::string& name : names_bound_by(inner)) {
      (name == "*" ? wildcards_ : by_name_[name]).push_back(unknown(base, inner, reason));
    }
  });
}

void Bindings::add_side_effects(const Stmt& statement, const Binding& base) {
  for (const std::string& name : walrus_names(statement)) {
    by_name_[name].push_back(unknown(base, statement, "binds it with ':='"));
  }
  if (changes_globals(statement, true))
    wildcards_.push_back(unknown(base, statement, "may change any global"));
  // A list or a set, such as `__all__` or the flags of `fastmath`, is read from its literal.
  const auto may_change = [&](const Expr& holder) {
    const Binding* last = holder.kind == Expr::Kind::Name ? find(holder.text, base.position) : nullptr;
    if (last != nullptr && last->value != nullptr &&
        (last->value->kind == Expr::Kind::List || last->value->kind == Expr::Kind::Set)) {
      by_name_[holder.text].push_back(unknown(base, statement, "may change it in place"));
    }
  };
  for_each_own_expression(statement, [&](const Expr& part) {
    if (part.kind == Expr::Kind::Attribute) may_change(part.operands[0]);
  });
  for (const Expr* target : stored_by(statement)) {
    if (target->kind == Expr::Kind::Subscript) may_change(target->operands[0]);
  }
}

void Bindings::add_global_statements(const Stmt& definition) {
  if (definition.kind != Stmt::Kind::FunctionDef && definition.kind != Stmt::Kind::ClassDef) return;

  // Python makes `global` come before the assignments that it affects.
  std::set<std::string> declared;
  for (const Stmt& part : definition.body) {
    for_each_statement(part, false, [&](const Stmt& inner) {
      if (inner.kind == Stmt::Kind::Global) {
        for (const Expr& name : inner.targets) declared.insert(name.text);
      }
      if (declared.empty()) return;
      for (const std::string& name : names_bound_by(inner)) {
        if (declared.contains(name))
          changed_by_functions_.emplace(name, unknown({}, inner, "changes it through 'global'"));
      }
    });
  }
}

}  // namespace pyker::aot
