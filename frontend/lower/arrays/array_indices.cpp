#include "frontend/lower/arrays/array_indices.h"

#include <algorithm>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/flow/functions.h"
#include "frontend/lower/values/subscripts.h"

namespace pyker::frontend {
namespace {

bool is_index_array(const Value& item) { return item.is_array() && item.array.rank() > 0; }

/// `array[index]` is `view[indices]`, with its first axis moved to the place `axis`.
struct Selection {
  Value view;
  Value indices;
  int axis = 0;
};

Selection select(Code& code, const Value& array, const Value& index) {
  std::vector<Value> items = index.kind == Value::Kind::Tuple ? index.elements : std::vector{index};
  const auto found = std::ranges::find_if(items, is_index_array);
  const auto is_slice = [](const Value& item) { return item.is_special(Special::Slice); };
  const auto first = std::ranges::find_if_not(items, is_slice);
  const auto end = std::find_if(first, items.end(), is_slice);
  const auto is_number = [&](const Value& item) { return &item == &*found || item.is_numeric(); };
  // Where a slice stands between, NumPy moves the axis to the front.
  if (!std::all_of(first, end, is_number) || !std::all_of(end, items.end(), is_slice) || found >= end ||
      (found->array.rank() > 1 && (first != items.begin() || found + 1 != items.end()))) {
    code.refuse("in a kernel, an index has at most one array, beside any numbers and before or after slices",
                "index one axis after another, or loop over the elements");
  }
  Selection selection{array, *found, static_cast<int>(first - items.begin())};
  *found = Value::special(Special::Slice, {Value::none(), Value::none(), Value::none()});
  selection.view = get_item(code, array, Value::tuple(std::move(items)));
  auto& axes = selection.view.array.axes;
  std::rotate(axes.begin(), axes.begin() + selection.axis, axes.begin() + selection.axis + 1);
  return selection;
}

Value call(Code& code, const char* name, std::vector<Value> arguments) {
  return call_function(code, prelude_function(*find_in_prelude(PreludeRow::None, name)),
                       {std::move(arguments)});
}

/// An expression for the elements as they are now, in memory of their own.
Value copied(Code& code, const Value& array) {
  return materialised(code,
                      elementwise(code, {array}, [](Code&, const std::vector<Value>& x) { return x[0]; }));
}

}  // namespace

bool has_array_index(const Value& index) {
  return index.kind == Value::Kind::Tuple ? std::ranges::any_of(index.elements, is_index_array)
                                          : is_index_array(index);
}

Value get_by_array_index(Code& code, const Value& array, const Value& index) {
  const auto [view, indices, axis] = select(code, array, index);
  if (view.array.rank() == 1 && abi::is_integer(indices.array.dtype)) {
    // Inside a tuple, the array is not taken element by element.
    return elementwise(code, {Value::tuple({view}), indices}, [](Code& where, const std::vector<Value>& x) {
      return get_item(where, x[0].elements[0], x[1]);
    });
  }
  Value result = call(code, "get_by_array", {view, indices});
  std::rotate(result.array.axes.begin(), result.array.axes.begin() + 1, result.array.axes.begin() + axis + 1);
  return result;
}

void set_by_array_index(Code& code, const Value& array, const Value& index, const Value& value) {
  if (array.array.is_expression())
    code.refuse("this array is the result of an expression, so nothing would see the change",
                "give it a name first");
  const auto [view, indices, axis] = select(code, array, index);
  Value source = value.kind == Value::Kind::Tuple ? to_array(code, value, array.array.dtype) : value;
  if (source.array.rank() == 0) {
    source = converted_for(code, source, array.array.dtype);
  } else {
    source = copied(code, source);
    auto& axes = source.array.axes;
    if (axis > 0) {
      while (std::ssize(axes) < view.array.rank())
        axes.insert(axes.begin(), {ir::integer(1), ir::integer(1), -1, ir::integer(1)});
      std::rotate(axes.begin(), axes.begin() + axis, axes.begin() + axis + 1);
    }
  }
  call(code, "set_by_array", {view, copied(code, indices), source});
}

}  // namespace pyker::frontend
