// write_manifest and write_native_code.
#include <algorithm>

#include "abi/json_writing.h"
#include "abi/manifest.h"
#include "abi/native_code.h"

namespace pyker::abi {
namespace {

using namespace json_writing;

class SpecialisationWriter : FormulaWriter {
 public:
  explicit SpecialisationWriter(const Specialisation& specialisation)
      : FormulaWriter(specialisation.signature.arguments), specialisation_(specialisation) {}

  Json write() const {
    Json json{{"arguments", list_of(arguments_, argument)},
              {"keeps_work_sizes", specialisation_.signature.keeps_work_sizes},
              {"global_work_size", formulas(specialisation_.global_work_size)},
              {"local_work_size", formulas(specialisation_.local_work_size)},
              {"global_work_offset", formulas(specialisation_.global_work_offset)},
              {"entry_points",
               list_of(specialisation_.entry_points, [&](const auto& e) { return entry_point(e, false); })}};
    if (const Log& log = specialisation_.signature.log; log.argument >= 0) {
      json["log"] = {
          {"argument", arguments_.at(log.argument).name}, {"words", log.words}, {"sites", log.sites}};
    }
    for (const auto& [first, second] : specialisation_.distinct_arrays)
      json["distinct_arrays"].push_back(Json::array({arguments_.at(first).name, arguments_.at(second).name}));
    if (specialisation_.needs_single_item) json["needs_single_item"] = true;
    if (specialisation_.refuses_float_traps) json["refuses_float_traps"] = true;
    if (!specialisation_.results.empty()) json["results"] = specialisation_.results;
    return json;
  }

  Json write(const NativeEntryPoint& native) const {
    Json json = entry_point(native.entry_point, true);
    json["llvm_ir"] = native.llvm_ir;
    return json;
  }

 private:
  Json entry_point(const EntryPoint& entry, bool is_native) const {
    return {{"name", entry.name},
            {"target", words::kTargets[static_cast<int>(entry.target)]},
            {"launch_rank", entry.launch_rank},
            {"build_options", entry.build_options},
            {"needs_float64", entry.needs_float64},
            {"needs_exact_division", entry.needs_exact_division},
            {"needs_64_bit_atomics", entry.needs_64_bit_atomics},
            {"local_bytes", entry.local_bytes},
            {"may_split", entry.may_split},
            {"guards", formulas(entry.guards)},
            {"parameters", list_of(entry.parameters, [&](const auto& p) { return parameter(p, is_native); })},
            {"global_size", formulas(entry.global_size)},
            {"local_size", formulas(entry.local_size)},
            {"error_sites", list_of(entry.error_sites, error_site)}};
  }

  Json parameter(const Parameter& parameter, bool is_native) const {
    Json json;
    if (!is_native) json = {{"name", parameter.name}, {"type", words::opencl_type_of(parameter, arguments_)}};
    json["kind"] = words::kParameterKinds[static_cast<int>(parameter.kind)];
    switch (parameter.kind) {
      case Parameter::Kind::Buffer: json["argument"] = arguments_.at(parameter.argument).name; break;
      case Parameter::Kind::Value: json["value"] = formula(parameter.value); break;
      case Parameter::Kind::ErrorSlot: json["bytes"] = sizeof(ErrorRecord); break;
      case Parameter::Kind::Struct:
      case Parameter::Kind::Records:
        json["struct"] = parameter.layout.name;
        json["bytes"] = parameter.layout.bytes;
        json["members"] = list_of(parameter.layout.members, [&](const Parameter::Member& member) -> Json {
          if (parameter.kind == Parameter::Kind::Struct)
            return {{"offset", member.offset}, {"value", formula(member.value)}};
          return {{"offset", member.offset},
                  {"argument", arguments_.at(member.argument).name},
                  {"lengths", member.lengths}};
        });
        break;
      default: json["dtype"] = name_of(parameter.element); json["bytes"] = formula(parameter.value);
    }
    return json;
  }

  const Specialisation& specialisation_;
};

Json kernel_json(const PackagedKernel& kernel) {
  const auto write = [&](const Specialisation& item) {
    Json json = SpecialisationWriter(item).write();
    if (kernel.tuned_file.empty()) return json;
    // Under a key of their own, so that a host which knows only `file` finds all that it is told of there.
    Json all = std::move(json["entry_points"]);
    json["entry_points"] = Json::array({std::move(all[0])});
    all.erase(0);
    json["tuned_entry_points"] = std::move(all);
    return json;
  };
  Json json{{"name", kernel.name}, {"file", kernel.file}};
  if (!kernel.tuned_file.empty()) json["tuned_file"] = kernel.tuned_file;
  json["specialisations"] = list_of(kernel.specialisations, write);
  return json;
}

bool divides_integers(const Formula& formula) {
  return formula.function == kTrueDivide || std::ranges::any_of(formula.operands, divides_integers);
}

bool has_members(const Parameter& parameter) { return !parameter.layout.members.empty(); }

/// Whether it has the results of a reduction, a message with an escaped brace, the host's quotient of ints,
/// or a struct.
bool needs_version_2(const PackagedKernel& kernel) {
  for (const Specialisation& specialisation : kernel.specialisations) {
    if (!specialisation.results.empty() && specialisation.results != "[]") return true;
    for (const auto* sizes : {&specialisation.global_work_size, &specialisation.local_work_size,
                              &specialisation.global_work_offset}) {
      if (std::ranges::any_of(*sizes, divides_integers)) return true;
    }
    for (const EntryPoint& entry : specialisation.entry_points) {
      if (std::ranges::any_of(entry.guards, divides_integers) ||
          std::ranges::any_of(entry.parameters, has_members) ||
          std::ranges::any_of(entry.parameters, divides_integers, &Parameter::value))
        return true;
      for (const ErrorSite& site : entry.error_sites) {
        if (site.message.find("{{") != std::string::npos) return true;
      }
    }
  }
  return false;
}

int earliest_version(const Manifest& manifest) {
  const bool needs_2 = std::ranges::any_of(manifest.kernels, needs_version_2) ||
                       std::ranges::any_of(manifest.loops, needs_version_2);
  return needs_2 ? 2 : 1;
}

}  // namespace

std::string write_manifest(const Manifest& manifest) {
  Json json{{"version", earliest_version(manifest)},
            {"generator", manifest.generator},
            {"source", manifest.source},
            {"kernels", list_of(manifest.kernels, kernel_json)}};
  if (!manifest.loops.empty()) json["loops"] = list_of(manifest.loops, kernel_json);
  std::string text;
  print(json, Spread::Full, 0, text);
  return text + "\n";
}

std::string write_native_code(const NativeCode& code, const PackagedKernel& kernel) {
  Json json{{"version", kNativeCodeVersion}, {"specialisations", Json::array()}};
  for (std::size_t index = 0; index < code.size(); ++index) {
    const SpecialisationWriter writer(kernel.specialisations.at(index));
    json["specialisations"][index]["entry_points"] =
        list_of(code[index], [&](const NativeEntryPoint& each) { return writer.write(each); });
  }
  std::string text;
  print(json, Spread::Full, 0, text);
  return text + "\n";
}

}  // namespace pyker::abi
