#include "aot/source/named_tuple_call.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "frontend/diagnostic.h"

namespace pyker::aot {
namespace {

using frontend::Object;
using frontend::refuse;
using syntax::Expr;

constexpr const char* kComplaint =
    "namedtuple() must be given a name, its fields' names and at most defaults=";

std::string text_of(const Object& object, const Expr& written) {
  if (object.kind != Object::Kind::String) refuse(written.span, kComplaint);
  return object.name;
}

/// Of a tuple, a list display, or a string of words.
std::vector<Object> items_of(FileEnvironment& environment, ScopedExpr value, bool may_be_words) {
  const Expr& written = *value.expression;
  std::vector<Object> items;
  if (written.kind == Expr::Kind::List) {
    for (const Expr& item : written.operands) items.push_back(environment.evaluate({&item, value.scope}));
    return items;
  }
  const Object whole = environment.evaluate(value);
  if (whole.kind == Object::Kind::Tuple) return whole.elements;
  if (!may_be_words) refuse(written.span, kComplaint);
  std::string text = text_of(whole, written);
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  for (std::string word; words >> word;) items.push_back({.kind = Object::Kind::String, .name = word});
  return items;
}

}  // namespace

NamedTupleCall read_named_tuple_call(FileEnvironment& environment, ScopedExpr call) {
  const std::vector<Expr>& parts = call.expression->operands;
  const bool has_defaults =
      parts.size() == 4 && parts[3].kind == Expr::Kind::Keyword && parts[3].text == "defaults";
  if ((parts.size() != 3 && !has_defaults) || parts[2].kind == Expr::Kind::Keyword)
    refuse(call.expression->span, kComplaint);

  NamedTupleCall result{text_of(environment.evaluate({&parts[1], call.scope}), parts[1]), {}};
  std::set<std::string> taken;
  for (const Object& item : items_of(environment, {&parts[2], call.scope}, true)) {
    const std::string name = text_of(item, parts[2]);
    if (name.starts_with('_') || !taken.insert(name).second)
      refuse(parts[2].span, "the fields' names must differ, and not start with an underscore");
    result.fields.emplace_back(name, std::nullopt);
  }
  if (!has_defaults) return result;
  const std::vector<Object> defaults = items_of(environment, {parts[3].operands.data(), call.scope}, false);
  if (defaults.size() > result.fields.size()) refuse(parts[3].span, "there are more defaults than fields");
  auto field = result.fields.end() - std::ssize(defaults);
  for (const Object& fallback : defaults) (field++)->second = fallback;
  return result;
}

}  // namespace pyker::aot
