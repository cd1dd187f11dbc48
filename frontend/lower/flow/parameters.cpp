// Which definitions can be called, and how arguments meet their parameters.
#include <fmt/core.h>

#include <algorithm>

#include "frontend/lower/flow/functions.h"
#include "frontend/lower/unsupported.h"

namespace pyker::frontend {
namespace {

using ParameterKind = syntax::Parameter::Kind;

/// A yield makes a function a generator, even if it is never reached.
void refuse_yields(const syntax::Expr& expr) {
  using Kind = syntax::Expr::Kind;
  if (expr.kind == Kind::Yield || expr.kind == Kind::YieldFrom) refuse_unsupported(expr);
  if (expr.kind != Kind::Lambda) std::ranges::for_each(expr.operands, refuse_yields);
}

}  // namespace

void check_definition(const syntax::Stmt& definition) {
  for_each_in_scope(definition.body, [](const syntax::Stmt& stmt) {
    refuse_yields(stmt.value);
    std::ranges::for_each(stmt.targets, refuse_yields);
  });
  if (definition.is_async)
    refuse(definition.span, "a kernel cannot run an async function", "use a plain def");
  for (const syntax::Parameter& parameter : definition.parameters) {
    if (parameter.kind == ParameterKind::VarKeyword) {
      refuse(parameter.span, "a function in a kernel cannot take ** parameters", "name each parameter");
    }
  }
}

std::vector<Value> match_arguments(const Code& code, const std::string& name,
                                   const std::vector<syntax::Parameter>& parameters, Arguments arguments,
                                   const std::function<std::optional<Value>(std::size_t)>& fallback) {
  auto& [values, keywords] = arguments;
  const std::size_t positional = values.size() - keywords.size();
  const auto room =
      static_cast<std::size_t>(std::ranges::count_if(parameters, [](const syntax::Parameter& parameter) {
        return parameter.kind <= ParameterKind::Ordinary;
      }));
  std::vector<Value> matched(parameters.size());
  std::move(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(std::min(room, positional)),
            matched.begin());
  if (room < parameters.size() && parameters[room].kind == ParameterKind::VarPositional) {
    matched[room] = Value::tuple({values.begin() + static_cast<std::ptrdiff_t>(std::min(room, positional)),
                                  values.end() - std::ssize(keywords)});
  } else if (positional > room) {
    code.refuse(fmt::format("{}() takes {} positional argument{}, but is given {}", name, room,
                            room == 1 ? "" : "s", positional));
  }
  for (std::size_t index = 0; index < keywords.size(); ++index) {
    const std::string& keyword = keywords[index];
    const auto found = std::ranges::find(parameters, keyword, &syntax::Parameter::name);
    if (found == parameters.end() || found->kind == ParameterKind::PositionalOnly ||
        found->kind == ParameterKind::VarPositional) {
      std::vector<std::string> names;
      names.reserve(parameters.size());
      for (const syntax::Parameter& parameter : parameters) names.push_back(parameter.name);
      code.refuse(fmt::format("{}() takes no keyword argument '{}'", name, keyword),
                  did_you_mean(keyword, names));
    }
    Value& slot = matched[found - parameters.begin()];
    if (slot.kind != Value::Kind::Unset) code.refuse(fmt::format("{}() is given '{}' twice", name, keyword));
    slot = std::move(values[positional + index]);
  }
  for (std::size_t place = 0; place < matched.size(); ++place) {
    if (matched[place].kind != Value::Kind::Unset) continue;
    std::optional<Value> value = fallback(place);
    if (!value) code.refuse(fmt::format("{}() is missing the argument '{}'", name, parameters[place].name));
    matched[place] = std::move(*value);
  }
  return matched;
}

}  // namespace pyker::frontend
