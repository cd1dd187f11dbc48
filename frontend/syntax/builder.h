// From tree-sitter's tree to ours, refusing the shapes that only the grammar allows.
#pragma once

#include <span>
#include <vector>

#include "frontend/syntax/concrete_tree.h"
#include "frontend/syntax/tree.h"

namespace pyker::syntax {

/// The first operator from `first_candidate` on that is spelled so.
Operator operator_spelled(std::string_view text, Operator first_candidate);

class Builder {
 public:
  Builder(ConcreteTree& tree, const SourceText& source)
      : tree_(tree), source_(source), claimed_(tree.token_count()), starts_statement_(tree.token_count()) {}

  std::vector<Stmt> module();

 private:
  /// Counts one level of the tree being built. Its limit keeps every later recursive stage safe.
  class Level {
   public:
    Level(Builder& builder, const Node& node);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --builder_.levels_; }

   private:
    Builder& builder_;
  };

  /// What may stand before an expression.
  struct Prefixes {
    bool star = false;
    bool walrus = false;
  };

  class StringReader;   // strings.cpp
  class PatternReader;  // patterns.cpp

  using Nodes = std::span<const Node>;

  // expressions.cpp
  Expr expression(const Node& node);
  Expr prefixed(const Node& node, Prefixes allowed);
  /// The right side of an assignment and the like: an expression, a tuple without brackets, or a `yield`.
  Expr value(const Node& node);
  /// An expression that binds at least as tightly as `or`.
  Expr disjunction(const Node& node);
  Expr atom(const Node& node);
  Expr unary(const Node& node);
  Expr boolean(const Node& node);
  Expr comparison(const Node& node);
  Expr subscript(const Node& node);
  Expr slice(const Node& node);
  Expr parentheses(const Node& node);
  Expr display(Expr::Kind kind, Nodes items, int first, int last, bool allows_walrus);
  Expr dictionary(const Node& node);
  Expr comprehension(Expr::Kind kind, const Node& node);
  Expr yield(const Node& node);
  std::string name(int token);
  Expr make(Expr::Kind kind, const Node& node) const {
    return {.kind = kind, .span = tree_.span(node.first, node.last)};
  }

  // strings.cpp
  /// The adjacent literals from token `first` to `last`.
  Expr strings(int first, int last);

  // patterns.cpp
  /// The pattern of the `case` at token `keyword`.
  Expr pattern(int keyword);

  // parameters.cpp
  void append_arguments(const Node& list, std::vector<Expr>& arguments);
  std::vector<Parameter> parameters(const Node& list);
  Parameter parameter(const Node& node);
  Expr annotation(const Node& node, Prefixes allowed);

  // statements.cpp and compound_statements.cpp
  std::vector<Stmt> block(const Node& node);
  Stmt statement(const Node& node);
  void expression_statement(const Node& node, Stmt& result);
  void assignment(Node node, Stmt& result);
  void keyword_statement(const Node& node, Stmt& result);
  void import_statement(const Node& node, Stmt& result);
  void compound_statement(const Node& node, Stmt& result);
  void if_statement(Nodes parts, Nodes alternatives, Stmt& result);
  void try_statement(Nodes parts, Stmt& result);
  void with_items(const Node& clause, Stmt& result);
  void case_clause(const Node& node, Nodes parts, Stmt& result);
  void definition(Nodes parts, Stmt& result);
  std::vector<Stmt> last_clause(const Node& clause);

  /// The node's first token, with the hidden ones before it.
  int start_of(const Node& node) const;
  /// Accounts for a hidden `*` just before the token, if there is one.
  bool claim_star(int token);
  /// Accounts for the node as the start of a statement or a clause.
  void claim_line(const Node& node);

  ConcreteTree& tree_;
  const SourceText& source_;
  // The grammar cannot judge disguised tokens and does not mind where a line starts, so each of those
  // must be accounted for.
  std::vector<bool> claimed_;
  std::vector<bool> starts_statement_;
  int levels_ = 0;
  int blocks_ = 0;
};

}  // namespace pyker::syntax
