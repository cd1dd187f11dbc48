#include "cli/clang/python_module.h"

#include <fmt/core.h>

#include <algorithm>

#include "aot/launch_keywords.h"
#include "aot/python_text.h"
#include "cli/clang/obstacles.h"
#include "cli/clang/protocol.h"
#include "cli/clang/python_names.h"
#include "frontend/syntax/unicode.h"
#include "support/system_files.h"
#include "support/words.h"

namespace pyker::cli {
namespace {

using Kind = CType::Kind;
using Passed = CParameter::Passed;
using Words = std::vector<std::string>;

// The program checks only a struct's size, which leaves room for a wrong layout.
constexpr const char* kRecordCheck = R"(

def {0}(name: {1}.str, value: {2}.Any, dtype: {3}.dtype[{3}.void]) -> None:
    if {1}.getattr(value, "dtype", dtype) != dtype:
        raise {1}.TypeError(f"{{name}} must have the dtype {{dtype}}, not {{value.dtype}}")
)";

bool is_record(const CParameter& parameter) {
  return parameter.type.kind == Kind::Record && parameter.passed != Passed::Local;
}

/// Then parameters that are reordered in the file still get their own values.
bool can_go_by_name(const CFunction& kernel) {
  return std::ranges::none_of(kernel.parameters, [](const CParameter& each) {
    return each.name.empty() || std::ranges::count(aot::kLaunchKeywords, each.name) > 0 ||
           !syntax::is_ascii(each.name);
  });
}

/// The comment above the function, and its heading in C.
std::string docstring_of(const CFunction& function) {
  Words declarations;
  for (const CParameter& parameter : function.parameters) declarations.push_back(parameter.declaration);
  const std::string start =
      fmt::format("{}{} {}(", function.is_kernel ? "__kernel " : "", function.result_spelling, function.name);
  constexpr std::size_t kWidth = 100;
  std::string text = start + join(declarations) + ")";
  if (text.size() > kWidth) text = start + "\n    " + join(declarations, ",\n    ") + ")";
  if (const std::size_t first = function.comment.find_first_not_of(" \t\r\n"); first != std::string::npos) {
    const std::size_t last = function.comment.find_last_not_of(" \t\r\n");
    text = function.comment.substr(first, last + 1 - first) + "\n\n" + text;
  }
  std::string indented;
  for (const char letter : text) {
    if (indented.ends_with('\n') && letter != '\n') indented += "    ";
    indented += letter;
  }
  return "    " + aot::docstring(indented + (text.find('\n') == std::string::npos ? "" : "\n    ")) + "\n";
}

class ModuleWriter {
 public:
  explicit ModuleWriter(const Declarations& declarations) : declarations_(declarations) {}

  PythonModule write(const Origin& origin) && {
    choose_names();
    std::string body;
    for (std::size_t index = 0; index < declarations_.enumerators.size(); ++index) {
      body += fmt::format("{}{} = {}\n", index == 0 ? "\n" : "", enumerator_names_[index],
                          declarations_.enumerators[index].value);
    }
    if (!enumerator_names_.empty()) module_.summary += "  constants " + join(enumerator_names_) + "\n";
    for (std::size_t index = 0; index < declarations_.records.size(); ++index) body += record(index);
    std::string definitions;
    for (const auto& [name, function] : functions_) {
      definitions +=
          "\n\n" + (function->is_kernel ? launcher(name, *function) : extern_stub(name, *function));
    }
    if (checks_records_) body += fmt::format(kRecordCheck, check_, builtins_, typing_, np_);
    module_.text = opening(origin) + body + definitions;
    return std::move(module_);
  }

 private:
  void note(const std::string& place, const std::string& text) {
    module_.notes.push_back(place + ": " + text);
  }

  std::string export_name(const std::string& c_name, const std::string& place) {
    const std::string& name = exported_.emplace_back(globals_.take(c_name));
    if (name != c_name) note(place, fmt::format("{} is called {} in Python", c_name, name));
    return name;
  }

  /// Tags come last, as C lets one share its name with anything else.
  void choose_names() {
    for (const CFunction& function : declarations_.functions) globals_.expect(function.name);
    for (const CEnumerator& enumerator : declarations_.enumerators) globals_.expect(enumerator.name);
    for (const CRecord& record : declarations_.records) {
      globals_.expect(record.tag);
      for (const std::string& name : record.typedefs) globals_.expect(name);
    }

    for (const CFunction& function : declarations_.functions) {
      if (const std::string obstacle = obstacle_to(function); !obstacle.empty()) {
        note(function.place,
             fmt::format("the {} {} is left out: {}", function.is_kernel ? "kernel" : "function",
                         function.name, obstacle));
      } else {
        functions_.emplace_back(export_name(function.name, function.place), &function);
      }
    }
    for (const CEnumerator& enumerator : declarations_.enumerators) {
      enumerator_names_.push_back(export_name(enumerator.name, enumerator.place));
    }
    // Launchers use the dtypes, so their keywords must not hide one.
    for (const char* keyword : aot::kLaunchKeywords) globals_.reserve(keyword);
    for (const CRecord& record : declarations_.records) {
      Words& names = record_names_.emplace_back();
      for (const std::string& name : record.typedefs) names.push_back(export_name(name, record.place));
    }
    for (std::size_t index = 0; index < record_names_.size(); ++index) {
      const CRecord& record = declarations_.records[index];
      if (!record.tag.empty() && std::ranges::count(record.typedefs, record.tag) == 0) {
        record_names_[index].push_back(export_name(record.tag, record.place));
      }
      if (record_names_[index].empty())
        record_names_[index].push_back(globals_.invent(fmt::format("_record{}", index)));
    }

    for (std::string* name :
         {&np_, &npt_, &pk_, &builtins_, &pathlib_, &typing_, &folder_, &program_, &sizes_, &check_})
      *name = globals_.invent(*name);
  }

  std::string path(const std::filesystem::path& path) const {
    const std::string literal = aot::string_literal(path.string());
    return path.is_absolute() ? literal : fmt::format("{}.str({} / {})", builtins_, folder_, literal);
  }

  std::string opening(const Origin& origin) const {
    const auto import = [](std::string_view module, const std::string& name) {
      return fmt::format("import {}{}\n", module, module == name ? "" : " as " + name);
    };
    std::string text = fmt::format(
        "{} It will replace this file, unless you edit it.\n# ruff: noqa\n# fmt: off\n"
        "# mypy: disable-error-code=\"valid-type, empty-body\"\n{}\n\n",
        kImportMark,
        aot::docstring("The kernels, functions and types of " + origin.file.filename().string() + "."));
    text += import("builtins", builtins_) + import("pathlib", pathlib_) + import("typing", typing_) + "\n";
    text += import("numpy", np_) + import("numpy.typing", npt_) + import("pyker", pk_) + "\n__all__ = [\n";
    for (const std::string& name : exported_) text += fmt::format("    \"{}\",\n", name);
    text += "]\n";
    if (functions_.empty()) return text;

    // As Clang read it.
    Words options{"\"-cl-std=CL1.2\""};
    for (const std::string& macro : origin.macros) options.push_back("\"-D\", " + aot::string_literal(macro));
    for (const auto& folder : origin.include_folders) options.push_back("\"-I\", " + path(folder));
    text += fmt::format("\n{} = {}.Path(__file__).resolve().parent\n", folder_, pathlib_);
    text += fmt::format("{} = {}.Program.from_file(\n    {},\n", program_, pk_, path(origin.file));
    text += fmt::format("    options=[\n        {},\n    ],\n", join(options, ",\n        "));
    return text + fmt::format(")\n{}: {}.TypeAlias = int | {}.Sequence[int]\n", sizes_, typing_, typing_);
  }

  /// As NumPy takes it among a dtype's formats.
  std::string field_format(const CType& type) const {
    const std::string element = type.kind == Kind::Record ? record_names_[type.record].front()
                                                          : fmt::format("\"{}\"", abi::name_of(type.dtype));
    Words shape;
    for (const std::uint64_t length : type.shape) shape.push_back(std::to_string(length));
    // Three components take the room of four, and the rows of a field cannot have gaps.
    if (type.components != 0)
      shape.push_back(std::to_string(type.components == 3 && !shape.empty() ? 4 : type.components));
    return shape.empty() ? element
                         : fmt::format("({}, ({}{}))", element, join(shape), shape.size() == 1 ? "," : "");
  }

  std::string record(std::size_t index) {
    const CRecord& record = declarations_.records[index];
    const Words& names = record_names_[index];
    const bool is_named = !record.tag.empty() || !record.typedefs.empty();
    const std::string title = is_named ? names.front() : "an unnamed type";
    Words fields;
    Words formats;
    Words offsets;
    for (const CField& field : record.fields) {
      if (field.type.kind == Kind::Other) {
        note(record.place,
             fmt::format("'{}' of {} has no dtype, and is left as padding", field.declaration, title));
        continue;
      }
      if (field.type.components == 3 && !field.type.shape.empty()) {
        note(record.place,
             fmt::format("'{}' of {} has rows of 4, the last being padding", field.declaration, title));
      }
      fields.push_back(aot::string_literal(field.name));
      formats.push_back(field_format(field.type));
      offsets.push_back(std::to_string(field.offset));
    }
    if (record.fields_overlap) {
      note(record.place,
           fmt::format("the fields of {} overlap in a union, so only NumPy's arrays can hold it", title));
    }
    if (is_named) module_.summary += fmt::format("  dtype {}: {} bytes\n", join(names), record.size);
    std::string text = fmt::format(
        "\n# Aligned to {} on a device.\n{} = {}.dtype({{\n    \"names\": [{}],\n    \"formats\": [{}],\n"
        "    \"offsets\": [{}],\n    \"itemsize\": {},\n}})\n",
        record.alignment, names.front(), np_, join(fields), join(formats), join(offsets), record.size);
    for (std::size_t alias = 1; alias < names.size(); ++alias)
      text += names[alias] + " = " + names.front() + "\n";
    return text;
  }

  /// The annotation that a type checker sees. `int` and `float` are C's keywords, so nothing hides them.
  std::string launcher_annotation(const CParameter& parameter) const {
    const CType& type = parameter.type;
    if (parameter.passed == Passed::Local) return pk_ + ".LocalMemory";
    const std::string scalar = fmt::format("{}.{}", np_,
                                           type.kind == Kind::Number   ? abi::name_of(type.dtype)
                                           : type.kind == Kind::Record ? "void"
                                                                       : "generic");
    if (parameter.passed != Passed::ByValue)
      return fmt::format("{}.ndarray | {}.NDArray[{}]", pk_, npt_, scalar);
    if (type.kind == Kind::Record) return scalar;
    if (type.components != 0) return npt_ + ".ArrayLike";
    return (abi::is_float(type.dtype) ? "float | " : "int | ") + scalar;
  }

  /// None may hide a name that the body uses.
  Words launcher_parameters(const CFunction& kernel) const {
    NameScope scope;
    for (const char* keyword : aot::kLaunchKeywords) scope.reserve(keyword);
    for (const std::string& own : {program_, check_}) scope.reserve(own);
    if (!kernel.group_size.empty()) scope.reserve(np_);
    for (const CParameter& parameter : kernel.parameters) {
      if (is_record(parameter)) scope.reserve(record_names_[parameter.type.record].front());
    }
    return parameter_names(kernel, std::move(scope));
  }

  std::string launcher(const std::string& name, const CFunction& kernel) {
    const Words names = launcher_parameters(kernel);
    const bool goes_by_name = can_go_by_name(kernel);
    std::string heading;
    std::string body;
    std::string arguments;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const CParameter& parameter = kernel.parameters[index];
      heading += fmt::format("    {}: {},\n", names[index], launcher_annotation(parameter));
      const bool is_renamed = names[index] != parameter.name;
      arguments += !goes_by_name ? fmt::format("        {},\n", names[index])
                   : is_renamed  ? fmt::format("        **{{{}: {}}},\n", aot::string_literal(parameter.name),
                                               names[index])
                                 : fmt::format("        {0}={0},\n", names[index]);
      if (!is_record(parameter)) continue;
      checks_records_ = true;
      body += fmt::format("    {0}(\"{1}\", {1}, {2})\n", check_, names[index],
                          record_names_[parameter.type.record].front());
    }
    if (const auto& size = kernel.group_size; !size.empty()) {
      body += fmt::format(
          "    if local_work_size is None:\n        local_work_size = ({}, {}, {})[: "
          "{}.size(global_work_size)]\n",
          size[0], size[1], size[2], np_);
    }
    module_.summary += fmt::format("  kernel {}({})\n", name, join(names));
    return fmt::format(R"(def {0}(
{1}    *,
    global_work_size: {2},
    local_work_size: {2} | None = None,
    global_work_offset: {2} | None = None,
    device: {3}.Any = None,
) -> None:
{4}{5}    {6}[{7}](
{8}        global_work_size=global_work_size,
        local_work_size=local_work_size,
        global_work_offset=global_work_offset,
        device=device,
    )
)",
                       name, heading, sizes_, typing_, docstring_of(kernel), body, program_,
                       aot::string_literal(kernel.name), arguments);
  }

  /// One of pyker's types. Where OpenCL's name for a vector is NumPy's for a number, it is like `float32x16`.
  std::string pyker_type(const CType& type) const {
    const std::string_view element = abi::name_of(type.dtype);
    if (type.components == 0)
      return fmt::format("{}.{}", pk_, type.dtype == abi::DType::Bool ? "bool_" : element);
    const std::string vector = fmt::format("{}{}", abi::storage_name_of(type.dtype), type.components);
    return pk_ + "." + (abi::dtype_named(vector) ? fmt::format("{}x{}", element, type.components) : vector);
  }

  std::string extern_stub(const std::string& name, const CFunction& function) {
    const Words names = parameter_names(function, {});
    Words heading;
    std::string written;
    bool has_arrays = false;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const CParameter& parameter = function.parameters[index];
      const bool is_array = parameter.passed != Passed::ByValue;
      heading.push_back(
          fmt::format("{}: {}{}", names[index], pyker_type(parameter.type), is_array ? "[:]" : ""));
      if (is_array && !parameter.is_const)
        written += fmt::format("{}\"{}\",", written.empty() ? "" : " ", names[index]);
      has_arrays = has_arrays || is_array;
    }
    std::string options = name == function.name ? "" : ", name=" + aot::string_literal(function.name);
    if (has_arrays) options += ", writes=(" + written + ")";
    module_.summary += fmt::format("  extern {}({})\n", name, join(names));
    return fmt::format(
        "@{}.extern({}.source{})\ndef {}({}) -> {}:\n{}", pk_, program_, options, name, join(heading),
        function.result.kind == Kind::Void ? "None" : pyker_type(function.result), docstring_of(function));
  }

  const Declarations& declarations_;
  PythonModule module_;
  NameScope globals_;
  Words exported_;
  std::vector<std::pair<std::string, const CFunction*>> functions_;
  Words enumerator_names_;
  /// Each record has at least one.
  std::vector<Words> record_names_;
  bool checks_records_ = false;
  // The module's own names, which give way to the user's.
  std::string np_ = "np";
  std::string npt_ = "npt";
  std::string pk_ = "pk";
  std::string builtins_ = "builtins";
  std::string pathlib_ = "pathlib";
  std::string typing_ = "typing";
  std::string folder_ = "_folder";
  std::string program_ = "_program";
  std::string sizes_ = "_Sizes";
  std::string check_ = "_check_records";
};

}  // namespace

PythonModule write_python_module(const Declarations& declarations, const Origin& origin) {
  return ModuleWriter(declarations).write(origin);
}

}  // namespace pyker::cli
