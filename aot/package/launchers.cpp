#include "aot/package/launchers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "aot/launch_keywords.h"
#include "aot/python_text.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

using Kind = syntax::Parameter::Kind;

// The fields are the names of the function, of NumPy, of the built-ins and of pyker, any of which a kernel
// may hide.
constexpr const char* kConverter = R"(

def {0}(kind, value):
    """Give a number its annotated type, unless it is of a wider kind."""
    if value.__class__ is kind:
        return value
    if {2}.isinstance(value, {3}.ndarray):
        from pyker.numpy import isscalar

        value = value.get()[()] if isscalar(value) else value
    number = value.item() if {2}.isinstance(value, {1}.generic) else value
    fits = {2}.isinstance(number, {2}.int | {2}.float) and {1}.result_type(kind, number) == kind
    if not fits:
        return value
    return kind(number if {2}.issubclass(kind, {1}.integer) else value)
)";

class LauncherWriter {
 public:
  explicit LauncherWriter(const std::vector<Launcher>& launchers) : launchers_(launchers) {
    for (const Launcher& launcher : launchers) {
      taken_.insert(launcher.name);
      for (const auto& parameter : launcher.definition->parameters) taken_.insert(parameter.name);
    }
  }

  std::string write(const std::string& source_name) {
    const std::string os = private_name("os");
    const std::string pyker = private_name("pyker");
    const std::string kernels = private_name("kernels");
    std::vector<std::string> exported;
    std::string handles;
    std::string functions;
    for (const Launcher& launcher : launchers_) {
      const std::string handle = private_name("launch_" + launcher.name);
      exported.push_back('"' + launcher.name + '"');
      handles += fmt::format("{} = {}[\"{}\"]\n", handle, kernels, launcher.name);
      functions += "\n\n" + function(launcher, handle);
    }
    std::string text = fmt::format("{}\n# ruff: noqa\n# fmt: off\n{}\n\n", kLauncherMark,
                                   docstring("Launchers for the kernels of " + source_name + "."));
    if (!converter_.empty()) {
      text += fmt::format("import builtins as {}\n", builtins());
      functions.insert(0, fmt::format(kConverter, converter_, numpy(), builtins(), pyker));
    }
    text += fmt::format("import os as {}\n\n", os);
    if (!numpy_.empty()) text += fmt::format("import numpy as {}\n", numpy_);
    text += fmt::format("import pyker as {}\n\n__all__ = [{}]\n\n", pyker, join(exported));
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

  std::string literal(const frontend::Object& number) {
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

  std::string function(const Launcher& launcher, const std::string& handle) {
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
      header.push_back(parameter.name + (fallback ? "=" + literal(*fallback) : ""));
      arguments.push_back(parameter.name);
      const bool is_last_of_kind =
          index + 1 == parameters.size() || parameters[index + 1].kind != parameter.kind;
      if (parameter.kind == Kind::PositionalOnly && is_last_of_kind) header.emplace_back("/");
    }
    std::vector<std::string> keywords;
    std::vector<std::string> forwarded = arguments;
    for (const std::string_view keyword : kLaunchKeywords) {
      if (std::ranges::find(arguments, keyword) != arguments.end()) continue;
      if (launcher.is_task && keyword != "device") continue;
      begin_keywords();
      header.push_back(fmt::format("{}=None", keyword));
      keywords.emplace_back(keyword);
      forwarded.push_back(fmt::format("{0}={0}", keyword));
    }

    std::string text = fmt::format("def {}({}):\n", launcher.name, join(header));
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
    if (!keywords.empty()) {
      // Passing no keywords saves the common call a dictionary.
      text += fmt::format("    if {} is None:\n        return {}({})\n", join(keywords, " is "), handle,
                          join(arguments));
    }
    return text + fmt::format("    return {}(\n        {},\n    )\n", handle, join(forwarded, ",\n        "));
  }

  const std::vector<Launcher>& launchers_;
  std::set<std::string> taken_;
  // Empty until they are needed.
  std::string numpy_;
  std::string builtins_;
  std::string converter_;
};

}  // namespace

std::string write_launchers(const std::string& source_name, const std::vector<Launcher>& launchers) {
  return LauncherWriter(launchers).write(source_name);
}

}  // namespace pyker::aot
