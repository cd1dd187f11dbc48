#include "aot/package/launchers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <span>
#include <utility>

#include "aot/launch_keywords.h"
#include "aot/python_text.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

using Kind = syntax::Parameter::Kind;

// The fields are the names of the function, of NumPy, of the built-ins, of pyker and of `typing`, any of
// which a kernel may hide.
constexpr const char* kConverter = R"(

def {0}(kind: {4}.Any, value: {4}.Any) -> {4}.Any:
    """Give a number its annotated type, unless it is of a wider kind."""
    if value.__class__ is kind:
        return value
    if {2}.isinstance(value, {3}.ndarray):
        from pyker.numpy import isscalar

        value = value.get()[()] if isscalar(value) else value
    number = value.item() if {2}.isinstance(value, {1}.generic) else value
    fits = {2}.isinstance(number, {2}.int | {2}.float | {2}.complex) and {1}.result_type(kind, number) == kind
    if not fits:
        return value
    return kind(number if {2}.issubclass(kind, {1}.integer) else value)
)";

class LauncherWriter {
 public:
  LauncherWriter(const std::vector<Launcher>& launchers, const CarriedPython& carried)
      : launchers_(launchers), carried_(carried), taken_(carried.exports.begin(), carried.exports.end()) {
    taken_.emplace(kCarriedFolder);
    for (const Launcher& launcher : launchers) {
      taken_.insert(launcher.name);
      for (const auto& parameter : launcher.definition->parameters) taken_.insert(parameter.name);
    }
  }

  std::string write(const std::string& source_name) {
    const std::string os = private_name("os");
    const std::string& pyker = pyker_ = private_name("pyker");
    typing_ = private_name("typing");
    array_ = private_name("NDArray");
    sizes_ = private_name("Sizes");
    const std::string kernels = private_name("kernels");
    std::vector<std::string> exported;
    std::string handles;
    std::string functions;
    for (auto first = launchers_.begin(), last = first; first != launchers_.end(); first = last) {
      std::vector<std::string> own;
      for (; last != launchers_.end() && last->name == first->name; ++last) {
        own.push_back(private_name("launch_" + last->name));
        handles += fmt::format("{} = {}[\"{}\"]\n", own.back(), kernels, last->kernel);
      }
      exported.push_back('"' + first->name + '"');
      functions += "\n\n" + function({first, last}, own);
    }
    for (const std::string& name : carried_.exports) {
      exported.push_back('"' + name + '"');
      imports_ += fmt::format("from .{} import {}\n", carried_.module, name);
    }
    std::string text = fmt::format("{}\n# ruff: noqa\n# fmt: off\n{}\n\n", kLauncherMark,
                                   docstring("Launchers for the kernels of " + source_name + "."));
    if (!converter_.empty())
      functions.insert(0, fmt::format(kConverter, converter_, numpy(), builtins(), pyker, typing_));
    const std::string aliases =
        fmt::format("{0}: {1}.TypeAlias = {2} | {1}.Sequence[{2}] | None\n", sizes_, typing_, builtin("int"));
    if (!builtins_.empty()) text += fmt::format("import builtins as {}\n", builtins_);
    text += fmt::format("import os as {}\nimport typing as {}\n\nimport numpy as {}\nimport pyker as {}\n",
                        os, typing_, numpy(), pyker);
    text += fmt::format("from numpy.typing import NDArray as {}\n{}\n__all__ = [{}]\n\n{}\n", array_,
                        imports_.empty() ? "" : "\n" + imports_, join(exported), aliases);
    text += fmt::format("{} = {}.load_package({}.path.dirname(__file__))\n", kernels, pyker, os);
    return text + handles + functions;
  }

 private:
  /// A name that no kernel or parameter hides.
  std::string private_name(const std::string& word) {
    std::string name = "_" + word;
    while (!taken_.insert(name).second) name += '_';
    return name;
  }

  const std::string& numpy() {
    if (numpy_.empty()) numpy_ = private_name("numpy");
    return numpy_;
  }

  const std::string& builtins() {
    if (builtins_.empty()) builtins_ = private_name("builtins");
    return builtins_;
  }

  std::string carried_value(const std::string& name) {
    std::string& own = carried_names_[name];
    if (!own.empty()) return own;
    own = private_name(name.substr(name.starts_with('_') ? 1 : 0));
    imports_ += fmt::format("from .{} import {} as {}\n", carried_.module, name, own);
    return own;
  }

  std::string literal(const frontend::Object& number) {
    if (number.kind == frontend::Object::Kind::String) return carried_value(number.name);
    const abi::Scalar& value = number.constant;
    std::string text = std::to_string(value.as_integer());
    if (value.type() == abi::DType::Bool) {
      text = value.is_true() ? "True" : "False";
    } else if (value.type() == abi::DType::UInt64) {
      text = std::to_string(static_cast<std::uint64_t>(value.as_integer()));
    } else if (const double real = value.as_real(); !std::isfinite(real)) {
      text = (std::signbit(real) ? "-" : "") + numpy() + (std::isnan(real) ? ".nan" : ".inf");
    } else if (abi::is_float(value.type())) {
      text = fmt::format("{}", real);
      if (text.find_first_of(".e") == std::string::npos) text += ".0";
    }
    return number.type.weak ? text : fmt::format("{}.{}({})", numpy(), abi::to_string(number.type), text);
  }

  std::string builtin(const std::string& name) {
    return taken_.contains(name) ? builtins() + "." + name : name;
  }

  /// All that the parameter takes.
  std::string annotation(std::span<const Launcher> forms, std::size_t index) {
    const Launcher& launcher = forms[0];
    std::vector<abi::ArgumentType> types;
    for (const Launcher& form : forms) {
      // The caller's class need only be like the one that it was compiled for.
      if (form.positions[index] < 0) return typing_ + ".Any";
      for (const abi::Signature& signature : form.signatures)
        types.push_back(signature.arguments[form.positions[index]].type);
    }
    std::vector<std::string> options;
    const auto add = [&](const std::string& option) {
      if (std::ranges::count(options, option) == 0) options.push_back(option);
    };
    for (const abi::ArgumentType type : types) {
      const std::string numpys = fmt::format("{}.{}", numpy(), abi::to_string({type.dtype}));
      if (type.is_array()) add(pyker_ + ".ndarray");
      if (!type.is_array() && (type.weak || launcher.annotations[index]))
        add(builtin(type.dtype == abi::DType::Bool ? "bool" : abi::is_float(type.dtype) ? "float" : "int"));
      if (!type.weak) add(type.is_array() ? fmt::format("{}[{}]", array_, numpys) : numpys);
    }
    return join(options, " | ");
  }

  /// The lines that launch one form, each after `margin`.
  std::string launch(const Launcher& form, const std::string& handle, std::vector<std::string> arguments,
                     const std::vector<std::string>& keywords, const std::string& margin) {
    if (!form.test.empty() || !form.leaves.empty()) arguments = form.leaves;
    for (const Table& table : form.tables) arguments.push_back(carried_value(table.carried_name));
    const std::string call = (form.is_task ? "return " : "") + handle;
    if (keywords.empty()) return fmt::format("{}{}({})\n", margin, call, join(arguments));
    // Passing no keywords saves the common call a dictionary.
    const std::string text = fmt::format("{0}if {1} is None:\n{0}    {2}({3})\n", margin,
                                         join(keywords, " is "), call, join(arguments));
    for (const std::string& keyword : keywords) arguments.push_back(fmt::format("{0}={0}", keyword));
    return text + fmt::format("{0}else:\n{0}    {1}(\n{0}        {2},\n{0}    )\n", margin, call,
                              join(arguments, ",\n        " + margin));
  }

  std::string function(std::span<const Launcher> forms, const std::vector<std::string>& handles) {
    const Launcher& launcher = forms[0];
    const std::vector<syntax::Parameter>& parameters = launcher.definition->parameters;
    std::vector<std::string> header;
    std::vector<std::string> arguments;
    bool has_star = false;
    const auto begin_keywords = [&] {
      if (!std::exchange(has_star, true)) header.emplace_back("*");
    };
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      const syntax::Parameter& parameter = parameters[index];
      if (parameter.kind == Kind::KeywordOnly) begin_keywords();
      const auto& fallback = launcher.defaults[index];
      header.push_back(parameter.name + ": " + annotation(forms, index) +
                       (fallback ? " = " + literal(*fallback) : ""));
      arguments.push_back(parameter.name);
      const bool is_last_of_kind =
          index + 1 == parameters.size() || parameters[index + 1].kind != parameter.kind;
      if (parameter.kind == Kind::PositionalOnly && is_last_of_kind) header.emplace_back("/");
    }
    std::vector<std::string> keywords;
    for (const std::string_view keyword : kLaunchKeywords) {
      if (std::ranges::find(arguments, keyword) != arguments.end()) continue;
      if (launcher.is_task && keyword != "device") continue;
      begin_keywords();
      header.push_back(
          fmt::format("{}: {} = None", keyword, keyword == "device" ? typing_ + ".Any" : sizes_));
      keywords.emplace_back(keyword);
    }

    std::string text = fmt::format("def {}(\n    {},\n) -> {}:\n", launcher.name, join(header, ",\n    "),
                                   launcher.is_task ? typing_ + ".Any" : "None");
    const syntax::Stmt& first = launcher.definition->body.front();
    if (first.kind == syntax::Stmt::Kind::Expression && first.value.kind == syntax::Expr::Kind::String) {
      text += "    " + docstring(first.value.text) + "\n";
    }
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      const std::optional<abi::ArgumentType>& type = launcher.annotations[index];
      if (!type || type->is_array()) continue;
      if (converter_.empty()) converter_ = private_name("as_annotated");
      text += fmt::format("    {0} = {1}({2}.{3}, {0})\n", arguments[index], converter_,
                          type->weak ? builtins() : numpy(), abi::to_string(*type));
    }
    if (launcher.test.empty() && forms.size() == 1)
      return text + launch(launcher, handles[0], arguments, keywords, "    ");
    // One with no test takes whatever is left.
    std::vector<std::string> tests;
    std::string otherwise;
    for (std::size_t index = 0; index < forms.size(); ++index) {
      const std::string lines = launch(forms[index], handles[index], arguments, keywords, "        ");
      if (forms[index].test.empty()) {
        otherwise = lines;
        continue;
      }
      text += fmt::format("    {} {}:\n{}", tests.empty() ? "if" : "elif", forms[index].test, lines);
      tests.push_back(forms[index].test);
    }
    if (otherwise.empty()) {
      const std::string message =
          fmt::format("{}() was compiled only for:\n  {}", launcher.name, join(tests, "\n  "));
      otherwise = fmt::format("        raise {}.TypeError({})\n", builtins(), string_literal(message));
    }
    return text + "    else:\n" + otherwise;
  }

  const std::vector<Launcher>& launchers_;
  const CarriedPython& carried_;
  std::set<std::string> taken_;
  std::map<std::string, std::string> carried_names_;
  std::string imports_;
  std::string pyker_;
  std::string typing_;
  std::string array_;
  std::string sizes_;
  // Empty until they are needed.
  std::string numpy_;
  std::string builtins_;
  std::string converter_;
};

}  // namespace

std::string write_launchers(const std::string& source_name, const std::vector<Launcher>& launchers,
                            const CarriedPython& carried) {
  return LauncherWriter(launchers, carried).write(source_name);
}

}  // namespace pyker::aot
