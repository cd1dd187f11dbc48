// Whether the iterations of a parallel loop may run at once, in one launch.
//
// Sizes, strides and addresses are those of the launch, so that indices which are sums of counters times
// numbers are decided exactly, overlapping arrays included.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "ir/analysis/dependence/accesses.h"

namespace pyker::ir {

/// Two accesses whose order matters. The first is a write.
struct Race {
  enum class Kind : std::uint8_t {
    Read,
    Store,
    Update,    // The same element is read and stored, or two kinds of atomic operation meet.
    OldValue,  // What an atomic operation returns is used.
  };

  Kind kind = Kind::Read;
  int buffer = 0;
  int other_buffer = 0;
  SourceSpan span;
  SourceSpan other_span;
  /// The indices alone show it, though a test on the data may stand in the way.
  bool is_certain = false;
};

struct Dependences {
  /// The buffers that one iteration may write where another reads or writes.
  std::set<int> conflicting;
  /// Those of them that have no race so long as their stores hit distinct elements.
  std::set<int> trusted;
  /// An iteration reads or updates what it has stored in one of those.
  bool rereads = false;
  std::optional<Race> race;
  /// The first atomic operation on a conflicting element whose result is used.
  std::optional<Race> old_value;
  /// As in Accesses.
  double work = 0;
  std::vector<RuntimeGuard> guards;
};

/// By buffer: whether it is one of the caller's arrays, and the launch may change its elements.
std::vector<bool> changing_arrays(const Module& module, const abi::LaunchFacts& facts);

bool overlap(const abi::ArgumentFacts& first, const abi::ArgumentFacts& second);

/// Whether the two give the same result in either order.
bool commute(const Access& first, const Access& second);

/// The module has no functions, and a work-item runs one iteration. Arrays in one buffer have the same
/// `ArgumentFacts::buffer`. With `is_instrumented`, stores are checked as they run, so more are trusted.
Dependences find_dependences(const Module& module, const abi::LaunchFacts& facts, bool is_instrumented);

/// All that `find_dependences` takes from the arrays' strides and addresses. It is empty for distinct arrays.
std::vector<std::int64_t> describe_overlaps(const Module& module, const abi::LaunchFacts& facts);

}  // namespace pyker::ir
