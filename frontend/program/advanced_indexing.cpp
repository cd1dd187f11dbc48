#include "frontend/program/advanced_indexing.h"

#include "frontend/program/heap_arrays.h"
#include "frontend/program/host_calls.h"
#include "frontend/program/lists.h"
#include "frontend/program/state.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using Form = abi::ValueForm::Kind;

bool is_mask(const Value& value) {
  return value.array.dtype == DType::Bool && value.array.rank() > 0 && value.is_array();
}

bool is_sequence(const Value& item) {
  return item.is_array() || item.is_list() || item.kind == Value::Kind::Tuple ||
         item.is_special(Special::Range);
}

std::vector<Value> items_of(const Value& index) {
  return index.kind == Value::Kind::Tuple ? index.elements : std::vector{index};
}

/// For each axis of the mask, a vector with the indices of its true elements.
std::vector<Value> true_indices(Code& code, const Value& mask) {
  const abi::ValueForm vector{.kind = Form::Array, .type = {DType::Int64, 1}, .order = {1}};
  abi::HostCall call = library_call({.kind = Form::Tuple, .parts = std::vector(mask.array.rank(), vector)});
  call.is_pure = true;
  // A copy, since the passes may come to read the mask in place of the indices, after it has changed.
  std::vector<Value> indices =
      call_host(code, std::move(call), {Value::library("numpy.nonzero"), copy_to_heap(code, mask, "mask")})
          .elements;
  for (Value& each : indices) each.array.axes[0].length = indices[0].array.axes[0].length;
  return indices;
}

/// An array whose neighbouring axes from `first` on are indexed by arrays of one shape.
struct Gather {
  Value view;
  int first = 0;
  std::vector<Value> indices;
  /// They come from one mask, so they are in range, and name no element twice.
  bool is_masked = false;

  std::vector<Extent> shape() const {
    std::vector<Extent> result = shape_of(view.array);
    const auto place = result.erase(result.begin() + first, result.begin() + first + std::ssize(indices));
    const std::vector<Extent> own = shape_of(indices[0].array);
    result.insert(place, own.begin(), own.end());
    return result;
  }

  /// NumPy puts the axes of the indices outermost in memory, and keeps the order of the others.
  AxisOrder order() const {
    AxisOrder result = common_order({view}, view.array.axes.size());
    const auto place = result.erase(result.begin() + first, result.begin() + first + std::ssize(indices));
    AxisOrder own = common_order(indices, indices[0].array.axes.size());
    for (int& each : own) each += view.array.rank();
    result.insert(place, own.begin(), own.end());
    return ir::transformed(result, [&](int each) {
      return static_cast<int>(std::ranges::count_if(result, [&](int other) { return other <= each; }));
    });
  }

  /// The view of rank 0 for one index of the result.
  Value at(Code& code, std::vector<Expr> place) const {
    const auto begin = place.begin() + first;
    const std::vector<Expr> own(begin, begin + indices[0].array.rank());
    std::vector<Expr> found;
    for (const Value& each : indices) {
      const Value index = load_element(code, Value::of_array(at_indices(each.array, own), each.elements));
      const Expr& length = view.array.axes[first + found.size()].length;
      const std::string where = "axis " + std::to_string(first + found.size());
      found.push_back(is_masked ? index.number.expr : checked_position(code, index, length, where));
    }
    place.insert(place.erase(begin, begin + std::ssize(own)), found.begin(), found.end());
    return Value::of_array(at_indices(view.array, place), view.elements);
  }
};

bool is_plain_integer(const Value& item) {
  return item.kind == Value::Kind::Number && abi::is_integer(item.number.dtype());
}

/// Whether the arrays and integers among the items stand side by side, and all the others are slices.
bool can_gather(const std::vector<Value>& items) {
  const auto is_advanced = [](const Value& item) {
    return is_plain_integer(item) || is_mask(item) || (item.is_array() && abi::is_integer(item.array.dtype));
  };
  const auto is_slice = [](const Value& item) { return item.is_special(Special::Slice); };
  const auto first = std::ranges::find_if_not(items, is_slice);
  return std::all_of(std::find_if_not(first, items.end(), is_advanced), items.end(), is_slice) &&
         std::ranges::any_of(items, [](const Value& item) { return item.array.rank() > 0; });
}

Gather plan_gather(Code& code, const Value& array, const std::vector<Value>& items) {
  Gather gather{
      array, static_cast<int>(std::ranges::find_if_not(
                                  items, [](const Value& item) { return item.is_special(Special::Slice); }) -
                              items.begin())};
  std::vector<Value> basic;
  for (const Value& item : items) {
    const Value whole = Value::special(Special::Slice, {Value::none(), Value::none(), Value::none()});
    basic.insert(basic.end(), is_mask(item) ? item.array.rank() : 1, item.is_array() ? whole : item);
  }
  gather.view.array = index_array(code, array.array, Value::tuple(basic), "");
  for (const Value& item : items) {
    if (!item.is_array()) continue;
    for (int axis = 0; is_mask(item) && axis < item.array.rank(); ++axis) {
      const Expr& length = gather.view.array.axes[gather.first + gather.indices.size() + axis].length;
      const Expr& given = item.array.axes[axis].length;
      if (ir::same(length, given) || assume_equal_lengths(code, ir::binary(Op::Equal, length, given)))
        continue;
      code.check(
          ir::binary(Op::Equal, length, given), "IndexError",
          "boolean index did not match indexed array: an axis has the size {0}, but the mask's has {1}",
          {length, given});
    }
    std::ranges::move(is_mask(item) ? true_indices(code, item) : std::vector{item},
                      std::back_inserter(gather.indices));
  }
  gather.is_masked =
      std::ranges::count_if(items, &Value::is_array) == 1 && std::ranges::any_of(items, is_mask);
  const std::vector<Extent> shape = common_shape(code, gather.indices);
  for (Value& each : gather.indices) each = broadcast_view(code, each, shape);
  return gather;
}

std::vector<Value> with_lists_as_arrays(Code& code, std::vector<Value> items) {
  for (Value& item : items) {
    if (item.is_special(Special::FixedList) && !item.elements.empty())
      item = to_array(code, with_lists_as_tuples(item));
  }
  return items;
}

}  // namespace

bool is_advanced_index(const Value& index) { return std::ranges::any_of(items_of(index), is_sequence); }

Value get_by_advanced_index(Code& code, const Value& array, const Value& index) {
  const std::vector<Value> items = with_lists_as_arrays(code, items_of(index));
  if (!can_gather(items)) return call_by_name(code, "operator.getitem", {{array, index}});
  const Gather gather = plan_gather(code, array, items);
  std::vector<Value> sources = gather.indices;
  sources.push_back(gather.view);
  Value result = from_function(
      code, gather.shape(), array.array.dtype, Value::tuple(std::move(sources)),
      [first = gather.first, is_masked = gather.is_masked](Code& where, const std::vector<Value>& x) {
        const std::vector<Value>& parts = x[0].elements;
        const Gather own{parts.back(), first, {parts.begin(), parts.end() - 1}, is_masked};
        const auto place = ir::transformed(x[1].elements, [](const Value& each) { return each.number.expr; });
        return load_element(where, own.at(where, place));
      });
  set_order(result.array, gather.order());
  return result;
}

void set_by_advanced_index(Code& code, const Value& array, const Value& index, const Value& value) {
  const std::vector<Value> items = with_lists_as_arrays(code, items_of(index));
  // Where indices may repeat, the order of the stores matters.
  if (!can_gather(items) || std::ranges::count_if(items, &Value::is_array) > 1 ||
      std::ranges::none_of(items, is_mask) || !(value.is_scalar() || value.is_array())) {
    call_by_name(code, "operator.setitem", {{array, index, value}});
    return;
  }
  const Value target = materialised(code, array);
  const Value given = value.is_array() ? copy_to_heap(code, value)
                                       : code.cheap(converted_for(code, value, target.array.dtype));
  const Gather gather = plan_gather(code, target, items);
  const std::vector<Extent> shape = gather.shape();
  const Value source =
      given.is_array()
          ? broadcast_view(
                code, fitted_to(code, lazy_layout(target.array.dtype, shape, c_order(shape.size())), given),
                shape)
          : given;
  std::vector<Expr> place(shape.size());
  for_each_in_parallel(code, shape, slowest_first(c_order(shape.size())), place, [&] {
    const Value element =
        source.is_array() ? load_element(code, Value::of_array(at_indices(source.array, place))) : source;
    store_element(code, gather.at(code, place).array, cast_element(code, element, target.array.dtype));
  });
}

}  // namespace pyker::frontend
