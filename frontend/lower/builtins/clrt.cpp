// OpenCL's own functions, under pyker.clrt.
#include <fmt/core.h>

#include <map>

#include "frontend/lower/builtins/calls.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/numbers/conversions.h"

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

void add_work_item_functions(LibraryTable& table) {
  using InputKind = abi::Input::Kind;
  for (const auto& [name, query] : {std::pair{"global", ir::Query::GlobalId},
                                    {"local", ir::Query::LocalId},
                                    {"group", ir::Query::GroupId}}) {
    table[fmt::format("pyker.clrt.get_{}_id", name)] = {[query = query](const LibraryCall& call) {
      if (query != ir::Query::GlobalId) call.code.module().observes_group = true;
      return by_axis(call, 0, [&](int axis) { return ir::work_item(query, axis); });
    }};
  }
  for (const auto& [name, kind] : {std::pair{"global_size", InputKind::GlobalSize},
                                   {"global_offset", InputKind::GlobalOffset},
                                   {"local_size", InputKind::LocalSize},
                                   {"num_groups", InputKind::GroupCount}}) {
    table[fmt::format("pyker.clrt.get_{}", name)] = {[kind = kind](const LibraryCall& call) {
      if (kind >= InputKind::LocalSize) call.code.module().observes_group = true;
      return by_axis(call, kind == InputKind::GlobalOffset ? 0 : 1, [&](int axis) {
        return ir::input({kind, 0, axis});
      });
    }};
  }
  table["pyker.clrt.get_work_dim"] = {[](const LibraryCall& call) {
    call.expect(0);
    return python_int(ir::work_item(ir::Query::Dimensions, 0));
  }};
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
  call.code.module().observes_group = true;
  return Value::none();
}

Value math_function(const LibraryCall& call, const ir::Builtin& row) {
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

Value bit_function(const LibraryCall& call) {
  const ir::Builtin& row = ir::builtin(call.name);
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

}  // namespace

std::vector<std::string> clrt_names(const abi::Builtin& builtin) {
  std::vector<std::string> names;
  if (builtin.has(abi::kInClrt)) names.emplace_back(builtin.spelling);
  if (builtin.has(abi::kHasHalf)) names.push_back(fmt::format("half_{}", builtin.spelling));
  return names;
}

void add_clrt(LibraryTable& table) {
  using Kind = ir::Stmt::Kind;
  add_work_item_functions(table);
  for (const auto& [name, kind] : {std::pair{"barrier", Kind::Barrier},
                                   {"mem_fence", Kind::Fence},
                                   {"read_mem_fence", Kind::ReadFence},
                                   {"write_mem_fence", Kind::WriteFence}}) {
    table[fmt::format("pyker.clrt.{}", name)] = {
        [kind = kind](const LibraryCall& call) { return synchronise(call, kind); }};
  }
  for (const ir::Builtin& row : abi::builtins()) {
    for (const std::string& name : clrt_names(row))
      table["pyker.clrt." + name] = {[&row](const LibraryCall& call) { return math_function(call, row); },
                                     true};
  }
  table["pyker.clrt.clz"] = table["pyker.clrt.popcount"] = table["pyker.clrt.mul_hi"] = {bit_function, true};
  table["pyker.clrt.ilogb"] = {exponent_of, true};
  table["pyker.clrt.clamp"] = {[](const LibraryCall& call) {
                                 call.expect(3);
                                 const auto& x = call.arguments;
                                 return extreme(call.code, Op::Min, extreme(call.code, Op::Max, x[0], x[1]),
                                                x[2]);
                               },
                               true};
}

}  // namespace pyker::frontend
