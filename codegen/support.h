// The small OpenCL C functions that give Python's answer where C's operators do not.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "abi/dtype.h"

namespace pyker::codegen {

/// The support functions that a program calls.
class Support {
 public:
  /// The name to call for a built-in on arguments of `type`: its spelling, if OpenCL C has it.
  std::string name_for(std::string_view spelling, abi::DType type);

  /// Declares those asked for since the last call.
  std::string take_prototypes();
  std::string definitions() const;

 private:
  struct Function {
    std::string name;
    std::string prototype;
    std::string body;
    std::string_view comment;
    bool needs_float64;
    bool is_wanted = true;
  };

  std::vector<Function> functions_;
};

}  // namespace pyker::codegen
