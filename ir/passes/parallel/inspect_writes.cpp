#include "ir/passes/parallel/inspect_writes.h"

#include <span>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/parallel/program_slice.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using InputKind = abi::Input::Kind;

Expr mark(std::int64_t value) { return integer(value, DType::UInt32); }

bool is_ordered_store(const Stmt& stmt, const OrderedWrites& writes) {
  return stmt.kind == Kind::Store && writes.stores.contains(stmt.values[0]->id);
}

bool is_ordered_product(const Stmt& stmt, const OrderedWrites& writes) {
  return stmt.kind == Kind::Atomic && static_cast<AtomicOp>(stmt.id) == AtomicOp::Multiply &&
         writes.products.contains(stmt.values[0]->id);
}

/// Numbers the elements of some arrays in one sequence, in C order.
class Places {
 public:
  Places(const Module& module, const std::set<int>& buffers, std::int64_t first)
      : module_(module), end_(integer(first)) {
    for (const int id : buffers) {
      const Expr size = input({InputKind::Size, module.buffers[id].argument});
      starts_[id] = std::exchange(end_, plus(end_, times(size, parts_of(id))));
    }
  }

  const Expr& end() const { return end_; }
  const Expr& start_of(int buffer) const { return starts_.at(buffer); }

  Expr of(const Expr& element) const {
    const int argument = module_.buffers[element->id].argument;
    Expr number = integer(0);
    for (std::size_t place = 0; place < element->operands.size(); place += 2) {
      const Expr length = input({InputKind::Shape, argument, static_cast<int>(place / 2)});
      number =
          plus(place == 0 ? number : times(number, length), cast(DType::Int64, element->operands[place]));
    }
    return plus(plus(start_of(element->id), times(number, parts_of(element->id))), integer(element->part));
  }

 private:
  Expr parts_of(int buffer) const {
    return integer(abi::is_complex(module_.buffers[buffer].element) ? 2 : 1);
  }

  const Module& module_;
  Expr end_;
  std::map<int, Expr> starts_;
};

Places places_of_marks(const Module& module, const OrderedWrites& writes) {
  return {module, writes.stores, kInspectorFlags};
}

Expr element_at(const Module& module, int buffer, Expr place) {
  return load(buffer, module.buffers[buffer].element, {std::move(place), integer(1)});
}

void set_flag(Builder& code, int marks, InspectorFlag flag, Expr condition) {
  code.branch(std::move(condition),
              code.capture([&] { code.store(element_at(code.module(), marks, integer(flag)), mark(1)); }));
}

/// Whether its last bit may differ between a kernel that runs in SIMD lanes and one that does not.
bool is_approximate(const Expr& node) {
  return is_operation(node, Op::Power) || (node->kind == Node::Kind::Call && node->builtin->ulps != 0);
}

/// Adds a store to each element of those buffers that evaluating the expression would read.
void store_where_read(Builder& code, const Expr& expr, const std::set<int>& buffers) {
  const auto& operands = expr->operands;
  if (is_lazy(expr)) {
    store_where_read(code, operands[0], buffers);
    const auto side = [&](std::size_t place) {
      return code.capture(
          [&] { place < operands.size() ? store_where_read(code, operands[place], buffers) : void(); });
    };
    Block second = side(1);
    return code.branch(is_operation(expr, Op::Or) ? unary(Op::Not, operands[0]) : operands[0],
                       std::move(second), side(2));
  }
  for (const Expr& operand : operands) store_where_read(code, operand, buffers);
  if (expr->kind == Node::Kind::Load && buffers.contains(expr->id))
    code.store(expr, cast(element_of(expr), integer(0)));
}

void count_reads_as_stores(Module& loop, const std::set<int>& buffers) {
  rewrite_stmts(loop, loop.body, [&](Builder& code, Stmt&& stmt) {
    Block stores = code.capture([&] {
      // The values of a check are computed only if it fails.
      for (const Expr& value :
           std::span(stmt.values).first(stmt.kind == Kind::Check ? 1 : stmt.values.size()))
        store_where_read(code, value, buffers);
    });
    if (stmt.kind == Kind::While) test_inside_loop(code, stmt, std::exchange(stores, {}));
    code.append(std::move(stores));
    code.append(std::move(stmt));
  });
}

/// Takes the loop down to what its ordered writes need.
bool slice_writes(Module& loop, const OrderedWrites& writes, bool has_fast_math) {
  const auto inputs_of = [&](const Stmt& stmt) {
    const bool is_product = is_ordered_product(stmt, writes);
    if (!is_product && !is_ordered_store(stmt, writes)) return std::vector<Expr>();
    std::vector<Expr> inputs = stmt.values[0]->operands;
    inputs.push_back(is_product ? stmt.values[1] : integer(0));
    return inputs;
  };
  // The bound on a product has room for rounding, but a store's place must be the very same.
  const auto is_unrepeatable = [&](const Expr& node) {
    if (node->kind == Node::Kind::Load) return bool(writes.changing[node->id]);
    return !writes.stores.empty() && !node->uniform && abi::is_float(element_of(node)) &&
           (is_approximate(node) ||
            (has_fast_math && !node->operands.empty() && node->kind != Node::Kind::Cast));
  };
  if (writes.counts_reads) count_reads_as_stores(loop, writes.stores);
  loop.reductions.clear();
  loop.log = {};
  return keep_slice(loop, {inputs_of, is_unrepeatable});
}

/// Each part of an element that is stored to has a mark, which ends as the claim of the last such iteration.
class Claims {
 public:
  Claims(Builder& code, const OrderedWrites& writes)
      : code_(code),
        places_(places_of_marks(code.module(), writes)),
        marks_(code.module().add_array("marks", DType::UInt32, 1)),
        claim_(code.let("claim", cast(DType::UInt32, plus(item_number(), integer(1))))) {}

  void claim(const Expr& element) {
    const Expr old = code_.module().add_variable("old", DType::UInt32);
    code_.add(Kind::Atomic, {mark_of(element), claim_}, static_cast<int>(AtomicOp::Max)).targets = {old};
    code_.branch(binary(Op::NotEqual, old, mark(0)), code_.capture([&] {
      set_flag(code_, marks_, kStoredTwice, boolean(true));
      set_flag(code_, marks_, kStoredByTwoIterations, binary(Op::NotEqual, old, claim_));
    }));
  }

  Expr is_claimed(const Expr& element) const { return binary(Op::Equal, mark_of(element), claim_); }

 private:
  Expr mark_of(const Expr& element) const { return element_at(code_.module(), marks_, places_.of(element)); }

  Builder& code_;
  Places places_;
  int marks_;
  Expr claim_;
};

/// Each element that is multiplied has the sum of the binary exponents of its factors above 1, and that of
/// those below. No order can take the product further than either.
class Exponents {
 public:
  Exponents(Builder& code, const OrderedWrites& writes)
      : code_(code),
        places_(code.module(), writes.products, 0),
        sums_(code.module().add_array("exponents", DType::Float32, 1)) {}

  void add_factor(const Expr& element, const Expr& operand) {
    const bool is_narrowed =
        operand->kind == Node::Kind::Cast && abi::is_float(element_of(operand->operands[0]));
    const Expr& given = is_narrowed ? operand->operands[0] : operand;
    const DType type = element_of(given) == DType::Float64 ? DType::Float64 : element_of(element);
    const auto number = [&](double value) { return real(value, type); };
    const Expr size = code_.let("size", call("fabs", {cast(type, given)}));
    const Expr shrinks = code_.let("shrinks", binary(Op::Less, size, number(1)));
    // Near 1, a chord or a tangent of the logarithm bounds it at less cost.
    const Expr distance = code_.let("distance", call("fabs", {binary(Op::Subtract, size, number(1))}));
    const Expr exponent =
        code_.let("exponent", binary(Op::Multiply, distance, select(shrinks, number(2), number(1.5))));
    code_.branch(unary(Op::Not, binary(Op::Less, distance, number(0.5))), code_.capture([&] {
      code_.assign(exponent, call("fmin", {call("fabs", {call("log2", {size})}), number(kBeyondAnyRange)}));
    }));
    // A zero gives zero in any order, unless it is itself a part of the product that has underflowed.
    const Expr counts =
        is_operation(given, Op::Multiply) ? boolean(true) : binary(Op::NotEqual, size, number(0));
    const Expr units =
        cast(DType::Float32, call("ceil", {binary(Op::Multiply, exponent, number(kUnitsPerBit))}));
    code_.branch(counts, code_.capture([&] {
      code_.add(Kind::Atomic, {sum_at(places_.of(element), cast(DType::Int64, shrinks)), units},
                static_cast<int>(AtomicOp::Add));
    }));
  }

  /// Whether the element, whose place in its array is `number`, could overflow or underflow.
  Expr may_leave_range(const Expr& element, const Expr& number) {
    const DType type = element_of(element);
    const Expr exact = code_.let("exponent", call("log2", {call("fabs", {element})}));
    const Expr first = select(call("isfinite", {exact}), exact, real(0, type));
    Expr leaves = boolean(false);
    for (const int shrinks : {0, 1}) {
      const Expr start = call("fmax", {shrinks != 0 ? unary(Op::Negate, first) : first, real(0, type)});
      const Expr room =
          code_.let("room", binary(Op::Subtract, real(type == DType::Float32 ? 120 : 1016, type), start));
      const Expr units = call("fmax", {binary(Op::Multiply, room, real(kUnitsPerBit, type)), real(0, type)});
      const Expr sum = sum_at(plus(places_.start_of(element->id), number), integer(shrinks));
      leaves = binary(Op::Or, leaves, binary(Op::Greater, cast(type, sum), units));
    }
    return leaves;
  }

 private:
  /// Sums of whole units are exact in a float32 up to the range of a double, and cannot wrap beyond it.
  static constexpr double kUnitsPerBit = 1 << 14;
  static constexpr double kBeyondAnyRange = 4096;

  Expr sum_at(const Expr& place, const Expr& shrinks) const {
    return element_at(code_.module(), sums_, plus(times(place, integer(2)), shrinks));
  }

  Builder& code_;
  Places places_;
  int sums_;
};

/// The element of the array that has the place `number` in C order.
Expr element_numbered(const Module& module, int buffer, Expr number) {
  const int argument = module.buffers[buffer].argument;
  std::vector<Expr> operands;
  for (int axis = module.arguments[argument].type.rank - 1; axis >= 0; --axis) {
    const Expr length = input({InputKind::Shape, argument, axis});
    operands.insert(operands.begin(),
                    {axis > 0 ? modulo(number, length) : number, input({InputKind::Stride, argument, axis})});
    number = over(number, length);
  }
  return load(buffer, module.buffers[buffer].element, std::move(operands));
}

/// SplitMix64's output function.
Expr hash_of(Builder& code, const Expr& place) {
  const auto word = [](std::uint64_t bits) {
    return integer(static_cast<std::int64_t>(bits), DType::UInt64);
  };
  Expr bits = binary(Op::Add, cast(DType::UInt64, place), word(0x9E3779B97F4A7C15));
  constexpr std::pair<int, std::uint64_t> kRounds[] = {
      {30, 0xBF58476D1CE4E5B9}, {27, 0x94D049BB133111EB}, {31, 1}};
  for (const auto& [shift, factor] : kRounds) {
    bits = code.let("bits", bits);
    bits = binary(Op::Multiply, binary(Op::BitXor, bits, binary(Op::ShiftRight, bits, word(shift))),
                  word(factor));
  }
  return bits;
}

}  // namespace

Expr count_marks(const Module& loop, const OrderedWrites& writes) {
  return places_of_marks(loop, writes).end();
}

Expr count_products(const Module& loop, const OrderedWrites& writes) {
  return Places(loop, writes.products, 0).end();
}

std::optional<Module> make_inspector(Module loop, const OrderedWrites& writes, bool has_fast_math) {
  if (!slice_writes(loop, writes, has_fast_math)) return std::nullopt;
  loop.name += "_inspector";
  Builder code(loop, loop.span);
  Claims claims(code, writes);
  std::optional<Exponents> exponents;
  if (!writes.products.empty()) exponents.emplace(code, writes);
  code.rebuild(std::move(loop.body), [&](Stmt stmt) {
    if (is_ordered_store(stmt, writes)) return claims.claim(stmt.values[0]);
    if (exponents && is_ordered_product(stmt, writes))
      return exponents->add_factor(stmt.values[0], stmt.values[1]);
    code.append(std::move(stmt));
  });
  loop.body = code.finish();
  return loop;
}

Module make_range_test(Module loop, const OrderedWrites& writes) {
  loop.name += "_ranges";
  loop.functions.clear();
  loop.reductions.clear();
  loop.log = {};
  Builder code(loop, loop.span);
  const int marks = loop.add_array("marks", DType::UInt32, 1);
  Exponents exponents(code, writes);
  const Expr number = code.let("number", work_item(Query::GlobalId, 0));
  for (const int id : writes.products) {
    code.branch(binary(Op::Less, number, input({InputKind::Size, loop.buffers[id].argument})),
                code.capture([&] {
                  set_flag(code, marks, kProductMayLeaveRange,
                           exponents.may_leave_range(element_numbered(loop, id, number), number));
                }));
  }
  loop.body = code.finish();
  return loop;
}

Module make_fingerprinter(Module loop, const OrderedWrites& writes) {
  slice_writes(loop, writes, false);
  loop.name += "_fingerprint";
  const Places places = places_of_marks(loop, writes);
  Builder code(loop, loop.span);
  const Expr sum = code.let("sum", integer(0, DType::UInt64));
  code.rebuild(take_body_as_iteration(loop), [&](Stmt stmt) {
    if (!is_ordered_store(stmt, writes)) return code.append(std::move(stmt));
    code.assign(sum, binary(Op::Add, sum, hash_of(code, places.of(stmt.values[0]))));
  });
  code.add(Kind::Contribute, {sum}, 0);
  loop.body = code.finish();
  loop.reductions.push_back({.name = "fingerprint", .types = {DType::UInt64}});
  loop.partials = loop.buffers[loop.add_array("parts", DType::Int64, 2)].argument;
  return loop;
}

void keep_last_stores(Module& loop, const OrderedWrites& writes) {
  Builder code(loop, loop.span);
  const Claims claims(code, writes);
  code.rebuild(std::move(loop.body), [&](Stmt stmt) {
    const Expr stays = is_ordered_store(stmt, writes) ? claims.is_claimed(stmt.values[0]) : boolean(true);
    code.branch(stays, {std::move(stmt)});
  });
  loop.body = code.finish();
}

}  // namespace pyker::ir
