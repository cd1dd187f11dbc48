// What the prelude's functions for whole programs are built on: see frontend/prelude/_intrinsics.py.
#include <fmt/core.h>

#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/program/einsum_labels.h"
#include "frontend/program/heap_arrays.h"
#include "frontend/program/host_calls.h"
#include "frontend/program/state.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using Call = const LibraryCall&;
using ir::integer;

std::vector<int> constants_in(Call call, const Value& tuple) {
  return ir::transformed(tuple.elements, [&](const Value& each) {
    const auto number = ir::integer_value(to_index(call.code, each, "an axis"));
    if (!number) call.code.refuse("an axis must be a constant");
    return static_cast<int>(*number);
  });
}

std::vector<Extent> shape_in(Call call, const Value& tuple) {
  return ir::transformed(tuple.elements, [&](const Value& each) {
    return extent_of(call.code.cheap(to_index(call.code, each, "a length"), "length"));
  });
}

Value generate(Call call) {
  Value result = from_function(
      call.code, shape_in(call, call.arguments[0]), *dtype_of(call.arguments[1]), call.arguments[2],
      [](Code& where, const std::vector<Value>& x) { return call_function(where, x[0], {{x[1]}}); });
  if (call.arguments.size() > 3)
    set_order(result.array, common_order({call.arguments[3]}, result.array.rank()));
  return result;
}

Value allocated_like(Call call) {
  const std::vector<Extent> shape = shape_in(call, call.arguments[0]);
  return Value::of_array(allocate(call.code, "joined", *dtype_of(call.arguments[1]), shape,
                                  common_order(call.arguments[2].elements, shape.size())));
}

Value fold(Call call) {
  Code& code = call.code;
  const Value& source = call.arguments[0];
  const std::vector<int> folded = constants_in(call, call.arguments[1]);
  const bool keeps_axes = ir::is_true(call.arguments[2].number.expr);
  const DType type = *dtype_of(call.arguments[3]);
  const auto op = static_cast<ir::AtomicOp>(
      std::ranges::find(ir::kAtomicNames, call.arguments[4].object.name) - ir::kAtomicNames.begin());
  const std::vector<Extent> shape = shape_of(source.array);
  std::vector<int> outer = slowest_first(order_of(source.array));
  std::vector<int> inner = outer;
  const auto is_folded = [&](int axis) { return std::ranges::count(folded, axis) > 0; };
  std::erase_if(outer, is_folded);
  std::erase_if(inner, std::not_fn(is_folded));

  std::vector<Expr> indices(shape.size());
  const auto fold_one = [&] {
    const DType part = abi::part_of(type);
    const Expr start = op == ir::AtomicOp::Add ? integer(0, part) : ir::identity_of(op, part);
    std::vector<Expr> totals(abi::is_complex(type) ? 2 : 1);
    for (Expr& total : totals) total = code.let("total", start);
    for_each_in_parallel(code, shape, inner, indices, [&] {
      const Value element = cast_element(
          code, load_element(code, Value::of_array(at_indices(source.array, indices), source.elements)),
          type);
      for (std::size_t place = 0; place < totals.size(); ++place)
        code.accumulate(totals[place], op,
                        (totals.size() > 1 ? element.elements[place] : element).number.expr);
    });
    return totals.size() > 1 ? Value::complex({totals[0]}, {totals[1]}) : Value(Number{totals[0]});
  };
  if (outer.empty() && !keeps_axes) return fold_one();

  // The result's axes, as a view of the source's, have its order.
  Array model = source.array;
  for (int axis = model.rank(); axis-- > 0;) {
    if (!is_folded(axis)) continue;
    model.axes[axis] = {integer(1), integer(1), -1, integer(1)};
    if (!keeps_axes) model.axes.erase(model.axes.begin() + axis);
  }
  const Array result =
      allocate(code, "totals", type, shape_of(model), common_order({Value::of_array(model)}, model.rank()));
  for_each_in_parallel(code, shape, outer, indices, [&] {
    const Value total = fold_one();
    std::vector<Expr> place;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (keeps_axes || !is_folded(axis)) place.push_back(is_folded(axis) ? integer(0) : indices[axis]);
    }
    store_element(code, at_indices(result, place), total, ir::Stmt::kInitialising);
  });
  return Value::of_array(result);
}

Value permuted(Call call) {
  Value view = call.arguments[0];
  std::vector<int> axes = constants_in(call, call.arguments[1]);
  view.array.axes = ir::transformed(axes, [&](int axis) { return call.arguments[0].array.axes.at(axis); });
  std::ranges::sort(axes);
  if (std::ssize(axes) != call.arguments[0].array.rank() || std::ranges::adjacent_find(axes) != axes.end())
    call.code.refuse("these are not the array's axes");
  return view;
}

/// The library does it, since only the strides tell whether that is a view. The lengths are known here.
Value reshaped(Call call) {
  Code& code = call.code;
  const Value& source = call.arguments[0];
  const std::vector<Extent> given = shape_in(call, call.arguments[1]);
  abi::HostCall host = library_call({.kind = abi::ValueForm::Kind::Array,
                                     .type = {source.array.dtype, static_cast<int>(given.size())},
                                     .order = c_order(given.size())});
  host.sharing = abi::HostCall::Sharing::Arguments;
  const bool is_ravel = ir::is_true(call.arguments[2].number.expr);
  Value result =
      call_host(code, std::move(host),
                is_ravel ? std::vector{Value::library("ndarray.ravel"), source}
                         : std::vector{Value::library("ndarray.reshape"), source, call.arguments[1]});
  Expr others = integer(1);
  std::vector<std::size_t> unknown;
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    const Expr& length = given[axis].length;
    if (!is_ravel && !assume(code, ir::binary(Op::GreaterEqual, length, integer(0)))) {
      unknown.push_back(axis);
      continue;
    }
    result.array.axes[axis].length = length;
    others = ir::binary(Op::Multiply, others, length);
  }
  const Expr rest = ir::binary(Op::FloorDivide, size_of(source.array).expr, others);
  if (unknown.size() == 1 && rest->uniform && ir::integer_value(given[unknown[0]].length) < 0)
    result.array.axes[unknown[0]].length = rest;
  return result;
}

Value assumed(Call call) {
  return python_bool(ir::boolean(assume(call.code, truth(call.code, call.arguments[0]))));
}

Value known(Call call) {
  const Value& value = call.arguments[0];
  if (value.kind != Value::Kind::Number || !value.number.expr->uniform)
    call.code.refuse("this must be known at the call");
  const Expr now = ir::constant(
      abi::evaluate(ir::to_formula(value.number.expr), call.code.session.program->environment.facts()));
  assume(call.code, ir::binary(Op::Equal, value.number.expr, now));
  return Number{now, value.number.weak};
}

Value labels_for_einsum(Call call) {
  if (!call.arguments[0].is_object(Object::Kind::String)) call.code.refuse("the subscripts must be a string");
  return einsum_labels(call.code, call.arguments[0].object.name, constants_in(call, call.arguments[1]));
}

Value store_product(Call call) {
  abi::HostCall host = library_call();
  host.writes = true;
  std::vector<Value> values = call.arguments;
  values.insert(values.begin(), Value::library("pyker.store_product"));
  return call_host(call.code, std::move(host), values);
}

Value drawn_places(Call call) {
  abi::HostCall host =
      library_call({.kind = abi::ValueForm::Kind::Array, .type = {DType::Int64, 1}, .order = {1}});
  host.keywords = call.keywords;
  std::vector<Value> values = call.arguments;
  values.insert(values.begin(), Value::library("random.drawn_places"));
  return call_host(call.code, std::move(host), values);
}

}  // namespace

void add_program_intrinsics(LibraryTable& table) {
  table["pyker.prelude.generate"] = {generate};
  table["pyker.prelude.allocated_like"] = {allocated_like};
  table["pyker.prelude.fold"] = {fold};
  table["pyker.prelude.permuted"] = {permuted};
  table["pyker.prelude.reshaped"] = {reshaped};
  table["pyker.prelude.assumed"] = {assumed};
  table["pyker.prelude.known"] = {known};
  table["pyker.prelude.einsum_labels"] = {labels_for_einsum};
  table["pyker.prelude.drawn_places"] = {drawn_places};
  table["pyker.prelude.store_product"] = {store_product};
}

}  // namespace pyker::frontend
