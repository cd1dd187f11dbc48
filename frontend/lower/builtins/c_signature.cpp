#include "frontend/lower/builtins/c_signature.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>

#include "frontend/lower/builtins/library.h"

namespace pyker::frontend {
namespace {

using abi::DType;
using Words = std::span<const std::string_view>;

bool is_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

std::size_t after(std::string_view text, std::string_view end, std::size_t start) {
  const std::size_t found = text.find(end, start);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

/// The names and signs outside comments, strings and braces. A directive leaves only its `#`.
std::vector<std::string_view> outer_words(std::string_view text) {
  std::vector<std::string_view> words;
  int depth = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    const std::string_view rest = text.substr(start);
    end = start + 1;
    if (rest.starts_with("/*")) {
      end = after(text, "*/", start + 2);
    } else if (rest.starts_with("//") || rest[0] == '#') {
      do {
        end = after(text, "\n", end);
      } while (end < text.size() &&
               (text.substr(0, end).ends_with("\\\n") || text.substr(0, end).ends_with("\\\r\n")));
      if (rest[0] == '#' && depth == 0) words.push_back(rest.substr(0, 1));
    } else if (rest[0] == '"' || rest[0] == '\'') {
      while (end < text.size() && text[end] != rest[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
      ++end;
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
      while (is_letter(rest[0]) && end < text.size() && is_letter(text[end])) ++end;
      depth += rest[0] == '{' ? 1 : rest[0] == '}' ? -1 : 0;
      if (depth == 0) words.push_back(rest.substr(0, end - start));
    }
  }
  return words;
}

std::optional<ir::Type> built_in_type(std::string_view word) {
  for (const DType element : all_dtypes()) {
    const std::string_view stem = element == DType::Bool ? "bool" : abi::storage_name_of(element);
    if (abi::is_complex(element) || !word.starts_with(stem)) continue;
    for (const int width : {1, 2, 3, 4, 8, 16}) {
      if (word.substr(stem.size()) == (width == 1 ? "" : std::to_string(width)))
        return ir::Type(element, width);
    }
  }
  return std::nullopt;
}

class Reader {
 public:
  explicit Reader(std::string_view text) : words_(outer_words(text)) {
    for (auto word = words_.begin(); word != words_.end(); ++word) {
      const auto end = *word == "typedef" ? std::find(word, words_.end(), ";") : word;
      if (end - word < 3) continue;
      const CType meant = type_of({word + 1, end - 1});
      const auto [known, is_new] = names_.try_emplace(*(end - 1), meant.type);
      if (!is_new || meant.is_pointer) known->second.reset();
    }
  }

  std::optional<CSignature> signature_of(std::string_view function) const {
    std::optional<CSignature> found;
    auto start = words_.begin();
    for (auto word = words_.begin(); word != words_.end() && word + 1 != words_.end(); ++word) {
      if (*word == ";" || *word == "}" || *word == "#") start = word + 1;
      if (*word != function || word[1] != "(" || std::find(start, word, "=") != word) continue;
      std::optional<std::vector<CType>> parameters = parameters_of({word + 2, words_.end()});
      if (!parameters) return std::nullopt;
      const CSignature signature{type_of({start, word}), std::move(*parameters)};
      const auto same = [](const CType& one, const CType& other) {
        return one.type == other.type && one.is_const == other.is_const && one.space == other.space;
      };
      if (found && !(same(found->result, signature.result) &&
                     std::ranges::equal(found->parameters, signature.parameters, same)))
        return std::nullopt;
      found = signature;
    }
    return found;
  }

 private:
  std::optional<std::vector<CType>> parameters_of(Words rest) const {
    std::vector<CType> parameters;
    auto start = rest.begin();
    for (auto word = rest.begin(); word != rest.end() && *word != "#" && *word != "("; ++word) {
      if (*word != "," && *word != ")") continue;
      const CType type = type_of({start, word});
      // A lone name of no type is a macro, which may stand for several.
      if (word - start == 1 && !type.type && !type.is_void) return std::nullopt;
      if (word != start && !type.is_void) parameters.push_back(type);
      if (*word == ")") return parameters;
      start = word + 1;
    }
    return std::nullopt;
  }

  CType type_of(Words words) const {
    CType result;
    bool is_unsigned = false;
    for (std::string_view word : words) {
      if (word == "*" || word == "[") {
        result.is_pointer = true;
        result.is_void = false;
        break;
      }
      if (const auto named = names_.find(word); named != names_.end() && !result.type)
        result.type = named->second;
      if (word.starts_with("__")) word.remove_prefix(2);
      if (word == "global" || word == "local" || word == "constant") result.space = word;
      result.is_const = result.is_const || word == "const";
      result.is_void = result.is_void || word == "void";
      is_unsigned = is_unsigned || word == "unsigned";
      if (!result.type) result.type = built_in_type(word);
    }
    if (is_unsigned)
      result.type = abi::integer_type(result.type ? abi::size_of(result.type->element) : 4, false);
    return result;
  }

  std::vector<std::string_view> words_;
  std::map<std::string_view, std::optional<ir::Type>> names_;
};

}  // namespace

std::optional<CSignature> find_c_signature(std::string_view text, std::string_view function) {
  return Reader(text).signature_of(function);
}

}  // namespace pyker::frontend
