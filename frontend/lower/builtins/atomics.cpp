// The functions of pyker.atomic.
#include <fmt/core.h>

#include "frontend/lower/arrays/views.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/values/subscripts.h"

namespace pyker::frontend {
namespace {

Value atomic(const LibraryCall& call, ir::AtomicOp op) {
  Code& code = call.code;
  const bool compares = op == ir::AtomicOp::CompareExchange;
  const std::vector<Value> x =
      compares ? call.match({"a", "index", "expected", "value"}, 4) : call.match({"a", "index", "value"}, 3);
  if (!x[0].is_array() || x[0].array.is_expression()) {
    code.refuse(fmt::format("atomic.{}() takes an array and an index, not {}", call.name, describe(x[0])),
                fmt::format("write pk.atomic.{}(a, i, value)", call.name));
  }
  const Array place = place_of_item(code, x[0], x[1]).array;
  if (place.rank() > 0)
    code.refuse("an atomic operation is on one element", "give an index for each dimension");
  const bool is_bitwise = op >= ir::AtomicOp::And && op <= ir::AtomicOp::Xor;
  const bool is_whole = !abi::is_complex(code.module().buffers[place.buffer].element);
  if (abi::size_of(place.dtype) < 4 || abi::is_complex(place.dtype) ||
      (is_bitwise && !abi::is_integer(place.dtype)) || !is_whole) {
    code.refuse(fmt::format("atomic.{}() takes an array of 32- or 64-bit integers{}, not of {}", call.name,
                            is_bitwise ? "" : " or floats",
                            abi::name_of(code.module().buffers[place.buffer].element)));
  }
  std::vector<Expr> values{element_of(place), converted_for(code, x.back(), place.dtype).number.expr};
  if (compares) values.push_back(converted_for(code, x[2], place.dtype).number.expr);
  const Expr old = code.module().add_variable("old", place.dtype);
  code.add(ir::Stmt::Kind::Atomic, std::move(values), static_cast<int>(op)).targets = {old};
  return Number{old};
}

}  // namespace

void add_atomics(LibraryTable& table) {
  for (std::size_t op = 0; op <= static_cast<std::size_t>(ir::AtomicOp::CompareExchange); ++op) {
    table[fmt::format("pyker.atomic.{}", ir::kAtomicNames[op])] = {
        [op](const LibraryCall& call) { return atomic(call, static_cast<ir::AtomicOp>(op)); }};
  }
}

}  // namespace pyker::frontend
