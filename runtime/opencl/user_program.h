// OpenCL C that a user wrote, whose kernels are launched just as they are.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/array.h"
#include "runtime/opencl/program.h"

namespace pyker::runtime::opencl {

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

struct UserKernel {
  UserKernel(const OpenCLProgram& program, const std::string& name);

  OpenCLKernel function;
  std::vector<UserParameter> parameters;
  /// Zeros, unless the source demands a shape.
  std::array<std::size_t, 3> group_shape{};
  std::int64_t local_bytes = 0;
};

class UserProgram {
 public:
  UserProgram(const Device& device, const std::string& source, const std::string& options);

  /// If not, it has no kernels, and the log says why.
  bool is_built() const { return program_->status == CL_SUCCESS; }
  const std::string& log() const { return program_->log; }

  const std::map<std::string, UserKernel>& kernels() const { return kernels_; }

  /// Does not wait.
  void launch(const std::string& kernel, std::span<const UserArgument> arguments, WorkSizes sizes) const;

 private:
  void check_group(const std::string& name, std::span<const UserArgument> arguments, WorkSizes& sizes) const;

  const Device& device_;
  std::unique_ptr<OpenCLProgram> program_;
  std::map<std::string, UserKernel> kernels_;
};

}  // namespace pyker::runtime::opencl
