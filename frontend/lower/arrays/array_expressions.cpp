#include "frontend/lower/arrays/array_expressions.h"

#include <fmt/core.h>

#include "frontend/lower/builtins/library.h"
#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/program/heap_arrays.h"
#include "frontend/program/lists.h"
#include "frontend/program/state.h"

namespace pyker::frontend {
namespace {

using ir::binary;
using ir::integer;

Expr is_one(const Expr& length) { return binary(Op::Equal, length, integer(1)); }

/// The two that a broadcast length, or the greater of two limits, was made from; else nothing.
std::vector<Expr> sources_of(const Expr& size) {
  if (ir::is_operation(size, Op::Max)) return size->operands;
  const auto& parts = size->operands;
  return size->kind == ir::Node::Kind::Select && ir::same(parts[0], is_one(parts[2]))
             ? std::vector{parts[1], parts[2]}
             : std::vector<Expr>();
}

/// Whether `size` takes account of `other` already. A loop needs this to come to the same shape again.
bool covers(const Expr& size, const Expr& other, ir::Node::Kind kind) {
  const auto sources = [&](const Expr& each) {
    return each->kind == kind ? sources_of(each) : std::vector<Expr>();
  };
  if (ir::same(size, other) ||
      std::ranges::any_of(sources(size), [&](const Expr& part) { return covers(part, other, kind); }))
    return true;
  const std::vector<Expr> parts = sources(other);
  return !parts.empty() &&
         std::ranges::all_of(parts, [&](const Expr& part) { return covers(size, part, kind); });
}

Extent broadcast(Code& code, const Extent& first, const Extent& second) {
  if (code.is_in_program()) return broadcast_extents(code, first, second);
  if (ir::same(first.length, second.length) || ir::integer_value(second.length) == 1) return first;
  if (ir::integer_value(first.length) == 1) return second;
  code.check(binary(Op::Or, binary(Op::Equal, first.length, second.length),
                    binary(Op::Or, is_one(first.length), is_one(second.length))),
             "ValueError", "operands could not be broadcast together: an axis has the lengths {0} and {1}",
             {first.length, second.length});
  using Kind = ir::Node::Kind;
  if (ir::is_constant(first.length) || covers(first.length, second.length, Kind::Select)) return first;
  if (ir::is_constant(second.length) || covers(second.length, first.length, Kind::Select)) return second;
  const Expr length = code.cheap(ir::select(is_one(first.length), second.length, first.length), "length");
  if (length->uniform) return {length, length};
  return {length, covers(first.limit, second.limit, Kind::Operation) ? first.limit
                  : covers(second.limit, first.limit, Kind::Operation)
                      ? second.limit
                      : binary(Op::Max, first.limit, second.limit)};
}

Array expression_layout(const Code& code, const std::vector<Extent>& shape, DType dtype,
                        const std::vector<Value>& operands) {
  if (code.is_in_program()) return lazy_layout(dtype, shape, common_order(operands, shape.size()));
  Array array = whole_array(Array::kNoBuffer, dtype, shape);
  // An operand with this very length needs no test for broadcasting. One that varies could not be kept here.
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    array.roots[axis].stride = shape[axis].length->uniform ? shape[axis].length : integer(-1);
  return array;
}

Value expression(const Code& code, const std::vector<Extent>& shape, DType dtype, std::vector<Value> operands,
                 ElementFunction function) {
  Array array = expression_layout(code, shape, dtype, operands);
  array.function = std::make_shared<const ElementFunction>(std::move(function));
  array.has_named_parts =
      std::ranges::any_of(operands, [](const Value& operand) { return operand.array.has_named_parts; });
  return Value::of_array(std::move(array), std::move(operands));
}

/// The type of an array that can hold the value.
DType dtype_for(const Code& code, const Value& value) {
  if (value.kind == Value::Kind::Number && value.number.weak && abi::is_integer(value.number.dtype()))
    return value.number.huge ? DType::UInt64 : DType::Int64;
  if (value.kind == Value::Kind::Number || value.kind == Value::Kind::Complex) return type_of(value).dtype;
  if (value.is_array()) return value.array.dtype;
  std::vector<DType> types;
  for (const NumberType type : value.mixed.types) types.push_back(type.dtype);
  if (value.kind == Value::Kind::Tuple) {
    for (const Value& element : value.elements) types.push_back(dtype_for(code, element));
    if (types.empty()) return DType::Float64;
  }
  if (types.empty()) code.refuse(fmt::format("an array cannot hold {}", describe(value)));
  NumberType common{types[0], false};
  for (const DType type : types) common = promote(code, common, {type, false});
  return common.dtype;
}

/// A NumPy zero whose type, on each path, holds both `so_far` and the real numbers in `value`.
Value zero_holding(Code& code, Value so_far, const Value& value) {
  if (value.kind == Value::Kind::Tuple && !value.elements.empty()) {
    for (const Value& element : value.elements) so_far = zero_holding(code, so_far, element);
    return so_far;
  }
  return code.for_each_form({so_far, value}, [&](const std::vector<Value>& x) {
    const DType type = promote(code, type_of(x[0]), {dtype_for(code, x[1]), false}).dtype;
    return Value(Number{ir::cast(type, integer(0))});
  });
}

bool has_mixed(const Value& value) {
  return value.kind == Value::Kind::Tuple ? std::ranges::any_of(value.elements, has_mixed)
                                          : !value.mixed.types.empty();
}

/// The dtype of an element-wise function's result, whose Python numbers take the type of its NumPy floats.
DType element_dtype(const Code& code, Value element) {
  auto& types = element.mixed.types;
  if (std::ranges::any_of(types, [](NumberType type) { return !type.weak && abi::is_float(type.dtype); }))
    std::erase_if(types, [](NumberType type) { return type.weak; });
  return dtype_for(code, element);
}

void for_each_index(Code& code, const Array& array,
                    const std::function<void(const std::vector<Expr>&)>& visit,
                    std::vector<Expr> indices = {}) {
  if (indices.size() == array.axes.size()) return visit(indices);
  const Expr length = code.cheap(array.axes[indices.size()].length, "length");
  const Expr counter = indices.emplace_back(code.module().add_variable("k", DType::Int64));
  ir::Block body = code.capture([&] { for_each_index(code, array, visit, indices); });
  code.for_loop(counter, integer(0), length, integer(1), std::move(body)).loop.over_axis = true;
}

/// Whether two views of one buffer give each index the same element, or else have none in common.
bool run_alongside(const Array& first, const Array& second) {
  return first.roots.size() == second.roots.size() &&
         std::ranges::equal(first.roots, second.roots, ir::same, &Array::RootAxis::stride,
                            &Array::RootAxis::stride) &&
         std::ranges::equal(first.axes, second.axes, [&](const Array::Axis& one, const Array::Axis& other) {
           return one.root == other.root && ir::same(one.step, other.step) &&
                  ir::same(one.length, other.length) &&
                  (one.root < 0 || ir::same(first.roots[one.root].start, second.roots[one.root].start));
         });
}

/// Whether storing the target's elements in turn could change one that the source is yet to read.
Expr may_clash(const Code& code, const Array& target, const Value& source, bool in_step) {
  const Array& array = source.array;
  if (array.buffer == target.buffer) return ir::boolean(!in_step || !run_alongside(array, target));
  if (array.buffer != Array::kNoBuffer) {
    const int first = code.module().buffers[array.buffer].argument;
    const int second = code.module().buffers[target.buffer].argument;
    if (first < 0 || second < 0 || !code.module().buffers[array.buffer].table.empty())
      return ir::boolean(false);
    if (const ir::Records* records = code.module().records_with(first);
        records != nullptr && records == code.module().records_with(second))
      return ir::boolean(false);
    return ir::input({abi::Input::Kind::Overlap, std::min(first, second), std::max(first, second)},
                     DType::Bool);
  }
  Expr clashes = ir::boolean(false);
  for (const Value& operand : source.elements) {
    const Expr own = may_clash(code, target, operand, in_step && source.is_array() && shows_root(array));
    if (!ir::same(own, clashes)) clashes = binary(Op::Or, clashes, own);
  }
  return clashes;
}

void copy_elements(Code& code, const Array& target, const Value& source) {
  const Value spread = expression(code, shape_of(target), target.dtype, {source},
                                  [](Code&, const std::vector<Value>& x) { return x[0]; });
  for_each_index(code, target, [&](const std::vector<Expr>& indices) {
    const Value element =
        load_element(code, Value::of_array(at_indices(spread.array, indices), spread.elements));
    store_element(code, at_indices(target, indices), cast_element(code, element, target.dtype));
  });
}

Value new_temporary(Code& code, const std::string& name, DType dtype, const std::vector<Extent>& shape,
                    const Expr& is_needed) {
  if (code.is_in_program()) return Value::of_array(allocate(code, name, dtype, shape, c_order(shape.size())));
  const Expr length = ir::select(is_needed, room_for(shape), integer(1));
  Array array =
      whole_array(code.module().add_buffer(name, dtype, ir::Buffer::Space::Private, length), dtype, shape);
  array.is_temporary = true;
  return Value::of_array(std::move(array));
}

/// A program's operand with the result's shape. An expression is not computed again for each repeat.
Value spread_over(Code& code, const Value& operand, const std::vector<Extent>& shape) {
  Value view = broadcast_view(code, operand, shape);
  const bool repeats = std::ranges::any_of(view.array.axes, [](const Array::Axis& axis) {
    return axis.root < 0 && ir::integer_value(axis.length) != 1;
  });
  return repeats && operand.array.is_expression() ? broadcast_view(code, copy_to_heap(code, operand), shape)
                                                  : view;
}

Value stacked(Code& code, const std::vector<Value>& parts, DType dtype) {
  std::vector<Value> rows;
  rows.reserve(parts.size());
  for (const Value& part : parts)
    rows.push_back(part.kind == Value::Kind::Tuple ? to_array(code, part, dtype) : part);
  const Expr count = integer(std::ssize(rows));
  std::vector<Extent> shape = rows.empty() ? std::vector<Extent>() : shape_of(rows[0].array);
  for (const Value& row : rows) {
    if (row.array.axes.size() != shape.size())
      code.refuse("the parts of an array must all have the same shape");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (ir::same(row.array.axes[axis].length, shape[axis].length)) continue;
      code.check(binary(Op::Equal, row.array.axes[axis].length, shape[axis].length), "ValueError",
                 "the parts of an array must all have the same shape");
    }
  }
  shape.insert(shape.begin(), {count, count});
  Value array = new_temporary(code, "elements", dtype, shape, ir::boolean(true));
  for (std::int64_t index = 0; index < std::ssize(rows); ++index)
    assign_array(code, at_indices(array.array, {integer(index)}), rows[index]);
  return array;
}

}  // namespace

std::vector<Extent> common_shape(Code& code, const std::vector<Value>& operands) {
  std::vector<Extent> shape;
  for (const Value& operand : operands) {
    std::vector<Extent> own = operand.is_array() ? shape_of(operand.array) : std::vector<Extent>();
    if (own.size() > shape.size()) shape.insert(shape.begin(), own.begin(), own.end() - std::ssize(shape));
    for (std::ptrdiff_t back = 1; back <= std::ssize(own); ++back)
      shape.end()[-back] = broadcast(code, shape.end()[-back], own.end()[-back]);
  }
  return shape;
}

Value elementwise(Code& code, std::vector<Value> operands, const ElementFunction& function) {
  for (Value& operand : operands) operand = code.cheap(operand);
  const std::vector<Extent> shape = common_shape(code, operands);
  for (Value& operand : operands) {
    if (code.is_in_program() && operand.is_array()) operand = spread_over(code, operand, shape);
  }
  const Value untyped = expression(code, shape, DType::Bool, operands, function);
  if (shape.empty()) return load_element(code, untyped);
  Value sample;
  code.capture([&] {
    const std::vector<Expr> indices(shape.size(), code.module().add_variable("any", DType::Int64));
    sample = load_element(code, Value::of_array(at_indices(untyped.array, indices), operands));
  });
  const auto result = [&](const Value& element, std::optional<std::size_t> index) {
    const DType dtype = element_dtype(code, element);
    return expression(code, shape, dtype, operands,
                      [function, index, dtype](Code& where, const std::vector<Value>& x) {
                        const Value all = function(where, x);
                        return cast_element(where, index ? all.elements[*index] : all, dtype);
                      });
  };
  if (sample.kind != Value::Kind::Tuple) return result(sample, std::nullopt);
  for (std::size_t index = 0; index < sample.elements.size(); ++index)
    sample.elements[index] = result(sample.elements[index], index);
  return sample;
}

Value filled(Code& code, const std::vector<Extent>& shape, const Value& value) {
  return expression(code, shape, type_of(value).dtype, {code.cheap(value)},
                    [](Code&, const std::vector<Value>& x) { return x[0]; });
}

Value from_function(Code& code, const std::vector<Extent>& shape, DType dtype, const Value& source,
                    const ElementFunction& function) {
  return expression(code, shape, dtype, {code.cheap(source), Value::special(Special::Index, {})},
                    [function, dtype](Code& where, const std::vector<Value>& x) {
                      return cast_element(where, function(where, x), dtype);
                    });
}

Value from_indices(Code& code, const Extent& extent, DType dtype, const Value& source,
                   const ElementFunction& function) {
  return from_function(code, {extent}, dtype, source, [function](Code& where, const std::vector<Value>& x) {
    return function(where, {x[0], x[1].elements[0]});
  });
}

Value to_array(Code& code, const Value& value, std::optional<DType> dtype) {
  if (value.is_array()) {
    if (!dtype || dtype == value.array.dtype) return value;
    return expression(
        code, shape_of(value.array), *dtype, {value},
        [dtype](Code& where, const std::vector<Value>& x) { return cast_element(where, x[0], *dtype); });
  }
  if (value.is_special(Special::FixedList)) return to_array(code, with_lists_as_tuples(value), dtype);
  if (value.is_special(Special::Range)) return to_array(code, Value::tuple(unpack(code, value)), dtype);
  const DType type = dtype ? *dtype : dtype_for(code, value);
  if (value.kind == Value::Kind::Tuple) return stacked(code, value.elements, type);
  return filled(code, {}, converted_for(code, value, type));
}

Value for_each_dtype(Code& code, const Value& value, const std::function<Value(DType)>& make) {
  if (value.is_special(Special::Range)) return make(to_array(code, value).array.dtype);
  const DType widest = dtype_for(code, value);
  if (!has_mixed(value) || abi::is_complex(widest)) return make(widest);
  return code.for_each_form({zero_holding(code, Value(Number{ir::boolean(false)}), value)},
                            [&](const std::vector<Value>& x) { return make(type_of(x[0]).dtype); });
}

Value fitted_to(Code& code, const Array& target, Value source) {
  const auto require = [&](const Expr& length, const Expr& wanted) {
    if (ir::same(length, wanted) || assume_equal_lengths(code, binary(Op::Equal, length, wanted))) return;
    code.check(binary(Op::Or, binary(Op::Equal, length, wanted), is_one(length)), "ValueError",
               "could not broadcast an axis of length {0} into one of length {1}", {length, wanted});
  };
  for (; source.array.rank() > target.rank(); source.array = at_indices(source.array, {integer(0)}))
    require(source.array.axes[0].length, integer(1));
  for (int back = 1; back <= source.array.rank(); ++back)
    require(source.array.axes.end()[-back].length, target.axes.end()[-back].length);
  return source;
}

void assign_array(Code& code, const Array& target, const Value& given) {
  const Value value = given.is_special(Special::List) ? call_library(code, "numpy.asarray", {{given}})
                                                      : with_lists_as_tuples(given);
  if (target.is_expression())
    code.refuse("this array is the result of an expression, so nothing would see the change",
                "give it a name first");
  if (value.array.is_empty) return;
  const bool is_sequence =
      value.is_array() || value.kind == Value::Kind::Tuple || value.is_special(Special::Range);
  if (!is_sequence || target.rank() == 0) {
    const Value element = converted_for(code, value, target.dtype);
    if (target.rank() == 0) return store_element(code, target, element);
    return code.is_in_program() ? fill(code, target, code.cheap(element))
                                : copy_elements(code, target, code.cheap(element));
  }
  const Value source =
      fitted_to(code, target, value.is_array() ? value : to_array(code, value, target.dtype));
  if (abi::is_complex(source.array.dtype) && !abi::is_complex(target.dtype)) {
    code.refuse("a real array would lose the imaginary parts of this one", "take its .real, or its abs()");
  }
  // The passes take the copy out where the two sides cannot clash.
  if (code.is_in_program())
    return fill(code, target, broadcast_view(code, copy_to_heap(code, source), shape_of(target)));
  const Expr clashes = may_clash(code, target, source, true);
  const auto by_way_of_copy = [&] {
    const Value copy = new_temporary(code, "copy", target.dtype, shape_of(source.array), clashes);
    copy_elements(code, copy.array, source);
    copy_elements(code, target, copy);
  };
  ir::Block careful = ir::is_false(clashes) ? ir::Block() : code.capture(by_way_of_copy);
  code.branch(clashes, std::move(careful), ir::is_true(clashes) ? ir::Block() : code.capture([&] {
    copy_elements(code, target, source);
  }));
}

Value cast_element(Code& code, const Value& scalar, DType dtype) {
  if (abi::is_complex(dtype)) return to_complex(code, scalar, {dtype, false});
  if (scalar.kind == Value::Kind::Complex && dtype == DType::Bool) return Number{truth(code, scalar)};
  return Number{code.for_each_type(
      scalar.kind == Value::Kind::Complex ? scalar.elements[0] : scalar, [&](const Number& number) {
        return construct(code, number.huge ? number : Number{number.expr}, dtype);
      })};
}

}  // namespace pyker::frontend
