// The ranges of parallel loops, which are serial anywhere but at the top of a region, and what regions need.
#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"
#include "ir/passes/parallel/passes.h"

namespace pyker::frontend {
namespace {

using Call = const LibraryCall&;

/// The keywords other than the bounds tune or place a region, and change no result.
Value prange(Call call) {
  const auto positional = std::ssize(call.arguments) - std::ssize(call.keywords);
  std::vector<Value> bounds(call.arguments.begin(), call.arguments.begin() + positional);
  for (std::size_t index = 0; index < call.keywords.size(); ++index) {
    constexpr std::array kBounds{"start", "stop", "step"};
    const auto place =
        static_cast<std::size_t>(std::ranges::find(kBounds, call.keywords[index]) - kBounds.begin());
    if (place == kBounds.size()) continue;
    bounds.resize(std::max(bounds.size(), place + 1), Value::none());
    bounds[place] = call.arguments[positional + index];
  }
  if (!bounds.empty() && bounds[0].is_none()) bounds[0] = python_int(0);
  if (bounds.size() > 1 && bounds[1].is_none()) bounds[1] = std::exchange(bounds[0], python_int(0));
  Value range = call_library(call.code, "builtins.range", {std::move(bounds)});
  if (call.code.is_in_program()) range.object.name = kPrange;
  return range;
}

Value pndrange(Call call) {
  std::vector<Value> lengths(call.arguments.begin(), call.arguments.end() - std::ssize(call.keywords));
  if (lengths.size() == 1 && lengths[0].kind == Value::Kind::Tuple)
    lengths = std::vector(lengths[0].elements);
  for (Value& length : lengths) {
    const Expr count = call.code.cheap(to_index(call.code, length, "a length"), "length");
    call.code.check(ir::binary(Op::GreaterEqual, count, ir::integer(0)), "ValueError",
                    "negative dimensions are not allowed");
    length = python_int(count);
  }
  return Value::special(Special::PndRange, std::move(lengths));
}

Value ordered(Call call) {
  if (!call.arguments[0].is_numeric()) return call.arguments[0];
  Value value = call.code.cheap(call.arguments[0]);
  const Expr has_nan =
      call.code.for_each_type(value, [](const Number& number) { return is_nan(number.expr); });
  call.code.check(ir::unary(Op::Not, has_nan), "ValueError", ir::kOrderOfNan);
  return value;
}

Value expect(Call call) {
  const std::string& wanted = call.arguments[1].object.name;
  if (!call.arguments[0].is_library(wanted))
    call.code.refuse(fmt::format("a parallel loop can have this here only if it is {}", wanted),
                     "use another name for anything else");
  return call.arguments[0];
}

Value replace(Call call) {
  const Array& target = call.arguments[0].array;
  const Value& value = call.arguments[1];
  if (!value.is_array() || value.array.dtype != target.dtype || value.array.rank() != target.rank()) {
    call.code.refuse(fmt::format("this reduction changes the dtype or the rank of {} of {}",
                                 describe(call.arguments[0]), abi::name_of(target.dtype)),
                     "start from an array that has those of the result");
  }
  assign_array(call.code, target, value);
  return Value::none();
}

}  // namespace

void add_loops(LibraryTable& table) {
  table["pyker.prange"] = table["cython.parallel.prange"] = {prange};
  table["pyker.pndrange"] = {pndrange};
  table["cython.parallel.threadid"] = {[](Call) { return Value(python_int(0)); }};
  table["cython.cast"] = {[](Call call) {
    call.expect(2);
    return call_value(call.code, call.arguments[0], {{call.arguments[1]}});
  }};
  table["cython.declare"] = {[](Call call) {
    if (call.arguments.size() == call.keywords.size()) return Value::none();
    call.expect(1, 2);
    return call_value(call.code, call.arguments[0], {{call.arguments.begin() + 1, call.arguments.end()}});
  }};
  table["pyker.region.step"] = {
      [](Call call) { return call.code.session.region(call.code, call.arguments); }};
  table["pyker.region.ordered"] = {ordered};
  table["pyker.region.expect"] = {expect};
  table["pyker.region.replace"] = {replace};
}

}  // namespace pyker::frontend
