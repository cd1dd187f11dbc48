#include "cli/source/bindings.h"

#include <algorithm>

namespace pyker::cli {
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

/// The names, elements and attributes that the statement itself assigns to or deletes.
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

std::string name_bound_by(const syntax::ImportedName& imported) {
  return imported.alias.empty() ? imported.name.substr(0, imported.name.find('.')) : imported.alias;
}

/// Visits the expressions of the statement itself, and not those of the statements inside it.
void for_each_own_expression(const Stmt& statement, const std::function<void(const Expr&)>& visit) {
  for_each_expression(statement.value, visit);
  for (const Expr& target : statement.targets) for_each_expression(target, visit);
  for (const Expr& decorator : statement.decorators) for_each_expression(decorator, visit);
  for (const auto& parameter : statement.parameters) for_each_expression(parameter.default_value, visit);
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

bool calls(const Expr& expression, std::string_view name) {
  return expression.kind == Expr::Kind::Call && expression.operands[0].kind == Expr::Kind::Name &&
         expression.operands[0].text == name;
}

bool changes_globals(const Stmt& statement) {
  const auto is_part_of_globals = [](const Expr* part) {
    return !part->operands.empty() &&
           (calls(part->operands[0], "globals") || calls(part->operands[0], "vars") ||
            calls(part->operands[0], "locals"));
  };
  bool found = std::ranges::any_of(stored_by(statement), is_part_of_globals);
  for_each_own_expression(statement, [&](const Expr& expression) {
    const bool is_update = expression.kind == Expr::Kind::Attribute && expression.text == "update";
    found = found || calls(expression, "exec") || (is_update && is_part_of_globals(&expression));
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

void for_each_statement(const Stmt& statement, bool enters_scopes,
                        const std::function<void(const Stmt&)>& visit) {
  visit(statement);
  if (!enters_scopes && (statement.kind == Stmt::Kind::FunctionDef || statement.kind == Stmt::Kind::ClassDef))
    return;
  for (const auto* block : {&statement.body, &statement.clauses, &statement.orelse, &statement.finally}) {
    for (const Stmt& inner : *block) for_each_statement(inner, enters_scopes, visit);
  }
}

void for_each_expression(const Expr& expression, const std::function<void(const Expr&)>& visit) {
  visit(expression);
  for (const Expr& operand : expression.operands) for_each_expression(operand, visit);
}

Bindings::Bindings(const std::vector<Stmt>& body) {
  std::set<std::string> imported;
  for (const Stmt& statement : body) {
    const Binding base{.position = static_cast<int>(&statement - body.data()), .statement = &statement};
    add_statement(statement, base);
    for_each_statement(statement, false, [&](const Stmt& inner) { add_side_effects(inner, base); });
    for_each_statement(statement, true, [&](const Stmt& inner) {
      for (const auto& name : inner.imports) imported.insert(name_bound_by(name));
    });
  }
  for (const Stmt& statement : body) {
    for_each_statement(statement, true, [&](const Stmt& inner) { add_remote_changes(inner, imported); });
    add_changed_members(statement, "");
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
  if (changes_globals(statement)) wildcards_.push_back(unknown(base, statement, "may change any global"));
}

void Bindings::add_remote_changes(const Stmt& statement, const std::set<std::string>& imported) {
  for (const Expr* target : stored_by(statement)) {
    const Expr* root = target;
    while (root->kind == Expr::Kind::Attribute) root = root->operands.data();
    if (root != target && root->kind == Expr::Kind::Name && imported.contains(root->text)) {
      stored_attributes_.insert(target->text);
    }
  }
  for_each_own_expression(statement, [&](const Expr& expression) {
    if (calls(expression, "setattr") && expression.operands.size() > 2 &&
        expression.operands[2].kind == Expr::Kind::String) {
      stored_attributes_.insert(expression.operands[2].text);
    }
  });
  if (statement.kind != Stmt::Kind::FunctionDef && statement.kind != Stmt::Kind::ClassDef) return;

  // Python makes `global` come before the assignments that it affects.
  std::set<std::string> declared;
  for (const Stmt& part : statement.body) {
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

void Bindings::add_changed_members(const Stmt& statement, const std::string& fresh) {
  for (const Expr* target : stored_by(statement)) {
    if (target->kind != Expr::Kind::Attribute) continue;
    const Expr& holder = target->operands[0];
    if (holder.kind != Expr::Kind::Name || holder.text != fresh) changed_members_.insert(target->text);
  }
  for_each_own_expression(statement, [&](const Expr& part) {
    const bool is_setattr = calls(part, "setattr") && part.operands.size() > 2;
    if (is_setattr && part.operands[2].kind == Expr::Kind::String) {
      changed_members_.insert(part.operands[2].text);
    } else if (is_setattr || (calls(part, "vars") && part.operands.size() > 1) ||
               (part.kind == Expr::Kind::Attribute && part.text == "__dict__")) {
      changes_unnamed_members_ = true;
    }
  });
  const bool is_function = statement.kind == Stmt::Kind::FunctionDef;
  const bool initialises = is_function && !statement.parameters.empty() &&
                           (statement.name == "__init__" || statement.name == "__post_init__");
  const std::string inner_fresh = initialises ? statement.parameters[0].name : is_function ? "" : fresh;
  for (const auto* block : {&statement.body, &statement.clauses, &statement.orelse, &statement.finally}) {
    for (const Stmt& inner : *block) add_changed_members(inner, inner_fresh);
  }
}

}  // namespace pyker::cli
