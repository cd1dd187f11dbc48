#include "aot/source/file_environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "aot/source/libraries.h"
#include "aot/source/on_exit.h"
#include "frontend/diagnostic.h"
#include "frontend/lower.h"

namespace pyker::aot {
using frontend::Object;
using syntax::Expr;

frontend::FunctionSource FileEnvironment::source(int function, const SourceSpan& /*use*/) {
  return {scopes_[function].module->tree, scopes_[function].definition};
}

std::optional<Object> FileEnvironment::lookup(int function, const std::string& name) {
  const Scope& scope = scopes_[function];
  if (const frontend::Member* local = class_local(scope, name)) return local->object;
  const bool runs_early =
      scope.definition != nullptr && present_ && scopes_[*present_].module == scope.module;
  return global(*scope.module, runs_early ? scopes_[*present_].position : scope.position, name);
}

std::optional<Object> FileEnvironment::attribute(int holder, const std::string& name) {
  if (classes_.contains(holder)) {
    const std::optional<frontend::Member> found = member(holder, name);
    if (!found) return std::nullopt;
    if (found->kind == frontend::Member::Kind::Plain || found->kind == frontend::Member::Kind::Method)
      return found->object;
    return Object{.name = "an attribute that takes code to compute",
                  .note = "use a constant or a static method"};
  }
  const SourceModule& module = *scopes_[holder].module;
  const auto history = module.bindings.by_name().find(name);
  if (history != module.bindings.by_name().end() && history->second.size() > 1 &&
      modules_.is_in_import_cycle(module)) {
    return Object{
        .name = "a global that only running the file would determine",
        .note = fmt::format("{} binds it more than once, and a circular import may read it in between",
                            module.tree->file->path)};
  }
  std::optional<Object> found = global(module, module.end(), name);
  const bool is_only_builtin =
      found && found->name == "builtins." + name && !module.bindings.by_name().contains(name);
  if (found && !is_only_builtin) return found;
  const SourceModule* inner = modules_.submodule(module, name);
  if (inner == nullptr) return std::nullopt;
  return Object{.kind = Object::Kind::Namespace, .handle = scope_at(*inner, inner->end()), .name = name};
}

std::optional<Object> FileEnvironment::default_value(int function, const std::string& parameter) {
  if (const auto type = classes_.find(function); type != classes_.end()) {
    const auto found = type->second.defaults.find(parameter);
    return found != type->second.defaults.end() ? std::optional(found->second) : std::nullopt;
  }
  const auto& parameters = scopes_[function].definition->parameters;
  const auto found = std::ranges::find(parameters, parameter, &syntax::Parameter::name);
  if (found == parameters.end() || !found->default_value.present()) return std::nullopt;
  return evaluate({&found->default_value, definition_scope(function)});
}

std::optional<Object> FileEnvironment::default_factory(int handle, const std::string& field) {
  const auto& factories = classes_.at(handle).default_factories;
  return factories.contains(field) ? std::optional(factories.at(field)) : std::nullopt;
}

std::vector<std::string> FileEnvironment::names_in(int handle) {
  std::vector<std::string> names;
  if (const auto type = classes_.find(handle); type != classes_.end()) {
    for (const auto& [name, member] : type->second.members) names.push_back(name);
    return names;
  }
  const Scope& scope = scopes_[handle];
  if (scope.definition != nullptr) names = builtin_names();
  for (const auto& [name, history] : scope.module->bindings.by_name()) {
    const Binding* last = scope.module->bindings.find(name, scope.position);
    if (last != nullptr && last->kind != Binding::Kind::Deleted) names.push_back(name);
  }
  return names;
}

Object FileEnvironment::random_module() {
  const SourceModule& module = modules_.random();
  return {.kind = Object::Kind::Namespace, .handle = scope_at(module, module.end()), .name = "pyker.random"};
}

int FileEnvironment::scope_at(const SourceModule& module, int position) {
  const auto [entry, is_new] =
      scope_handles_.try_emplace({&module, position}, static_cast<int>(scopes_.size()));
  if (is_new) scopes_.push_back({&module, position});
  return entry->second;
}

int FileEnvironment::final_scope(int scope) {
  return scope_at(*scopes_[scope].module, scopes_[scope].module->end());
}

std::string FileEnvironment::library_name(ScopedExpr name) {
  const std::optional<Object> object = resolve(name);
  return object && object->kind == Object::Kind::Library ? object->name : "";
}

std::string FileEnvironment::decorator_name(ScopedExpr decorator) {
  decorator = expand_alias(decorator);
  if (decorator.expression->kind == Expr::Kind::Call)
    decorator.expression = decorator.expression->operands.data();
  return library_name(decorator);
}

ScopedExpr FileEnvironment::expand_alias(ScopedExpr name) {
  while (name.expression->kind == Expr::Kind::Name) {
    const Scope& scope = scopes_[name.scope];
    if (class_local(scope, name.expression->text) != nullptr) break;
    const Binding* binding = scope.module->bindings.find(name.expression->text, scope.position);
    if (binding == nullptr || binding->kind != Binding::Kind::Value) break;
    const auto intervenes = [&](const Binding& wildcard) {
      return wildcard.position > binding->position && wildcard.position < scope.position &&
             from_wildcard(*scope.module, wildcard, name.expression->text, Object{}).has_value();
    };
    if (std::ranges::any_of(scope.module->bindings.wildcards(), intervenes)) break;
    name = {binding->value, scope_at(*scope.module, binding->position)};
  }
  return name;
}

Object FileEnvironment::evaluate(ScopedExpr value) {
  if (const std::optional<Object> object = resolve(value);
      object && object->kind != Object::Kind::Unsupported) {
    return *object;
  }
  const Expr& written = *value.expression;
  if (written.kind == Expr::Kind::Lambda) return function_of_lambda(value);
  if (written.kind == Expr::Kind::Tuple &&
      std::ranges::count(written.operands, Expr::Kind::Lambda, &Expr::kind) != 0) {
    Object tuple{.kind = Object::Kind::Tuple};
    for (const Expr& element : written.operands) tuple.elements.push_back(evaluate({&element, value.scope}));
    return tuple;
  }
  refuse_user_calls(value);
  const OnExit done([&, before = std::exchange(present_, value.scope)] { present_ = before; });
  Object result = frontend::evaluate_constant(*this, value.scope, written);
  hide_changeable_fields(result);
  return result;
}

void FileEnvironment::refuse_user_calls(ScopedExpr value) {
  for_each_expression(*value.expression, [&](const Expr& part) {
    if (part.kind != Expr::Kind::Call) return;
    const std::optional<Object> callee = resolve({part.operands.data(), value.scope});
    if (callee && callee->kind != Object::Kind::Function) return;
    frontend::refuse(part.span, "this call would have to be run",
                     "`pyker compile` runs the file only with --import");
  });
}

}  // namespace pyker::aot
