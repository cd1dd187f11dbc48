#include "frontend/region/partial_results.h"

#include <fmt/core.h>

#include <utility>

#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "ir/reductions.h"

namespace pyker::frontend {
namespace {

using ir::Reduction;
using Form = PartialResult::Form;

DType held_type(NumberType type, Form form, bool in_doubles) {
  const DType part = abi::part_of(type.dtype);
  if (!abi::is_float(part) && form != Form::Checked) return part;
  return in_doubles || part == DType::Float64 ? DType::Float64 : DType::Float32;
}

/// The real part and any imaginary one.
std::vector<Expr> parts_of(Code& code, const Value& scalar, NumberType type) {
  if (!abi::is_complex(type.dtype)) {
    return {code.for_each_type(scalar,
                               [&](const Number& number) { return to_operand(code, number, type.dtype); })};
  }
  const Value complex = to_complex(code, scalar, type);
  return {complex.elements[0].number.expr, complex.elements[1].number.expr};
}

std::vector<Expr> halves_of(const Expr& integer, bool is_subtracted) {
  const Expr bits = ir::cast(DType::UInt64, integer);
  const Expr low = is_subtracted ? ir::unary(Op::Negate, bits) : bits;
  const bool has_sign = abi::is_signed(ir::element_of(integer));
  // Its highest bit tells whether the term is negative.
  Expr sign = has_sign ? bits : ir::integer(0, DType::UInt64);
  if (is_subtracted)
    sign = has_sign ? ir::binary(Op::BitAnd, low, ir::unary(Op::Invert, bits))
                    : ir::binary(Op::BitOr, low, bits);
  return {low, ir::plain_binary(Op::ShiftRight, ir::cast(DType::Int64, sign), ir::integer(63))};
}

/// That of a complex number is squared, which saves a root.
Expr size_of(const std::vector<Expr>& parts) {
  if (parts.size() == 1) return ir::unary(Op::Abs, parts[0]);
  const auto square = [](const Expr& part) { return ir::binary(Op::Multiply, part, part); };
  return ir::binary(Op::Add, square(parts[0]), square(parts[1]));
}

}  // namespace

PartialResult::PartialResult(ir::Module& module, std::string name, ir::AtomicOp op, NumberType type,
                             Form form, bool in_doubles)
    : name(std::move(name)),
      op(op),
      type(type),
      form(form),
      held(held_type(type, form, in_doubles)),
      reduction(static_cast<int>(module.reductions.size())),
      row(ir::rows_of_partials(module)) {
  const auto add = [&](std::vector<DType> types, Reduction::Kind kind = Reduction::Kind::Fold) {
    module.reductions.push_back({this->name, kind, op, std::move(types)});
  };
  const bool is_complex = abi::is_complex(type.dtype);
  if (form == Form::Plain || form == Form::Ranged) {
    if (is_complex && op == ir::AtomicOp::Multiply) {
      add({held, held}, Reduction::Kind::ComplexProduct);
    } else {
      for (int part = 0; part < (is_complex ? 2 : 1); ++part) add({held});
    }
    for (int limit = 0; limit < (form == Form::Ranged ? 2 : 0); ++limit) add({held});
  } else if (form == Form::Wide) {
    add({DType::UInt64, DType::Int64});
  } else if (form == Form::Bounded) {
    for (int sum = 0; sum < 2; ++sum) add({DType::UInt64, DType::Int64});
    module.reductions.push_back({this->name, Reduction::Kind::Fold, ir::AtomicOp::Min, {DType::Int64}});
  } else {
    add({DType::Int64});
    add({held});
  }
}

void PartialResult::contribute(Code& code, const Value& scalar, bool is_subtracted) const {
  int next = reduction;
  const auto add = [&](std::vector<Expr> values) {
    code.add(ir::Stmt::Kind::Contribute, std::move(values), next++);
  };
  std::vector<Expr> parts = parts_of(code, scalar, type);
  if (form != Form::Plain) {
    for (Expr& part : parts) part = code.cheap(part, "term");
  }
  if (form == Form::Wide) return add(halves_of(parts[0], is_subtracted));
  if (form == Form::Bounded) {
    add(halves_of(parts[0], is_subtracted));
    add({ir::cast(DType::UInt64, ir::unary(Op::Abs, parts[0])), ir::integer(0)});
    return add({parts[0]});
  }
  if (form == Form::Checked) add({ir::cast(DType::Int64, parts[0])});
  for (Expr& part : parts) part = ir::cast(held, part);
  if (op == ir::AtomicOp::Multiply) {
    add(parts);
  } else {
    for (const Expr& part : parts) add({is_subtracted ? ir::unary(Op::Negate, part) : part});
  }
  if (form != Form::Ranged) return;
  const Expr size = code.cheap(size_of(parts), "size");
  const Expr one = ir::real(1, held);
  for (const Op beyond : {Op::Greater, Op::Less}) add({ir::select(ir::binary(beyond, size, one), size, one)});
}

std::string PartialResult::layout() const {
  if (form == Form::Wide) return R"(["wide"])";
  if (form == Form::Bounded) return R"(["bounded"])";
  const DType complex = held == DType::Float64 ? DType::Complex128 : DType::Complex64;
  std::string number = json_for({abi::is_complex(type.dtype) ? complex : held, type.weak});
  if (form == Form::Plain) return number;
  if (form == Form::Checked) return fmt::format(R"(["checked", {}])", number);
  return fmt::format(R"(["ranged", {}, {}])", number, json_for({held}));
}

std::string json_for(NumberType type) {
  return fmt::format(R"(["number", "{}", {}])", abi::name_of(type.dtype), type.weak);
}

}  // namespace pyker::frontend
