// The part of Builder that makes the statements that hold blocks.
#include "frontend/diagnostic.h"
#include "frontend/syntax/builder.h"
#include "frontend/syntax/pattern_checks.h"

namespace pyker::syntax {
namespace {

using Kind = Stmt::Kind;

/// tree-sitter's own end takes in the line ends after the block.
void end_with_last_block(Stmt& statement) {
  for (const auto* block : {&statement.body, &statement.clauses, &statement.orelse, &statement.finally}) {
    if (block->empty()) continue;
    statement.span.end_line = block->back().span.end_line;
    statement.span.end_column = block->back().span.end_column;
  }
}

}  // namespace

void Builder::compound_statement(const Node& node, Stmt& result) {
  result.is_async = tree_.token(node.first).is("async");
  const Token& keyword = tree_.token(node.first + (result.is_async ? 1 : 0));
  const std::vector<Node> children = tree_.children(node);
  const Nodes parts = children;
  if (keyword.is("if")) {
    if_statement(parts.first(2), parts.subspan(2), result);
  } else if (keyword.is("while")) {
    result.kind = Kind::While;
    result.value = prefixed(parts[0], {.walrus = true});
    result.body = block(parts[1]);
    if (parts.size() > 2) result.orelse = last_clause(parts[2]);
  } else if (keyword.is("for")) {
    result.kind = Kind::For;
    result.targets.push_back(value(parts[0]));
    result.value = value(parts[1]);
    result.body = block(parts[2]);
    if (parts.size() > 3) result.orelse = last_clause(parts[3]);
  } else if (keyword.is("try")) {
    try_statement(parts, result);
  } else if (keyword.is("with")) {
    result.kind = Kind::With;
    with_items(parts[0], result);
    result.body = block(parts[1]);
  } else if (keyword.is("match")) {
    result.kind = Kind::Match;
    const Nodes subjects = parts.first(parts.size() - 1);
    const int last = subjects.back().last + (tree_.token(subjects.back().last + 1).is(",") ? 1 : 0);
    result.value = last == subjects[0].last
                       ? prefixed(subjects[0], {.walrus = true})
                       : display(Expr::Kind::Tuple, subjects, node.first + 1, last, true);
    result.clauses = block(parts.back());
    check_reachable(result.clauses);
  } else if (keyword.is("case")) {
    case_clause(node, parts, result);
  } else {
    result.kind = keyword.is("def") ? Kind::FunctionDef : Kind::ClassDef;
    definition(parts, result);
  }
  end_with_last_block(result);
}

std::vector<Stmt> Builder::last_clause(const Node& clause) {
  claim_line(clause);
  return block(tree_.children(clause)[0]);
}

void Builder::if_statement(Nodes parts, Nodes alternatives, Stmt& result) {
  result.kind = Kind::If;
  result.value = prefixed(parts[0], {.walrus = true});
  result.body = block(parts[1]);
  if (alternatives.empty()) return;
  const Node& next = alternatives[0];
  if (tree_.token(next.first).is("else")) {
    result.orelse = last_clause(next);
    return;
  }
  const Level level(*this, next);
  claim_line(next);
  Stmt& nested = result.orelse.emplace_back();
  nested.span = tree_.span(next.first, next.first);
  if_statement(tree_.children(next), alternatives.subspan(1), nested);
  end_with_last_block(nested);
}

void Builder::try_statement(Nodes parts, Stmt& result) {
  result.kind = Kind::Try;
  result.body = block(parts[0]);
  for (const Node& clause : parts.subspan(1)) {
    const Token& keyword = tree_.token(clause.first);
    if (!keyword.is("except")) {
      (keyword.is("else") ? result.orelse : result.finally) = last_clause(clause);
      continue;
    }
    if (!result.clauses.empty() && !result.clauses.back().value.present()) {
      frontend::refuse(result.clauses.back().span, "a bare 'except:' must be the last one");
    }
    claim_line(clause);
    const std::vector<Node> pieces = tree_.children(clause);
    Stmt& handler = result.clauses.emplace_back();
    handler.kind = Kind::Except;
    handler.span = tree_.span(clause.first, clause.first);
    if (tree_.token(clause.first + 1).is("*") != tree_.token(parts[1].first + 1).is("*")) {
      frontend::refuse(handler.span, "one 'try' cannot have both 'except' and 'except*'");
    }
    if (pieces.size() > 1) {
      claim_star(pieces[0].first);
      handler.value = expression(pieces[0]);
    }
    if (pieces.size() > 2) {
      if (!tree_.token(pieces[0].last + 1).is("as")) tree_.refuse_token(pieces[0].last + 1);
      claimed_[pieces[0].last + 1] = true;
      handler.name = name(pieces[1].first);
      if (pieces[1].last != pieces[1].first) tree_.refuse_token(pieces[1].first + 1);
    }
    handler.body = block(pieces.back());
    end_with_last_block(handler);
  }
}

void Builder::with_items(const Node& clause, Stmt& result) {
  std::vector<Node> items;
  for (const Node& item : tree_.children(clause)) items.push_back(tree_.children(item)[0]);
  if (items.back().last + 1 == clause.last && tree_.token(clause.last).is(","))
    tree_.refuse_token(clause.last + 1);

  // Brackets around the whole clause group the items, unless what they hold can only be an expression.
  if (items.size() == 1 && items[0].first == clause.first && items[0].rule == Rule::Parentheses) {
    if (std::vector<Node> inner = tree_.children(items[0]); !inner.empty() && inner[0].rule != Rule::Yield) {
      items = std::move(inner);
    }
  }
  for (const Node& item : items) {
    if (item.first == clause.first || !tree_.is_hidden(item.first - 1) ||
        !tree_.token(clause.first).is("(") || items.back().last == clause.last) {
      continue;
    }
    const bool is_tuple = items.size() > 1 || tree_.token(clause.last - 1).is(",");
    result.targets.push_back(is_tuple ? display(Expr::Kind::Tuple, items, clause.first, clause.last, true)
                                      : prefixed(item, {.walrus = true}));
    result.targets.emplace_back();
    return;
  }

  for (std::size_t index = 0; index < items.size(); ++index) {
    result.targets.push_back(expression(items[index]));
    const int separator = items[index].last + 1;
    const bool has_variable = tree_.token(separator).is("as") && index + 1 < items.size();
    if (has_variable) claimed_[separator] = true;
    result.targets.push_back(has_variable ? expression(items[++index]) : Expr{});
  }
}

void Builder::case_clause(const Node& node, Nodes parts, Stmt& result) {
  result.kind = Kind::Case;
  const Node& before_block = parts[parts.size() - 2];
  const bool has_guard = before_block.rule == Rule::IfClause;
  result.pattern = pattern(node.first);
  result.targets = check_pattern(result.pattern);
  if (has_guard) result.value = prefixed(tree_.children(before_block)[0], {.walrus = true});
  result.body = block(parts.back());
}

void Builder::definition(Nodes parts, Stmt& result) {
  result.name = name(parts[0].first);
  for (const Node& part : parts.subspan(1)) {
    switch (part.rule) {
      case Rule::Parameters: result.parameters = parameters(part); break;
      case Rule::Parentheses: append_arguments(part, result.targets); break;
      case Rule::Annotation: result.annotation = annotation(part, {}); break;
      case Rule::Block: result.body = block(part); break;
      default:
        // Type parameters mean nothing to a kernel.
        for (int index = part.first; index <= part.last; ++index) claim_star(index);
    }
  }
}

}  // namespace pyker::syntax
