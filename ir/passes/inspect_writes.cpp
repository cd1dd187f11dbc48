#include "ir/passes/inspect_writes.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/builtins.h"
#include "ir/passes/positions.h"
#include "ir/passes/slice.h"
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

/// After the flags, each part of an element that is stored has a mark. Then each that is multiplied has two.
class MarkPlaces {
 public:
  MarkPlaces(const Module& module, const OrderedWrites& writes) : module_(module) {
    for (const int id : writes.stores)
      stores_[id] = add_section(id, abi::is_complex(module.buffers[id].element) ? 2 : 1);
    for (const int id : writes.products) products_[id] = add_section(id, 2);
  }

  const Expr& count() const { return count_; }
  Expr of_store(const Expr& element) const {
    return plus(first_of(element, stores_), integer(element->part));
  }
  Expr of_product(const Expr& element) const { return first_of(element, products_); }

 private:
  struct Section {
    Expr start;
    int marks_per_element = 1;
  };

  Section add_section(int buffer, int marks_per_element) {
    const Expr length =
        times(input({InputKind::Size, module_.buffers[buffer].argument}), integer(marks_per_element));
    return {std::exchange(count_, plus(count_, length)), marks_per_element};
  }

  Expr first_of(const Expr& element, const std::map<int, Section>& sections) const {
    const int argument = module_.buffers[element->id].argument;
    Expr number = integer(0);
    for (std::size_t place = 0; place < element->operands.size(); place += 2) {
      const Expr length = input({InputKind::Shape, argument, static_cast<int>(place / 2)});
      number =
          plus(place == 0 ? number : times(number, length), cast(DType::Int64, element->operands[place]));
    }
    const Section& section = sections.at(element->id);
    return plus(section.start, times(number, integer(section.marks_per_element)));
  }

  const Module& module_;
  Expr count_ = integer(kInspectorFlags);
  std::map<int, Section> stores_;
  std::map<int, Section> products_;
};

/// `replace` adds what stands for a statement that has no block.
template <typename Replace>
void rebuild(Builder& code, Block block, Replace&& replace) {
  for (Stmt& stmt : block) {
    code.span = stmt.span;
    if (stmt.body.empty() && stmt.orelse.empty()) {
      replace(std::move(stmt));
      continue;
    }
    stmt.body = code.capture([&] { rebuild(code, std::move(stmt.body), replace); });
    stmt.orelse = code.capture([&] { rebuild(code, std::move(stmt.orelse), replace); });
    code.append(std::move(stmt));
  }
}

/// Whether its last bit may differ between a kernel that runs in SIMD lanes and one that does not.
bool is_approximate(const Expr& node) {
  constexpr std::string_view kExact[] = {"as_double",
                                         "as_float",
                                         "ceil",
                                         "copysign",
                                         "fabs",
                                         "floor",
                                         "fma",
                                         "fmax",
                                         "fmin",
                                         "fmod",
                                         "nextafter",
                                         "remainder",
                                         "rint",
                                         "round",
                                         "round_to_half",
                                         "sqrt",
                                         "times_power_of_two",
                                         "trunc"};
  return is_operation(node, Op::Power) ||
         (node->kind == Node::Kind::Call && std::ranges::count(kExact, node->builtin->spelling) == 0);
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
  loop.reductions.clear();
  loop.log = {};
  return keep_slice(loop, {inputs_of, is_unrepeatable});
}

/// The code that works on `marks`.
class Marker {
 public:
  Marker(Module& module, const OrderedWrites& writes)
      : code(module, module.span),
        places_(module, writes),
        marks_(module.add_array("marks", DType::UInt32, 1)),
        claim_(code.let("claim", cast(DType::UInt32, plus(item_number(), integer(1))))) {}

  /// Leaves the claim of the last iteration that stores to the element.
  void claim(const Expr& element) {
    const Expr old = update(AtomicOp::Max, places_.of_store(element), claim_);
    code.branch(binary(Op::NotEqual, old, mark(0)), code.capture([&] {
      set_flag(kStoredTwice, boolean(true));
      set_flag(kStoredByTwoIterations, binary(Op::NotEqual, old, claim_));
    }));
  }

  Expr holds_claim(const Expr& element) const {
    return binary(Op::Equal, mark_at(places_.of_store(element)), claim_);
  }

  /// Adds up the exponents of the factors above 1, and apart from them of those below. No order can take the
  /// product further than either sum.
  void bound_product(const Expr& element, const Expr& operand) {
    constexpr double kUnitsPerBit = 1 << 14;
    constexpr double kBeyondAnyRange = 4096;
    const bool is_narrowed =
        operand->kind == Node::Kind::Cast && abi::is_float(element_of(operand->operands[0]));
    const Expr& given = is_narrowed ? operand->operands[0] : operand;
    const DType type = std::max(element_of(given), element_of(element));
    const auto number = [&](double value) { return real(value, type); };
    const auto exponent_of = [&](const Expr& value) {
      return code.let("exponent", call(builtin("log2"), {call(builtin("fabs"), {cast(type, value)})}));
    };
    const Expr factor = code.let("factor", cast(type, given));
    const Expr exponent = exponent_of(factor);
    const Expr shrinks = code.let("shrinks", binary(Op::Less, exponent, number(0)));
    const Expr size = call(builtin("fmin"), {call(builtin("fabs"), {exponent}), number(kBeyondAnyRange)});
    Expr units =
        cast(DType::UInt32, call(builtin("ceil"), {binary(Op::Multiply, size, number(kUnitsPerBit))}));
    // A zero gives zero in any order, unless it is itself a part of the product that has underflowed.
    if (!is_operation(given, Op::Multiply))
      units = select(binary(Op::Equal, factor, number(0)), mark(0), units);
    units = code.let("units", units);
    const Expr before =
        update(AtomicOp::Add, plus(places_.of_product(element), cast(DType::Int64, shrinks)), units);
    const Expr first = exponent_of(element);
    const Expr start = select(
        call(builtin("isfinite"), {first}),
        call(builtin("fmax"), {select(shrinks, unary(Op::Negate, first), first), number(0)}), number(0));
    const Expr reach =
        binary(Op::Multiply, cast(type, binary(Op::Add, before, units)), number(1 / kUnitsPerBit));
    const double range = element_of(element) == DType::Float32 ? 120 : 1016;
    set_flag(kProductMayLeaveRange, binary(Op::Greater, binary(Op::Add, start, reach), number(range)));
  }

  Builder code;

 private:
  Expr mark_at(Expr place) const { return load(marks_, DType::UInt32, {std::move(place), integer(1)}); }

  Expr update(AtomicOp op, Expr place, Expr operand) {
    Expr old = code.module().add_variable("old", DType::UInt32);
    code.add(Kind::Atomic, {mark_at(std::move(place)), std::move(operand)}, static_cast<int>(op)).targets = {
        old};
    return old;
  }

  void set_flag(InspectorFlag flag, Expr condition) {
    code.branch(std::move(condition), code.capture([&] { code.store(mark_at(integer(flag)), mark(1)); }));
  }

  MarkPlaces places_;
  int marks_;
  Expr claim_;
};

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

Expr count_marks(const Module& loop, const OrderedWrites& writes) { return MarkPlaces(loop, writes).count(); }

std::optional<Module> make_inspector(Module loop, const OrderedWrites& writes, bool has_fast_math) {
  if (!slice_writes(loop, writes, has_fast_math)) return std::nullopt;
  loop.name += "_inspector";
  Marker marker(loop, writes);
  rebuild(marker.code, std::move(loop.body), [&](Stmt stmt) {
    if (is_ordered_store(stmt, writes)) return marker.claim(stmt.values[0]);
    if (is_ordered_product(stmt, writes)) return marker.bound_product(stmt.values[0], stmt.values[1]);
    marker.code.append(std::move(stmt));
  });
  loop.body = marker.code.finish();
  return loop;
}

Module make_fingerprinter(Module loop, const OrderedWrites& writes) {
  slice_writes(loop, writes, false);
  loop.name += "_fingerprint";
  const MarkPlaces places(loop, writes);
  Builder code(loop, loop.span);
  const Expr sum = code.let("sum", integer(0, DType::UInt64));
  const int label = loop.add_label();
  code.scope(label, code.capture([&] {
    rebuild(code, std::move(loop.body), [&](Stmt stmt) {
      if (stmt.kind == Kind::Return) {
        code.add(Kind::Leave, {}, label);
      } else if (is_ordered_store(stmt, writes)) {
        code.assign(sum, binary(Op::Add, sum, hash_of(code, places.of_store(stmt.values[0]))));
      } else {
        code.append(std::move(stmt));
      }
    });
  }));
  code.add(Kind::Contribute, {sum}, 0);
  loop.body = code.finish();
  loop.reductions.push_back({.name = "fingerprint", .types = {DType::UInt64}});
  loop.partials = loop.buffers[loop.add_array("parts", DType::Int64, 2)].argument;
  return loop;
}

void keep_last_stores(Module& loop, const OrderedWrites& writes) {
  Marker marker(loop, writes);
  Builder& code = marker.code;
  rebuild(code, std::move(loop.body), [&](Stmt stmt) {
    const Expr stays = is_ordered_store(stmt, writes) ? marker.holds_claim(stmt.values[0]) : boolean(true);
    code.branch(stays, {std::move(stmt)});
  });
  loop.body = code.finish();
}

}  // namespace pyker::ir
