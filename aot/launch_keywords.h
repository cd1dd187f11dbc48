#pragma once

#include <array>

namespace pyker::aot {

/// What a launcher in Python takes besides its kernel's arguments.
inline constexpr std::array kLaunchKeywords{"global_work_size", "local_work_size", "global_work_offset",
                                            "device"};

}  // namespace pyker::aot
