// What the readers of a package's JSON files share. Those are input: nothing in them is trusted.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "abi/builtins.h"
#include "abi/manifest.h"
#include "abi/manifest_words.h"
#include "support/stack.h"

namespace pyker::abi::json_reading {

using Json = nlohmann::json;
namespace words = manifest_words;

inline constexpr int kMaxArrayRank = 64;  // NumPy's limit.
inline constexpr int kMaxFormulaDepth = 2000;

/// A JSON value that knows where it is, for messages. It must not outlive its parent.
class Value {
 public:
  explicit Value(const Json& json, const Value* parent = nullptr, const char* key = nullptr,
                 std::size_t index = 0)
      : json_(json), parent_(parent), key_(key), index_(index) {}

  const Json& json() const { return json_; }

  void require(bool condition, std::string_view complaint) const {
    if (condition) return;
    throw ManifestError(
        fmt::format("the manifest is damaged: {} {}", parent_ != nullptr ? path() : "it", complaint));
  }

  Value operator[](const char* key) const {
    require(json_.is_object(), "must be an object");
    if (!json_.contains(key)) require(false, fmt::format("has no \"{}\"", key));
    return Value(json_[key], this, key);
  }
  std::size_t size() const {
    require(json_.is_array(), "must be a list");
    return json_.size();
  }
  Value item(std::size_t index) const {
    require(index < size(), "has too few items");
    return Value(json_[index], this, nullptr, index);
  }
  template <typename Read>
  auto list(Read read) const {
    std::vector<decltype(read(*this))> items;
    for (std::size_t index = 0; index < size(); ++index) items.push_back(read(item(index)));
    return items;
  }

  bool boolean() const {
    require(json_.is_boolean(), "must be true or false");
    return json_.get<bool>();
  }
  int integer(int highest) const {
    if (!json_.is_number_unsigned() || json_.get<std::uint64_t>() > static_cast<std::uint64_t>(highest)) {
      require(false, fmt::format("must be an integer from 0 to {}", highest));
    }
    return json_.get<int>();
  }
  const std::string& text() const {
    require(json_.is_string(), "must be a string");
    return json_.get_ref<const std::string&>();
  }
  const std::string& name() const {
    require(!text().empty() && text().find('\0') == std::string::npos, "must be a name");
    return text();
  }
  template <typename Enumeration>
  Enumeration one_of(std::span<const std::string_view> choices) const {
    const auto found = std::find(choices.begin(), choices.end(), text());
    require(found != choices.end(), "is an unknown word");
    return static_cast<Enumeration>(found - choices.begin());
  }
  DType dtype() const {
    const std::optional<DType> type = dtype_named(text());
    require(type.has_value(), "is not a dtype");
    return *type;
  }
  DType real_dtype() const {
    require(!is_complex(dtype()), "cannot be complex");
    return dtype();
  }

 private:
  std::string path() const {
    constexpr std::size_t kLongest = 200;
    std::string path;
    for (const Value* value = this; value->parent_ != nullptr; value = value->parent_) {
      path.insert(
          0, value->key_ != nullptr ? fmt::format(".{}", value->key_) : fmt::format("[{}]", value->index_));
    }
    return path.substr(1, kLongest);
  }

  const Json& json_;
  const Value* parent_;
  const char* key_;
  std::size_t index_;
};

template <typename T>
void require_distinct_names(const Value& list, const std::vector<T>& items) {
  std::set<std::string_view> names;
  for (const T& item : items) list.require(names.insert(item.name).second, "has one name twice");
}

inline int argument_number(const Value& name, const std::vector<Argument>& arguments, bool wants_array) {
  const auto found = std::ranges::find(arguments, name.text(), &Argument::name);
  name.require(found != arguments.end(), "names no argument");
  name.require(found->type.is_array() == wants_array,
               wants_array ? "must name an array" : "must name a scalar");
  return static_cast<int>(found - arguments.begin());
}

/// Reads formulas and infers their types.
struct FormulaReader {
  const std::vector<Argument>& arguments;
  bool knows_group_limit = false;

  std::vector<Formula> sizes(const Value& list) const {
    list.require(list.size() <= kMaxLaunchRank, "has too many dimensions");
    return list.list([&](const Value& item) { return typed(item, DType::Int64); });
  }

  Formula typed(const Value& value, DType type, int depth = 0) const {
    Formula formula = read(value, depth);
    if (formula.type != type) value.require(false, fmt::format("must have the type {}", name_of(type)));
    return formula;
  }

  Formula read(const Value& value, int depth = 0) const {
    value.require(depth < kMaxFormulaDepth, "is nested too deeply");
    value.require(has_stack_room(), "is nested too deeply for this thread's stack");
    if (!value.json().is_array() || value.item(0).text() == "constant") return constant(value);
    const std::string& head = value.item(0).text();
    if (std::ranges::count(words::kInputs, head) != 0) return input(value);

    Formula formula;
    std::size_t next = 1;
    const auto take = [&](std::optional<DType> type = {}) {
      const Value operand = value.item(next++);
      return formula.operands.emplace_back(type ? typed(operand, *type, depth + 1) : read(operand, depth + 1))
          .type;
    };
    if (head == "select") {
      formula.kind = Formula::Kind::Select;
      take(DType::Bool);
      formula.type = take(take());
    } else if (head == "cast") {
      formula.kind = Formula::Kind::Cast;
      formula.type = value.item(next++).real_dtype();
      take();
    } else if (head == "math") {
      formula.kind = Formula::Kind::Math;
      formula.type = value.item(next++).real_dtype();
      formula.function = value.item(next++).text();
      const Builtin* function = find_builtin(formula.function);
      value.require(function != nullptr && function->is_foldable(), "calls an unknown function");
      take();
      if (next < value.size()) take();
    } else {
      const std::optional<Op> op = op_named(head);
      value.require(op.has_value(), "is an unknown operation");
      formula.kind = Formula::Kind::Operation;
      formula.op = *op;
      const DType type = is_unary(*op) ? take() : take(take());
      value.require(accepts(*op, type), "has operands of the wrong type");
      formula.type = is_comparison(*op) || *op == Op::Not ? DType::Bool : type;
    }
    value.require(next == value.size(), "has too many items");
    return formula;
  }

  static Formula constant(const Value& value) {
    std::optional<Scalar> scalar;
    if (value.json().is_boolean()) {
      scalar = Scalar::boolean(value.boolean());
    } else if (value.json().is_number_integer()) {
      scalar = words::parse_constant(value.json().dump(), DType::Int64);
    } else if (value.json().is_array() && value.size() == 3) {
      scalar = words::parse_constant(value.item(2).text(), value.item(1).dtype());
    }
    value.require(scalar.has_value(), "is not a valid constant");
    return {.kind = Formula::Kind::Constant, .type = scalar->type(), .constant = *scalar};
  }

  Formula input(const Value& value) const {
    using Kind = Input::Kind;
    Formula formula{.kind = Formula::Kind::Input, .input = {value.item(0).one_of<Kind>(words::kInputs)}};
    auto& [kind, argument, axis] = formula.input;
    std::size_t next = 1;
    int rank = kMaxLaunchRank;
    if (words::names_argument(kind)) {
      argument = argument_number(value.item(next++), arguments, kind != Kind::Scalar);
      rank = arguments[argument].type.rank;
    }
    if (words::has_axis(kind)) {
      axis = value.item(next++).integer(kMaxArrayRank);
      value.require(axis < rank, "names an axis that does not exist");
    }
    if (kind == Kind::Overlap) {
      axis = argument_number(value.item(next++), arguments, true);
      formula.type = DType::Bool;
    }
    if (kind == Kind::Scalar) formula.type = arguments[argument].type.dtype;
    value.require(kind != Kind::MaxGroupSize || knows_group_limit,
                  "may stand only in an entry point's sizes");
    value.require(next == value.size(), "has too many items");
    return formula;
  }
};

inline Argument read_argument(const Value& value) {
  Argument argument{value["name"].name(), {value["dtype"].dtype()}};
  if (value.json().contains("rank")) {
    argument.type.rank = value["rank"].integer(kMaxArrayRank);
    argument.read = value["read"].boolean();
    argument.written = value["written"].boolean();
    return argument;
  }
  const DType dtype = value["dtype"].real_dtype();
  argument.type.weak = value["weak"].boolean();
  value.require(
      !argument.type.weak || dtype == DType::Bool || dtype == DType::Int64 || dtype == DType::Float64,
      "is weak, but is not a bool, an int64 or a float64");
  return argument;
}

inline ErrorSite read_error_site(const Value& value) {
  return {value["exception"].name(), value["message"].text(), value["file"].text(),
          value["line"].integer(std::numeric_limits<int>::max()), value["code"].text()};
}

inline Json parse_json(std::string_view text) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const auto line = 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n');
    throw ManifestError(fmt::format("the manifest is damaged: line {} is not valid JSON", line));
  } catch (const Json::out_of_range&) {
    throw ManifestError("the manifest is damaged: it holds a number that is too large");
  }
}

}  // namespace pyker::abi::json_reading
