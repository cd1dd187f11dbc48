// The part of FileEnvironment that computes a module's globals, through imports and wildcards.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "aot/source/file_environment.h"
#include "aot/source/libraries.h"
#include "aot/source/on_exit.h"
#include "frontend/diagnostic.h"
#include "frontend/limits.h"
#include "frontend/lower/builtins/names.h"
#include "support/stack.h"

namespace pyker::aot {
namespace {

using frontend::Object;
using syntax::Expr;

/// How long a chain of globals, each defined by the next, may be.
constexpr int kMaxDepth = 200;

Object library(std::string name) { return {.kind = Object::Kind::Library, .name = std::move(name)}; }

Object unsupported(std::string what, std::string note) {
  return {.name = std::move(what), .note = std::move(note)};
}

Object needs_running(const syntax::Stmt& statement, std::string_view reason) {
  return unsupported("a global that only running the file would determine",
                     fmt::format("line {} of {} {}. `pyker compile` runs the file only with --import",
                                 statement.span.line, statement.span.file->path, reason));
}

int count_parts(const Object& object) {
  int count = 1;
  for (const Object& element : object.elements) count += count_parts(element);
  return count;
}

/// Whether a statement that could bind any name is still sure to leave this one's meaning alone.
bool survives_wildcards(const Object& object) {
  if (object.kind != Object::Kind::Library) return false;
  if (const auto [module, name] = frontend::split_module(object.name); module == "builtins")
    return !is_often_replaced(name);
  return object.name.starts_with("pyker") || is_library_module(object.name);
}

/// Whether `from module import *` takes `name`; empty if `__all__` is not a plain list of strings.
std::optional<bool> is_public(const SourceModule& module, const std::string& name) {
  const Binding* all = module.bindings.find("__all__", module.end());
  if (all == nullptr) return !name.starts_with('_');
  if (all->value == nullptr ||
      (all->value->kind != Expr::Kind::List && all->value->kind != Expr::Kind::Tuple))
    return {};
  const auto& names = all->value->operands;
  if (std::ranges::count(names, Expr::Kind::String, &Expr::kind) != std::ssize(names)) return {};
  return std::ranges::count(names, name, &Expr::text) != 0;
}

}  // namespace

std::optional<Object> FileEnvironment::global(const SourceModule& module, int position,
                                              const std::string& name) {
  const OnExit done([&] { --depth_; });
  if (++depth_ > kMaxDepth) {
    return unsupported("a global whose definition is circular or nested too deeply",
                       "assign it a plain constant");
  }
  if (!has_stack_room())
    return unsupported("a global that is nested too deeply for this thread's stack",
                       "raise threading.stack_size");
  const Binding* binding = module.bindings.find(name, position);
  std::optional<Object> found;
  if (binding != nullptr && binding->kind != Binding::Kind::Deleted) {
    found = value_of(module, *binding);
    if (modules_.may_be_patched(module, name, !survives_wildcards(*found)))
      return needs_running(*binding->statement,
                           "binds it, but it may be assigned to as an attribute of its module");
  } else if (is_builtin(name)) {
    found = library("builtins." + name);
  }
  for (const Binding& wildcard : module.bindings.wildcards()) {
    if (wildcard.position >= position || (binding != nullptr && wildcard.position < binding->position))
      continue;
    if (std::optional<Object> replacement = from_wildcard(module, wildcard, name, found))
      found = std::move(replacement);
  }
  if (const auto& change = module.bindings.change_of_any(); change && found && !survives_wildcards(*found))
    return needs_running(*change->statement, change->reason);
  return found;
}

std::optional<Object> FileEnvironment::from_wildcard(const SourceModule& module, const Binding& wildcard,
                                                     const std::string& name,
                                                     const std::optional<Object>& before) {
  if (wildcard.kind == Binding::Kind::Star && has_known_exports(wildcard.module)) {
    if (library_exports(wildcard.module, name)) return attribute_of(library(wildcard.module), name);
    return std::nullopt;
  }
  if (wildcard.kind == Binding::Kind::Star) {
    const SourceModule* other = modules_.import(module, wildcard.module);
    if (const auto takes_it = other != nullptr ? is_public(*other, name) : std::nullopt) {
      // Modules may import each other. A name that has come full circle is not from here.
      if (!*takes_it || !stars_being_followed_.emplace(&wildcard, name).second) return std::nullopt;
      const OnExit done([&] { stars_being_followed_.erase({&wildcard, name}); });
      return attribute(scope_at(*other, other->end()), name);
    }
  }
  if (before && survives_wildcards(*before)) return std::nullopt;
  return needs_running(*wildcard.statement, "may bind it");
}

Object FileEnvironment::value_of(const SourceModule& module, const Binding& binding) {
  if (const auto known = values_.find(&binding); known != values_.end()) return known->second;
  Object value = evaluate_binding(module, binding);
  return values_.try_emplace(&binding, std::move(value)).first->second;
}

Object FileEnvironment::evaluate_binding(const SourceModule& module, const Binding& binding) {
  const syntax::Stmt& statement = *binding.statement;
  const int scope = scope_at(module, binding.position);
  switch (binding.kind) {
    case Binding::Kind::Module:
    case Binding::Kind::Member: return import(module, binding);
    case Binding::Kind::Function: {
      Object function = add_function({&module, module.end(), &statement, scope});
      for (auto it = statement.decorators.rbegin(); it != statement.decorators.rend(); ++it) {
        if (function.kind == Object::Kind::Function)
          function = decorate(scopes_[function.handle], {&*it, scope});
      }
      return function;
    }
    case Binding::Kind::Class: return read_class(*this, statement, scope);
    case Binding::Kind::Value: return constant_or_reason({binding.value, scope}, statement);
    default: return needs_running(statement, binding.reason);
  }
}

Object FileEnvironment::constant_or_reason(ScopedExpr value, const syntax::Stmt& statement) {
  try {
    evaluate_names(value);
    const Expr& written = *value.expression;
    const std::string callee =
        written.kind == Expr::Kind::Call ? library_name({written.operands.data(), value.scope}) : "";
    if (callee == "collections.namedtuple") return read_named_tuple(*this, statement, written, value.scope);
    if (written.kind == Expr::Kind::List || makes_array(callee)) {
      return unsupported(
          written.kind == Expr::Kind::List ? "a global list" : "a global array",
          "a package holds only what cannot change: use a tuple, or pass an array as an argument");
    }
    if (std::optional<Object> function = decorated_by_call(value)) return *function;
    Object result = evaluate(value);
    if (count_parts(result) <= frontend::kMostValueParts) return result;
    return unsupported("a tuple that is too large", "pass an array as an argument");
  } catch (const frontend::CompileError& error) {
    return needs_running(statement, fmt::format("gives it a value that is not a constant ({})",
                                                error.diagnostics()[0].message));
  }
}

void FileEnvironment::evaluate_names(ScopedExpr value) {
  std::vector<const Expr*> parts;
  for_each_expression(*value.expression, [&](const Expr& part) { parts.push_back(&part); });
  std::for_each(parts.rbegin(), parts.rend(), [&](const Expr* part) { resolve({part, value.scope}); });
}

Object FileEnvironment::import(const SourceModule& importer, const Binding& binding) {
  Object holder = library(binding.module == "cython.cimports.libc.math" ? "math" : binding.module);
  if (binding.module == "pyker.random") {
    holder = random_module();
  } else if (!is_library_module(holder.name)) {
    const SourceModule* module = modules_.import(importer, binding.module);
    if (module == nullptr) {
      return unsupported(fmt::format("an import from '{}'", binding.module),
                         "without --import, `pyker compile` follows math, cmath, numpy, pyker and the "
                         "modules beside the file, unless sys.path may change");
    }
    holder = {
        .kind = Object::Kind::Namespace, .handle = scope_at(*module, module->end()), .name = binding.module};
    // In a package's own file, `from . import x` must not find the very name that it is about to bind.
    if (const SourceModule* inner =
            module == &importer ? modules_.submodule(*module, binding.member) : nullptr) {
      return {
          .kind = Object::Kind::Namespace, .handle = scope_at(*inner, inner->end()), .name = binding.member};
    }
  }
  if (binding.kind == Binding::Kind::Module) return holder;
  return attribute_of(holder, binding.member)
      .value_or(
          unsupported("a failed import", fmt::format("'{}' has no '{}'", binding.module, binding.member)));
}

}  // namespace pyker::aot
