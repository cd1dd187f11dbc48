// The arithmetic of layouts: indexing, reshaping and broadcasting, as NumPy does them. No element is touched.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "abi/layout.h"

namespace pyker::runtime {

using abi::DType;
using abi::Layout;
using abi::Shape;
using Axes = SmallVector<int, 4>;

inline constexpr int kMaxRank = 64;  // NumPy's.

/// One item of a basic index.
struct Subscript {
  enum class Kind : std::uint8_t { Integer, Slice, Ellipsis, NewAxis };

  Kind kind = Kind::Integer;
  /// An integer is `start`. A bound that a slice leaves out is the furthest int64 in its direction.
  std::int64_t start = 0;
  std::int64_t stop = 0;
  std::int64_t step = 1;
};

/// Throws std::out_of_range.
Layout index(const Layout& layout, std::span<const Subscript> subscripts);

/// The view with another shape of the same size, in C order. Empty if that needs a copy.
std::optional<Layout> reshape(const Layout& layout, const Shape& shape);

/// Widens `shape` to take in `other`, unless the two do not broadcast.
bool broadcast_shape(Shape& shape, const Shape& other);

/// `shape` is one that the layout's broadcasts to.
Layout broadcast(Layout layout, const Shape& shape);

/// The axes of layouts of one shape, from the slowest to the fastest. Where they disagree, it is C order.
Axes memory_order(std::span<const Layout* const> layouts, int rank);

/// A layout with no gaps whose axes lie in that order. Throws OutOfMemory if no storage could hold it.
Layout dense_layout(DType dtype, const Shape& shape, const Axes& order);

/// Gives layouts of one shape the fewest axes that visit their elements as the `groups` of axes do. Each
/// group is merged apart from the others, and keeps at least one axis. Any axis that is in none must have
/// length 1.
void merge_axes(std::span<Layout* const> layouts, std::span<const Axes> groups);

/// Takes an axis out, and puts it back at `to`.
void move_axis(Layout& layout, int from, int to);

/// Whether the two name the same element at every index.
bool same_elements(const Layout& first, const Layout& second);

/// Throws std::invalid_argument unless the layout lies within `bytes` bytes, and within the size limit. A
/// device also needs its offset and strides to be whole elements.
void check_view(const Layout& layout, std::int64_t bytes, bool is_for_device = true);

/// As Python prints a tuple.
std::string to_string(const Shape& shape);

}  // namespace pyker::runtime
