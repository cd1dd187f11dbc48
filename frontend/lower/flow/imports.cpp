#include "frontend/lower/flow/imports.h"

#include <fmt/core.h>

#include "frontend/lower/unsupported.h"
#include "frontend/lower/values/attributes.h"
#include "frontend/syntax/scopes.h"

namespace pyker::frontend {
namespace {

Value module_named(Code& code, const std::string& name) {
  const std::optional<Object> module = code.session.environment.import_module(name);
  if (!module) code.refuse(fmt::format("'{}' cannot be imported", name));
  return code.session.value_of(code, *module, name);
}

}  // namespace

void lower_import(Expressions& expressions, const syntax::Stmt& stmt) {
  Code& code = expressions.code;
  if (!code.is_in_program() || stmt.name.starts_with('.')) refuse_unsupported(stmt);
  for (const syntax::ImportedName& imported : stmt.imports) {
    const std::string name = name_bound_by(imported);
    const bool is_from = stmt.kind == syntax::Stmt::Kind::ImportFrom;
    Value value = module_named(code, is_from ? stmt.name : imported.name);
    if (is_from) value = get_attribute(code, value, imported.name, stmt.name + "." + imported.name);
    // `import a.b` binds the package.
    if (!is_from && imported.alias.empty()) value = module_named(code, name);
    expressions.bind(*expressions.locals.find(name), std::move(value));
  }
}

}  // namespace pyker::frontend
