// Joins of real numbers.
#include "frontend/lower/join.h"

#include <algorithm>

#include "ir/builtins.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;

Expr tag_constant(int tag) { return ir::integer(tag, DType::Int32); }

std::vector<Number> alternatives(const Value& value) {
  if (value.kind == Kind::Number) return {value.number};
  std::vector<Number> numbers;
  numbers.reserve(value.mixed.types.size());
  for (const NumberType type : value.mixed.types) numbers.push_back(alternative(value.mixed, type));
  return numbers;
}

bool holds_exactly(DType carrier, const Expr& expr) {
  if (abi::is_float(ir::element_of(expr)) && !abi::is_float(carrier)) return false;
  if (ir::converts_exactly(ir::element_of(ir::before_widening(expr)), carrier)) return true;
  if (abi::is_integer(carrier)) return surely_fits(expr, carrier);
  return carrier != DType::Bool && ir::is_constant(expr) &&
         ir::same(ir::cast(ir::element_of(expr), ir::cast(carrier, expr)), expr);
}

/// Joins numbers, which on some paths may be unset.
class NumberJoin {
 public:
  NumberJoin(const std::vector<Value>& paths, bool is_exact) : paths_(paths), is_exact_(is_exact) {
    std::vector<Number> numbers;
    for (const Value& path : paths) {
      may_be_unset_ = may_be_unset_ || path.kind == Kind::Unset || path.mixed.may_be_unset;
      for (Number& number : alternatives(path)) numbers.push_back(std::move(number));
    }
    for (const Number& number : numbers) {
      // A NumPy float comes before a Python one, and then the wider.
      const auto rank = [](NumberType type) { return std::pair(!type.weak, type.dtype); };
      if (abi::is_float(number.dtype()) && (!float_ || rank(number.type()) > rank(*float_)))
        float_ = number.type();
    }
    for (Number& number : numbers) {
      number = settle(number);
      types_.push_back(number.type());
    }
    std::sort(types_.begin(), types_.end());
    types_.erase(std::unique(types_.begin(), types_.end()), types_.end());
    choose_carrier(numbers);
  }

  Value result(const Combine& combine, const std::string& suffix) const {
    std::vector<Expr> carriers;
    std::vector<Expr> tags;
    for (const Value& path : paths_) {
      carriers.push_back(
          by_type(path, ir::integer(0, carrier_), [&](const Number& number) { return carry(number); }));
      tags.push_back(tag_of(path));
    }
    const Expr carrier = combine(carriers, suffix);
    if (types_.size() == 1 && !may_be_unset_) return Number{carrier, types_[0].weak};
    Value value = Value::of_kind(Kind::Mixed);
    value.mixed = {types_, may_be_unset_, carrier, combine(tags, suffix + "_kind")};
    return value;
  }

 private:
  /// The number, as the float that it meets if it takes that type.
  Number settle(const Number& number) const {
    if (is_exact_ || !float_ || !number.weak || number.dtype() == DType::Bool) return number;
    const bool is_exact_int =
        !float_->weak && ir::is_constant(number.expr) && holds_exactly(float_->dtype, number.expr);
    if (!abi::is_float(number.dtype()) && !is_exact_int) return number;
    return {ir::cast(float_->dtype, number.expr), float_->weak};
  }

  void choose_carrier(const std::vector<Number>& numbers) {
    const auto holds_all = [&](DType carrier) {
      return std::ranges::all_of(numbers,
                                 [&](const Number& number) { return holds_exactly(carrier, number.expr); });
    };
    // A NumPy type that is there anyway needs no conversions; a Python int fits in it if it is a constant.
    for (const NumberType type : types_) {
      if (holds_all(type.dtype)) {
        carrier_ = type.dtype;
        return;
      }
    }
    carrier_ = float_ && holds_all(DType::Float64) ? DType::Float64 : DType::Int64;
  }

  Expr carry(const Number& number) const {
    if (abi::is_float(number.dtype()) && !abi::is_float(carrier_)) {
      return ir::call(ir::builtin("as_long"), {ir::cast(DType::Float64, number.expr)});
    }
    return ir::cast(carrier_, number.expr);
  }

  template <typename Pick>
  Expr by_type(const Value& path, Expr if_unset, Pick pick) const {
    Expr result;
    for (const Number& number : alternatives(path)) {
      const Expr picked = pick(settle(number));
      result = result ? ir::select(has_type(path.mixed, number.type()), picked, result) : picked;
    }
    return result ? result : if_unset;
  }

  Expr tag_of(const Value& path) const {
    if (path.kind != Kind::Mixed) {
      return tag_constant(path.kind != Kind::Number ? Mixed::kUnsetTag : settle(path.number).type().tag());
    }
    Expr tag = path.mixed.tag;
    for (const Number& number : alternatives(path)) {
      const NumberType settled = settle(number).type();
      if (settled != number.type())
        tag = ir::select(has_type(path.mixed, number.type()), tag_constant(settled.tag()), tag);
    }
    return tag;
  }

  const std::vector<Value>& paths_;
  bool is_exact_;
  bool may_be_unset_ = false;
  std::optional<NumberType> float_;
  std::vector<NumberType> types_;
  DType carrier_ = DType::Int64;
};

}  // namespace

Value join_numbers(const std::vector<Value>& paths, const Combine& combine, const std::string& suffix,
                   bool is_exact) {
  return NumberJoin(paths, is_exact).result(combine, suffix);
}

Expr has_type(const Mixed& mixed, NumberType type) {
  return ir::binary(Op::Equal, mixed.tag, tag_constant(type.tag()));
}

Number alternative(const Mixed& mixed, NumberType type) {
  const bool as_bits = abi::is_float(type.dtype) && !abi::is_float(ir::element_of(mixed.carrier));
  return {ir::cast(type.dtype, as_bits ? ir::call(ir::builtin("as_double"), {mixed.carrier}) : mixed.carrier),
          type.weak};
}

bool surely_fits(const Expr& expr, DType type) {
  if (const auto value = ir::integer_value(expr)) return ir::Interval::of(type).contains({*value, *value});
  if (expr->kind == ir::Node::Kind::Select) {
    return surely_fits(expr->operands[1], type) && surely_fits(expr->operands[2], type);
  }
  return ir::converts_exactly(ir::element_of(ir::before_widening(expr)), type);
}

}  // namespace pyker::frontend
