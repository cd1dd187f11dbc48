// The index space of a launch, as the caller gave it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "abi/formula.h"
#include "runtime/device.h"

namespace pyker::runtime {

/// One number for each dimension. The rank is 0 if none were given.
struct Extents {
  int rank = 0;
  std::array<std::int64_t, abi::kMaxLaunchRank> values{};

  bool given() const { return rank > 0; }
  bool has_zero() const;
  std::int64_t product() const;
};

/// As Python prints a tuple.
std::string to_string(const Extents& extents);

struct WorkSizes {
  Extents global;
  Extents local;
  Extents offset;
};

/// Throws std::invalid_argument unless the sizes are in range and agree in rank; and, if `keeps_groups`,
/// unless the local size divides the global size. Throws WrongType if there is no global size.
void check_work_sizes(const WorkSizes& sizes, bool keeps_groups, std::string_view kernel);

/// Throws std::invalid_argument if `device` cannot run groups of this shape.
void check_group_fits(const Extents& local, const Device& device, std::string_view kernel);

/// A group of a good size that divides `global`, for a kernel that observes its group but was given none.
Extents choose_local_size(const Extents& global, const Device& device);

}  // namespace pyker::runtime
