// The part of Builder that makes blocks and simple statements.
#include "frontend/diagnostic.h"
#include "frontend/limits.h"
#include "frontend/syntax/builder.h"

namespace pyker::syntax {

using Kind = Stmt::Kind;

std::vector<Stmt> Builder::module() {
  std::vector<Stmt> body;
  for (const Node& node : tree_.children(tree_.root())) body.push_back(statement(node));
  for (int index = 0; index < tree_.token_count(); ++index) {
    const Token& token = tree_.token(index);
    if (tree_.is_hidden(index) && !claimed_[index]) {
      frontend::refuse(tree_.span(index, token.is("*") ? index : index + 1),
                       token.is("*") ? "a starred expression cannot stand here"
                                     : "invalid syntax: ':=' cannot stand here without brackets around it");
    }
    if (tree_.is_false_comma(index) && !claimed_[index]) tree_.refuse_token(index);
    if (token.depth != Token::kInsideLine && !starts_statement_[index]) tree_.refuse_token(index - 1);
  }
  return body;
}

void Builder::claim_line(const Node& node) {
  const int first = start_of(node);
  const int depth = tree_.token(first).depth;
  const bool may_share_line = node.rule == Rule::ExpressionStatement || node.rule == Rule::KeywordStatement;
  if (depth == Token::kInsideLine ? !may_share_line : depth != blocks_) tree_.refuse_token(first);
  starts_statement_[first] = true;
}

std::vector<Stmt> Builder::block(const Node& node) {
  const std::vector<Node> nodes = tree_.children(node);
  if (nodes.empty()) tree_.refuse_token(node.first);
  std::vector<Stmt> body;
  body.reserve(nodes.size());
  ++blocks_;
  const int levels = levels_;
  for (const Node& child : nodes) {
    body.push_back(statement(child));
    if (body.back().kind != Kind::Case) continue;
    // Each case will lie in the else of the one before, where whatever walks the tree must reach it.
    constexpr std::size_t kStackForLevel = 1024;
    frontend::require_stack(body.back().span, ++levels_ * kStackForLevel);
  }
  levels_ = levels;
  --blocks_;
  return body;
}

Stmt Builder::statement(const Node& node) {
  const Level level(*this, node);
  claim_line(node);
  Stmt result{.span = tree_.span(start_of(node), node.last)};
  switch (node.rule) {
    case Rule::ExpressionStatement: expression_statement(node, result); break;
    case Rule::KeywordStatement: keyword_statement(node, result); break;
    case Rule::CompoundStatement: compound_statement(node, result); break;
    case Rule::Decorated: {
      std::vector<Node> decorators = tree_.children(node);
      result = statement(decorators.back());
      decorators.pop_back();
      for (const Node& decorator : decorators) {
        claim_line(decorator);
        result.decorators.push_back(prefixed(tree_.children(decorator)[0], {.walrus = true}));
      }
      break;
    }
    default: tree_.refuse_token(node.first);
  }
  return result;
}

void Builder::expression_statement(const Node& node, Stmt& result) {
  const std::vector<Node> parts = tree_.children(node);
  if (parts[0].rule == Rule::Assignment || parts[0].rule == Rule::AugmentedAssignment) {
    assignment(parts[0], result);
    return;
  }
  result.kind = Kind::Expression;
  result.value = parts[0].last == node.last
                     ? value(parts[0])
                     : display(Expr::Kind::Tuple, parts, start_of(node), node.last, false);
}

void Builder::assignment(Node node, Stmt& result) {
  std::vector<Node> parts = tree_.children(node);
  if (node.rule == Rule::Assignment && parts[1].rule != Rule::Annotation) {
    result.kind = Kind::Assign;
    for (; node.rule == Rule::Assignment; node = parts[1]) {
      parts = tree_.children(node);
      if (parts[1].rule == Rule::Annotation) tree_.refuse_token(parts[0].last + 1);
      result.targets.push_back(value(parts[0]));
    }
    result.value = value(node);
    return;
  }
  result.targets.push_back(value(parts[0]));
  if (node.rule == Rule::AugmentedAssignment) {
    result.kind = Kind::AugmentedAssign;
    const std::string_view symbol = tree_.token(parts[0].last + 1).text;
    result.op = operator_spelled(symbol.substr(0, symbol.size() - 1), Operator::Add);
  } else {
    result.kind = Kind::AnnotatedAssign;
    result.annotation = annotation(parts[1], {});
  }
  if (parts.back().rule != Rule::Annotation) result.value = value(parts.back());
}

void Builder::keyword_statement(const Node& node, Stmt& result) {
  const Token& keyword = tree_.token(node.first);
  std::vector<Node> parts = tree_.children(node);
  if (keyword.is_any({"import", "from"})) {
    import_statement(node, result);
  } else if (keyword.is("return")) {
    result.kind = Kind::Return;
    if (!parts.empty()) result.value = value(parts[0]);
  } else if (keyword.is_any({"assert", "raise"})) {
    result.kind = keyword.is("assert") ? Kind::Assert : Kind::Raise;
    if (parts.size() > 2) tree_.refuse_token(parts[2].first - 1);
    if (tree_.token(node.first + 1).is("from")) tree_.refuse_token(node.first + 1);
    if (!parts.empty()) result.value = expression(parts[0]);
    if (parts.size() > 1) result.targets.push_back(expression(parts[1]));
  } else if (keyword.is_any({"del", "global", "nonlocal"})) {
    result.kind = keyword.is("del") ? Kind::Delete : keyword.is("global") ? Kind::Global : Kind::Nonlocal;
    if (parts[0].rule == Rule::BareTuple) parts = tree_.children(parts[0]);
    for (const Node& part : parts) result.targets.push_back(expression(part));
  } else if (keyword.is("type")) {
    result.kind = Kind::TypeAlias;
    result.name = name(node.first + 1);
    for (int index = parts[0].first; index <= parts[0].last; ++index) claim_star(index);
    result.value = annotation(parts[1], {});
  } else {
    result.kind = keyword.is("pass") ? Kind::Pass : keyword.is("break") ? Kind::Break : Kind::Continue;
  }
}

void Builder::import_statement(const Node& node, Stmt& result) {
  int next = node.first + 1;
  const auto take = [&](std::string_view symbol) {
    const bool found = tree_.token(next).is(symbol);
    if (found) ++next;
    return found;
  };
  const auto take_dotted_name = [&] {
    std::string dotted = name(next++);
    while (take(".")) dotted += "." + name(next++);
    return dotted;
  };

  const bool is_from = tree_.token(node.first).is("from");
  result.kind = is_from ? Kind::ImportFrom : Kind::Import;
  if (is_from) {
    while (tree_.token(next).is_any({".", "..."})) result.name += tree_.token(next++).text;
    if (result.name.empty() || !tree_.token(next).is("import")) result.name += take_dotted_name();
    take("import");
    if (take("*")) {
      result.imports.push_back({"*", ""});
      return;
    }
  }
  const bool has_brackets = take("(");
  do {
    if (has_brackets && tree_.token(next).is(")")) break;
    ImportedName& imported = result.imports.emplace_back();
    imported.name = is_from ? name(next++) : take_dotted_name();
    if (take("as")) imported.alias = name(next++);
  } while (take(","));
  if (has_brackets) take(")");
  if (next <= node.last) tree_.refuse_token(next);
}

}  // namespace pyker::syntax
