// The `__init__.py` of a compiled package.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/environment.h"

namespace pyker::aot {

/// The file's first line, by which pyker knows its own work.
inline constexpr std::string_view kLauncherMark =
    "# Written by `pyker compile`, which will replace this whole folder.";

inline constexpr std::string_view kCarriedFolder = "_python";

/// A global array that a kernel reads, and of which the package holds a copy.
struct Table {
  /// Its name in the carried module.
  std::string carried_name;
  abi::Shape shape;
  /// In C order.
  std::string bytes;
};

/// Neighbours with one `name` share a Python function, which takes the first whose `test` holds.
struct Launcher {
  std::string name;
  /// Its name in the manifest.
  std::string kernel;
  const syntax::Stmt* definition = nullptr;
  // One of each for each parameter. A default is a Constant, or a String that names it in the carried module.
  std::vector<std::optional<frontend::Object>> defaults;
  std::vector<std::optional<abi::ArgumentType>> annotations;
  /// The number of its argument; -1 if it is no single number or array.
  std::vector<int> positions;
  bool is_task = false;
  bool is_program = false;
  /// Python expressions of the parameters. With no `test` or `leaves`, the arguments are just the parameters.
  std::string test;
  std::vector<std::string> leaves;
  /// The last arguments.
  std::vector<Table> tables;
  /// Those that it was compiled for.
  std::vector<abi::Signature> signatures;
};

/// The user's own Python, as far as launchers need it.
struct CarriedPython {
  /// The dotted name, within the package, of the input's copy.
  std::string module;
  std::map<std::string, std::string> files;
  /// Its globals that the package has too.
  std::vector<std::string> exports;
};

std::string write_launchers(const std::string& source_name, const std::vector<Launcher>& launchers,
                            const CarriedPython& carried);

}  // namespace pyker::aot
