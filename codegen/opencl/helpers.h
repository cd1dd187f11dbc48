// The small OpenCL C functions that give Python's answer where C's operators do not.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/stmt.h"

namespace pyker::codegen {

/// A blank line and then `text`, which is compiled only where `macro` is defined, unless that is empty.
std::string under_macro(std::string_view macro, const std::string& text);

/// The support functions that a program calls.
class Support {
 public:
  /// The name to call for a built-in on arguments of `type`: its spelling, if OpenCL C has it.
  std::string name_for(std::string_view spelling, ir::Type type);
  std::string name_on_vectors(const ir::Builtin& builtin, ir::Type type);
  /// One of the functions in support_lanes.cpp. Those that touch memory also need its space and an index
  /// type.
  std::string on_lanes(std::string_view job, ir::Type type, std::string_view space = "",
                       abi::DType index = abi::DType::Int64);

  /// Whether the built-in is a support function.
  static bool defines(std::string_view spelling);

  /// The name of the function that does an atomic operation through a pointer to global or local memory.
  std::string atomic(ir::AtomicOp op, abi::DType type, bool is_local);

  /// Declares those asked for since the last call.
  std::string take_prototypes();
  std::string definitions() const;

 private:
  struct Function {
    std::string name;
    std::string prototype;
    std::string body;
    std::string_view comment;
    /// The extension that a device needs for it, if any.
    std::string_view extension;
    bool is_wanted = true;
  };

  std::string lane_by_lane(const ir::Builtin& builtin, ir::Type type);
  std::string erf_on_vectors(ir::Type type);

  static std::string_view extension_for(abi::DType element) {
    return element == abi::DType::Float64 ? "cl_khr_fp64" : "";
  }

  /// Whether it is there already.
  bool want(const std::string& name);

  std::vector<Function> functions_;
};

}  // namespace pyker::codegen
