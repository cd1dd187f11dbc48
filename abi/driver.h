#pragma once

#include <cstdint>

namespace pyker::abi {

/// The OpenCL drivers whose faults are known. Code for any other is given the workarounds of them all.
enum class Driver : std::uint8_t {
  Unknown,
  Pocl,  // Only on a CPU: for a GPU, PoCL hands the code on to the vendor's compiler.
  Nvidia,
  Native,  // No driver: pyker's own back end for the CPU.
};

}  // namespace pyker::abi
