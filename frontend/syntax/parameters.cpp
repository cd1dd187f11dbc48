// The part of Builder that makes the arguments of calls and the parameters of functions.
#include <fmt/core.h>

#include <set>

#include "frontend/diagnostic.h"
#include "frontend/syntax/builder.h"

namespace pyker::syntax {

using frontend::refuse;

void Builder::append_arguments(const Node& list, std::vector<Expr>& arguments) {
  if (list.rule == Rule::Generator) {
    arguments.push_back(expression(list));
    return;
  }
  if (tree_.token(list.first + 1).is(",")) tree_.refuse_token(list.first + 1);
  std::set<std::string> keywords;  // `**` counts as the empty one.
  for (const Node& item : tree_.children(list)) {
    if (item.rule == Rule::KeywordArgument || item.rule == Rule::DoubleStarred) {
      Expr& keyword = arguments.emplace_back(make(Expr::Kind::Keyword, item));
      if (item.rule == Rule::KeywordArgument) keyword.text = name(item.first);
      keyword.operands.push_back(expression(tree_.children(item).back()));
      if (!keywords.insert(keyword.text).second && !keyword.text.empty()) {
        refuse(keyword.span, fmt::format("the keyword argument '{}' is repeated", keyword.text));
      }
      continue;
    }
    const Expr& argument = arguments.emplace_back(prefixed(item, {.star = true, .walrus = true}));
    if (argument.kind == Expr::Kind::Starred ? keywords.contains("") : !keywords.empty()) {
      refuse(argument.span, "a positional argument cannot follow a keyword argument");
    }
  }
}

Expr Builder::annotation(const Node& node, Prefixes allowed) {
  return prefixed(tree_.children(node)[0], allowed);
}

Parameter Builder::parameter(const Node& node) {
  Parameter result;
  int name_token = node.first;
  if (tree_.token(node.first).is("**")) {
    result.kind = Parameter::Kind::VarKeyword;
    ++name_token;
  } else if (claim_star(node.first)) {
    result.kind = Parameter::Kind::VarPositional;
  }
  result.name = name(name_token);
  int last = name_token;
  for (const Node& part : tree_.children(node)) {
    if (part.first <= name_token) {
      if (part.last > name_token) tree_.refuse_token(name_token + 1);
    } else if (part.rule == Rule::Annotation) {
      result.annotation = annotation(part, {.star = result.kind == Parameter::Kind::VarPositional});
      last = part.last;
    } else {
      result.default_value = expression(part);
    }
  }
  result.span = tree_.span(name_token, last);
  if (result.kind != Parameter::Kind::Ordinary && result.default_value.present()) {
    refuse(result.default_value.span, "a parameter with a star cannot have a default");
  }
  return result;
}

std::vector<Parameter> Builder::parameters(const Node& list) {
  using Kind = Parameter::Kind;
  std::vector<Parameter> result;
  std::set<std::string> names;
  bool after_star = false;
  bool after_default = false;
  const std::vector<Node> items = tree_.children(list);
  for (const Node& item : items) {
    if (!result.empty() && result.back().kind == Kind::VarKeyword) {
      refuse(tree_.span(item.first, item.last), "no parameter can follow the one with **");
    }
    if (tree_.token(item.first).is("/")) {
      if (after_star || result.empty() || result[0].kind == Kind::PositionalOnly)
        tree_.refuse_token(item.first);
      for (Parameter& earlier : result) earlier.kind = Kind::PositionalOnly;
      continue;
    }
    if (tree_.token(item.first).is("*")) {
      if (after_star) tree_.refuse_token(item.first);
      if (&item == &items.back() || tree_.token(item.last + 2).is("**")) {
        refuse(tree_.span(item.first, item.last), "a named parameter must follow a bare *");
      }
      after_star = true;
      continue;
    }

    Parameter& current = result.emplace_back(parameter(item));
    if (!names.insert(current.name).second) {
      refuse(current.span, fmt::format("there are two parameters called '{}'", current.name));
    }
    if (current.kind == Kind::VarPositional) {
      if (after_star) tree_.refuse_token(item.first - 1);
      after_star = true;
    } else if (current.kind == Kind::Ordinary && after_star) {
      current.kind = Kind::KeywordOnly;
    } else if (current.kind == Kind::Ordinary) {
      if (after_default && !current.default_value.present()) {
        refuse(current.span, "a parameter without a default cannot follow one with a default");
      }
      after_default = current.default_value.present();
    }
  }
  return result;
}

}  // namespace pyker::syntax
