// Prints the syntax tree of each file named on standard input, one line of JSON for each, so that a test
// can compare it with CPython's. A file that is refused gives {"line": ..., "error": ...}.
#include <fmt/core.h>

#include <bit>
#include <fstream>
#include <iostream>
#include <sstream>

#include "frontend/diagnostic.h"
#include "frontend/syntax/parse.h"

namespace {

using namespace pyker::syntax;

// Each byte becomes one character, so that bytes literals need no other form.
std::string dump(const std::string& text) {
  std::string json = "\"";
  for (const unsigned char byte : text) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    json += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\u{:04x}", byte);
  }
  return json + '"';
}

std::string dump(Operator op) { return dump(spelling(op)); }
std::string dump(const ImportedName& name) {
  return fmt::format("[{},{}]", dump(name.name), dump(name.alias));
}
std::string dump(const pyker::SourceSpan& span) {
  return fmt::format("[{},{},{},{}]", span.line, span.column, span.end_line, span.end_column);
}
std::string dump(const Expr& expression);
std::string dump(const Parameter& parameter);
std::string dump(const Stmt& statement);

template <typename T>
std::string dump(const std::vector<T>& items) {
  std::string json = "[";
  for (const T& item : items) json += (json.size() > 1 ? "," : "") + dump(item);
  return json + "]";
}

std::string dump(const Expr& expression) {
  if (!expression.present()) return "null";
  std::string value = dump(expression.text);
  if (expression.kind == Expr::Kind::Integer) {
    value = expression.integer ? std::to_string(*expression.integer) : "null";
  } else if (expression.kind == Expr::Kind::Float || expression.kind == Expr::Kind::Imaginary) {
    value = std::to_string(std::bit_cast<std::uint64_t>(expression.real));
  }
  const bool has_span = expression.kind != Expr::Kind::ComprehensionFor;
  return fmt::format("[{},{},{},{},{},{}]", static_cast<int>(expression.kind),
                     has_span ? dump(expression.span) : "null", value, dump(expression.ops),
                     dump(expression.operands), dump(expression.parameters));
}

std::string dump(const Parameter& parameter) {
  return fmt::format("[{},{},{},{},{}]", static_cast<int>(parameter.kind), dump(parameter.span),
                     dump(parameter.name), dump(parameter.annotation), dump(parameter.default_value));
}

std::string dump(const Stmt& statement) {
  std::string json = fmt::format("{{\"kind\":{}", static_cast<int>(statement.kind));
  const auto add = [&](const char* field, const std::string& value) {
    if (value != "null" && value != "[]" && value != "\"\"") json += fmt::format(",\"{}\":{}", field, value);
  };
  if (statement.kind != Stmt::Kind::Case) {
    add("start",
        fmt::format("[{},{},{}]", statement.span.line, statement.span.column, statement.span.end_line));
  }
  add("name", dump(statement.name));
  add("pattern", dump(statement.pattern));
  if (statement.is_async) add("is_async", "true");
  if (statement.kind == Stmt::Kind::AugmentedAssign) add("op", dump(statement.op));
  add("value", dump(statement.value));
  add("annotation", dump(statement.annotation));
  const bool has_bare_names = statement.kind == Stmt::Kind::Global ||
                              statement.kind == Stmt::Kind::Nonlocal || statement.kind == Stmt::Kind::Case;
  std::vector<std::string> names;
  for (const Expr& target : statement.targets) names.push_back(target.text);
  add("targets", has_bare_names ? dump(names) : dump(statement.targets));
  add("decorators", dump(statement.decorators));
  add("parameters", dump(statement.parameters));
  add("imports", dump(statement.imports));
  add("body", dump(statement.body));
  add("orelse", dump(statement.orelse));
  add("clauses", dump(statement.clauses));
  add("finalbody", dump(statement.finally));
  return json + "}";
}

}  // namespace

int main() {
  for (std::string path; std::getline(std::cin, path);) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    try {
      std::cout << dump(parse_module(path, bytes.str())->body) << std::endl;
    } catch (const pyker::frontend::CompileError& error) {
      std::cout << fmt::format("{{\"line\":{},\"error\":{}}}", error.diagnostics()[0].line,
                               dump(error.what()))
                << std::endl;
    }
  }
}
