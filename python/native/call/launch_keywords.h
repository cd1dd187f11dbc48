// The keywords that every kernel takes at a call.
#pragma once

#include <array>
#include <string_view>

#include "python/native/bridge.h"
#include "runtime/work_sizes.h"

namespace pyker::python {

/// In the order of runtime::WorkSizes.
inline constexpr std::array<const char*, 3> kSizeNames = {"global_work_size", "local_work_size",
                                                          "global_work_offset"};

/// Each is null unless the call gave something other than None.
struct LaunchKeywords {
  std::array<nb::handle, kSizeNames.size()> sizes;
  nb::handle device;

  /// Throws WrongType if `name` is not one of them.
  void take(nb::handle name, nb::handle value, std::string_view kernel);
};

runtime::Extents& extents_numbered(runtime::WorkSizes& sizes, std::size_t which);

/// Reads an integer, or a tuple or list of one to three, as the size `kSizeNames[which]`.
runtime::Extents read_extents(nb::handle value, std::size_t which, std::string_view kernel);

/// None if they are not given.
nb::object to_python(const runtime::Extents& extents);

}  // namespace pyker::python
