#include "abi/log_sites.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "abi/manifest.h"
#include "support/stack.h"

namespace pyker::abi {
namespace {

using Json = nlohmann::json;
using Kind = LogValue::Kind;

[[noreturn]] void refuse_site() {
  throw ManifestError("the manifest is damaged: a site of a log is not well formed");
}

LogValue text_value(const Json& text) { return {.kind = Kind::Text, .text = text.get<std::string>()}; }

LogValue read_value(const Json& json, int depth) {
  constexpr int kMaxDepth = 2000;
  constexpr int kMaxRank = 64;
  if (depth > kMaxDepth || !has_stack_room()) refuse_site();
  const auto word = json.at(0).get<std::string>();
  if (word == "none") return {};
  if (word == "text") return text_value(json.at(1));
  if (word == "number" || word == "array") {
    const std::optional<DType> dtype = dtype_named(json.at(1).get<std::string>());
    if (!dtype) refuse_site();
    if (word == "number") return {Kind::Number, {.dtype = *dtype, .weak = json.at(2).get<bool>()}};
    if (!json.at(2).is_number_unsigned() || json.at(2) > kMaxRank) refuse_site();
    return {.kind = Kind::Array, .type = {*dtype, json.at(2).get<int>()}, .is_vector = json.back() == true};
  }
  if (word == "format") {
    return {.kind = Kind::Format,
            .text = json.at(2).get<std::string>(),
            .parts = {read_value(json.at(1), depth + 1), read_value(json.at(3), depth + 1)}};
  }
  if (word == "instance") {
    LogValue instance{.kind = Kind::Tuple, .class_handle = json.at(1), .fields = json.at(2)};
    for (const Json& part : json.at(3)) instance.parts.push_back(read_value(part, depth + 1));
    return instance;
  }
  if ((word != "tuple" && word != "choice" && word != "join") || !json.at(1).is_array()) refuse_site();
  LogValue value{word == "tuple" ? Kind::Tuple : word == "choice" ? Kind::Choice : Kind::Join};
  for (const Json& part : json.at(1)) value.parts.push_back(read_value(part, depth + 1));
  if (value.kind == Kind::Choice && value.parts.empty()) refuse_site();
  return value;
}

LogSite read_site(const Json& json) {
  if (json.at(0) == "return") return {true, read_value(json.at(1), 0)};
  if (json.at(0) != "print" || !json.at(1).is_array()) refuse_site();
  LogValue line{Kind::Join};
  for (const Json& value : json.at(1)) {
    if (!line.parts.empty()) line.parts.push_back(text_value(json.at(2)));
    line.parts.push_back(read_value(value, 0));
  }
  line.parts.push_back(text_value(json.at(3)));
  return {false, std::move(line)};
}

/// Whether it is [WIDTH][.PRECISION] and one of "defg", and suits every type that `value` may have.
bool is_plain_format(std::string_view format, const LogValue& value) {
  if (value.kind == Kind::Choice) {
    return std::ranges::all_of(value.parts,
                               [&](const LogValue& part) { return is_plain_format(format, part); });
  }
  const auto take_digits = [&] {
    constexpr std::size_t kMostDigits = 2;
    const std::size_t count = std::min({format.find_first_not_of("0123456789"), format.size(), kMostDigits});
    format.remove_prefix(count);
    return count > 0;
  };
  if (value.kind != Kind::Number) return false;
  if (format.starts_with('0')) format.remove_prefix(1);
  take_digits();
  if (format == "d") return !is_float(value.type.dtype);
  if (format.starts_with('.')) {
    format.remove_prefix(1);
    if (!take_digits()) return false;
  }
  return format == "e" || format == "f" || format == "g";
}

std::string unprintable_part(const LogValue& value) {
  if (value.kind == Kind::Array) return "an array or a vector";
  if (value.kind == Kind::Tuple) return "a tuple";
  if (value.kind == Kind::Number && is_complex(value.type.dtype)) return "a complex number";
  if (value.kind == Kind::Number && value.type.dtype == DType::Float16) return "a float16";
  for (const LogValue& part : value.parts) {
    if (std::string found = unprintable_part(part); !found.empty()) return found;
  }
  if (value.kind != Kind::Format) return "";
  if (!value.text.empty()) return "a field with !" + value.text;
  const LogValue* format = &value.parts[1];
  while (format->kind == Kind::Join && format->parts.size() == 1) format = &format->parts[0];
  if (format->kind != Kind::Text) return "a field whose format is computed";
  if (format->text.empty() || is_plain_format(format->text, value.parts[0])) return "";
  return "a field with the format '" + format->text + "'";
}

/// Takes in the numbers of another path.
void merge(std::optional<FlatResults>& known, const FlatResults& other) {
  if (!known || !other.obstacle.empty()) {
    known = other;
  } else if (known->dtypes.size() == other.dtypes.size()) {
    for (std::size_t place = 0; place < other.dtypes.size(); ++place) {
      for (const DType dtype : other.dtypes[place]) {
        if (std::ranges::count(known->dtypes[place], dtype) == 0) known->dtypes[place].push_back(dtype);
      }
    }
  } else if (known->obstacle.empty()) {
    known = {.obstacle = "a count of numbers that varies"};
  }
}

FlatResults flatten(const LogValue& value) {
  if (value.kind == Kind::Number) {
    return {std::vector(is_complex(value.type.dtype) ? 2 : 1, std::vector{part_of(value.type.dtype)})};
  }
  if (value.kind == Kind::Choice) {
    std::optional<FlatResults> merged;
    for (const LogValue& part : value.parts) merge(merged, flatten(part));
    return *merged;
  }
  if (value.kind == Kind::Array) return {.obstacle = "an array or a vector"};
  if (value.kind == Kind::None) return {.obstacle = "a tuple that holds None"};
  if (value.kind != Kind::Tuple) return {.obstacle = "a string"};
  FlatResults all;
  for (const LogValue& part : value.parts) {
    FlatResults one = flatten(part);
    if (!one.obstacle.empty()) return one;
    all.dtypes.insert(all.dtypes.end(), one.dtypes.begin(), one.dtypes.end());
  }
  return all;
}

void merge_unless_none(std::optional<FlatResults>& known, const LogValue& returned) {
  if (returned.kind == Kind::Choice) {
    for (const LogValue& part : returned.parts) merge_unless_none(known, part);
  } else if (returned.kind != Kind::None) {
    merge(known, flatten(returned));
  }
}

}  // namespace

std::vector<LogSite> read_log_sites(const Log& log) {
  std::vector<LogSite> sites;
  try {
    for (const std::string& text : log.sites) sites.push_back(read_site(Json::parse(text)));
  } catch (const Json::exception&) {
    refuse_site();
  }
  return sites;
}

std::string unprintable_part(const std::vector<LogSite>& sites) {
  for (const LogSite& site : sites) {
    if (std::string found = site.is_return ? "" : unprintable_part(site.value); !found.empty()) return found;
  }
  return "";
}

FlatResults flatten_results(const std::vector<LogSite>& sites) {
  std::optional<FlatResults> known;
  for (const LogSite& site : sites) {
    if (site.is_return) merge_unless_none(known, site.value);
  }
  return known.value_or(FlatResults{});
}

}  // namespace pyker::abi
