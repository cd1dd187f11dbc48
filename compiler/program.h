// From a whole function to machine code and kernels: the order of a program's passes. Needs no device.
#pragma once

#include <map>

#include "abi/pass_settings.h"
#include "frontend/program/lower_program.h"
#include "ir/analysis/program/serial_part.h"
#include "ir/passes/program/kernels/device.h"
#include "ir/target.h"

namespace pyker::compiler {

/// A program for one kind of device.
struct CompiledProgram {
  /// The host code, and for the native device the kernels too.
  std::string llvm_ir;
  abi::EntryPoint entry_point;
  std::vector<abi::HostCall> calls;
  /// For the native device, by the number of a Share.
  std::map<int, abi::SharedKernel> shared_kernels;
  /// For any other, by the index of a Launch.
  std::vector<ir::DeviceKernel> kernels;
  /// The length of the vector that abi::ProgramInput::Words names.
  int words = 0;
  std::vector<ir::Remark> remarks;
};

/// What a call does, as formulas of its arguments.
struct ProgramWork {
  /// Simple operations inside Parallels and outside them, and the Parallels that run.
  abi::Formula parallel;
  abi::Formula serial;
  abi::Formula steps;
  /// As the function is written.
  abi::Formula pranges;
};

/// A program for one combination of argument types, and for the calls that pass its guards. Immutable.
class TypedProgram {
 public:
  /// `sample` has all the arguments that the frontend was given. Unless it `is_real`, no more is assumed of
  /// it than that arrays do not overlap.
  TypedProgram(frontend::LoweredProgram lowered, const abi::LaunchFacts& sample,
               const frontend::Options& options, abi::PassSettings settings, bool is_real = true);

  const ir::Module& module() const { return module_; }
  const frontend::Options& options() const { return options_; }
  const abi::PassSettings& settings() const { return settings_; }
  const std::vector<frontend::ProgramAttribute>& attributes() const { return attributes_; }
  const std::vector<abi::Formula>& guards() const { return guards_; }
  const ProgramWork& work() const { return work_; }
  const ir::SerialPart& serial_part() const { return serial_part_; }

  CompiledProgram for_native() const;
  CompiledProgram for_device(const ir::DeviceTraits& device) const;
  /// For any OpenCL device, with no use of our library's kernels. `host` is left with the host's part.
  ir::DeviceProgram for_package(ir::Module& host) const;

 private:
  ir::Module module_;
  frontend::Options options_;
  abi::PassSettings settings_;
  std::vector<frontend::ProgramAttribute> attributes_;
  std::vector<abi::Formula> guards_;
  ProgramWork work_;
  ir::SerialPart serial_part_;
};

}  // namespace pyker::compiler
