#include "frontend/syntax/comments.h"

#include <algorithm>
#include <sstream>

#include "frontend/diagnostic.h"
#include "frontend/syntax/tokens.h"

namespace pyker::syntax {
namespace {

std::string trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\f";
  const std::size_t first = text.find_first_not_of(kBlanks);
  return first == std::string_view::npos
             ? ""
             : std::string(text.substr(first, text.find_last_not_of(kBlanks) + 1 - first));
}

/// The lines of a string as they are written, without its quotation marks.
std::vector<std::string> lines_of(std::string_view literal) {
  literal.remove_prefix(literal.find_first_of("\"'"));
  const std::size_t quotes = literal.starts_with(std::string(3, literal[0])) ? 3 : 1;
  std::istringstream text(std::string(literal.substr(quotes, literal.size() - 2 * quotes)));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    if (line = trimmed(line); !line.empty() || !lines.empty()) lines.push_back(line);
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

/// `gap` is what lies between two tokens.
void add_comments(std::string_view gap, const Token& statement, Comments& comments) {
  for (std::size_t mark = 0; (mark = gap.find('#', mark)) != std::string_view::npos;) {
    const std::size_t end = std::min(gap.find('\n', mark), gap.size());
    comments.by_statement.emplace(
        statement.line, Comments::Line{trimmed(gap.substr(mark + 1, end - mark - 1)), statement.column});
    mark = end;
  }
}

}  // namespace

Comments comments_in(const SourceFile& file) {
  std::vector<Token> tokens;
  try {
    // Text that starts further down is one function's.
    tokens = tokenize({file.path, file.text, file.first_line},
                      file.first_line > 1 ? Extent::Definition : Extent::File)
                 .tokens;
  } catch (const frontend::CompileError&) {
    return {};  // The lines of a lambda may hold part of a statement.
  }
  std::erase_if(tokens, [](const Token& token) { return token.kind == Token::Kind::Newline; });
  Comments comments;
  const Token* statement = nullptr;
  int definition = 0;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    const Token* next = index + 1 < tokens.size() ? &tokens[index + 1] : nullptr;
    const bool ends_statement = next == nullptr || next->depth != Token::kInsideLine;
    if (token.depth != Token::kInsideLine) {
      if (definition != 0 && token.kind == Token::Kind::String && ends_statement)
        comments.docstrings[definition] = lines_of(token.text);
      statement = &token;
      definition = token.is("def") ? token.line : 0;
      if (definition != 0) comments.docstrings[definition];
    }
    const std::string_view gap(token.text.data() + token.text.size(),
                               next != nullptr ? next->text.data() : file.text.data() + file.text.size());
    const std::size_t line_end = ends_statement ? std::min(gap.find('\n'), gap.size()) : gap.size();
    add_comments(gap.substr(0, line_end), *statement, comments);
    if (next != nullptr) add_comments(gap.substr(line_end), *next, comments);
  }
  return comments;
}

}  // namespace pyker::syntax
