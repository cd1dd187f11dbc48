// tree-sitter's tree for a list of tokens.
//
// The grammar is made for editors: it accepts much that Python does not, and groups a few things otherwise.
// So it is not shown the user's text but a respelling of the tokens, on which it agrees with Python:
//   - Each logical line is one line, with regular indentation and a closing `;`. Names and literals are
//   stubs.
//   - `&` and `^` change places, since the grammar has their precedences the wrong way round.
//   - A prefix `*` and `name :=` are left out, since it binds both too tightly and allows them anywhere.
//   - `as` in `with` and `except` is a comma, and `await` is a unary operator.
//   - The pattern of a `case` is one name, since the grammar's patterns are not Python's.
// Nodes give the shape alone. All text comes from the tokens.
#pragma once

#include <tree_sitter/api.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "frontend/syntax/tokens.h"

namespace pyker::syntax {

/// The grammar's rules that are Python. Rules that differ only in where they may stand share a kind.
enum class Rule : std::uint8_t {
  Other,
  // Expressions.
  Atom,
  Strings,
  Attribute,
  Subscript,
  Slice,
  Call,
  KeywordArgument,
  DoubleStarred,
  Unary,
  Not,
  Binary,
  Boolean,
  Comparison,
  Conditional,
  Lambda,
  Parentheses,
  BareTuple,
  List,
  Set,
  Dict,
  Pair,
  ListComprehension,
  SetComprehension,
  DictComprehension,
  Generator,
  ForClause,
  IfClause,
  Yield,
  // Parameters.
  Parameters,
  TypeParameters,
  Annotation,
  // Statements.
  Block,
  ExpressionStatement,
  Assignment,
  AugmentedAssignment,
  KeywordStatement,  // A simple statement that starts with a keyword.
  CompoundStatement,
  Decorated,
};

struct Node {
  TSNode handle;
  Rule rule;
  int first;  // Its first token that the grammar was shown.
  int last;
};

class ConcreteTree {
 public:
  /// Refuses what the grammar cannot parse. The arguments must outlive the tree.
  ConcreteTree(const std::vector<Token>& tokens, const SourceFile& file);
  ConcreteTree(const ConcreteTree&) = delete;
  ConcreteTree& operator=(const ConcreteTree&) = delete;
  ~ConcreteTree();

  Node root() const;
  /// Without keywords and punctuation.
  std::vector<Node> children(const Node& node);

  /// Before the first token and after the last, gives a Newline.
  const Token& token(int index) const;
  int token_count() const { return static_cast<int>(tokens_.size()); }
  /// Whether the token was left out of the respelling.
  bool is_hidden(int index) const { return index >= 0 && shown_[index] == Shown::Not; }
  /// Whether the token is an `as` that was respelled as a comma.
  bool is_false_comma(int index) const { return shown_[index] == Shown::AsComma; }

  /// The `if` or the `:` after the pattern of the `case` at `keyword`.
  int end_of_pattern(int keyword) const;

  const SourceFile& file() const { return file_; }
  SourceSpan span(int first, int last) const;
  [[noreturn]] void refuse_token(int index) const;

 private:
  enum class Shown : std::uint8_t { Faithfully, AsComma, Not };

  void respell();
  Node wrap(TSNode handle) const;
  int first_bad_token() const;

  const std::vector<Token>& tokens_;
  const SourceFile& file_;
  std::vector<Shown> shown_;
  std::string text_;
  std::vector<int> token_at_;  // For each byte of `text_`.
  std::unique_ptr<TSTree, void (*)(TSTree*)> tree_{nullptr, ts_tree_delete};
  TSTreeCursor cursor_{};
};

}  // namespace pyker::syntax
