// Which names a piece of syntax mentions, and which it binds.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "frontend/syntax/tree.h"

namespace pyker::frontend {

using NameSet = std::set<std::string>;

/// Mentions inside a function count too, as do those in its defaults and decorators.
int count_mentions(const syntax::Expr& expr, const std::string& name);
int count_mentions(const syntax::Stmt& stmt, const std::string& name);
int count_mentions(const std::vector<syntax::Stmt>& block, const std::string& name);
inline bool mentions(const syntax::Expr& expr, const std::string& name) {
  return count_mentions(expr, name) > 0;
}

/// The names that a function, or one inside it, uses and does not bind.
std::vector<std::string> free_names(const syntax::Stmt& function);

/// The names that the functions inside the block may read.
NameSet mentioned_by_closures(const std::vector<syntax::Stmt>& block);

/// The names that a statement or a block binds, those inside it included, in order and with repeats.
std::vector<std::string> names_bound(const syntax::Stmt& stmt);
std::vector<std::string> names_bound_in(const std::vector<syntax::Stmt>& block);

/// Whether the function's body assigns to the name itself.
bool binds(const syntax::Stmt& function, const std::string& name);

/// Whether assigning to it assigns to each of its operands.
bool has_inner_targets(const syntax::Expr& target);

std::string name_bound_by(const syntax::ImportedName& imported);

/// Whether the two are equal but for their places.
bool same_syntax(const syntax::Expr& left, const syntax::Expr& right);

/// Visits `statement` and all those inside it; those inside functions and classes only if `enters_scopes`.
void for_each_statement(const syntax::Stmt& statement, bool enters_scopes,
                        const std::function<void(const syntax::Stmt&)>& visit);

/// Visits `expression` and all those inside it.
void for_each_expression(const syntax::Expr& expression,
                         const std::function<void(const syntax::Expr&)>& visit);

/// Visits each statement of a block or a const block, but none inside a definition.
template <typename Block, typename Visit>
void for_each_in_scope(Block& block, Visit&& visit) {
  for (auto& stmt : block) {
    visit(stmt);
    if (stmt.kind == syntax::Stmt::Kind::FunctionDef || stmt.kind == syntax::Stmt::Kind::ClassDef) continue;
    for (auto* inner : {&stmt.body, &stmt.orelse, &stmt.clauses, &stmt.finally})
      for_each_in_scope(*inner, visit);
  }
}

}  // namespace pyker::frontend
