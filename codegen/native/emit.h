// Prints lowered IR as LLVM IR, and describes how to launch it.
//
// The text names no processor, so a package may hold it. A maths function of scalars is the C library's. One
// of vectors is declared as `@pyker.NAME.vLANESfBITS`, for whoever compiles the text to define.
#pragma once

#include <map>
#include <set>
#include <string>

#include "abi/launch.h"
#include "codegen/float_rules.h"
#include "ir/module.h"

namespace pyker::codegen::native {

/// The module is tuned for a CPU and for launches of `entry.launch_rank`, so it has no barrier, and calls
/// only helpers. The text defines one abi::NativeKernel. `entry` gets the parameters, work sizes and error
/// sites.
std::string emit(ir::Module module, FloatRules rules, abi::EntryPoint& entry);

/// Prints a whole program and its native kernels as one text.
class ProgramEmitter {
 public:
  explicit ProgramEmitter(FloatRules rules) : rules_(rules) {}

  /// The kernel is as for `emit`. Gives the number by which a Share calls it, and fills in `parameters`.
  int add_kernel(ir::Module kernel, std::vector<abi::Parameter>& parameters);
  /// The text, whose abi::NativeKernel is the host code.
  std::string finish(ir::Module host, abi::EntryPoint& entry);

 private:
  FloatRules rules_;
  std::string text_;
  std::set<std::string> declarations_;
  /// By their text.
  std::map<std::string, int> kernels_;
};

}  // namespace pyker::codegen::native
