// The kernels of a file, and what their decorators ask for.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "abi/manifest.h"
#include "aot/report.h"
#include "aot/source/file_environment.h"
#include "frontend/lower.h"

namespace pyker::aot {

inline constexpr std::array<std::string_view, 3> kWorkSizeNames{"global_work_size", "local_work_size",
                                                                "global_work_offset"};

/// The value of one `@bind`.
struct BoundSize {
  ScopedExpr value;
  /// The kernel's parameters that `value` can name.
  std::vector<std::string> parameters;
  /// The other names that are local to `value`.
  std::vector<frontend::NamedObject> constants;
  SourceSpan place;
  /// The tree that holds `value`, if that was given as a string.
  std::shared_ptr<const syntax::Module> parsed_string;
};

struct KernelDefinition {
  std::string name;
  int function = 0;
  const syntax::Stmt* definition = nullptr;
  frontend::Options options;
  /// In the order of kWorkSizeNames.
  std::array<std::optional<BoundSize>, 3> sizes;
  /// What the text leaves unclear or has wrong. `definition` may then be null.
  Report errors;
};

/// The kernels that importing the input would leave among its globals, in the order of the file.
std::vector<KernelDefinition> find_kernels(FileEnvironment& environment);

/// The globals that are whole functions, offloaded or vectorized ones, or classes with such methods or with
/// kernels: all for which a package needs live objects.
std::vector<std::pair<std::string, SourceSpan>> find_live_globals(FileEnvironment& environment);

/// Reports the decorated definitions that are neither among `kernels` nor at module level. Those
/// that only running the file would make are errors.
void report_left_out(FileEnvironment& environment, const std::vector<KernelDefinition>& kernels,
                     Report& report);

/// For an expression of the kernel's parameters. Throws frontend::CompileError, at `place`.
BoundSize size_from_text(const KernelDefinition& kernel, const std::string& text, const SourceSpan& place);

/// The options of `@offload`, or of a call of it. Throws frontend::CompileError.
frontend::Options read_offload_options(FileEnvironment& environment, const syntax::Stmt& function,
                                       ScopedExpr decorator);

/// Fills in the bound work sizes of `result`. Throws frontend::CompileError.
void lower_bound_sizes(frontend::Environment& environment, const KernelDefinition& kernel,
                       const std::vector<frontend::Object>& arguments, abi::Specialisation& result);

}  // namespace pyker::aot
