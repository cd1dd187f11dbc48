// The `__init__.py` of a compiled package.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/environment.h"

namespace pyker::aot {

/// The file's first line, by which pyker knows its own work.
inline constexpr std::string_view kLauncherMark =
    "# Written by `pyker compile`, which will replace this whole folder.";

struct Launcher {
  std::string name;
  const syntax::Stmt* definition = nullptr;
  // One of each for each parameter. A default is a Constant.
  std::vector<std::optional<frontend::Object>> defaults;
  std::vector<std::optional<abi::ArgumentType>> annotations;
  bool is_task = false;
  /// Those that it was compiled for.
  std::vector<abi::Signature> signatures;
};

std::string write_launchers(const std::string& source_name, const std::vector<Launcher>& launchers);

}  // namespace pyker::aot
