#include "aot/source/externs.h"

#include <algorithm>
#include <span>

#include "aot/files.h"
#include "frontend/diagnostic.h"
#include "frontend/lower/builtins/library.h"
#include "support/system_files.h"

namespace pyker::aot {
namespace {

using frontend::ExternDeclaration;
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

ExternDeclaration::Parameter declared(FileEnvironment& environment, std::string name, ScopedExpr annotation,
                                      const SourceSpan& place) {
  if (!annotation.expression->present())
    frontend::refuse(place, "@extern needs a type for each parameter and the result");
  const auto [written, scope] = environment.expand_alias(annotation);
  const bool is_array = written->kind == Expr::Kind::Subscript;
  const std::string dotted = environment.library_name({is_array ? written->operands.data() : written, scope});
  const std::optional<ir::Type> type = frontend::library_type(dotted);
  if (!type)
    frontend::refuse(written->span, "@extern needs a type such as pk.float32, pk.float4 or pk.float32[:]");
  return {std::move(name), *type, is_array};
}

std::optional<std::vector<std::string>> names_in(FileEnvironment& environment, ScopedExpr written) {
  const Expr& names = *written.expression;
  if (names.kind == Expr::Kind::None) return std::nullopt;
  if (names.kind != Expr::Kind::Tuple && names.kind != Expr::Kind::List && names.kind != Expr::Kind::Set)
    return std::vector{text_of(environment, written)};
  std::vector<std::string> list;
  for (const Expr& name : names.operands) list.push_back(text_of(environment, {&name, written.scope}));
  return list;
}

}  // namespace

Object read_extern(FileEnvironment& environment, const syntax::Stmt& definition, ScopedExpr decorator) {
  const std::vector<Expr>& parts = decorator.expression->operands;
  const int scope = decorator.scope;
  if (decorator.expression->kind != Expr::Kind::Call || parts.size() < 2 ||
      parts[1].kind == Expr::Kind::Keyword)
    frontend::refuse(decorator.expression->span, "@extern takes the OpenCL C as its first argument");
  auto declaration = std::make_shared<ExternDeclaration>();
  std::string& name = declaration->c_name = definition.name;
  for (const Expr& option : std::span(parts).subspan(2)) {
    if (option.kind != Expr::Kind::Keyword || (option.text != "name" && option.text != "writes"))
      frontend::refuse(option.span, "after its text, @extern takes only name= and writes=");
    const ScopedExpr value = environment.expand_alias({option.operands.data(), scope});
    if (option.text == "writes") declaration->writes = names_in(environment, value);
    if (option.text == "name" && value.expression->kind != Expr::Kind::None)
      name = text_of(environment, value);
  }
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain))
    frontend::refuse(decorator.expression->span, "this is no name of a C function");

  for (const syntax::Parameter& parameter : definition.parameters) {
    if (parameter.kind > syntax::Parameter::Kind::Ordinary || parameter.default_value.present())
      frontend::refuse(parameter.span, "a C function takes only plain parameters");
    declaration->parameters.push_back(
        declared(environment, parameter.name, {&parameter.annotation, scope}, parameter.span));
  }
  if (definition.annotation.kind != Expr::Kind::None)
    declaration->result = declared(environment, "", {&definition.annotation, scope}, definition.span);
  const SourceSpan& origin = environment.expand_alias({&parts[1], scope}).expression->span;
  declaration->file = system::path_of(origin.file->path).filename().string();
  declaration->line = origin.line;
  declaration->text = text_of(environment, {&parts[1], scope});
  return {.kind = Object::Kind::Extern, .name = definition.name, .declaration = std::move(declaration)};
}

}  // namespace pyker::aot
