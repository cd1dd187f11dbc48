#include "cli/clang/python_names.h"

#include <fmt/core.h>

#include "frontend/syntax/tokens.h"
#include "frontend/syntax/unicode.h"
#include "support/words.h"

namespace pyker::cli {
namespace {

/// C allows `$`, and letters that Python refuses or takes for others.
std::string in_ascii(std::string_view c_name) {
  std::string name;
  while (!c_name.empty()) {
    const char32_t character = syntax::take_character(c_name);
    name += character >= 0x80  ? fmt::format("u{:04x}", static_cast<unsigned>(character))
            : character == '$' ? "_"
                               : std::string(1, static_cast<char>(character));
  }
  return name;
}

}  // namespace

std::string NameScope::take(const std::string& c_name) {
  std::string name = in_ascii(c_name);
  if (is_dunder(name)) name = "c" + name;
  while (syntax::is_keyword(name) || (name != c_name && expected_.contains(name)) ||
         !taken_.insert(name).second)
    name += '_';
  return name;
}

std::string NameScope::invent(std::string name) {
  while (expected_.contains(name) || !taken_.insert(name).second) name += '_';
  return name;
}

std::vector<std::string> parameter_names(const CFunction& function, NameScope scope) {
  for (const CParameter& parameter : function.parameters) scope.expect(parameter.name);
  std::vector<std::string> names;
  names.reserve(function.parameters.size());
  for (const CParameter& parameter : function.parameters) {
    names.push_back(parameter.name.empty() ? scope.invent("unnamed") : scope.take(parameter.name));
  }
  return names;
}

}  // namespace pyker::cli
