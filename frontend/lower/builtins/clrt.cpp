// OpenCL's own functions, under pyker.clrt.
#include <fmt/core.h>

#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"

namespace pyker::frontend {
namespace {

using InputKind = abi::Input::Kind;

/// `on_axis` gives the answer for each dimension that a launch can have, and `beyond` for any other.
template <typename OnAxis>
Value by_axis(const LibraryCall& call, std::int64_t beyond, OnAxis on_axis) {
  call.expect(1);
  const Expr axis = call.code.cheap(to_index(call.code, call.arguments[0], "a dimension"), "axis");
  if (const auto known = ir::integer_value(axis); known && (*known < 0 || *known >= abi::kMaxLaunchRank)) {
    call.code.refuse(fmt::format("a launch has the dimensions 0, 1 and 2, not {}", *known));
  }
  Expr answer = ir::integer(beyond);
  for (int each = abi::kMaxLaunchRank - 1; each >= 0; --each) {
    answer = ir::select(ir::binary(Op::Equal, axis, ir::integer(each)), on_axis(each), answer);
  }
  return python_int(answer);
}

Value work_item_id(ir::Query query, const LibraryCall& call) {
  if (query != ir::Query::GlobalId) call.code.module().observes_group = true;
  return by_axis(call, 0, [&](int axis) { return ir::work_item(query, axis); });
}

Value launch_size(InputKind kind, const LibraryCall& call) {
  if (kind == InputKind::LocalSize || kind == InputKind::GroupCount) call.code.module().observes_group = true;
  return by_axis(call, kind == InputKind::GlobalOffset ? 0 : 1, [&](int axis) {
    return ir::input({kind, 0, axis});
  });
}

Value work_dimensions(const LibraryCall& call) {
  call.expect(0);
  return python_int(ir::work_item(ir::Query::Dimensions, 0));
}

Value synchronise(ir::Stmt::Kind kind, const LibraryCall& call) {
  constexpr int kBoth = ir::kLocalFence | ir::kGlobalFence;
  call.expect(0, 1);
  const auto flags =
      call.arguments.empty() ? kBoth : ir::integer_value(to_index(call.code, call.arguments[0], "the flags"));
  if (!flags || (*flags & ~kBoth) != 0) {
    call.code.refuse(fmt::format("the flags of {}() must be constant", call.name),
                     "use clrt.CLK_LOCAL_MEM_FENCE, clrt.CLK_GLOBAL_MEM_FENCE, or both with |");
  }
  call.code.add(kind, {}, static_cast<int>(*flags));
  call.code.module().observes_group = true;
  return Value::none();
}

Value math_function(const ir::Builtin& row, const LibraryCall& call) {
  Code& code = call.code;
  return call.on_numbers(row.arity, [&](const std::vector<Number>& numbers) {
    NumberType type = promote_all(code, numbers);
    if (!abi::is_float(type.dtype)) type.dtype = type.weak ? code.python_float_type() : DType::Float64;
    // OpenCL has the native functions for float32 alone.
    const bool has_no_native = !row.approximates.empty() && type.dtype == DType::Float64;
    const ir::Builtin& function = has_no_native ? ir::builtin(row.approximates) : row;
    return Number{ir::call(function, all_as(code, numbers, type.dtype)), type.weak || row.result};
  });
}

Value bit_function(const ir::Builtin& row, const LibraryCall& call) {
  return call.on_numbers(row.arity, [&](const std::vector<Number>& numbers) {
    const NumberType type = promote_all(call.code, numbers);
    if (!abi::is_integer(type.dtype))
      call.code.refuse(fmt::format("{}() takes integers, not {}", call.name, describe(type)));
    // Through variables, since C takes anything short for an int.
    std::vector<Expr> operands = all_as(call.code, numbers, type.dtype);
    for (Expr& operand : operands)
      operand = abi::size_of(type.dtype) < 4 ? call.code.let("bits", operand) : operand;
    return Number{ir::call(row, std::move(operands)), type.weak};
  });
}

/// OpenCL leaves the results for zero and NaN to the driver.
Value exponent_of(const LibraryCall& call) {
  return call.on_numbers(1, [&](const std::vector<Number>& x) {
    const DType type =
        x[0].dtype() == DType::Float16 || x[0].dtype() == DType::Float32 ? DType::Float32 : DType::Float64;
    const Expr value = call.code.cheap(to_operand(call.code, x[0], type));
    const auto limit = [](std::int64_t bound) { return ir::integer(bound, DType::Int32); };
    return python_int(ir::select(ir::binary(Op::Equal, value, ir::real(0, type)), limit(INT32_MIN),
                                 ir::select(ir::call(ir::builtin("isfinite"), {value}),
                                            ir::call(ir::builtin("ilogb"), {value}), limit(INT32_MAX))));
  });
}

Value clamp(const LibraryCall& call) {
  call.expect(3);
  const auto& x = call.arguments;
  return extreme(call.code, Op::Min, extreme(call.code, Op::Max, x[0], x[1]), x[2]);
}

}  // namespace

std::vector<std::string> clrt_names(const abi::Builtin& builtin) {
  std::vector<std::string> names;
  if (builtin.has(abi::kInClrt)) names.emplace_back(builtin.spelling);
  if (builtin.has(abi::kHasHalf)) names.push_back(fmt::format("half_{}", builtin.spelling));
  return names;
}

void add_clrt(LibraryTable& table) {
  using Kind = ir::Stmt::Kind;
  using std::bind_front;
  const auto row = [&](const std::string& name) -> LibraryRow& { return table["pyker.clrt." + name]; };
  row("get_global_id") = {bind_front(work_item_id, ir::Query::GlobalId), kNeedsWorkItem};
  row("get_local_id") = {bind_front(work_item_id, ir::Query::LocalId), kNeedsWorkItem};
  row("get_group_id") = {bind_front(work_item_id, ir::Query::GroupId), kNeedsWorkItem};
  row("get_global_size") = {bind_front(launch_size, InputKind::GlobalSize), kNeedsWorkItem};
  row("get_global_offset") = {bind_front(launch_size, InputKind::GlobalOffset), kNeedsWorkItem};
  row("get_local_size") = {bind_front(launch_size, InputKind::LocalSize), kNeedsWorkItem};
  row("get_num_groups") = {bind_front(launch_size, InputKind::GroupCount), kNeedsWorkItem};
  row("get_work_dim") = {work_dimensions, kNeedsWorkItem};
  row("barrier") = {bind_front(synchronise, Kind::Barrier), kNeedsWorkItem};
  row("mem_fence") = {bind_front(synchronise, Kind::Fence), kNeedsWorkItem};
  row("read_mem_fence") = {bind_front(synchronise, Kind::ReadFence), kNeedsWorkItem};
  row("write_mem_fence") = {bind_front(synchronise, Kind::WriteFence), kNeedsWorkItem};
  for (const ir::Builtin& builtin : abi::builtins()) {
    for (const std::string& name : clrt_names(builtin))
      row(name) = {bind_front(math_function, std::cref(builtin)), kElementwise};
  }
  for (const char* name : {"clz", "popcount", "mul_hi"})
    row(name) = {bind_front(bit_function, std::cref(ir::builtin(name))), kElementwise};
  row("ilogb") = {exponent_of, kElementwise};
  row("clamp") = {clamp, kElementwise};
}

}  // namespace pyker::frontend
