// read_manifest and read_native_code.
#include "abi/manifest.h"

#include "abi/json_reading.h"
#include "abi/native_code.h"

namespace pyker::abi {
namespace {

using namespace json_reading;

Parameter::Layout read_layout(const Value& value, const std::vector<Argument>& arguments, bool is_records) {
  constexpr int kMostBytes = 1 << 30;
  Parameter::Layout layout{value["struct"].name(), value["bytes"].integer(kMostBytes)};
  std::set<std::int64_t> ranks;
  layout.members = value["members"].list([&](const Value& item) {
    Parameter::Member member{item["offset"].integer(kMostBytes)};
    if (is_records) {
      member.argument = argument_number(item["argument"], arguments, true);
      member.lengths = item["lengths"].list(
          [&](const Value& length) -> std::int64_t { return length.integer(kMostBytes); });
      ranks.insert(arguments[member.argument].type.rank - std::ssize(member.lengths));
    } else {
      member.value = FormulaReader{arguments}.read(item["value"]);
      item.require(member.value.type != DType::Float16, "cannot be a float16");
    }
    std::int64_t bytes = size_of(is_records ? arguments[member.argument].type.dtype : member.value.type);
    for (const std::int64_t length : member.lengths) bytes = std::min(bytes, layout.bytes + 1) * length;
    item.require(bytes > 0 && member.offset + bytes <= layout.bytes, "must lie inside its struct");
    return member;
  });
  value["members"].require(is_records ? ranks.size() == 1 && *ranks.begin() >= 0 : !layout.members.empty(),
                           "must be the fields of one struct");
  return layout;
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
    case Parameter::Kind::Struct:
    case Parameter::Kind::Records:
      value.require(!is_native, "cannot be a struct");
      parameter.layout = read_layout(value, arguments, parameter.kind == Parameter::Kind::Records);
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
  if (value.json().contains("refuses_float_traps"))
    result.refuses_float_traps = value["refuses_float_traps"].boolean();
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
