#include "runtime/work_sizes.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "runtime/errors.h"
#include "runtime/views.h"

namespace pyker::runtime {
namespace {

void check_extents(const Extents& extents, std::string_view name, std::int64_t least, const Extents& global,
                   std::string_view kernel) {
  if (extents.given() && extents.rank != global.rank) {
    throw std::invalid_argument(
        fmt::format("{}(): {} {} and global_work_size {} must have the same number of dimensions", kernel,
                    name, to_string(extents), to_string(global)));
  }
  for (int axis = 0; axis < extents.rank; ++axis) {
    if (extents.values[axis] < least || extents.values[axis] >= abi::kSizeLimit) {
      throw std::invalid_argument(fmt::format("{}(): {} must be at least {} and below 2**48, not {}", kernel,
                                              name, least, to_string(extents)));
    }
  }
}

}  // namespace

bool Extents::has_zero() const { return std::count(values.begin(), values.begin() + rank, 0) > 0; }

std::int64_t Extents::product() const {
  return std::accumulate(values.begin(), values.begin() + rank, std::int64_t{1}, std::multiplies());
}

std::string to_string(const Extents& extents) {
  return to_string(Shape(extents.values.begin(), extents.values.begin() + extents.rank));
}

void check_work_sizes(const WorkSizes& sizes, bool keeps_groups, std::string_view kernel) {
  if (!sizes.global.given()) {
    throw WrongType(
        fmt::format("{}() has no global work size: add @bind('global_work_size', ...) to it, or pass "
                    "global_work_size= in the call",
                    kernel));
  }
  check_extents(sizes.global, "global_work_size", 0, sizes.global, kernel);
  check_extents(sizes.offset, "global_work_offset", 0, sizes.global, kernel);
  // A local size that is bound to an array's length is 0 when there is nothing to do.
  const bool is_empty = sizes.global.has_zero();
  check_extents(sizes.local, "local_work_size", is_empty ? 0 : 1, sizes.global, kernel);
  if (is_empty) return;

  std::int64_t items = 1;
  for (int axis = 0; axis < sizes.global.rank; ++axis) {
    const std::int64_t global = sizes.global.values[axis];
    if (global > (abi::kSizeLimit - 1) / items || global + sizes.offset.values[axis] >= abi::kSizeLimit) {
      throw std::invalid_argument(
          fmt::format("{}(): the number of work-items, and each id, must be below 2**48", kernel));
    }
    items *= global;
    const std::int64_t local = sizes.local.values[axis];
    if (keeps_groups && sizes.local.given() && global % local != 0) {
      throw std::invalid_argument(fmt::format(
          "{}(): local_work_size {} does not divide global_work_size {}. Use pk.round_up({}, {}) as the "
          "global size, and have the extra work-items do nothing",
          kernel, to_string(sizes.local), to_string(sizes.global), global, local));
    }
  }
}

Extents choose_local_size(const Extents& global, const Device& device) {
  constexpr std::int64_t kGoodSize = 256;
  Extents local = global;
  std::int64_t room = std::min(kGoodSize, device.max_group_size);
  for (int axis = 0; axis < global.rank; ++axis) {
    std::int64_t& size = local.values[axis];
    size = std::min({size, room, device.max_group_shape[axis]});
    while (global.values[axis] % size != 0) --size;
    room /= size;
  }
  return local;
}

void check_group_fits(const Extents& local, const Device& device, std::string_view kernel) {
  std::int64_t items = 1;
  for (int axis = 0; axis < local.rank; ++axis) {
    if (local.values[axis] > device.max_group_shape[axis] ||
        items * local.values[axis] > device.max_group_size) {
      const auto& most = device.max_group_shape;
      throw std::invalid_argument(fmt::format(
          "{}(): local_work_size {} is too large for {}, whose groups hold at most {} work-items, within {}",
          kernel, to_string(local), device.name, device.max_group_size,
          to_string(Extents{3, {most[0], most[1], most[2]}})));
    }
    items *= local.values[axis];
  }
}

}  // namespace pyker::runtime
