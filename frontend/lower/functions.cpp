#include "frontend/lower/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/lower/statements.h"
#include "frontend/lower/unsupported.h"

namespace pyker::frontend {
namespace {

using ParameterKind = syntax::Parameter::Kind;

constexpr std::size_t kDeepestCall = 64;
constexpr std::size_t kMostInstances = 4096;

/// One value for each parameter, as Python matches them up.
std::vector<Value> match_arguments(Session& session, const Code& code, int handle,
                                   const syntax::Stmt& definition, std::vector<Value> arguments,
                                   const std::vector<std::string>& keywords) {
  const auto& parameters = definition.parameters;
  const std::size_t positional = arguments.size() - keywords.size();
  const auto room =
      static_cast<std::size_t>(std::ranges::count_if(parameters, [](const syntax::Parameter& parameter) {
        return parameter.kind != ParameterKind::KeywordOnly;
      }));
  if (positional > room) {
    code.refuse(fmt::format("{}() takes {} positional argument{}, but is given {}", definition.name, room,
                            room == 1 ? "" : "s", positional));
  }
  std::vector<Value> matched(parameters.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    std::size_t place = index;
    if (index >= positional) {
      const std::string& keyword = keywords[index - positional];
      const auto found = std::ranges::find(parameters, keyword, &syntax::Parameter::name);
      if (found == parameters.end() || found->kind == ParameterKind::PositionalOnly) {
        code.refuse(fmt::format("{}() takes no keyword argument '{}'", definition.name, keyword));
      }
      place = found - parameters.begin();
      if (place < positional) code.refuse(fmt::format("{}() is given '{}' twice", definition.name, keyword));
    }
    matched[place] = std::move(arguments[index]);
  }
  for (std::size_t place = 0; place < matched.size(); ++place) {
    if (matched[place].kind != Value::Kind::Unset) continue;
    const std::string& name = parameters[place].name;
    const auto fallback = parameters[place].default_value.present()
                              ? session.environment.default_value(handle, name)
                              : std::nullopt;
    if (!fallback) code.refuse(fmt::format("{}() is missing the argument '{}'", definition.name, name));
    matched[place] = session.value_of(code, *fallback, name);
  }
  return matched;
}

Session::Instance lower_instance(Session& session, const Code& caller, int handle,
                                 const syntax::Stmt& definition, std::vector<Value> arguments) {
  if (std::ranges::count(session.call_stack, handle) > 0) {
    caller.refuse(fmt::format("'{}' calls itself, and a kernel cannot recurse", definition.name),
                  "rewrite it as a loop");
  }
  if (session.call_stack.size() >= kDeepestCall)
    caller.refuse(fmt::format("calls nest more than {} deep", kDeepestCall));
  if (session.instances.size() >= kMostInstances) {
    caller.refuse(fmt::format("this kernel needs more than {} versions of its helpers", kMostInstances));
  }
  std::vector<Diagnostic> outer_errors = std::exchange(session.errors, {});
  session.call_stack.push_back(handle);
  LoweredFunction lowered = lower_function(session, handle, definition, arguments, false);
  session.call_stack.pop_back();
  session.module.functions.push_back(std::move(lowered.function));
  return {handle, std::move(arguments), static_cast<int>(session.module.functions.size()) - 1,
          std::move(lowered.result), std::exchange(session.errors, std::move(outer_errors))};
}

/// A yield makes a function a generator, even if it is never reached.
void refuse_yields(const syntax::Expr& expr) {
  using Kind = syntax::Expr::Kind;
  if (expr.kind == Kind::Yield || expr.kind == Kind::YieldFrom) refuse_unsupported(expr);
  if (expr.kind != Kind::Lambda) std::ranges::for_each(expr.operands, refuse_yields);
}

void refuse_generator(const std::vector<syntax::Stmt>& block) {
  for (const syntax::Stmt& stmt : block) {
    if (stmt.kind == syntax::Stmt::Kind::FunctionDef) continue;
    refuse_yields(stmt.value);
    std::ranges::for_each(stmt.targets, refuse_yields);
    for (const auto* inner : {&stmt.body, &stmt.orelse, &stmt.clauses, &stmt.finally})
      refuse_generator(*inner);
  }
}

}  // namespace

void check_definition(const syntax::Stmt& definition) {
  refuse_generator(definition.body);
  if (definition.is_async)
    refuse(definition.span, "a kernel cannot run an async function", "use a plain def");
  for (const syntax::Parameter& parameter : definition.parameters) {
    if (parameter.kind == ParameterKind::VarPositional || parameter.kind == ParameterKind::VarKeyword) {
      refuse(parameter.span, "a function in a kernel cannot take * or ** parameters", "name each parameter");
    }
  }
}

Value call_function(Session& session, Code& caller, int handle, std::vector<Value> arguments,
                    const std::vector<std::string>& keywords) {
  const syntax::Stmt& definition = session.definition_of(handle, caller.span);
  check_definition(definition);
  arguments = match_arguments(session, caller, handle, definition, std::move(arguments), keywords);
  std::vector<Expr> passed;
  for (Value& argument : arguments) {
    argument = map_leaves(argument, [&](const Expr& leaf, const std::string&) {
      if (leaf->uniform) return leaf;
      passed.push_back(leaf);
      return ir::variable(-1, leaf->type);
    });
  }
  auto instance = std::ranges::find_if(session.instances, [&](const Session::Instance& each) {
    return each.handle == handle &&
           std::ranges::equal(each.arguments, arguments,
                              [](const Value& x, const Value& y) { return same(x, y); });
  });
  if (instance == session.instances.end()) {
    session.instances.push_back(lower_instance(session, caller, handle, definition, std::move(arguments)));
    instance = session.instances.end() - 1;
  }
  if (!instance->errors.empty()) {
    std::vector<Diagnostic> errors = instance->errors;
    for (Diagnostic& error : errors) {
      error.notes.push_back(fmt::format("in '{}', called from {}:{}", definition.name, caller.span.file->path,
                                        caller.span.line));
    }
    throw CompileError(std::move(errors));
  }
  std::vector<Expr> targets;
  Value result = map_leaves(instance->result, [&](const Expr& leaf, const std::string& suffix) {
    if (leaf->uniform) return leaf;
    return targets.emplace_back(
        session.module.add_variable(definition.name + "_result" + suffix, leaf->type));
  });
  caller.add(ir::Stmt::Kind::Call, std::move(passed), instance->function).targets = std::move(targets);
  if (result.kind == Value::Kind::Conflict) {
    caller.refuse(fmt::format("{}() may return {}, which a kernel cannot choose between as it runs",
                              definition.name, result.object.name),
                  "end every path through it with a return of the same kind");
  }
  return result;
}

}  // namespace pyker::frontend
