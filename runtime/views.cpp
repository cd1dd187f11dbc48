#include "runtime/views.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "abi/formula.h"
#include "runtime/errors.h"
#include "support/words.h"

namespace pyker::runtime {
namespace {

void add_axis(Layout& layout, std::int64_t length, std::int64_t stride) {
  layout.shape.push_back(length);
  layout.strides.push_back(stride);
}

void add_slice(Layout& view, const Subscript& slice, std::int64_t length, std::int64_t stride) {
  const bool rises = slice.step > 0;
  const auto clamped = [&](std::int64_t bound) {
    return std::clamp(bound < 0 ? bound + length : bound, rises ? 0 : std::int64_t{-1},
                      rises ? length : length - 1);
  };
  const std::int64_t start = clamped(slice.start);
  const std::int64_t distance = rises ? clamped(slice.stop) - start : start - clamped(slice.stop);
  const std::int64_t count = distance > 0 ? (distance - 1) / std::abs(slice.step) + 1 : 0;
  if (count > 0) view.offset += start * stride;
  // A step that is never taken may be too large for a stride.
  add_axis(view, count, count > 1 ? stride * slice.step : stride);
}

/// Whether a step along `axis` is shorter than one along `other`; empty if no layout moves along both.
std::optional<bool> is_faster(std::span<const Layout* const> layouts, int axis, int other) {
  std::optional<bool> faster;
  for (const Layout* layout : layouts) {
    const auto step = [&](int along) {
      return layout->shape[along] > 1 ? std::abs(layout->strides[along]) : 0;
    };
    if (step(axis) != 0 && step(other) != 0) faster = faster.value_or(true) && step(axis) < step(other);
  }
  return faster;
}

}  // namespace

Layout index(const Layout& layout, std::span<const Subscript> subscripts) {
  using Kind = Subscript::Kind;
  const auto count = [&](Kind kind) { return std::ranges::count(subscripts, kind, &Subscript::kind); };
  if (count(Kind::Ellipsis) > 1) throw std::out_of_range("an index can have only one ellipsis ('...')");
  const auto named = static_cast<int>(count(Kind::Integer) + count(Kind::Slice));
  if (named > layout.rank()) {
    throw std::out_of_range(fmt::format("too many indices: the array has {} dimensions, and {} were indexed",
                                        layout.rank(), named));
  }
  Layout view{layout.dtype, layout.offset};
  int axis = 0;
  const auto keep_until = [&](int end) {
    for (; axis < end; ++axis) add_axis(view, layout.shape[axis], layout.strides[axis]);
  };
  for (const Subscript& item : subscripts) {
    if (item.kind == Kind::NewAxis) {
      add_axis(view, 1, 0);
    } else if (item.kind == Kind::Ellipsis) {
      keep_until(axis + layout.rank() - named);
    } else if (item.kind == Kind::Slice) {
      add_slice(view, item, layout.shape[axis], layout.strides[axis]);
      ++axis;
    } else {
      const std::int64_t length = layout.shape[axis];
      if (item.start < -length || item.start >= length) {
        throw std::out_of_range(
            fmt::format("index {} is out of bounds for axis {} with size {}", item.start, axis, length));
      }
      view.offset += (item.start < 0 ? item.start + length : item.start) * layout.strides[axis++];
    }
  }
  keep_until(layout.rank());
  if (view.rank() > kMaxRank) {
    throw std::out_of_range(
        fmt::format("an array has at most {} dimensions, and this index gives {}", kMaxRank, view.rank()));
  }
  return view;
}

std::optional<Layout> reshape(const Layout& layout, const Shape& shape) {
  Layout result = Layout::contiguous(layout.dtype, shape);
  result.offset = layout.offset;
  if (layout.size() <= 1) return result;
  Layout runs = layout;
  Axes axes(layout.rank());
  std::iota(axes.begin(), axes.end(), 0);
  merge_axes(std::array{&runs}, std::array{axes});
  // Each evenly spaced run of elements must be cut into whole axes.
  int run = runs.rank() - 1;
  std::int64_t taken = 1;
  for (int axis = result.rank() - 1; axis >= 0; --axis) {
    if (taken == runs.shape[run] && shape[axis] > 1) {
      --run;
      taken = 1;
    }
    result.strides[axis] = runs.strides[run] * taken;
    taken *= shape[axis];
    if (runs.shape[run] % taken != 0) return std::nullopt;
  }
  return result;
}

bool broadcast_shape(Shape& shape, const Shape& other) {
  if (other.size() > shape.size()) shape.insert(shape.begin(), other.size() - shape.size(), 1);
  auto length = shape.rbegin();
  for (auto wanted = other.rbegin(); wanted != other.rend(); ++wanted, ++length) {
    if (*length == 1) *length = *wanted;
    if (*wanted != 1 && *wanted != *length) return false;
  }
  return true;
}

Layout broadcast(Layout layout, const Shape& shape) {
  if (layout.shape == shape) return layout;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] == 1) layout.strides[axis] = 0;
  }
  layout.strides.insert(layout.strides.begin(), shape.size() - layout.shape.size(), 0);
  layout.shape = shape;
  return layout;
}

Axes memory_order(std::span<const Layout* const> layouts, int rank) {
  Axes order;
  for (int axis = rank - 1; axis >= 0; --axis) {
    std::size_t place = 0;
    for (std::size_t other = 0; other < order.size(); ++other) {
      const std::optional<bool> faster = is_faster(layouts, axis, order[other]);
      if (faster == false) break;
      if (faster == true) place = other + 1;
    }
    order.insert(order.begin() + static_cast<std::ptrdiff_t>(place), axis);
  }
  return order;
}

Layout dense_layout(DType dtype, const Shape& shape, const Axes& order) {
  Layout layout{dtype, 0, shape, Shape(shape.size())};
  std::int64_t stride = abi::size_of(dtype);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (shape[*axis] > (abi::kSizeLimit - 1) / stride)
      throw OutOfMemory("cannot allocate an array of 2**48 bytes or more");
    layout.strides[*axis] = stride;
    stride *= std::max<std::int64_t>(shape[*axis], 1);
  }
  return layout;
}

void merge_axes(std::span<Layout* const> layouts, std::span<const Axes> groups) {
  const Shape& before = layouts.front()->shape;
  Shape shape;
  // For each new axis, the fastest of the old ones in it; -1 if there are none.
  Axes fastest;
  for (const Axes& group : groups) {
    shape.push_back(1);
    fastest.push_back(-1);
    for (const int axis : group) {
      if (before[axis] == 1) continue;
      const auto continues = [&](const Layout* layout) {
        return layout->strides[fastest.back()] == layout->strides[axis] * before[axis];
      };
      if (fastest.back() >= 0 && !std::ranges::all_of(layouts, continues)) {
        shape.push_back(1);
        fastest.push_back(-1);
      }
      shape.back() *= before[axis];
      fastest.back() = axis;
    }
  }
  Shape strides;
  for (Layout* layout : layouts) {
    strides.clear();
    for (const int axis : fastest) strides.push_back(axis < 0 ? 0 : layout->strides[axis]);
    layout->strides = strides;
    layout->shape = shape;
  }
}

void move_axis(Layout& layout, int from, int to) {
  for (Shape* values : {&layout.shape, &layout.strides}) {
    const std::int64_t moved = (*values)[from];
    values->erase(values->begin() + from);
    values->insert(values->begin() + to, moved);
  }
}

bool same_elements(const Layout& first, const Layout& second) {
  if (first.dtype != second.dtype || first.offset != second.offset || first.shape != second.shape)
    return false;
  for (int axis = 0; axis < first.rank(); ++axis) {
    if (first.shape[axis] > 1 && first.strides[axis] != second.strides[axis]) return false;
  }
  return true;
}

void check_view(const Layout& layout, std::int64_t bytes, bool is_for_device) {
  bool fits = layout.shape.size() == layout.strides.size() && layout.rank() <= kMaxRank &&
              layout.offset > -abi::kSizeLimit && layout.offset < abi::kSizeLimit;
  std::int64_t count = 1;
  for (int axis = 0; fits && axis < layout.rank(); ++axis) {
    const std::int64_t length = std::max<std::int64_t>(layout.shape[axis], 1);
    fits = layout.shape[axis] >= 0 && length < abi::kSizeLimit / count &&
           layout.strides[axis] > -abi::kSizeLimit / length &&
           layout.strides[axis] < abi::kSizeLimit / length;
    count *= fits ? length : 1;
  }
  if (!fits)
    throw std::invalid_argument("a view must lie within its array's storage, and have under 2**48 elements");
  if (layout.size() == 0) return;
  if (const auto [begin, end] = layout.extent(); begin < 0 || end > bytes) {
    throw std::invalid_argument(fmt::format(
        "a view must lie within its storage of {} bytes, and this spans from {} to {}", bytes, begin, end));
  }
  const int size = abi::size_of(layout.dtype);
  const auto is_whole = [&](std::int64_t distance) { return distance % size == 0; };
  if (!is_for_device || (is_whole(layout.offset) && std::ranges::all_of(layout.strides, is_whole))) return;
  throw std::invalid_argument(
      fmt::format("on a device, the offset and the strides of an array of {} must be multiples of {} bytes",
                  abi::name_of(layout.dtype), size));
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", join(shape), shape.size() == 1 ? "," : "");
}

}  // namespace pyker::runtime
