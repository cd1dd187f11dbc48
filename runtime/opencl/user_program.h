// OpenCL C that a user wrote, whose kernels are launched just as they are.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/array.h"
#include "runtime/program.h"
#include "runtime/work_sizes.h"

namespace pyker::runtime {

struct UserParameter {
  std::string name;
  /// As it is written, with its `*`.
  std::string type;
  /// "global", "constant", "local" or "private".
  std::string space;
  bool is_const = false;
};

/// An array that starts its storage, or else a value's bytes, or else a size of local memory. With none of
/// them, it is a null pointer.
struct UserArgument {
  const Array* array = nullptr;
  std::string bytes;
  std::int64_t local_bytes = 0;
};

class UserProgram {
 public:
  UserProgram(const Device& device, const std::string& source, const std::string& options);

  /// If not, it has no kernels, and the log says why.
  bool is_built() const { return is_built_; }
  const std::string& log() const { return log_; }

  std::vector<std::string> kernel_names() const;
  const std::vector<UserParameter>& parameters_of(const std::string& kernel) const;

  /// It does not wait.
  void launch(const std::string& kernel, std::span<const UserArgument> arguments, WorkSizes sizes) const;

 private:
  struct Kernel {
    std::unique_ptr<KernelFunction> function;
    std::vector<UserParameter> parameters;
    /// Zeros, unless the source demands a shape.
    std::array<std::size_t, 3> group_shape{};
    std::int64_t local_bytes = 0;
  };

  void add_kernel(const std::string& name);
  void check_group(const std::string& name, std::span<const UserArgument> arguments, WorkSizes& sizes) const;

  const Device& device_;
  Owned<cl_program> program_;
  bool is_built_ = false;
  std::string log_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace pyker::runtime
