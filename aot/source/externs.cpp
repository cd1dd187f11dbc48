#include "aot/source/externs.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "aot/files.h"
#include "frontend/diagnostic.h"
#include "frontend/lower/builtins/externs.h"
#include "support/system_files.h"

namespace pyker::aot {
namespace {

using frontend::Object;
using syntax::Expr;

std::string text_of(FileEnvironment& environment, ScopedExpr written) {
  if (written.expression->kind == Expr::Kind::Attribute && written.expression->text == "source" &&
      environment.resolve(written).value_or(Object{}).kind != Object::Kind::String) {
    frontend::refuse(written.expression->span, "`pyker compile` cannot read the text of a pk.Program",
                     "for a package, give @extern the function's OpenCL C as a string");
  }
  const Object object = environment.evaluate(written);
  if (object.kind != Object::Kind::String)
    frontend::refuse(written.expression->span, "@extern needs a string here");
  return object.name;
}

std::string type_of(FileEnvironment& environment, ScopedExpr annotation, const SourceSpan& place) {
  if (!annotation.expression->present())
    frontend::refuse(place, "@extern needs a type for each parameter and the result");
  const auto [written, scope] = environment.expand_alias(annotation);
  const bool is_array = written->kind == Expr::Kind::Subscript;
  const std::string dotted = environment.library_name({is_array ? written->operands.data() : written, scope});
  std::string name = dotted.substr(dotted.rfind('.') + 1);
  name = name == "int"       ? "int64"
         : name == "float"   ? "float64"
         : name == "complex" ? "complex128"
         : name == "bool_"   ? "bool"
                             : name;
  if (!abi::dtype_named(name) && !dotted.starts_with("pyker.vector."))
    frontend::refuse(written->span, "@extern needs a type such as pk.float32, pk.float4 or pk.float32[:]");
  return is_array ? name + "[]" : name;
}

std::string names_in(FileEnvironment& environment, ScopedExpr written) {
  const Expr& names = *written.expression;
  if (names.kind == Expr::Kind::None) return "?";
  if (names.kind != Expr::Kind::Tuple && names.kind != Expr::Kind::List && names.kind != Expr::Kind::Set)
    return text_of(environment, written);
  std::string list;
  for (const Expr& name : names.operands) list += text_of(environment, {&name, written.scope}) + " ";
  return list;
}

}  // namespace

Object read_extern(FileEnvironment& environment, const syntax::Stmt& definition, ScopedExpr decorator) {
  const std::vector<Expr>& parts = decorator.expression->operands;
  const int scope = decorator.scope;
  if (decorator.expression->kind != Expr::Kind::Call || parts.size() < 2 ||
      parts[1].kind == Expr::Kind::Keyword)
    frontend::refuse(decorator.expression->span, "@extern takes the OpenCL C as its first argument");
  std::string name = definition.name;
  std::string writes = "?";
  for (const Expr& option : std::span(parts).subspan(2)) {
    if (option.kind != Expr::Kind::Keyword || (option.text != "name" && option.text != "writes"))
      frontend::refuse(option.span, "after its text, @extern takes only name= and writes=");
    const ScopedExpr value = environment.expand_alias({option.operands.data(), scope});
    if (option.text == "writes") writes = names_in(environment, value);
    if (option.text == "name" && value.expression->kind != Expr::Kind::None)
      name = text_of(environment, value);
  }
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain) || writes.find('\n') != std::string::npos)
    frontend::refuse(decorator.expression->span, "this is no name of a C function or parameter");

  std::string parameters;
  for (const syntax::Parameter& parameter : definition.parameters) {
    if (parameter.kind > syntax::Parameter::Kind::Ordinary || parameter.default_value.present())
      frontend::refuse(parameter.span, "a C function takes only plain parameters");
    parameters += fmt::format("{}:{} ", parameter.name,
                              type_of(environment, {&parameter.annotation, scope}, parameter.span));
  }
  const bool is_void = definition.annotation.kind == Expr::Kind::None;
  const SourceSpan& origin = environment.expand_alias({&parts[1], scope}).expression->span;
  std::string file = system::path_of(origin.file->path).filename().string();
  std::ranges::replace(file, '\n', ' ');
  return {.kind = Object::Kind::Library,
          .name = fmt::format(
              "{}{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", frontend::kExternPrefix, definition.name, name,
              is_void ? "" : type_of(environment, {&definition.annotation, scope}, definition.span),
              parameters, writes, file, origin.line, text_of(environment, {&parts[1], scope}))};
}

}  // namespace pyker::aot
