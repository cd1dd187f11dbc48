// A hand-written kernel and its launch description, so that the runtime is tested without the compiler.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/launch.h"
#include "tests/temporary_folder.h"

namespace pyker::runtime::testing {

/// The device that PYKER_DEVICE names, or else the CPU device. Throws if there is none.
const Device& test_device();

/// `count` int32 elements of `memory`, from `first`, `step` apart.
HostArray view_of(std::vector<std::int32_t>& memory, std::int64_t first, std::int64_t count,
                  std::int64_t step = 1);

Array upload(std::vector<std::int32_t> values);
std::vector<std::int32_t> download(const Array& array);

/// Runs `out[i] = in[i] + 1` for each of `count` items. A negative input raises ValueError.
void increment(const Device& device, const LaunchArgument& in, const LaunchArgument& out, std::int64_t count);
void increment(const Array& in, const Array& out);

}  // namespace pyker::runtime::testing
