// OpenCL's own functions, under pyker.clrt.
#include <fmt/core.h>

#include <map>

#include "frontend/lower/conversions.h"
#include "frontend/lower/library_calls.h"
#include "ir/builtins.h"

namespace pyker::frontend {
namespace {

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

std::optional<Value> work_item_function(const LibraryCall& call) {
  static const std::map<std::string_view, ir::Query> kQueries{{"get_global_id", ir::Query::GlobalId},
                                                              {"get_local_id", ir::Query::LocalId},
                                                              {"get_local_size", ir::Query::LocalSize},
                                                              {"get_group_id", ir::Query::GroupId},
                                                              {"get_num_groups", ir::Query::GroupCount}};
  if (const auto found = kQueries.find(call.name); found != kQueries.end()) {
    return by_axis(call, call.name.ends_with("_id") ? 0 : 1,
                   [&](int axis) { return ir::work_item(found->second, axis); });
  }
  if (call.name == "get_global_size") {
    return by_axis(call, 1, [](int axis) { return ir::input({abi::Input::Kind::GlobalSize, 0, axis}); });
  }
  if (call.name == "get_global_offset") {
    return by_axis(call, 0, [](int axis) { return ir::input({abi::Input::Kind::GlobalOffset, 0, axis}); });
  }
  if (call.name != "get_work_dim") return std::nullopt;
  call.expect(0);
  return python_int(ir::work_item(ir::Query::Dimensions, 0));
}

Value synchronise(const LibraryCall& call, ir::Stmt::Kind kind) {
  constexpr int kBoth = ir::kLocalFence | ir::kGlobalFence;
  call.expect(0, 1);
  const auto flags =
      call.arguments.empty() ? kBoth : ir::integer_value(to_index(call.code, call.arguments[0], "the flags"));
  if (!flags || (*flags & ~kBoth) != 0) {
    call.code.refuse(fmt::format("the flags of {}() must be constant", call.name),
                     "use clrt.CLK_LOCAL_MEM_FENCE, clrt.CLK_GLOBAL_MEM_FENCE, or both with |");
  }
  call.code.add(kind, {}, static_cast<int>(*flags));
  return Value::none();
}

Value math_function(const LibraryCall& call, const ir::Builtin& row) {
  Code& code = call.code;
  return call.on_numbers(row.arity, [&](const std::vector<Number>& numbers) {
    NumberType type = numbers[0].type();
    for (const Number& number : numbers) type = promote(code, type, number.type());
    if (!abi::is_float(type.dtype)) type.dtype = type.weak ? code.python_float_type() : DType::Float64;
    std::vector<Expr> operands;
    operands.reserve(numbers.size());
    for (const Number& number : numbers) operands.push_back(to_operand(code, number, type.dtype));
    // OpenCL has the native functions for float32 alone.
    constexpr std::string_view kNative = "native_";
    const bool has_no_native = row.spelling.starts_with(kNative) && type.dtype == DType::Float64;
    const ir::Builtin& function = has_no_native ? ir::builtin(row.spelling.substr(kNative.size())) : row;
    return Number{ir::call(function, std::move(operands)), type.weak || row.result};
  });
}

}  // namespace

std::optional<Value> call_clrt(const LibraryCall& call) {
  using Kind = ir::Stmt::Kind;
  if (auto answer = work_item_function(call)) return answer;
  if (call.name == "barrier") return synchronise(call, Kind::Barrier);
  if (call.name == "mem_fence") return synchronise(call, Kind::Fence);
  if (call.name == "read_mem_fence") return synchronise(call, Kind::ReadFence);
  if (call.name == "write_mem_fence") return synchronise(call, Kind::WriteFence);
  if (call.name == "clamp") {
    call.expect(3);
    const auto& x = call.arguments;
    return extreme(call.code, Op::Min, extreme(call.code, Op::Max, x[0], x[1]), x[2]);
  }
  const ir::Builtin* row = ir::find_builtin(call.name);
  if (row == nullptr || !row->in_clrt) return std::nullopt;
  return math_function(call, *row);
}

}  // namespace pyker::frontend
