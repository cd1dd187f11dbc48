#include "frontend/syntax/parse.h"

#include "frontend/diagnostic.h"
#include "frontend/syntax/builder.h"
#include "frontend/syntax/checks.h"
#include "frontend/syntax/token_scanner.h"

namespace pyker::syntax {
namespace {

SourceText whole_file(std::string path, std::string_view text, Normaliser normaliser = {}) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return {std::move(path), text, 1, std::move(normaliser)};
}

std::shared_ptr<const Module> parse(const SourceText& source, Extent extent) {
  // Where a definition ends is known only from its tokens.
  if (extent != Extent::Definition) source.check_characters(source.text.size());
  const TokenList list = tokenize(source, extent);
  if (extent == Extent::Definition) source.check_characters(list.length);

  Module module{source.to_file(list.length), {}};
  if (!list.tokens.empty()) {
    ConcreteTree tree(list.tokens, *module.file);
    module.body = Builder(tree, source).module();
    check_placement(module.body);
  }
  return std::make_shared<const Module>(std::move(module));
}

}  // namespace

std::shared_ptr<const Module> parse_module(std::string path, std::string_view text) {
  return parse(whole_file(std::move(path), text), Extent::File);
}

std::shared_ptr<const Module> parse_function(std::string path, std::string_view text, int first_line,
                                             Normaliser normaliser) {
  const SourceText source = whole_file(std::move(path), text, std::move(normaliser)).from_line(first_line);
  const std::size_t start = std::min(source.text.find_first_not_of(" \t\f"), source.text.size());
  const std::string_view line = source.text.substr(start);
  if (line.starts_with('@') || line.starts_with("def") || line.starts_with("async")) {
    auto module = parse(source, Extent::Definition);
    if (module->body.size() == 1 && module->body[0].kind == Stmt::Kind::FunctionDef) return module;
  }
  source.refuse(
      start, start, "no function definition starts on this line",
      "write the function with 'def'; if the file has changed since it was imported, import it again");
}

std::shared_ptr<const Module> parse_lambda(std::string path, std::string_view text, const SourceSpan& place,
                                           Normaliser normaliser) {
  const SourceText lines = whole_file(std::move(path), text).from_line(place.line);
  const std::size_t end = lines.text.size() - lines.from_line(place.end_line).text.size() + place.end_column;
  const SourceText source{lines.path, lines.text.substr(0, end), place.line, std::move(normaliser)};
  source.check_characters(source.text.size());
  const Position start = source.advance({.line = place.line}, place.column);
  const TokenList list = TokenScanner(source, start).read_enclosed(Enclosure::Text);

  Module module{lines.to_file(lines.text.find_first_of("\r\n", end)), {}};
  ConcreteTree tree(list.tokens, *module.file);
  Expr lambda = std::move(Builder(tree, source).module()[0].value);
  if (lambda.kind != Expr::Kind::Lambda) frontend::refuse(lambda.span, "expected a lambda");

  Stmt function{.kind = Stmt::Kind::FunctionDef,
                .span = lambda.span,
                .name = "<lambda>",
                .parameters = std::move(lambda.parameters)};
  function.body.push_back(
      {.kind = Stmt::Kind::Return, .span = lambda.operands[0].span, .value = std::move(lambda.operands[0])});
  module.body.push_back(std::move(function));
  return std::make_shared<const Module>(std::move(module));
}

std::shared_ptr<const Module> parse_expression(std::string path, std::string_view text) {
  auto module = parse({std::move(path), text}, Extent::Expression);
  if (module->body.empty()) frontend::refuse({module->file.get(), 1, 0, 1, 0}, "expected an expression");
  if (module->body.size() > 1 || module->body[0].kind != Stmt::Kind::Expression) {
    frontend::refuse(module->body.back().span, "expected a single expression");
  }
  return module;
}

}  // namespace pyker::syntax
