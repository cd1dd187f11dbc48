// read_manifest and read_native_code. A manifest is input: nothing in it is trusted.
#include "abi/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "abi/builtins.h"
#include "abi/manifest_words.h"
#include "abi/native_code.h"
#include "support/stack.h"

namespace pyker::abi {
namespace {

using Json = nlohmann::json;
namespace words = manifest_words;

constexpr int kMaxArrayRank = 64;  // NumPy's limit.
constexpr int kMaxFormulaDepth = 2000;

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

int argument_number(const Value& name, const std::vector<Argument>& arguments, bool wants_array) {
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

Argument read_argument(const Value& value) {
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

/// A native parameter has no name, and no type in OpenCL C.
Parameter read_parameter(const Value& value, const std::vector<Argument>& arguments, bool is_native) {
  Parameter parameter{value["kind"].one_of<Parameter::Kind>(words::kParameterKinds)};
  switch (parameter.kind) {
    case Parameter::Kind::Buffer:
      parameter.argument = argument_number(value["argument"], arguments, true);
      break;
    case Parameter::Kind::Value: parameter.value = FormulaReader{arguments}.read(value["value"]); break;
    case Parameter::Kind::ErrorSlot:
      value.require(value["bytes"].json() == sizeof(ErrorRecord), "gives the error slot the wrong size");
      break;
    default:
      parameter.element = value["dtype"].dtype();
      parameter.value = FormulaReader{arguments}.typed(value["bytes"], DType::Int64);
  }
  if (is_native) return parameter;
  parameter.name = value["name"].name();
  value.require(parameter.value.type != DType::Float16, "cannot be a float16");
  value["type"].require(value["type"].text() == words::opencl_type_of(parameter, arguments),
                        "is not the type of what is passed");
  return parameter;
}

ErrorSite read_error_site(const Value& value) {
  return {value["exception"].name(), value["message"].text(), value["file"].text(),
          value["line"].integer(std::numeric_limits<int>::max()), value["code"].text()};
}

EntryPoint read_entry_point(const Value& value, const std::vector<Argument>& arguments, bool is_native) {
  EntryPoint entry;
  entry.name = value["name"].name();
  entry.target = value["target"].one_of<Target>(words::kTargets);
  entry.launch_rank = value["launch_rank"].integer(kMaxLaunchRank);
  entry.build_options = value["build_options"].text();
  entry.needs_float64 = value["needs_float64"].boolean();
  entry.needs_exact_division = value["needs_exact_division"].boolean();
  if (value.json().contains("needs_64_bit_atomics"))
    entry.needs_64_bit_atomics = value["needs_64_bit_atomics"].boolean();
  if (value.json().contains("may_split")) entry.may_split = value["may_split"].boolean();
  if (value.json().contains("local_bytes"))
    entry.local_bytes = value["local_bytes"].integer(std::numeric_limits<int>::max());
  entry.guards = value["guards"].list(
      [&](const Value& item) { return FormulaReader{arguments}.typed(item, DType::Bool); });
  entry.parameters =
      value["parameters"].list([&](const Value& item) { return read_parameter(item, arguments, is_native); });
  const FormulaReader size_reader{.arguments = arguments, .knows_group_limit = true};
  entry.global_size = size_reader.sizes(value["global_size"]);
  entry.local_size = size_reader.sizes(value["local_size"]);
  value.require(entry.local_size.empty() || entry.local_size.size() == entry.global_size.size(),
                "has global and local sizes of different dimensions");
  entry.error_sites = value["error_sites"].list(read_error_site);
  const auto slots = std::ranges::count(entry.parameters, Parameter::Kind::ErrorSlot, &Parameter::kind);
  value.require(slots == 1 || (slots == 0 && entry.error_sites.empty()), "must have one error slot");
  return entry;
}

Log read_log(const Value& value, const std::vector<Argument>& arguments) {
  constexpr int kMostWords = 1 << 24;
  Log log{argument_number(value["argument"], arguments, true), value["words"].integer(kMostWords),
          value["sites"].list([](const Value& site) { return site.text(); })};
  value.require(log.argument + 1 == static_cast<int>(arguments.size()) && log.words > 0 &&
                    arguments.back().type == ArgumentType{DType::Int64, 1},
                "must name the last argument, an int64 vector with some words");
  return log;
}

Specialisation read_specialisation(const Value& value, bool has_tuned_file) {
  Specialisation result;
  result.signature.arguments = value["arguments"].list(read_argument);
  result.signature.keeps_work_sizes = value["keeps_work_sizes"].boolean();
  const std::vector<Argument>& arguments = result.signature.arguments;
  require_distinct_names(value["arguments"], arguments);
  if (value.json().contains("log")) result.signature.log = read_log(value["log"], arguments);
  if (value.json().contains("results")) result.results = value["results"].text();
  if (value.json().contains("distinct_arrays")) {
    result.distinct_arrays = value["distinct_arrays"].list([&](const Value& pair) {
      return std::array{argument_number(pair.item(0), arguments, true),
                        argument_number(pair.item(1), arguments, true)};
    });
  }
  if (value.json().contains("needs_single_item"))
    result.needs_single_item = value["needs_single_item"].boolean();
  const FormulaReader reader{arguments};
  result.global_work_size = reader.sizes(value["global_work_size"]);
  result.local_work_size = reader.sizes(value["local_work_size"]);
  result.global_work_offset = reader.sizes(value["global_work_offset"]);
  result.entry_points =
      value["entry_points"].list([&](const Value& item) { return read_entry_point(item, arguments, false); });
  value["entry_points"].require(!result.entry_points.empty() && result.entry_points[0].guards.empty(),
                                "must begin with an entry point that has no guards");
  if (!has_tuned_file) return result;
  value["entry_points"].require(result.entry_points.size() == 1, "must have only the plain entry point");
  std::ranges::move(value["tuned_entry_points"].list(
                        [&](const Value& item) { return read_entry_point(item, arguments, false); }),
                    std::back_inserter(result.entry_points));
  return result;
}

bool is_cl_file(std::string_view name) {
  return name.ends_with(".cl") && name.find_first_of("/\\") == std::string_view::npos;
}

PackagedKernel read_kernel(const Value& value) {
  PackagedKernel kernel;
  kernel.name = value["name"].name();
  kernel.file = value["file"].name();
  value["file"].require(is_cl_file(kernel.file), "must name a .cl file in the manifest's own folder");
  if (value.json().contains("tuned_file")) {
    kernel.tuned_file = value["tuned_file"].name();
    const std::string_view name = std::string_view(kernel.tuned_file).substr(kernel.tuned_file.find('/') + 1);
    value["tuned_file"].require(is_cl_file(name) && kernel.tuned_file == tuned_file_for(std::string(name)),
                                "must name a .cl file in the folder 'tuned'");
  }
  kernel.specialisations = value["specialisations"].list(
      [&](const Value& item) { return read_specialisation(item, !kernel.tuned_file.empty()); });
  value["specialisations"].require(!kernel.specialisations.empty(), "is empty");
  return kernel;
}

/// Version 1 has no escape, so two braces in a message are two braces, or a brace and a marker's start.
void escape_braces(std::vector<PackagedKernel>& kernels) {
  for (PackagedKernel& kernel : kernels) {
    for (Specialisation& specialisation : kernel.specialisations) {
      for (EntryPoint& entry : specialisation.entry_points) {
        for (ErrorSite& site : entry.error_sites) {
          std::string& text = site.message;
          for (std::size_t at = text.find("{{"); at != std::string::npos; at = text.find("{{", at + 2))
            text.insert(at, 1, '{');
        }
      }
    }
  }
}

Json parse_json(std::string_view text) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const auto line = 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n');
    throw ManifestError(fmt::format("the manifest is damaged: line {} is not valid JSON", line));
  } catch (const Json::out_of_range&) {
    throw ManifestError("the manifest is damaged: it holds a number that is too large");
  }
}

}  // namespace

Manifest read_manifest(std::string_view json) {
  const Json document = parse_json(json);
  const Value root(document);
  const int version = root["version"].integer(std::numeric_limits<int>::max());
  if (version > kManifestVersion) {
    throw ManifestError(
        fmt::format("the manifest has version {}, and this pyker reads up to version {}: install "
                    "a newer pyker, or compile the kernels into a new folder",
                    version, kManifestVersion));
  }
  root["version"].require(version > 0, "cannot be 0");

  Manifest manifest;
  manifest.generator = root["generator"].text();
  manifest.source = root["source"].text();
  manifest.kernels = root["kernels"].list(read_kernel);
  require_distinct_names(root["kernels"], manifest.kernels);
  if (root.json().contains("loops")) manifest.loops = root["loops"].list(read_kernel);
  if (version == 1) {
    escape_braces(manifest.kernels);
    escape_braces(manifest.loops);
  }
  return manifest;
}

NativeCode read_native_code(std::string_view json, const PackagedKernel& kernel) {
  const Json document = parse_json(json);
  const Value root(document);
  if (const int version = root["version"].integer(std::numeric_limits<int>::max());
      version != kNativeCodeVersion) {
    throw ManifestError(
        fmt::format("it has version {}, and this pyker reads version {}", version, kNativeCodeVersion));
  }
  const Value specialisations = root["specialisations"];
  NativeCode code;
  for (const Specialisation& specialisation : kernel.specialisations) {
    const Value own = specialisations.item(code.size());
    code.push_back(own["entry_points"].list([&](const Value& item) {
      return NativeEntryPoint{read_entry_point(item, specialisation.signature.arguments, true),
                              item["llvm_ir"].text()};
    }));
  }
  return code;
}

}  // namespace pyker::abi
