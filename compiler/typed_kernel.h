// From a typed kernel to OpenCL C: the order of the passes, and which variants are made. Needs no device.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "abi/manifest.h"
#include "compiler/pipeline.h"
#include "frontend/environment.h"

namespace pyker::compiler {

/// A kernel tuned for one kind of launch.
struct Variant : Outcome {
  /// A whole OpenCL C program with one kernel function.
  std::string source;
  /// For a native target, unless it has externs. `entry_point` then describes this.
  std::string llvm_ir;
  abi::EntryPoint entry_point;
  /// What the passes would have liked to assume, but was false of the sample launch. A launch for which one
  /// of these holds may run this variant, but deserves a better one.
  std::vector<abi::Formula> missed;
  /// Some of the source is the user's own OpenCL C.
  bool has_externs = false;
};

/// A kernel for one combination of argument types. Immutable, so threads may share it.
class TypedKernel {
 public:
  /// Throws frontend::CompileError. The environment is not used afterwards.
  TypedKernel(frontend::Environment& environment, int function,
              const std::vector<frontend::Object>& arguments, const frontend::Options& options,
              const abi::PassSettings& settings);

  /// Takes IR that is lowered already.
  TypedKernel(ir::Module module, const frontend::Options& options, abi::PassSettings settings,
              bool is_users_kernel = false);

  const std::string& name() const { return module_->name; }
  /// The signature covers every argument number that the frontend was given, used or not.
  const abi::Signature& signature() const { return signature_; }
  const ir::Module& module() const { return *module_; }
  const frontend::Options& options() const { return options_; }
  const abi::PassSettings& settings() const { return settings_; }
  /// Whether it was lowered from a function, and not built by pyker or from a loop.
  bool is_users_kernel() const { return is_users_kernel_; }

  /// With a module that a pass has made from this one's, and the same signature.
  TypedKernel rewritten(ir::Module module) const;

  /// Throws frontend::LimitError unless this thread has the stack to run passes on the module.
  void require_stack() const;

  /// The IR as text.
  std::string listing() const;

  /// The variant that assumes all that is useful and true of `sample`; its guards hold for `sample`.
  /// Guards and `missed` read integers, bools and floats among the scalar arguments, and any other input.
  /// Target::Any gives the plain translation, with no tuning and no guards.
  /// A `width` other than 0 overrides the settings'.
  Variant tune(const ir::Target& target, const abi::LaunchFacts& sample, int width = 0) const;

  /// The variant for `target` with no guards, for launches with `rank` dimensions.
  Variant tune_for_any_launch(const ir::Target& target, int rank) const;

 private:
  std::shared_ptr<const ir::Module> module_;
  std::size_t stack_bytes_ = 0;
  frontend::Options options_;
  abi::PassSettings settings_;
  abi::Signature signature_;
  bool is_users_kernel_ = false;
};

/// One specialisation to put in a .cl file.
struct FileRequest {
  const TypedKernel* kernel = nullptr;
  /// The number of dimensions that the tuned entry points serve; 0 to go by the ids that the kernel reads.
  int launch_rank = 0;
  /// With the bound work sizes.
  const abi::Specialisation* description = nullptr;
  /// If it is set, the plain entry point comes from this: see compiler/structured_kernel.h.
  const TypedKernel* structured = nullptr;
  /// The kernel is one step of a whole function.
  bool is_step = false;
};

struct CompiledFile {
  /// With the plain entry points, and with the others.
  std::string source;
  std::string tuned_source;
  /// Each request's entry points, in the order that abi::Specialisation describes.
  std::vector<std::vector<abi::EntryPoint>> entry_points;
};

/// The .cl files for the specialisations of one kernel. If it `tunes`, that is for the likeliest launches on
/// CPUs and GPUs.
CompiledFile compile_file(const std::vector<FileRequest>& requests, bool tunes);

}  // namespace pyker::compiler
