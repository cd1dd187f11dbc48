#include "aot/source/mutations.h"

#include <algorithm>

#include "aot/source/bindings.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

using syntax::Expr;
using syntax::Stmt;

bool is_name(const Expr& expression) {
  return expression.kind == Expr::Kind::Name || expression.kind == Expr::Kind::Attribute;
}

class MutationFinder {
 public:
  explicit MutationFinder(Mutations& found) : found_(found) {}

  /// `fresh` names the instance that the enclosing function initialises, if any.
  void read(const Stmt& statement, const std::string& fresh) {
    for (const Expr* target : stored_by(statement)) {
      const Expr& stored = target->kind == Expr::Kind::Subscript ? target->operands[0] : *target;
      if (stored.kind == Expr::Kind::Attribute &&
          is_among(" __code__ __defaults__ __kwdefaults__ ", stored.text))
        found_.function_change = &statement;
      if (target->kind != Expr::Kind::Attribute) continue;
      const Expr& holder = target->operands[0];
      if (holder.kind != Expr::Kind::Name || holder.text != fresh) add_store(holder, target->text, statement);
    }
    std::set<const Expr*> holders;
    for_each_own_expression(statement, [&](const Expr& part) {
      if (part.kind == Expr::Kind::Attribute && !is_among(" __dict__ __setattr__ ", part.text))
        holders.insert(part.operands.data());
      if (is_imported(part) && !holders.contains(&part)) found_.escaping_imports.insert(part.text);
      read_reflection(part, statement);
    });
    const bool is_function = statement.kind == Stmt::Kind::FunctionDef;
    const bool initialises = is_function && !statement.parameters.empty() &&
                             (statement.name == "__init__" || statement.name == "__post_init__");
    const std::string inner_fresh = initialises ? statement.parameters[0].name : is_function ? "" : fresh;
    for (const auto* block : {&statement.body, &statement.clauses, &statement.orelse, &statement.finally}) {
      for (const Stmt& inner : *block) read(inner, inner_fresh);
    }
  }

 private:
  bool is_imported(const Expr& expression) const {
    const Expr* root = &expression;
    while (root->kind == Expr::Kind::Attribute) root = root->operands.data();
    return root->kind == Expr::Kind::Name &&
           (found_.imports.contains(root->text) || found_.imports.contains("*"));
  }

  bool is_sys_path(const Expr& name) const {
    const auto stands_for = [&](const Expr& word, const std::string& dotted_name) {
      const auto [first, last] = found_.imports.equal_range(word.text);
      return word.text == dotted_name ||
             std::any_of(first, last, [&](const auto& each) { return each.second == dotted_name; });
    };
    if (name.kind == Expr::Kind::Name) return stands_for(name, "sys.path");
    return name.text == "path" && stands_for(name.operands[0], "sys");
  }

  void add_store(const Expr& holder, const std::string& name, const Stmt& statement) {
    found_.members.insert(name);
    if (is_imported(holder)) found_.imported_members.try_emplace({holder.text, name}, &statement);
  }

  void read_reflection(const Expr& part, const Stmt& statement) {
    const std::vector<Expr>& operands = part.operands;
    if ((calls(part, "setattr") || calls(part, "delattr")) && operands.size() > 2) {
      if (operands[2].kind == Expr::Kind::String) return add_store(operands[1], operands[2].text, statement);
      found_.changes_unnamed_members = true;
      if (operands[1].text != "self") found_.changes_unnamed_class_members = true;
    }
    const bool opens_any_module = (calls(part, "exec") && operands.size() == 2) ||
                                  (is_name(part) && is_among(" __globals__ f_globals ", part.text));
    if (is_name(part) && (is_among(" addsitedir meta_path path_hooks ", part.text) || is_sys_path(part)))
      found_.may_redirect_imports = true;
    const bool is_sys_modules = is_name(part) && part.text == "modules" && is_imported(part);
    if (opens_any_module || is_sys_modules ||
        (is_name(part) && is_among(" __import__ getmodule import_module ", part.text))) {
      found_.looks_up_modules = true;
    }
    if (opens_any_module || (calls(part, "vars") && operands.size() > 1) ||
        (is_name(part) && part.text == "__dict__"))
      found_.changes_unnamed_members = true;
  }

  Mutations& found_;
};

}  // namespace

Mutations::Mutations(const std::vector<Stmt>& body) {
  for (const Stmt& statement : body) {
    for_each_statement(statement, true, [&](const Stmt& inner) {
      for (const syntax::ImportedName& imported : inner.imports) {
        const std::string name = name_bound_by(imported);
        imports.emplace(name, inner.kind == Stmt::Kind::ImportFrom ? inner.name + "." + imported.name
                              : imported.alias.empty()             ? name
                                                                   : imported.name);
      }
    });
  }
  for (const Stmt& statement : body) MutationFinder(*this).read(statement, "");
}

std::string last_word(const std::string& dotted_name) {
  return dotted_name.substr(dotted_name.rfind('.') + 1);
}

}  // namespace pyker::aot
