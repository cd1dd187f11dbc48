// The user's own OpenCL C, and the functions through which generated code calls it.
#pragma once

#include <string>
#include <vector>

#include "codegen/opencl/interface.h"

namespace pyker::codegen {

/// They end the file, so that the user's macros change nothing that was generated.
class Externs {
 public:
  /// Every name in the module's texts, none of which a generated function may have.
  static std::vector<std::string> names_in(const ir::Module& module);

  /// `heading` is the result's type and the name of the module's function `id`. `condition` is the macro
  /// under which it is declared, if any.
  void add(const ir::Module& module, int id, const Interface& interface, const std::string& heading,
           const std::string& condition);

  std::string definitions() const;

 private:
  /// One for each text.
  std::vector<ir::Extern> distinct_;
  std::string callers_;
};

}  // namespace pyker::codegen
