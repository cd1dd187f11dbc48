#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdio>

#include "abi/pass_settings.h"
#include "codegen/opencl/quirks/table.h"
#include "ir/print.h"
#include "ir/verify.h"

namespace pyker::compiler {

#ifdef NDEBUG
inline constexpr bool kIsDebugBuild = false;
#else
inline constexpr bool kIsDebugBuild = true;
#endif

/// Runs passes on one module, and between them does what the settings ask.
class PassRunner {
 public:
  PassRunner(ir::Module& module, const abi::PassSettings& settings) : module_(module), settings_(settings) {}

  template <typename Pass, typename... Arguments>
  void operator()(const char* name, Pass&& pass, Arguments&&... arguments) const {
    if (!settings_.skipped.empty() && settings_.skipped.contains(name)) return;
    const auto start = std::chrono::steady_clock::now();
    pass(module_, std::forward<Arguments>(arguments)...);
    if (settings_.dumps) {
      const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
      std::fputs(
          fmt::format("# after {} ({:.3f} ms)\n{}\n", name, taken.count(), ir::to_string(module_)).c_str(),
          stderr);
    }
    if (kIsDebugBuild || settings_.verifies) ir::verify(module_, name);
  }

  void work_around(codegen::Stage stage, const ir::Target& target) const {
    for (const codegen::Workaround& row : codegen::workarounds()) {
      if (row.stage == stage && target.has(row.quirk)) (*this)(row.name, row.pass, target);
    }
  }

 private:
  ir::Module& module_;
  const abi::PassSettings& settings_;
};

}  // namespace pyker::compiler
