// Joins of real numbers.
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/join.h"

#include <algorithm>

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
  if (carrier == DType::Bool) return false;
  const bool is_whole_part = expr->kind == ir::Node::Kind::Cast &&
                             ir::element_of(expr->operands[0]) == carrier &&
                             ir::element_of(expr) == DType::Int64;
  return is_whole_part ||
         (ir::is_constant(expr) && ir::same(ir::cast(ir::element_of(expr), ir::cast(carrier, expr)), expr));
}

/// The type that holds all the numbers, as they are if it can.
DType carrier_for(std::vector<Number> numbers) {
  const auto holds_all = [&](DType carrier) {
    return std::ranges::all_of(numbers,
                               [&](const Number& number) { return holds_exactly(carrier, number.expr); });
  };
  // A NumPy type that is there anyway needs no conversions; a Python int fits in it if it is a constant.
  std::ranges::sort(numbers, {}, [](const Number& number) { return number.type().tag(); });
  for (const Number& number : numbers) {
    if (holds_all(number.dtype())) return number.dtype();
  }
  return abi::is_float(numbers.back().dtype()) && holds_all(DType::Float64) ? DType::Float64 : DType::Int64;
}

Expr carried(const Number& number, DType carrier) {
  if (abi::is_float(number.dtype()) && !abi::is_float(carrier)) return double_bits(number.expr);
  return ir::cast(carrier, number.expr);
}

/// Joins numbers, which on some paths may be unset.
class NumberJoin {
 public:
  explicit NumberJoin(const std::vector<Value>& paths) : paths_(paths) {
    for (const Value& path : paths) {
      may_be_unset_ = may_be_unset_ || path.kind == Kind::Unset || path.mixed.may_be_unset;
      for (const Number& number : alternatives(path)) types_.push_back(numbers_.emplace_back(number).type());
    }
    std::sort(types_.begin(), types_.end());
    types_.erase(std::unique(types_.begin(), types_.end()), types_.end());
  }

  Value result(const Combine& combine, const std::string& suffix) const {
    const auto numpy_float =
        std::ranges::find_if(types_, [](NumberType type) { return !type.weak && abi::is_float(type.dtype); });
    const DType carrier = numpy_float != types_.end() ? numpy_float->dtype : carrier_for(numbers_);
    std::vector<Expr> carriers;
    std::vector<Expr> tags;
    for (const Value& path : paths_) {
      const bool is_carried = path.mixed.exact && ir::element_of(path.mixed.carrier) == carrier;
      const Expr held = is_carried
                            ? path.mixed.carrier
                            : by_type(path, [&](const Number& number) { return carried(number, carrier); });
      carriers.push_back(held ? held : ir::integer(0, carrier));
      tags.push_back(tag_of(path));
    }
    const Expr value = combine(carriers, suffix);
    if (types_.size() == 1 && !may_be_unset_) return Number{value, types_[0].weak};
    Value mixed = Value::of_kind(Kind::Mixed);
    mixed.mixed = {types_, may_be_unset_, value, combine(tags, suffix + "_kind")};
    if (numpy_float != types_.end()) mixed.mixed.exact = unrounded(carrier, combine, suffix + "_exact");
    return mixed;
  }

 private:
  /// Joins the numbers that `carrier` would round; null if there are none.
  Expr unrounded(DType carrier, const Combine& combine, const std::string& suffix) const {
    const auto is_rounded = [&](const Number& number) {
      return !ir::converts_exactly(number.dtype(), carrier);
    };
    std::vector<Number> rounded;
    std::ranges::copy_if(numbers_, std::back_inserter(rounded), is_rounded);
    if (rounded.empty()) return nullptr;
    const DType type = carrier_for(rounded);
    std::vector<Expr> values;
    values.reserve(paths_.size());
    for (const Value& path : paths_) {
      values.push_back(by_type(
          path, [&](const Number& number) { return is_rounded(number) ? carried(number, type) : nullptr; }));
    }
    const Expr first = *std::ranges::find_if(values, [](const Expr& value) { return value != nullptr; });
    const Expr filler = first->uniform ? first : ir::integer(0, type);
    std::ranges::replace(values, Expr(), filler);
    const auto is_filler = [&](const Expr& value) { return ir::same(value, filler); };
    return std::ranges::all_of(values, is_filler) ? filler : combine(values, suffix);
  }

  /// What `pick` gives for the type that the path has; null if that is null for all.
  template <typename Pick>
  Expr by_type(const Value& path, Pick pick) const {
    Expr result;
    for (const Number& number : alternatives(path)) {
      if (const Expr picked = pick(number))
        result = result ? ir::select(has_type(path.mixed, number.type()), picked, result) : picked;
    }
    return result;
  }

  static Expr tag_of(const Value& path) {
    if (path.kind == Kind::Mixed) return path.mixed.tag;
    return tag_constant(path.kind == Kind::Number ? path.number.type().tag() : Mixed::kUnsetTag);
  }

  const std::vector<Value>& paths_;
  bool may_be_unset_ = false;
  std::vector<Number> numbers_;
  std::vector<NumberType> types_;
};

}  // namespace

Value join_numbers(const std::vector<Value>& paths, const Combine& combine, const std::string& suffix) {
  return NumberJoin(paths).result(combine, suffix);
}

Expr has_type(const Mixed& mixed, NumberType type) {
  return ir::binary(Op::Equal, mixed.tag, tag_constant(type.tag()));
}

Number alternative(const Mixed& mixed, NumberType type) {
  const bool is_rounded = mixed.exact && !ir::converts_exactly(type.dtype, ir::element_of(mixed.carrier));
  const Expr& held = is_rounded ? mixed.exact : mixed.carrier;
  const bool as_bits = abi::is_float(type.dtype) && !abi::is_float(ir::element_of(held));
  return {ir::cast(type.dtype, as_bits ? ir::call(ir::builtin("as_double"), {held}) : held), type.weak};
}

bool surely_fits(const Expr& expr, DType type) {
  if (const auto value = ir::integer_value(expr)) return ir::Interval::of(type).contains({*value, *value});
  if (expr->kind == ir::Node::Kind::Select) {
    return surely_fits(expr->operands[1], type) && surely_fits(expr->operands[2], type);
  }
  return ir::converts_exactly(ir::element_of(ir::before_widening(expr)), type);
}

}  // namespace pyker::frontend
