#include "frontend/syntax/concrete_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "frontend/diagnostic.h"
#include "frontend/syntax/unicode.h"

extern "C" const TSLanguage* tree_sitter_python();

namespace pyker::syntax {
namespace {

std::vector<Rule> make_rule_table() {
  static constexpr std::pair<Rule, std::string_view> kNames[]{
      {Rule::Atom, " identifier integer true false none ellipsis "},
      {Rule::Strings, " string concatenated_string "},
      {Rule::Attribute, " attribute "},
      {Rule::Subscript, " subscript "},
      {Rule::Slice, " slice "},
      {Rule::Call, " call "},
      {Rule::KeywordArgument, " keyword_argument "},
      {Rule::DoubleStarred, " dictionary_splat "},
      {Rule::Unary, " unary_operator "},
      {Rule::Not, " not_operator "},
      {Rule::Binary, " binary_operator "},
      {Rule::Boolean, " boolean_operator "},
      {Rule::Comparison, " comparison_operator "},
      {Rule::Conditional, " conditional_expression "},
      {Rule::Lambda, " lambda "},
      {Rule::Parentheses, " parenthesized_expression tuple tuple_pattern argument_list "},
      {Rule::BareTuple, " expression_list pattern_list "},
      {Rule::List, " list list_pattern "},
      {Rule::Set, " set "},
      {Rule::Dict, " dictionary "},
      {Rule::Pair, " pair "},
      {Rule::ListComprehension, " list_comprehension "},
      {Rule::SetComprehension, " set_comprehension "},
      {Rule::DictComprehension, " dictionary_comprehension "},
      {Rule::Generator, " generator_expression "},
      {Rule::ForClause, " for_in_clause "},
      {Rule::IfClause, " if_clause "},
      {Rule::Yield, " yield "},
      {Rule::Parameters, " parameters lambda_parameters "},
      {Rule::TypeParameters, " type_parameter "},
      {Rule::Annotation, " type "},
      {Rule::Block, " block "},
      {Rule::ExpressionStatement, " expression_statement "},
      {Rule::Assignment, " assignment "},
      {Rule::AugmentedAssignment, " augmented_assignment "},
      {Rule::KeywordStatement,
       " import_statement import_from_statement assert_statement return_statement delete_statement "
       "raise_statement pass_statement break_statement continue_statement global_statement "
       "nonlocal_statement type_alias_statement "},
      {Rule::CompoundStatement,
       " if_statement for_statement while_statement try_statement with_statement match_statement case_clause "
       "function_definition class_definition "},
      {Rule::Decorated, " decorated_definition "},
  };
  const TSLanguage* language = tree_sitter_python();
  std::vector<Rule> rules(ts_language_symbol_count(language), Rule::Other);
  for (std::size_t symbol = 0; symbol < rules.size(); ++symbol) {
    const std::string word = std::string(" ") + ts_language_symbol_name(language, symbol) + " ";
    for (const auto& [rule, names] : kNames) {
      if (names.find(word) != std::string_view::npos) rules[symbol] = rule;
    }
  }
  return rules;
}

using Parser = std::unique_ptr<TSParser, void (*)(TSParser*)>;

Parser make_parser() {
  Parser parser(ts_parser_new(), ts_parser_delete);
  ts_parser_set_language(parser.get(), tree_sitter_python());
  return parser;
}

bool ends_operand(const Token& token) {
  return token.kind == Token::Kind::Name || token.kind == Token::Kind::Number ||
         token.kind == Token::Kind::String || token.is_any({")", "]", "}", "...", "True", "False", "None"});
}

/// What the grammar is shown for `token`, in a statement that starts with `opener`. Empty to hide it.
std::string_view spelling_for(const Token& opener, const Token& previous, const Token& token,
                              const Token& next) {
  switch (token.kind) {
    case Token::Kind::Number: return "0";
    case Token::Kind::String: return "''";
    case Token::Kind::Newline: return previous.is_any({":", ";"}) || opener.is("@") ? "\n" : ";\n";
    case Token::Kind::Name:
      if (next.is(":=")) return "";
      // In an annotation, the grammar takes `name[` for a generic type, which cannot hold slices.
      if (next.is("[") && !previous.is_any({".", "def", "class"})) return "0";
      return is_ascii(token.text) ? "x" : token.text;
    case Token::Kind::Keyword:
      if (token.is("as") && opener.is_any({"with", "async", "except"})) return ",";
      return token.is("await") ? "~" : token.text;
    case Token::Kind::Symbol: break;
  }
  if (token.is("&")) return "^";
  if (token.is("^")) return "&";
  if (token.is(":=") && previous.kind == Token::Kind::Name) return "";
  const bool is_prefix = token.is("*") && !ends_operand(previous) && !previous.is("import");
  return is_prefix && !next.is_any({",", ")", ":"}) ? "" : token.text;
}

/// Follows tree-sitter's log to the first place where no reading of the text can go on. The error nodes of
/// a finished tree do not tell: recovery may spread one over many good lines.
struct ErrorFinder {
  std::pair<unsigned, unsigned> current;  // A row and a column.
  std::pair<unsigned, unsigned> furthest_failure;
  std::size_t done = 0;

  static void log(void* payload, TSLogType /*type*/, const char* message) {
    auto& finder = *static_cast<ErrorFinder*>(payload);
    const std::string_view text = message;
    if (finder.done != 0) return;
    if (text.starts_with("process ")) {
      std::sscanf(message + text.find("row:"), "row:%u, col:%u", &finder.current.first,
                  &finder.current.second);
    } else if (text.starts_with("detect_error")) {
      finder.furthest_failure = std::max(finder.furthest_failure, finder.current);
    } else if (text.starts_with("resume ")) {
      finder.done = 1;
    }
  }
};

}  // namespace

ConcreteTree::ConcreteTree(const std::vector<Token>& tokens, const SourceFile& file)
    : tokens_(tokens), file_(file), shown_(tokens.size()) {
  respell();
  tree_.reset(ts_parser_parse_string(make_parser().get(), nullptr, text_.data(), text_.size()));
  const TSNode root = ts_tree_root_node(tree_.get());
  if (ts_node_has_error(root)) refuse_token(first_bad_token());
  cursor_ = ts_tree_cursor_new(root);
}

ConcreteTree::~ConcreteTree() { ts_tree_cursor_delete(&cursor_); }

void ConcreteTree::respell() {
  int opener = 0;
  int pattern_end = 0;
  // Inside type parameters, how many brackets are open. The grammar lacks their defaults.
  int open = 0;
  bool is_in_default = false;
  for (int index = 0; index < token_count(); ++index) {
    const Token& current = tokens_[index];
    if (index < pattern_end) {
      if (index == opener + 1) text_ += "x ";
      token_at_.resize(text_.size(), index);
      continue;
    }
    if (current.depth != Token::kInsideLine) {
      opener = index;
      if (current.is("case")) pattern_end = end_of_pattern(index);
      text_.append(current.depth, ' ');
      token_at_.resize(text_.size(), index - 1);
    } else if (current.is("import")) {
      opener = index;
    }
    const bool declares = index > 1 && (token(index - 2).is_any({"def", "class"}) ||
                                        (index - 2 == opener && token(opener).text == "type"));
    if (open == 1) is_in_default = (is_in_default || current.is("=")) && !current.is_any({",", "]"});
    if (open > 0 || (declares && current.is("[") && token(index - 1).kind == Token::Kind::Name))
      open += current.is_any({"(", "[", "{"}) ? 1 : current.is_any({")", "]", "}"}) ? -1 : 0;
    if (is_in_default) continue;
    const std::string_view spelling =
        spelling_for(tokens_[opener], token(index - 1), current, token(index + 1));
    if (spelling.empty()) shown_[index] = Shown::Not;
    if (spelling == "," && current.is("as")) shown_[index] = Shown::AsComma;
    text_ += spelling;
    if (!spelling.empty() && current.kind != Token::Kind::Newline) text_ += ' ';
    token_at_.resize(text_.size(), index);
  }
  token_at_.push_back(token_count() - 1);
}

int ConcreteTree::end_of_pattern(int keyword) const {
  int index = keyword + 1;
  for (int open = 0; token(index).kind != Token::Kind::Newline; ++index) {
    if (open == 0 && token(index).is_any({"if", ":"})) break;
    open += token(index).is_any({"(", "[", "{"}) ? 1 : token(index).is_any({")", "]", "}"}) ? -1 : 0;
  }
  return index;
}

int ConcreteTree::first_bad_token() const {
  ErrorFinder finder;
  const Parser parser = make_parser();
  ts_parser_set_logger(parser.get(), {&finder, ErrorFinder::log});
  ts_parser_set_cancellation_flag(parser.get(), &finder.done);
  ts_tree_delete(ts_parser_parse_string(parser.get(), nullptr, text_.data(), text_.size()));

  const auto [row, column] = finder.furthest_failure;
  std::size_t offset = 0;
  for (unsigned line = 0; line < row; ++line) offset = text_.find('\n', offset) + 1;
  return token_at_[std::min(text_.find_first_not_of(" \n", offset + column), text_.size())];
}

Node ConcreteTree::wrap(TSNode handle) const {
  static const std::vector<Rule> rules = make_rule_table();
  const std::uint32_t begin = ts_node_start_byte(handle);
  const std::uint32_t end = ts_node_end_byte(handle);
  return {handle, rules[ts_node_symbol(handle)], token_at_[begin], token_at_[end > begin ? end - 1 : begin]};
}

Node ConcreteTree::root() const { return wrap(ts_tree_root_node(tree_.get())); }

std::vector<Node> ConcreteTree::children(const Node& node) {
  std::vector<Node> nodes;
  nodes.reserve(ts_node_named_child_count(node.handle));
  ts_tree_cursor_reset(&cursor_, node.handle);
  for (bool more = ts_tree_cursor_goto_first_child(&cursor_); more;
       more = ts_tree_cursor_goto_next_sibling(&cursor_)) {
    const TSNode child = ts_tree_cursor_current_node(&cursor_);
    if (ts_node_is_named(child)) nodes.push_back(wrap(child));
  }
  return nodes;
}

const Token& ConcreteTree::token(int index) const {
  static const Token outside;
  return index >= 0 && index < token_count() ? tokens_[index] : outside;
}

SourceSpan ConcreteTree::span(int first, int last) const {
  return {&file_, token(first).line, token(first).column, token(last).end_line, token(last).end_column};
}

void ConcreteTree::refuse_token(int index) const {
  const Token& bad = token(index);
  const SourceSpan place = span(index, index);
  const Token& previous = token(index - 1);
  if (bad.kind == Token::Kind::Newline)
    frontend::refuse(place, "invalid syntax: the statement is not complete");
  if (bad.is(")") && bad.column == bad.end_column)
    frontend::refuse(place, "invalid syntax: the expression is not complete");
  if (previous.text == "print" && bad.kind != Token::Kind::Symbol && bad.kind != Token::Kind::Keyword) {
    frontend::refuse(span(index - 1, index), "invalid syntax: print is a function", "write print(...)");
  }
  if (bad.is("=") && ends_operand(previous)) {
    frontend::refuse(place, "invalid syntax: cannot assign here",
                     "only names, elements and attributes can be assigned to; to compare, write ==");
  }
  if (bad.kind == Token::Kind::String) frontend::refuse(place, "invalid syntax: unexpected string");
  constexpr std::size_t kLongestQuoted = 40;
  if (bad.text.size() > kLongestQuoted) frontend::refuse(place, "invalid syntax");
  frontend::refuse(place, fmt::format("invalid syntax: unexpected '{}'", bad.text),
                   is_ascii(bad.text) ? "" : "look for a character that is neither ASCII nor a letter");
}

}  // namespace pyker::syntax
