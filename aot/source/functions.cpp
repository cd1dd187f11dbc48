// The part of FileEnvironment that makes functions, and applies pyker's decorators to them.
#include <fmt/core.h>

#include <span>
#include <sstream>

#include "aot/source/externs.h"
#include "aot/source/file_environment.h"
#include "aot/source/libraries.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/desugar.h"

namespace pyker::aot {

using frontend::Object;
using syntax::Expr;

constexpr std::string_view kVectorize = "pyker.vectorize";

namespace {

/// Reads "f4(f4,int8)", or NumPy's codes, as in "fb->f". The size of an "l" depends on the system.
frontend::UfuncSignature parse_ufunc_signature(std::string text) {
  std::erase(text, ' ');
  frontend::UfuncSignature signature;
  const auto add = [&](std::vector<abi::DType>& types, const std::string& name) {
    const auto type = frontend::dtype_of(frontend::Value::string(name == "boolean" ? "bool" : name));
    if (!type && !signature.unreadable) signature.unreadable = name;
    if (type) types.push_back(*type);
  };
  const auto add_names = [&](std::vector<abi::DType>& types, const std::string& list) {
    std::istringstream names(list);
    for (std::string name; std::getline(names, name, ',');) add(types, name);
  };
  if (const std::size_t arrow = text.find("->"); arrow != std::string::npos) {
    constexpr std::string_view kCodes = "?bhiqBHIQefdFD";  // In the order of abi::DType.
    for (std::size_t place = 0; place < text.size(); ++place) {
      if (place == arrow || place == arrow + 1) continue;
      const std::size_t code = kCodes.find(text[place]);
      add(place < arrow ? signature.inputs : signature.outputs,
          code < kCodes.size() ? std::string(abi::name_of(static_cast<abi::DType>(code)))
                               : text.substr(place, 1));
    }
  } else if (const std::size_t open = text.find('('); open != std::string::npos && text.ends_with(')')) {
    add_names(signature.inputs, text.substr(open + 1, text.size() - open - 2));
    add_names(signature.outputs, text.substr(0, open));
  } else {
    signature.unreadable = text;
  }
  return signature;
}

/// The signatures in a call of `vectorize`.
std::vector<frontend::UfuncSignature> signatures_in(FileEnvironment& environment, ScopedExpr call) {
  const std::vector<Expr>& parts = call.expression->operands;
  if (call.expression->kind != Expr::Kind::Call || parts.size() < 2) return {};
  const auto [given, scope] = environment.expand_alias({&parts[1], call.scope});
  const std::optional<Object> named = environment.resolve({&parts[1], call.scope});
  if (given->kind == Expr::Kind::Keyword || given->kind == Expr::Kind::Lambda ||
      (named && named->kind == Object::Kind::Function))
    return {};
  const bool is_list = given->kind == Expr::Kind::List || given->kind == Expr::Kind::Tuple;
  std::vector<frontend::UfuncSignature> signatures;
  for (const Expr& each : is_list ? std::span(given->operands) : std::span(given, 1)) {
    const Expr& written = *environment.expand_alias({&each, scope}).expression;
    signatures.push_back(parse_ufunc_signature(written.kind == Expr::Kind::String ? written.text : "?"));
  }
  return signatures;
}

}  // namespace

std::optional<Object> FileEnvironment::decorated_by_call(ScopedExpr call) {
  const std::vector<Expr>& parts = call.expression->operands;
  if (call.expression->kind != Expr::Kind::Call || parts.size() < 2) return std::nullopt;
  // In `kernel(f, fastmath=True)`, the call itself holds the options.
  const std::string callee = library_name({parts.data(), call.scope});
  const bool is_direct = is_kernel_decorator(callee) || callee == kVectorize;
  if (!is_direct && !callee.empty()) return std::nullopt;
  if (!is_direct && parts.size() > 2) return std::nullopt;
  if (const auto type = resolve({parts.data(), call.scope}); type && type->kind == Object::Kind::Class)
    return std::nullopt;
  std::optional<Object> function = decorated_by_call({&parts[1], call.scope});
  if (parts[1].kind == Expr::Kind::Lambda) function = function_of_lambda({&parts[1], call.scope});
  if (!function) function = resolve({&parts[1], call.scope});
  if (!function || function->kind != Object::Kind::Function) return std::nullopt;
  return decorate(scopes_[function->handle], is_direct ? call : ScopedExpr{parts.data(), call.scope});
}

Object FileEnvironment::decorate(Scope function, ScopedExpr decorator) {
  const std::string name = decorator_name(decorator);
  const SourceSpan& span = decorator.expression->span;
  if (name == "pyker.extern" && function.decorators.empty())
    return read_extern(*this, *function.definition, decorator);
  // Called from a kernel, such a function is the one that was written.
  if (name == "pyker.offload" || name.starts_with("cython.")) return add_function(std::move(function));
  if (!is_kernel_decorator(name) && name != "pyker.bind" && name != kVectorize) {
    return {.name = "the result of a decorator or a call that would have to be run",
            .note = fmt::format(
                "see line {} of {}: `pyker compile` knows only @kernel, @task, @bind, @extern and @vectorize",
                span.line, span.file->path)};
  }
  if (!function.decorators.empty() &&
      (name == kVectorize || decorator_name(function.decorators[0]) == kVectorize)) {
    return {.name = "a function with @vectorize and another decorator",
            .note = fmt::format("see line {} of {}", span.line, span.file->path)};
  }
  function.decorators.push_back(expand_alias(decorator));
  Object result = add_function(std::move(function));
  result.is_elementwise = name == kVectorize;
  if (result.is_elementwise) result.signatures = signatures_in(*this, expand_alias(decorator));
  return result;
}

Object FileEnvironment::add_function(Scope function) {
  scopes_.push_back(std::move(function));
  return {.kind = Object::Kind::Function,
          .handle = static_cast<int>(scopes_.size()) - 1,
          .name = scopes_.back().definition->name};
}

int FileEnvironment::add_placeholder(const syntax::Stmt& definition, int scope) {
  const SourceModule& module = *scopes_[scope].module;
  return add_function({&module, module.end(), &definition, scope}).handle;
}

Object FileEnvironment::function_of_lambda(ScopedExpr lambda) {
  const Expr& written = *lambda.expression;
  if (const auto known = lambdas_.find(&written); known != lambdas_.end()) return known->second;
  syntax::Stmt& definition = lambda_definitions_.emplace_back(
      frontend::function_returning("<lambda>", written.parameters, written.operands[0]));
  definition.span = written.span;
  const SourceModule& module = *scopes_[lambda.scope].module;
  return lambdas_[&written] = add_function({&module, module.end(), &definition, lambda.scope});
}

}  // namespace pyker::aot
