// Inspectors: kernels that run before a parallel loop, and find out whether the order of its writes matters.
// They compute where the loop will write, and write nothing of the user's.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "ir/module.h"

namespace pyker::ir {

/// The writes whose result depends on their order for some data.
struct OrderedWrites {
  /// The buffers with stores through indices from the data.
  std::set<int> stores;
  /// Those with scattered products of floats, which may overflow or underflow in only some orders.
  std::set<int> products;
  /// As `changing_arrays` gives it.
  std::vector<bool> changing;
  /// A read of one of the `stores` counts as a store, so any element that two iterations meet is a repeat.
  bool counts_reads = false;

  bool empty() const { return stores.empty() && products.empty(); }
  bool operator==(const OrderedWrites&) const = default;
};

/// An inspector takes the loop's arguments, then `marks`, a vector of uint32 zeros, and if there are products
/// `exponents`, with two float32 zeros for each element of those. These first marks are set to 1.
enum InspectorFlag : std::uint8_t {
  kStoredTwice,
  kStoredByTwoIterations,
  kProductMayLeaveRange,
  kInspectorFlags,
};

/// A mark holds an iteration's number.
inline constexpr std::int64_t kMostInspectedIterations = (std::int64_t{1} << 32) - 1;

/// The uniform length of `marks`.
Expr count_marks(const Module& loop, const OrderedWrites& writes);
/// The uniform number of elements in the buffers with products.
Expr count_products(const Module& loop, const OrderedWrites& writes);

/// The loop calls only externs, and its updates are atomic. Gives nothing if the places of its writes cannot
/// be computed beforehand. With `has_fast_math`, two kernels may round one float operation differently.
std::optional<Module> make_inspector(Module loop, const OrderedWrites& writes, bool has_fast_math);

/// The kernel that follows an inspector of products, with the same arguments and an item for each of their
/// elements. It sets kProductMayLeaveRange.
Module make_range_test(Module loop, const OrderedWrites& writes);

/// The loop has an inspector, and no products. Gives a kernel whose one reduction is the sum of a hash of
/// each place that is stored to. So it tells the places, and how often each comes, but not their order.
Module make_fingerprinter(Module loop, const OrderedWrites& writes);

/// The loop gets the inspector's `marks` as one more argument, and an element keeps only the stores of the
/// last iteration that has any.
void keep_last_stores(Module& loop, const OrderedWrites& writes);

}  // namespace pyker::ir
