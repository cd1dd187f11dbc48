#include "aot/package/c_launchers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>

#include "abi/log_sites.h"
#include "aot/files.h"
#include "aot/package/c_text.h"
#include "runtime/launch/packaged_kernel.h"
#include "support/system_files.h"

namespace pyker::aot {
namespace {

using abi::DType;

// The fields are the mark, the comment, the guard and the declarations.
constexpr const char* kHeader = R"({0}
{1}#ifndef {2}
#define {2}

#include <pyker.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {{
#endif
{3}
#ifdef __cplusplus
}}
#endif

#endif
)";

std::string in_capitals(std::string_view text) {
  std::string capitals(text);
  for (char& letter : capitals) {
    if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
  }
  return capitals;
}

/// A float16 is passed as a double, so that it is rounded only once.
std::string c_type(DType dtype) {
  if (dtype == DType::Bool) return "bool";
  if (abi::is_float(dtype)) return dtype == DType::Float32 ? "float" : "double";
  return fmt::format("{}_t", abi::name_of(dtype));
}

std::string value_of(const abi::ArgumentType& type, const std::string& name) {
  if (type.is_array()) return fmt::format("pyker_array_value({})", name);
  const char* maker = abi::is_float(type.dtype)      ? "real"
                      : abi::is_unsigned(type.dtype) ? "unsigned"
                                                     : "integer";
  return fmt::format("pyker_{}_value(PYKER_VALUE_{}, PYKER_{}, {})", maker, type.weak ? "PYTHON" : "NUMPY",
                     in_capitals(abi::name_of(type.dtype)), name);
}

/// The type of a result that may have any of these dtypes, and the expression that gets it from `value`.
std::pair<std::string, std::string> unpack(const std::vector<DType>& dtypes, const std::string& value) {
  if (dtypes.empty()) return {"pyker_array*", fmt::format("(pyker_array*){}.as.array", value)};
  if (dtypes.size() > 1 && !std::ranges::all_of(dtypes, abi::is_float)) return {"pyker_value", value};
  const DType dtype = dtypes.size() > 1 ? DType::Float64 : dtypes.front();
  const char* member = abi::is_float(dtype)      ? "real"
                       : abi::is_unsigned(dtype) ? "unsigned_integer"
                                                 : "integer";
  return {c_type(dtype), fmt::format("({}){}.as.{}", c_type(dtype), value, member)};
}

/// The types that set each specialisation apart. Parameters whose types vary together count once.
std::vector<std::string> suffixes_for(const std::vector<abi::Signature>& all) {
  std::vector<std::string> suffixes(all.size());
  std::vector<std::vector<std::string>> listed;
  for (std::size_t index = 0; index < runtime::callers_arguments(all.front()).size(); ++index) {
    const auto type_in = [&](const abi::Signature& one) { return one.arguments[index].type; };
    const bool has_one_rank = std::ranges::all_of(
        all, [&](const abi::Signature& one) { return type_in(one).rank == type_in(all.front()).rank; });
    std::vector<std::string> words;
    for (const abi::Signature& one : all) {
      const abi::ArgumentType type = type_in(one);
      std::string& word = words.emplace_back(type.weak ? abi::to_string(type) : abi::name_of(type.dtype));
      if (type == abi::ArgumentType{DType::Bool}) word = "bool8";
      if (type.is_array() && !has_one_rank) word += fmt::format("_{}d", type.rank);
    }
    if (std::ranges::count(words, words.front()) == std::ssize(words) ||
        std::ranges::count(listed, words) > 0)
      continue;
    for (std::size_t which = 0; which < all.size(); ++which) suffixes[which] += "_" + words[which];
    listed.push_back(std::move(words));
  }
  return suffixes;
}

/// Without the indentation that its later lines share.
std::string docstring_of(const syntax::Stmt& definition) {
  const syntax::Stmt& first = definition.body.front();
  if (first.kind != syntax::Stmt::Kind::Expression || first.value.kind != syntax::Expr::Kind::String)
    return "";
  std::string text = first.value.text;
  constexpr std::size_t kNone = std::string::npos;
  std::size_t margin = kNone;
  for (std::size_t end = text.find('\n'); end != kNone; end = text.find('\n', end + 1)) {
    const std::size_t start = text.find_first_not_of(" \t", end + 1);
    if (start != kNone && text[start] != '\n') margin = std::min(margin, start - end - 1);
  }
  for (std::size_t end = text.find('\n'); end != kNone; end = text.find('\n', end + 1))
    text.erase(end + 1, std::min(margin, text.find_first_not_of(" \t", end + 1) - end - 1));
  return text.erase(0, text.find_first_not_of(" \t\n"));
}

/// `opening`, then the items, on as many lines as they need.
std::string wrapped(const std::string& opening, const std::vector<std::string>& items) {
  constexpr std::size_t kWidth = 100;
  std::string text = opening;
  std::size_t column = text.size();
  for (const std::string& item : items) {
    const bool fits = column + item.size() + 4 <= kWidth;
    const bool is_first = &item == items.data();
    text += fmt::format("{}{}{}", is_first ? "" : ",", !fits ? "\n    " : is_first ? "" : " ", item);
    column = (fits ? column + 2 : 4) + item.size();
  }
  return text;
}

struct Function {
  const Launcher* launcher = nullptr;
  abi::Signature signature;
  /// The dtypes that each may have; none for an array.
  std::vector<std::vector<DType>> results;
  std::string name;
  bool has_suffix = false;
};

/// Declares the array `name`, and gives the call that makes it.
std::string wrap_table(const Table& table, DType dtype, const std::string& name, CNames& names,
                       std::string& body) {
  const std::string data = names.claim(name + "_bytes");
  const std::string shape = names.claim(name + "_shape");
  std::vector<std::uint64_t> words(table.bytes.size() / sizeof(std::uint64_t) + 1);
  std::memcpy(words.data(), table.bytes.data(), table.bytes.size());
  std::vector<std::string> items;
  for (const std::uint64_t word : words) items.push_back(fmt::format("{:#x}U", word));
  std::vector<std::string> lengths;
  for (const std::int64_t length : table.shape) lengths.push_back(std::to_string(length));
  if (lengths.empty()) lengths.emplace_back("0");
  body += wrapped(fmt::format("  static uint64_t {}[] = {{", data), items) + "};\n";
  body += wrapped(fmt::format("  static const int64_t {}[] = {{", shape), lengths) + "};\n";
  body += fmt::format("  pyker_array* {} = NULL;\n", name);
  return fmt::format("pyker_array_wrap_host({}, PYKER_{}, {}, {}, &{})", data,
                     in_capitals(abi::name_of(dtype)), table.shape.size(), shape, name);
}

void write_function(const Function& function, std::string& declarations, std::string& definitions) {
  const std::span<const abi::Argument> given = runtime::callers_arguments(function.signature);
  CNames names;
  std::vector<std::string> parameters;
  std::string values;
  std::vector<std::string> steps;
  const Launcher& launcher = *function.launcher;
  const std::size_t first_table = given.size() - launcher.tables.size();
  for (const abi::Argument& argument : given.first(first_table)) {
    const std::string name = names.claim_parameter(argument.name);
    parameters.push_back((argument.type.is_array() ? "const pyker_array*" : c_type(argument.type.dtype)) +
                         " " + name);
    values += fmt::format("      {},\n", value_of(argument.type, name));
    if (!argument.type.is_array()) continue;
    steps.push_back(fmt::format("pyker_array_expect({}, PYKER_{}, {}, {})", name,
                                in_capitals(abi::name_of(argument.type.dtype)), argument.type.rank,
                                c_string(fmt::format("'{}' of {}()", argument.name, function.name))));
  }
  std::string body;
  std::string releases;
  std::vector<std::pair<std::size_t, std::string>> tables;
  for (std::size_t index = first_table; index < given.size(); ++index) {
    const std::string& name = tables.emplace_back(index, names.claim("table")).second;
    steps.push_back(
        wrap_table(launcher.tables[index - first_table], given[index].type.dtype, name, names, body));
    values += "      pyker_array_value(NULL),\n";
    releases += fmt::format("  pyker_array_release({});\n", name);
  }
  const std::string package = names.claim("package");
  const std::string options = names.claim("options");
  const std::string arguments = given.empty() ? "NULL" : names.claim("arguments");
  const std::string results = function.results.empty() ? "NULL" : names.claim("results");
  const std::string status = names.claim("status");
  const std::size_t count = function.results.size();
  std::string stores;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string name = names.claim(count == 1 ? "result" : fmt::format("result{}", index));
    const auto [type, value] = unpack(function.results[index], fmt::format("{}[{}]", results, index));
    parameters.push_back(fmt::format("{}* {}", type, name));
    stores += fmt::format("  if ({0} != NULL) *{0} = {1};\n", name, value);
    if (function.results[index].empty()) stores += fmt::format("  else pyker_array_release({});\n", value);
  }
  parameters.insert(parameters.begin(), "const pyker_package* " + package);
  parameters.push_back("const pyker_launch_options* " + options);
  const std::string prototype = wrapped("pyker_status " + function.name + "(", parameters) + ")";

  const std::string described = runtime::describe_call(launcher.name, function.signature);
  declarations +=
      fmt::format("\n{}{};\n", c_comment(described + "\n\n" + docstring_of(*launcher.definition)), prototype);

  if (!given.empty())
    body += fmt::format("  {}pyker_value {}[] = {{\n{}  }};\n", tables.empty() ? "const " : "", arguments,
                        values);
  const std::string common =
      fmt::format("{}, {}, {}, {}, {}", package, c_string(launcher.kernel), arguments, given.size(), options);
  const std::string call = launcher.is_task || launcher.is_program
                               ? fmt::format("pyker_run_{}({}, {}, {})",
                                             launcher.is_task ? "task" : "function", common, results, count)
                               : fmt::format("pyker_launch({})", common);
  if (count > 0) body += fmt::format("  pyker_value {}[{}];\n", results, count);
  // Or the launch would choose another specialisation, whose results have other types.
  steps.push_back(call);
  body += fmt::format("  pyker_status {} = {};\n", status, steps.front());
  for (const std::string& step : std::span(steps).subspan(1)) {
    for (const auto& [index, name] : tables) {
      if (&step == &steps.back()) body += fmt::format("  {}[{}].as.array = {};\n", arguments, index, name);
    }
    body += fmt::format("  if ({0} == PYKER_OK) {0} = {1};\n", status, step);
  }
  body += releases;
  if (count > 0) body += fmt::format("  if ({0} != PYKER_OK) return {0};\n{1}", status, stores);
  body += fmt::format("  return {};\n", status);
  definitions += fmt::format("\n{} {{\n{}}}\n", prototype, body);
}

void add_functions(const std::string& prefix, const Launcher& launcher, std::vector<Function>& functions,
                   std::vector<std::string>& notes) {
  const std::vector<std::string> suffixes = suffixes_for(launcher.signatures);
  const std::string word = c_word(launcher.kernel);
  for (std::size_t index = 0; index < suffixes.size(); ++index) {
    const abi::Signature& signature = launcher.signatures[index];
    const std::vector<abi::LogSite> sites = abi::read_log_sites(signature.log);
    const std::string unprintable = abi::unprintable_part(sites);
    abi::FlatResults results = abi::flatten_results(sites);
    if (unprintable.empty() && results.obstacle.empty()) {
      functions.push_back({&launcher, signature, std::move(results.dtypes),
                           fmt::format("{}_{}{}", prefix, word.empty() ? "kernel" : word, suffixes[index]),
                           !suffixes[index].empty()});
    } else {
      notes.push_back(
          fmt::format("{} has no launcher in C: it {}, which only its Python launcher can do",
                      runtime::describe_call(launcher.name, signature),
                      unprintable.empty() ? "returns " + results.obstacle : "prints " + unprintable));
    }
  }
}

void add_program(const std::string& prefix, const Launcher& launcher, const abi::PackagedProgram& program,
                 std::vector<Function>& functions, std::vector<std::string>& notes) {
  std::vector<abi::Signature> signatures;
  for (const abi::ProgramSpecialisation& each : program.specialisations)
    signatures.push_back(each.signature());
  const std::vector<std::string> suffixes = suffixes_for(signatures);
  const std::string word = c_word(launcher.name);
  for (std::size_t index = 0; index < suffixes.size(); ++index) {
    Function function{&launcher,
                      signatures[index],
                      {},
                      fmt::format("{}_{}{}", prefix, word.empty() ? "function" : word, suffixes[index]),
                      !suffixes[index].empty()};
    std::set<std::vector<std::vector<DType>>> kinds;
    for (const abi::Step& step : program.specialisations[index].steps) {
      std::vector<std::vector<DType>> results;
      for (const abi::ProgramResult& result : step.results)
        results.push_back(result.type.is_array() ? std::vector<DType>() : std::vector{result.type.dtype});
      if (!results.empty()) kinds.insert(function.results = results);
    }
    if (kinds.size() <= 1) {
      functions.push_back(std::move(function));
    } else {
      notes.push_back(
          runtime::describe_call(launcher.name, signatures[index]) +
          " has no typed launcher in C, since its results differ in type: call pyker_run_function");
    }
  }
}

}  // namespace

std::string c_package_name(const std::string& source_name) {
  constexpr std::size_t kLongestStem = 200;
  std::string word = c_word(c_word(system::path_of(source_name).stem().string()).substr(0, kLongestStem));
  if (word.empty() || (word.front() >= '0' && word.front() <= '9')) word.insert(0, "kernels");
  return word + "_cl";
}

CLaunchers write_c_launchers(const std::string& source_name, const std::vector<Launcher>& launchers,
                             const std::vector<Launcher>& program_launchers,
                             const std::vector<abi::PackagedProgram>& programs) {
  const std::string name = c_package_name(source_name);
  CLaunchers written;
  std::vector<Function> functions;
  for (const Launcher& launcher : launchers) add_functions(name, launcher, functions, written.notes);
  for (std::size_t index = 0; index < programs.size(); ++index)
    add_program(name, program_launchers[index], programs[index], functions, written.notes);
  // A name that the user chose has a better claim than one that a suffix has made.
  CNames names;
  const std::string guard = names.claim(in_capitals(name) + "_H");
  for (const bool has_suffix : {false, true}) {
    for (Function& function : functions) {
      if (function.has_suffix == has_suffix) function.name = names.claim(function.name);
    }
  }

  std::string declarations;
  written.source = fmt::format("{}\n#include \"{}.h\"\n", kCLauncherMark, name);
  for (const Function& function : functions) write_function(function, declarations, written.source);
  const std::string comment = c_comment(fmt::format(
      "Launchers for the kernels of {}. Each takes the package that pyker_package_load gives for\nthis "
      "folder. Its options, and the places for a task's results, may be NULL.",
      source_name));
  written.header = fmt::format(kHeader, kCLauncherMark, comment, guard, declarations);
  return written;
}

}  // namespace pyker::aot
