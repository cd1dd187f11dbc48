// What the writers of a package's JSON files share. The layout is for people: a formula, an argument or a
// parameter takes one line.
#pragma once

#include <nlohmann/json.hpp>

#include "abi/manifest_words.h"

namespace pyker::abi::json_writing {

using Json = nlohmann::ordered_json;
namespace words = manifest_words;

// Beyond this, a reader that keeps JSON numbers as doubles would round.
inline constexpr std::int64_t kLargestPlainInteger = std::int64_t{1} << 53;

template <typename T, typename Convert>
Json list_of(const std::vector<T>& items, Convert convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

inline Json constant_json(const Scalar& constant) {
  if (constant.type() == DType::Bool) return constant.is_true();
  const std::int64_t value = constant.as_integer();
  if (constant.type() == DType::Int64 && value >= -kLargestPlainInteger && value <= kLargestPlainInteger)
    return value;
  return Json::array({"constant", name_of(constant.type()), words::constant_text(constant)});
}

class FormulaWriter {
 public:
  explicit FormulaWriter(const std::vector<Argument>& arguments) : arguments_(arguments) {}

  static Json argument(const Argument& argument) {
    Json json{{"name", argument.name}, {"dtype", name_of(argument.type.dtype)}};
    if (argument.type.is_array()) {
      json["rank"] = argument.type.rank;
      json["read"] = argument.read;
      json["written"] = argument.written;
    } else {
      json["weak"] = argument.type.weak;
    }
    return json;
  }

  static Json error_site(const ErrorSite& site) {
    return {{"exception", site.exception},
            {"message", site.message},
            {"file", site.file},
            {"line", site.line},
            {"code", site.code}};
  }

  Json formulas(const std::vector<Formula>& list) const {
    return list_of(list, [&](const Formula& item) { return formula(item); });
  }

  Json formula(const Formula& formula) const {
    Json json;
    switch (formula.kind) {
      case Formula::Kind::Constant: return constant_json(formula.constant);
      case Formula::Kind::Input: return input(formula.input);
      case Formula::Kind::Operation: json = Json::array({name_of(formula.op)}); break;
      case Formula::Kind::Select: json = Json::array({"select"}); break;
      case Formula::Kind::Cast: json = Json::array({"cast", name_of(formula.type)}); break;
      case Formula::Kind::Math: json = Json::array({"math", name_of(formula.type), formula.function}); break;
    }
    for (const Formula& operand : formula.operands) json.push_back(this->formula(operand));
    return json;
  }

  Json input(const Input& input) const {
    Json json = Json::array({words::kInputs[static_cast<int>(input.kind)]});
    if (words::names_argument(input.kind)) json.push_back(arguments_.at(input.argument).name);
    if (words::has_axis(input.kind)) json.push_back(input.axis);
    if (input.kind == Input::Kind::Overlap) json.push_back(arguments_.at(input.axis).name);
    return json;
  }

 protected:
  const std::vector<Argument>& arguments_;
};

enum class Spread : std::uint8_t { OneLine, LineForEachItem, Full };

inline Spread spread_of(std::string_view key) {
  if (key == "kernels" || key == "loops" || key == "programs" || key == "specialisations" ||
      key.ends_with("entry_points"))
    return Spread::Full;
  const bool is_table = key == "arguments" || key == "guards" || key == "parameters" ||
                        key == "error_sites" || key == "steps" || key == "variables";
  return is_table ? Spread::LineForEachItem : Spread::OneLine;
}

inline void print(const Json& json, Spread spread, std::size_t indent, std::string& text) {
  if (!json.is_structured() || json.empty()) {
    text += json.dump(-1, ' ', false, Json::error_handler_t::replace);
    return;
  }
  text += json.is_object() ? '{' : '[';
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item != json.begin()) text += spread == Spread::OneLine ? ", " : ",";
    if (spread != Spread::OneLine) text += "\n" + std::string(indent + 2, ' ');
    Spread inner = spread == Spread::Full ? Spread::Full : Spread::OneLine;
    if (json.is_object()) {
      text += '"' + item.key() + "\": ";
      inner = spread_of(item.key());
    }
    print(*item, inner, indent + 2, text);
  }
  if (spread != Spread::OneLine) text += "\n" + std::string(indent, ' ');
  text += json.is_object() ? '}' : ']';
}

}  // namespace pyker::abi::json_writing
