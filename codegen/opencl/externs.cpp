#include "codegen/opencl/externs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "codegen/opencl/expressions.h"

namespace pyker::codegen {
namespace {

void append(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

/// Without the directive that says where it stood.
std::string_view contents_of(std::string_view text) { return text.substr(text.find('\n')); }

}  // namespace

std::vector<std::string> Externs::names_in(const ir::Module& module) {
  std::set<std::string> names;
  for (const ir::Function& function : module.functions) {
    if (!function.external) continue;
    std::string name;
    for (const char letter : std::string(contents_of(function.external->text)) + ' ') {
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
  if (std::ranges::count(texts_, contents_of(external.text), contents_of) == 0)
    texts_.push_back(external.text);

  std::string parameters;
  std::string arguments;
  std::size_t count = 0;
  const auto next_parameter = [&] {
    const std::string name = fmt::format("pyker_{}", count);
    append(parameters, type_name(function.parameters[count++]->type) + " " + name);
    return name;
  };
  for (const auto& [type, buffer, is_written] : external.parameters) {
    std::string lanes;
    for (int lane = 0; lane < (buffer < 0 ? type.lanes : 1); ++lane) append(lanes, next_parameter());
    if (buffer < 0) {
      append(arguments, type.lanes == 1 ? lanes : fmt::format("({})({})", type_name(type), lanes));
      continue;
    }
    const bool is_local = module.buffers[buffer].space == ir::Buffer::Space::Local;
    append(arguments,
           fmt::format("({} {}*)(pyker_{} + {})", is_local ? "local" : "global",
                       type.element == abi::DType::Float16 && type.lanes == 1 ? "half" : type_name(type),
                       interface.name_of_buffer(buffer), lanes));
  }
  const int lanes = static_cast<int>(function.results.size());
  const std::string call = fmt::format("{}({})", external.name, arguments);
  std::string body = fmt::format("    {}{};\n", lanes == 1 ? "return " : "", call);
  if (lanes > 1) {
    body = fmt::format("    {} pyker_lanes = {};\n", type_name({function.results[0].element, lanes}), call);
    for (int lane = 1; lane < lanes; ++lane) {
      append(parameters, fmt::format("{}* pyker_{}", type_name(function.results[0]), count + lane));
      body += fmt::format("    *pyker_{} = pyker_lanes.s{:x};\n", count + lane, lane);
    }
    body += "    return pyker_lanes.s0;\n";
  }
  for (Interface::Entry entry : interface.entries_for(id))
    append(parameters,
           entry.declaration.insert(entry.declaration.size() - entry.parameter.name.size(), "pyker_"));
  const std::string caller =
      fmt::format("{}({})\n{{\n{}}}\n", heading, parameters.empty() ? "void" : parameters, body);
  callers_ += under_macro(condition, caller);
}

std::string Externs::definitions() const {
  std::string text;
  for (const std::string& each : texts_) text += "\n" + each + "\n";
  return text.empty() ? text : text + "\n#line 1 \"the calls that pyker wrote\"" + callers_;
}

}  // namespace pyker::codegen
