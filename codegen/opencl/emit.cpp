#include "codegen/opencl/emit.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "codegen/opencl/externs.h"
#include "codegen/opencl/nested_calls.h"
#include "codegen/opencl/readable.h"
#include "codegen/opencl/statements.h"
#include "ir/traverse.h"
#include "support/words.h"

namespace pyker::codegen {
namespace {

using abi::DType;

constexpr std::size_t kLineWidth = 110;

constexpr std::string_view kConventions =
    "//\n"
    "// A kernel takes its Python parameters in order. An array is its buffer, then the offset of its\n"
    "// first element, its lengths and its strides, all in elements. Last comes `error`, a buffer of 24\n"
    "// zero bytes: if a check fails, its first int is that check's number, and results are not valid.\n";

/// What the drivers' workarounds leave in the code, and the reason for each.
constexpr std::pair<std::string_view, std::string_view> kOddities[] = {
    {"get_work_dim() >> 2", "is 0, and keeps NVIDIA's compiler from a wrong rewrite"},
    {"get_global_id(0) < 0", "never holds, and keeps PoCL from running a statement twice"}};

std::string macros_for(const std::string& kernels) {
  if (kernels.find("PYKER_OPAQUE") == std::string::npos) return "";
  return fmt::format(
      "\n// This is just x, and keeps NVIDIA's compiler from a wrong rewrite.\n#define PYKER_OPAQUE(x) "
      "((x) ^ ({}))\n",
      kOpaqueZero);
}

/// What a file of plain entry points says before them.
std::string preface_for(const std::string& kernels, const std::set<std::string>& capitals, bool has_structs) {
  std::string text(kConventions);
  if (has_structs)
    text += "// An instance is a struct, passed by value, and records are an array of structs.\n";
  for (const auto& [code, reason] : kOddities) {
    if (kernels.find(code) != std::string::npos) text += fmt::format("// `{}` {}.\n", code, reason);
  }
  text += macros_for(kernels);
  if (!capitals.empty()) text += "\n// A driver may have macros of these names.\n";
  for (const std::string& name : capitals) text += "#undef " + name + "\n";
  return text;
}

std::string comment_lines(const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) lines += join(wrapped_comment(text, 0), "\n") + "\n";
  return lines;
}

/// `heading(parameters)`, with a line for each array where one line is not enough.
std::string signature(const std::string& heading, const std::vector<Interface::Entry>& parameters,
                      bool is_readable) {
  // A prototype has one more letter.
  const std::size_t width = is_readable ? kReadableWidth - 1 : kLineWidth;
  const std::string one_line =
      join(ir::transformed(parameters, [](const auto& each) { return each.declaration; }));
  if (heading.size() + one_line.size() + 2 <= width)
    return fmt::format("{}({})", heading, one_line.empty() ? "void" : one_line);
  std::string text = heading + "(";
  std::size_t line_start = 0;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Interface::Entry& entry = parameters[index];
    const bool is_too_long = text.size() - line_start + entry.declaration.size() + 2 > width;
    if (index == 0 || entry.group != parameters[index - 1].group || is_too_long) {
      line_start = text.size();
      text += "\n   ";
    }
    text += " " + entry.declaration + (index + 1 < parameters.size() ? "," : ")");
  }
  return text;
}

void note_capabilities(const ir::Module& module, abi::EntryPoint& entry) {
  ir::for_each_stmt(module, [&](const ir::Stmt& stmt) {
    entry.needs_64_bit_atomics |=
        stmt.kind == ir::Stmt::Kind::Atomic && abi::size_of(ir::element_of(stmt.values[0])) == 8;
  });
  ir::for_each_node(module, [&](const ir::Expr& node) {
    const bool divides = ir::is_operation(node, abi::Op::Divide) ||
                         (node->builtin != nullptr && node->builtin->spelling == "sqrt");
    entry.needs_float64 |= ir::element_of(node) == DType::Float64;
    entry.needs_exact_division |= divides && ir::element_of(node) == DType::Float32;
  });
}

bool has_conditional_barrier(const ir::Module& module) {
  return std::ranges::any_of(module.body, [](const ir::Stmt& stmt) {
    return ir::contains(stmt.body, ir::Stmt::Kind::Barrier) ||
           ir::contains(stmt.orelse, ir::Stmt::Kind::Barrier);
  });
}

/// Drivers compile with Clang, which reads only so many levels of each kind of bracket.
void check_brackets(std::string_view text, const ir::Module& module) {
  constexpr int kDeepest = 256;
  for (const auto& [opening, closing] : {std::pair{'{', '}'}, {'(', ')'}, {'[', ']'}}) {
    int depth = 0;
    for (const char letter : text) {
      depth += letter == opening ? 1 : letter == closing ? -1 : 0;
      if (depth < kDeepest) continue;
      throw std::length_error(
          fmt::format("the OpenCL C for '{}' would nest brackets {} deep, which drivers refuse: turn a long "
                      "chain of tests or arguments into a loop",
                      module.name, kDeepest));
    }
  }
}

class ProgramPrinter {
 public:
  std::string run(const std::vector<Unit>& units, FloatRules rules) {
    for (const Unit& unit : units) {
      for (std::string& name : Externs::names_in(unit.module)) users_names_.insert(std::move(name));
    }
    // Kernels choose their names first, so that the first keeps its own.
    for (const Unit& unit : units)
      unit.entry.name = kernel_names_.emplace_back(function_name(unit.module.name + unit.suffix));
    const SourceSpan& origin = units.front().module.span;
    std::string source = "// Generated by pyker";
    if (origin.file != nullptr) {
      const std::string_view path = origin.file->path;
      source += " from " + comment_text(path.substr(path.find_last_of("/\\") + 1));
    }
    source += ". OpenCL C 1.2.\n";
    const bool is_readable = units.front().comments != nullptr;
    if (is_readable) file_names_.allow_capitals(capitals_);
    for (const Unit& unit : units) file_scope_.add_module(unit.module);
    std::string kernels;
    for (const Unit& unit : units)
      kernels += print(unit, units.size() > 1 || unit.optional || unit.comments != nullptr);
    kernels += helpers_.definitions();
    source += is_readable ? preface_for(kernels, capitals_, file_scope_.has_structs()) : macros_for(kernels);
    source += "\n";
    source += rules.contract ? "#pragma OPENCL FP_CONTRACT ON\n"
                             : "// As in Python, a * b + c rounds twice.\n#pragma OPENCL FP_CONTRACT OFF\n";
    if (rules.reassociate) source += "#if __clang_major__ >= 11\n#pragma clang fp reassociate(on)\n#endif\n";
    source += file_scope_.definitions() + kernels;
    return (is_readable ? with_sections_joined(source) : source) + externs_.definitions();
  }

 private:
  std::string function_name(const std::string& wanted) {
    std::string name;
    do {
      name = file_names_.take(wanted, Names::Use::Function);
    } while (users_names_.contains(name));
    return name;
  }

  std::string print(const Unit& unit, bool is_packaged) {
    abi::EntryPoint& entry = unit.entry;
    const ir::Module& module = unit.module;
    note_capabilities(module, entry);
    entry.needs_float64 |= unit.comments != nullptr && takes_doubles(module);
    entry.error_sites = module.error_sites;
    entry.global_size = ir::transformed(module.global_size, ir::to_formula);
    entry.local_size = ir::transformed(module.local_size, ir::to_formula);
    entry.build_options = "-w";
    if (entry.needs_exact_division) entry.build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
    std::string condition = is_packaged && entry.needs_float64 ? "cl_khr_fp64" : "";
    if (unit.optional) {
      condition = "PYKER_WITH_" + entry.name;
      entry.build_options += " -D " + condition;
    }
    std::string text =
        (entry.needs_64_bit_atomics ? "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" : "") +
        functions_of(unit, entry, condition);
    check_brackets(text, module);
    if (is_packaged && !unit.optional && unit.target.has(ir::Quirk::MiscompilesConditionalBarriers) &&
        has_conditional_barrier(module)) {
      text =
          "// PoCL miscompiles barriers in loops and under conditions, so there, take a tuned entry point.\n"
          "#ifndef POCL_DEVICE_ADDRESS_BITS\n" +
          text + "#endif\n";
    }
    return under_macro(condition, text);
  }

  /// The kernel comes before its functions, because it is what a reader looks for.
  std::string functions_of(const Unit& unit, abi::EntryPoint& entry, const std::string& condition) {
    const ir::Module& module = unit.module;
    std::vector<std::string> function_names =
        ir::transformed(module.functions, [&](const ir::Function& function) {
          return function.builtin != nullptr
                     ? Helpers::name_of(*function.builtin, function.parameters[0]->type)
                     : function_name(function.name + unit.suffix);
        });
    Names outer = file_names_;
    // A variable may have a kernel's name, as no kernel is ever called.
    for (const std::string& kernel : kernel_names_) outer.release(kernel);
    Names names = outer;
    const bool is_readable = unit.comments != nullptr;
    const Interface interface(module, names, file_scope_, is_readable);
    entry.local_bytes = interface.local_bytes();
    ExpressionPrinter expressions(module, interface, unit.target, helpers_);
    const ModuleContext context{module,
                                interface,
                                helpers_,
                                expressions,
                                function_names,
                                unit.comments,
                                is_readable ? find_nested_calls(module) : std::set<const ir::Stmt*>()};
    const auto docstring_of = [&](const SourceSpan& definition) {
      return is_readable ? CommentCursor(*unit.comments).docstring_of(definition)
                         : std::vector<std::string>();
    };

    for (int id = 0; id < std::ssize(module.functions); ++id) {
      if (module.functions[id].builtin == nullptr || helpers_.has(function_names[id])) continue;
      const auto [heading, body] = print_function(context, id, {});
      helpers_.add(function_names[id], heading,
                   fmt::format("// {}\n{}\n{{\n{}}}\n", module.functions[id].comment, heading, body));
    }

    std::string prototypes;
    std::string functions;
    std::map<std::string, int> by_text;
    for (int id = 0; id < std::ssize(module.functions) && module.functions[id].builtin == nullptr; ++id) {
      const auto [heading, body] = print_function(context, id, outer.inner_scope());
      // Versions of a function may differ only in what the frontend knew of their arguments.
      std::string text = module.functions[id].name + heading.substr(heading.find('('));
      std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
      text += body;
      if (const auto [twin, is_new] = by_text.try_emplace(text, id);
          !is_new && !module.functions[id].external &&
          module.functions[twin->second].results == module.functions[id].results) {
        function_names[id] = function_names[twin->second];
        continue;
      }
      prototypes += heading + ";\n";
      if (module.functions[id].external) {
        externs_.add(module, id, interface, heading.substr(0, heading.find('(')), condition);
      } else {
        functions += fmt::format("\n{}{}\n{{\n{}}}\n", comment_lines(docstring_of(module.functions[id].span)),
                                 heading, body);
      }
    }
    const std::vector<Interface::Entry> parameters = interface.entries();
    for (const Interface::Entry& each : parameters) entry.parameters.push_back(each.parameter);
    std::string kernel;
    if (is_readable) {
      kernel = comment_lines(unit.comment) + comment_lines(docstring_of(module.span)) +
               comment_lines(unit.describe_call());
    } else {
      for (const std::string& sentence : unit.comment) kernel += "// " + comment_text(sentence) + "\n";
    }
    kernel += signature("kernel void " + entry.name, parameters, is_readable) + "\n{\n";
    const std::vector<std::string> prologue = interface.prologue();
    for (const std::string& line : prologue) kernel += "    " + line + "\n";
    kernel += (prologue.empty() ? "" : "\n") +
              print_body(context, module.body, {}, {}, names, {file_scope_, expressions, interface}) + "}\n";
    prototypes = helpers_.take_prototypes() + prototypes;
    return prototypes + (prototypes.empty() ? "" : "\n") + kernel + functions;
  }

  /// Its heading and its body.
  std::pair<std::string, std::string> print_function(const ModuleContext& context, int id, Names names) {
    const ir::Function& function = context.module.functions[id];
    const std::vector<Interface::Entry> handed = context.interface.entries_for(id);
    for (const Interface::Entry& entry : handed) names.take(entry.parameter.name);
    StructValues structs(file_scope_, context.expressions, context.interface);
    std::vector<Interface::Entry> parameters;
    std::span<const ir::Expr> variables = function.parameters;
    for (const ir::Form& form : parameter_forms(context.module, function)) {
      const std::string name = names.take(form.name);
      parameters.push_back(
          {{}, structs.bind(name, form, variables.first(form.count_numbers())) + " " + name});
      variables = variables.subspan(form.count_numbers());
    }
    Results results{result_forms(function)};
    std::string returned = "void";
    std::span<const ir::Type> numbers = function.results;
    for (const ir::Form& form : results.forms) {
      const std::string type = structs.type_of(form, numbers.first(form.count_numbers()));
      numbers = numbers.subspan(form.count_numbers());
      if (&form == results.forms.data()) {
        returned = type;
      } else {
        parameters.push_back({{}, type + "* " + results.outputs.emplace_back(names.take(form.name))});
      }
    }
    parameters.insert(parameters.end(), handed.begin(), handed.end());
    return {signature(fmt::format("static {} {}", returned, context.function_names[id]), parameters,
                      context.comments != nullptr),
            print_body(context, function.body, function.parameters, results, std::move(names),
                       std::move(structs))};
  }

  std::vector<std::string> kernel_names_;
  Names file_names_;
  FileScope file_scope_{file_names_};
  std::set<std::string> capitals_;
  std::set<std::string> users_names_;
  Helpers helpers_;
  Externs externs_;
};

}  // namespace

std::string emit(const std::vector<Unit>& units, FloatRules rules) {
  return ProgramPrinter().run(units, rules);
}

}  // namespace pyker::codegen
