#include "codegen/opencl/externs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "codegen/opencl/expressions.h"
#include "support/words.h"

namespace pyker::codegen {

std::vector<std::string> Externs::names_in(const ir::Module& module) {
  std::set<std::string> names;
  for (const ir::Function& function : module.functions) {
    if (!function.external) continue;
    std::string name;
    for (const char letter : function.external->text + ' ') {
      if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
        name += letter;
      } else if (!name.empty()) {
        names.insert(std::exchange(name, {}));
      }
    }
  }
  return {names.begin(), names.end()};
}

void Externs::add(const ir::Module& module, int id, const Interface& interface, const std::string& heading,
                  const std::string& condition) {
  const ir::Function& function = module.functions[id];
  const ir::Extern& external = *function.external;
  if (std::ranges::count(distinct_, external.text, &ir::Extern::text) == 0) distinct_.push_back(external);

  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  std::size_t count = 0;
  const auto next_parameter = [&] {
    const std::string name = fmt::format("pyker_{}", count);
    parameters.push_back(type_name(function.parameters[count++]->type) + " " + name);
    return name;
  };
  for (const auto& [type, buffer, is_written] : external.parameters) {
    std::vector<std::string> lanes;
    for (int lane = 0; lane < (buffer < 0 ? type.lanes : 1); ++lane) lanes.push_back(next_parameter());
    if (buffer < 0) {
      arguments.push_back(type.lanes == 1 ? lanes[0] : fmt::format("({})({})", type_name(type), join(lanes)));
      continue;
    }
    const bool is_local = module.buffers[buffer].space == ir::Buffer::Space::Local;
    arguments.push_back(
        fmt::format("({} {}*)(pyker_{} + {})", is_local ? "local" : "global",
                    type.element == abi::DType::Float16 && type.lanes == 1 ? "half" : type_name(type),
                    interface.name_of_buffer(buffer), lanes[0]));
  }
  const int lanes = static_cast<int>(function.results.size());
  const std::string call = fmt::format("{}({})", external.name, join(arguments));
  std::string body = fmt::format("    {}{};\n", lanes == 1 ? "return " : "", call);
  if (lanes > 1) {
    body = fmt::format("    {} pyker_lanes = {};\n", type_name({function.results[0].element, lanes}), call);
    for (int lane = 1; lane < lanes; ++lane) {
      parameters.push_back(fmt::format("{}* pyker_{}", type_name(function.results[0]), count + lane));
      body += fmt::format("    *pyker_{} = pyker_lanes.s{:x};\n", count + lane, lane);
    }
    body += "    return pyker_lanes.s0;\n";
  }
  for (Interface::Entry entry : interface.entries_for(id))
    parameters.push_back(
        entry.declaration.insert(entry.declaration.size() - entry.parameter.name.size(), "pyker_"));
  const std::string caller =
      fmt::format("{}({})\n{{\n{}}}\n", heading, parameters.empty() ? "void" : join(parameters), body);
  callers_ += under_macro(condition, caller);
}

std::string Externs::definitions() const {
  std::string text;
  for (const ir::Extern& each : distinct_) {
    std::string file = each.file;
    std::erase_if(
        file, [](char letter) { return std::string_view("\"\\?\r\n").find(letter) != std::string::npos; });
    text += fmt::format("\n#line {} \"{}\"\n{}\n", each.line, file, each.text);
  }
  return text.empty() ? text : text + "\n#line 1 \"the calls that pyker wrote\"" + callers_;
}

}  // namespace pyker::codegen
