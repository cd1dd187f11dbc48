// The switches with which tests and developers steer the compiler's passes. None changes what a kernel means.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace pyker::abi {

/// Which loops become SIMD code.
enum class Vectorisation : std::uint8_t { Never, IfProfitable, IfLegal };

/// The passes that only make code faster or easier to read.
inline constexpr std::string_view kOptionalPasses[] = {
    "specialise_layout",     "simplify_by_ranges",   "peel_interior",         "narrow_indices",
    "defer_checks",          "sink_index_wraps",     "hoist_invariant_loads", "narrow_floats",
    "simplify_control_flow", "unroll_for_registers", "simplify_by_signs",     "expand_powers",
    "stream_stores"};

inline constexpr int kGreatestWidth = 16;

struct PassSettings {
  /// After each pass: whether to verify the IR, and whether to print it and its time to standard error.
  bool verifies = false;
  bool dumps = false;
  /// Code gets every driver's workarounds, so that one device can test those of another.
  bool ignores_driver = false;
  /// Some of kOptionalPasses.
  std::set<std::string> skipped;
  Vectorisation vectorisation = Vectorisation::IfProfitable;
  /// The indices of a GPU's work-item, or a CPU's SIMD lanes: a power of two, or 0 to leave it open.
  int width = 0;
};

}  // namespace pyker::abi
