#include "frontend/lower/numbers/float_errors.h"

#include <cmath>
#include <limits>

#include "support/words.h"

namespace pyker::frontend {
namespace {

using ir::binary;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Expr call(std::string_view spelling, const Expr& x) { return ir::call(ir::builtin(spelling), {x}); }
Expr both(const Expr& first, const Expr& second) { return binary(Op::And, first, second); }
Expr compared(Op op, const Expr& x, double limit) {
  return binary(op, x, ir::real(limit, ir::element_of(x)));
}

bool is_from_integer(const Expr& x) {
  return x->kind == ir::Node::Kind::Cast && !abi::is_float(ir::element_of(x->operands[0]));
}

Expr is_finite(const Expr& x) { return is_from_integer(x) ? ir::boolean(true) : call("isfinite", x); }
Expr has_fraction(const Expr& x) {
  return is_from_integer(x) ? ir::boolean(false) : binary(Op::Less, call("floor", x), x);
}

void raise_if(Code& code, const Expr& condition, const char* exception = "ValueError",
              const char* message = "math domain error") {
  code.check(ir::unary(Op::Not, condition), exception, message);
}

/// Raises if the result is infinite though no argument is.
Expr in_range(Code& code, const Expr& given, const std::vector<Expr>& arguments) {
  if (ir::element_of(given) != DType::Float64 || code.options.fastmath.native) return given;
  Expr result = code.cheap(given);
  Expr overflows = call("isinf", result);
  for (const Expr& argument : arguments) overflows = both(overflows, is_finite(argument));
  raise_if(code, overflows, "OverflowError", "math range error");
  return result;
}

bool power_may_overflow(const Expr& base, const Expr& exponent) {
  if (!ir::is_constant(exponent)) return true;
  const double degree = exponent->constant.as_real();
  if (degree >= 0 && (degree <= 1 || ir::calls(base, abi::kBounded))) return false;
  // A float32 lies between 2**-149 and 2**128, and so does an integer.
  return base->kind != ir::Node::Kind::Cast || !(std::abs(degree) <= 6);
}

/// `zero_error` is what a negative power of 0 raises.
Expr checked_power(Code& code, Expr base, Expr exponent, const char* zero_error,
                   const char* complex_message) {
  const bool may_overflow = power_may_overflow(base, exponent);
  base = base_of_power(code, base, exponent);
  exponent = code.cheap(exponent, "exponent");
  raise_if(code,
           both(compared(Op::Equal, base, 0), both(compared(Op::Less, exponent, 0), is_finite(exponent))),
           zero_error, "0.0 cannot be raised to a negative power");
  raise_if(code, both(both(compared(Op::Less, base, 0), is_finite(base)), has_fraction(exponent)),
           "ValueError", complex_message);
  const double degree = ir::is_constant(exponent) ? exponent->constant.as_real() : 0;
  const Expr result = degree == 1   ? base
                      : degree == 2 ? binary(Op::Multiply, base, base)
                                    : binary(Op::Power, base, exponent);
  return may_overflow ? in_range(code, result, {base, exponent}) : result;
}

void check_argument(Code& code, const abi::MathError& rule, Expr& x) {
  if (rule.limit == kInfinity && is_from_integer(x)) return;
  x = code.cheap(x);
  const Expr tested = rule.by_magnitude ? ir::unary(Op::Abs, x) : x;
  const Expr fails = compared(rule.op, tested, rule.limit);
  if (rule.kind == abi::MathError::Kind::Domain) return raise_if(code, fails);
  raise_if(code, both(fails, compared(Op::Less, tested, kInfinity)), "OverflowError", "math range error");
}

}  // namespace

Expr call_math(Code& code, const abi::Builtin& function, std::vector<Expr> arguments) {
  const auto result = [&] { return ir::call(function, arguments); };
  if (code.options.fastmath.native) return result();
  Expr& x = arguments.front();
  if (function.error.kind != abi::MathError::Kind::None) check_argument(code, function.error, x);
  // The errors of these few are no bound on one argument.
  const std::string_view spelling = function.spelling;
  if (spelling == "pow") return checked_power(code, x, arguments[1], "ValueError", "math domain error");
  if (!is_among(" fma fmod lgamma remainder tgamma times_power_of_two ", spelling)) return result();
  Expr has_no_nan = ir::boolean(true);
  for (Expr& argument : arguments) {
    argument = code.cheap(argument);
    has_no_nan = both(has_no_nan, binary(Op::Equal, argument, argument));
  }
  if (spelling == "fmod" || spelling == "remainder") {
    raise_if(code, both(binary(Op::Or, call("isinf", x), compared(Op::Equal, arguments[1], 0)), has_no_nan));
    return result();
  }
  if (spelling == "lgamma" || spelling == "tgamma") {
    const Expr is_pole = both(compared(Op::LessEqual, x, 0), binary(Op::Equal, call("floor", x), x));
    raise_if(code, spelling == "lgamma" ? both(is_pole, is_finite(x)) : is_pole);
  }
  Expr value = in_range(code, result(), arguments);
  if (spelling == "fma") raise_if(code, both(call("isnan", value), has_no_nan));
  return value;
}

Expr base_of_power(Code& code, const Expr& base, const Expr& exponent) {
  const Expr narrow = ir::before_widening(base);
  if (!ir::is_constant(exponent) || base->uniform || narrow->size == 1) return code.cheap(base, "base");
  return ir::cast(ir::element_of(base), code.let("base", narrow));
}

Expr python_float_power(Code& code, Expr base, Expr exponent) {
  return checked_power(code, std::move(base), std::move(exponent), "ZeroDivisionError",
                       "a negative number to a fractional power is complex, which a kernel cannot give");
}

}  // namespace pyker::frontend
