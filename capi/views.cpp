// Views: other layouts of an array's memory.
#include "runtime/views.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "capi/boundary.h"
#include "capi/handles.h"

using namespace pyker;
using namespace pyker::capi;

namespace {

using abi::Layout;
using runtime::Subscript;

template <typename Derive>
pyker_status make_view(const char* function, const pyker_array* whole, pyker_array** view, Derive&& derive) {
  return make_handle(function, view, [&] {
    auto made = std::make_unique<pyker_array>(required(whole, "array"));
    made->array.layout = derive(whole->array.layout);
    return made.release();
  });
}

Layout index_along(const Layout& layout, std::int32_t axis, Subscript subscript) {
  if (axis < 0 || axis >= layout.rank())
    throw std::invalid_argument(fmt::format("an array of rank {} has no axis {}", layout.rank(), axis));
  std::vector<Subscript> subscripts(axis,
                                    {Subscript::Kind::Slice, 0, std::numeric_limits<std::int64_t>::max()});
  subscripts.push_back(subscript);
  try {
    return runtime::index(layout, subscripts);
  } catch (const std::out_of_range& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace

pyker_status pyker_array_slice(const pyker_array* array, int32_t axis, int64_t start, int64_t stop,
                               int64_t step, pyker_array** view) {
  return make_view(__func__, array, view, [&](const Layout& layout) {
    if (step == 0) throw std::invalid_argument("a slice's step cannot be zero");
    const std::int64_t negatable = std::max(step, -std::numeric_limits<std::int64_t>::max());
    return index_along(layout, axis, {Subscript::Kind::Slice, start, stop, negatable});
  });
}

pyker_status pyker_array_index(const pyker_array* array, int32_t axis, int64_t index, pyker_array** view) {
  return make_view(__func__, array, view, [&](const Layout& layout) {
    return index_along(layout, axis, {Subscript::Kind::Integer, index});
  });
}

pyker_status pyker_array_transpose(const pyker_array* array, const int32_t* axes, pyker_array** view) {
  return make_view(__func__, array, view, [&](const Layout& layout) {
    std::vector<std::int32_t> order(layout.rank());
    std::iota(order.rbegin(), order.rend(), 0);
    if (axes != nullptr) {
      if (!std::is_permutation(order.begin(), order.end(), axes))
        throw std::invalid_argument(fmt::format("axes must name each of the {} axes once", layout.rank()));
      order.assign(axes, axes + layout.rank());
    }
    Layout turned = layout;
    for (int axis = 0; axis < layout.rank(); ++axis) {
      turned.shape[axis] = layout.shape[order[axis]];
      turned.strides[axis] = layout.strides[order[axis]];
    }
    return turned;
  });
}

pyker_status pyker_array_reshape(const pyker_array* array, int32_t rank, const int64_t* shape,
                                 pyker_array** view) {
  return make_view(__func__, array, view, [&](const Layout& layout) {
    const Layout wanted = read_layout(layout.dtype, 0, rank, shape, nullptr);
    const bool has_same_size = wanted.size() == layout.size();
    if (const auto reshaped = has_same_size ? runtime::reshape(layout, wanted.shape) : std::nullopt)
      return *reshaped;
    throw std::invalid_argument(fmt::format(
        "an array of shape {} cannot be viewed as {}: {}", runtime::to_string(layout.shape),
        runtime::to_string(wanted.shape), has_same_size ? "its strides need a copy" : "the sizes differ"));
  });
}

pyker_status pyker_array_view(const pyker_array* array, int64_t offset, int32_t rank, const int64_t* shape,
                              const int64_t* strides, pyker_array** view) {
  return make_view(__func__, array, view, [&](const Layout& layout) {
    Layout wanted = read_layout(layout.dtype, offset, rank, shape, strides);
    wanted.offset += layout.offset;
    const runtime::Storage& storage = *array->array.storage;
    runtime::check_view(wanted, storage.bytes(), !storage.device().has_addressable_buffers);
    return wanted;
  });
}
