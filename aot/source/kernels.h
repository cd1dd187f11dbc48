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
};

/// The kernels that importing the input would leave among its globals, in the order of the file. Errors in
/// their decorators, and notes on the kernels that are left out, go to `report`.
std::vector<KernelDefinition> find_kernels(FileEnvironment& environment, Report& report);

/// The options of `@offload`, or of a call of it. Throws frontend::CompileError.
frontend::Options read_offload_options(FileEnvironment& environment, const syntax::Stmt& function,
                                       ScopedExpr decorator);

/// Fills in the bound work sizes of `result`. Throws frontend::CompileError.
void lower_bound_sizes(FileEnvironment& environment, const KernelDefinition& kernel,
                       const std::vector<frontend::Object>& arguments, abi::Specialisation& result);

}  // namespace pyker::aot
