#include <algorithm>

#include "ir/builder.h"
#include "ir/passes/lower/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

/// An expression with C's operators, or a number that takes the type of the expression that it meets.
class Term {
 public:
  Term(Expr expr) : expr_(std::move(expr)) {}
  Term(double number) : expr_(real(number, DType::Float64)), is_number_(true) {}

  operator Expr() const { return expr_; }
  DType element() const { return element_of(expr_); }
  Term to(DType type) const { return cast(type, expr_); }
  Term bits() const { return to(abi::integer_type(abi::size_of(element()), false)); }
  Expr like(const Term& other) const {
    if (!is_number_) return expr_;
    const int lanes = other.expr_->type.lanes;
    return lanes > 1 ? splat(to(other.element()), lanes) : Expr(to(other.element()));
  }

  friend Term operator-(const Term& x) { return unary(Op::Negate, x); }
  friend Term operator+(const Term& x, const Term& y) { return x.apply(Op::Add, y); }
  friend Term operator-(const Term& x, const Term& y) { return x.apply(Op::Subtract, y); }
  friend Term operator*(const Term& x, const Term& y) { return x.apply(Op::Multiply, y); }
  friend Term operator/(const Term& x, const Term& y) {
    return x.apply(abi::is_float(x.element()) ? Op::Divide : Op::FloorDivide, y);
  }
  friend Term operator%(const Term& x, const Term& y) { return x.apply(Op::Modulo, y); }
  friend Term operator<<(const Term& x, const Term& y) { return x.apply(Op::ShiftLeft, y); }
  friend Term operator>>(const Term& x, const Term& y) { return x.apply(Op::ShiftRight, y); }
  friend Term operator&(const Term& x, const Term& y) { return x.apply(Op::BitAnd, y); }
  friend Term operator|(const Term& x, const Term& y) { return x.apply(Op::BitOr, y); }
  friend Term operator==(const Term& x, const Term& y) { return x.apply(Op::Equal, y); }
  friend Term operator!=(const Term& x, const Term& y) { return x.apply(Op::NotEqual, y); }
  friend Term operator<(const Term& x, const Term& y) { return x.apply(Op::Less, y); }
  friend Term operator>(const Term& x, const Term& y) { return x.apply(Op::Greater, y); }
  friend Term operator>=(const Term& x, const Term& y) { return x.apply(Op::GreaterEqual, y); }
  friend Term operator&&(const Term& x, const Term& y) { return x.apply(Op::And, y); }
  friend Term operator||(const Term& x, const Term& y) { return x.apply(Op::Or, y); }

 private:
  Term apply(Op op, const Term& right) const { return plain_binary(op, like(right), right.like(*this)); }

  Expr expr_;
  bool is_number_ = false;
};

Term choose(const Term& test, const Term& x, const Term& y) { return select(test, x.like(y), y.like(x)); }
Term signed_zero(const Term& sign) { return call("copysign", {Term(0).like(sign), sign}); }
Term negated(const Term& x) { return (-x.bits()).to(x.element()); }
Term magnitude(const Term& x) { return abi::is_signed(x.element()) ? choose(x < 0, -x.bits(), x.bits()) : x; }
int width_of(const Term& x) { return 8 * abi::size_of(x.element()); }

/// Builds a helper's body.
struct Body : Builder {
  Term let(std::string name, const Term& value) { return Builder::let(std::move(name), value); }
  void return_if(const Term& test, Expr value) {
    branch(test, capture([&] { add(Stmt::Kind::Return, {std::move(value)}); }));
  }
  void assign_if(const Term& test, const Term& target, const Term& value) {
    branch(test, capture([&] { assign(target, value); }));
  }
  void repeat(int count, Block body) {
    const auto number = [](int value) { return integer(value, DType::Int32); };
    for_loop(module().add_variable("step", DType::Int32), number(0), number(count), number(1),
             std::move(body));
  }

  /// The first parameter, the second and the third.
  Term x = 0;
  Term y = 0;
  Term z = 0;
};

Term floor_divide_signed(Body& code) {
  const Term &x = code.x, &y = code.y;
  code.return_if(y == 0, Term(0).like(x));
  code.return_if(y == -1, negated(x));
  const Term quotient = code.let("quotient", x / y);
  return choose(quotient * y != x && (x < 0) != (y < 0), quotient - 1, quotient);
}

Term floor_divide_floats(Body& code) {
  const Term &x = code.x, &y = code.y;
  code.return_if(y == 0, x / y);
  const Term rest = code.let("rest", call("fmod", {x, y}));
  const Term quotient = code.let("quotient", (x - rest) / y);
  code.assign_if(rest != 0 && (rest < 0) != (y < 0), quotient, quotient - 1);
  code.return_if(quotient == 0, signed_zero(x / y));
  const Term whole = code.let("whole", call("floor", {quotient}));
  return choose(quotient - whole > 0.5, whole + 1, whole);
}

Term modulo_signed(Body& code) {
  const Term &x = code.x, &y = code.y;
  code.return_if(y == 0 || y == -1, Term(0).like(x));
  const Term rest = code.let("rest", x % y);
  return choose(rest != 0 && (rest < 0) != (y < 0), rest + y, rest);
}

Term modulo_floats(Body& code) {
  const Term& y = code.y;
  const Term rest = code.let("rest", call("fmod", {code.x, y}));
  code.return_if(rest == 0, signed_zero(y));
  return choose((rest < 0) != (y < 0), rest + y, rest);
}

Term power(Body& code) {
  const Term& exponent = code.y;
  const Term square = code.let("square", code.x.bits());
  const Term result = code.let("result", Term(1).like(square));
  code.while_loop(exponent > 0, code.capture([&] {
    code.assign_if((exponent & 1) != 0, result, result * square);
    code.assign(exponent, exponent >> 1);
    code.assign(square, square * square);
  }));
  return result.to(exponent.element());
}

Term shift_left(Body& code) {
  const Term &x = code.x, &count = code.y;
  return choose(count.bits() < width_of(x), (x.bits() << count.bits()).to(x.element()), 0);
}

Term shift_right(Body& code) {
  const Term &x = code.x, &count = code.y;
  const Term is_short = count.bits() < width_of(x);
  return abi::is_signed(x.element()) ? x >> choose(is_short, count, width_of(x) - 1)
                                     : choose(is_short, x >> count, 0);
}

Term true_divide(Body& code) {
  const auto as_double = [](const Term& number) { return number.to(DType::Float64); };
  const auto zeros = [](const Term& number) -> Term { return call("clz", {number}); };
  const Term estimate = code.let("estimate", as_double(code.x) / as_double(code.y));
  const Term rest = code.let("rest", magnitude(code.x));
  const Term divisor = code.let("divisor", magnitude(code.y));
  code.return_if((rest | divisor) >> 53 == 0 || rest == 0 || divisor == 0, estimate);
  const Term exponent = code.let("exponent", as_double(zeros(divisor)) - as_double(zeros(rest)) - 55);
  for (const Term& number : {rest, divisor}) code.assign(number, number << zeros(number));
  const Term quotient = code.let("quotient", Term(0).like(rest));
  const Term carry = code.let("carry", boolean(false));
  code.repeat(56, code.capture([&] {
    const Term goes = code.let("goes", carry || rest >= divisor);
    code.assign(quotient, quotient << 1 | goes.to(rest.element()));
    code.assign_if(goes, rest, rest - divisor);
    code.assign(carry, rest >> 63 != 0);
    code.assign(rest, rest << 1);
  }));
  const Term sticky = (carry || rest != 0).to(rest.element());
  return call("copysign", {call("times_power_of_two", {as_double(quotient | sticky), exponent}), estimate});
}

Term product_modulo(Body& code) {
  const Term shift = code.let("shift", call("clz", {code.z}));
  const Term divisor = code.let("divisor", code.z << shift);
  const Term top = code.let("top", divisor >> 32);
  const Term high = code.let("high", call("mul_hi", {code.x << shift, code.y}));
  const Term low = code.let("low", (code.x << shift) * code.y);
  code.repeat(2, code.capture([&] {
    const Term digit = code.let("digit", high / top);
    const Term spare = code.let("spare", high - digit * top);
    const Term is_too_large = digit >> 32 != 0 || digit * (divisor & 0xffff'ffff) > (spare << 32 | low >> 32);
    code.while_loop(spare >> 32 == 0 && is_too_large, code.capture([&] {
      code.assign(digit, digit - 1);
      code.assign(spare, spare + top);
    }));
    code.assign(high, (high << 32 | low >> 32) - digit * divisor);
    code.assign(low, low << 32);
  }));
  return high >> shift;
}

Term gcd(Body& code) {
  const Term first = code.let("first", magnitude(code.x));
  const Term second = code.let("second", magnitude(code.y));
  code.while_loop(second != 0, code.capture([&] {
    const Term rest = code.let("rest", first % second);
    code.assign(first, second);
    code.assign(second, rest);
  }));
  return first.to(code.x.element());
}

Term isqrt(Body& code) {
  const Term x = code.x.bits();
  const Term root = code.let("root", Term(0).like(x));
  const Term bit = code.let("bit", Term(1).like(x) << Term(width_of(x) / 2.0 - 1));
  code.while_loop(bit != 0, code.capture([&] {
    code.assign_if(x >= (root | bit) * (root | bit), root, root | bit);
    code.assign(bit, bit >> 1);
  }));
  return root.to(code.x.element());
}

template <Op op>
Term wrapping(Body& code) {
  return cast(code.x.element(), binary(op, code.x.bits(), code.y.bits()));
}

struct Helper {
  std::string_view spelling;
  bool (*accepts)(DType);
  const char* comment;
  /// Adds the statements, and gives the last one's result.
  Term (*define)(Body&);
  std::array<const char*, 3> parameters{"x", "y", "modulus"};
};

constexpr const char* kWraps = "Signed overflow is undefined in C, and wraps in NumPy.";
constexpr const char* kZeroDivisor = "As in NumPy, a zero divisor gives 0.";
constexpr const char* kLongShift =
    "A processor takes the count modulo the width; NumPy shifts everything out.";

constexpr Helper kHelpers[] = {
    {"wrap_index",
     abi::is_signed,
     "A negative index counts from the end.",
     [](Body& code) { return choose(code.x < 0, code.x + code.y, code.x); },
     {"index", "length"}},
    {"broadcast_index",
     abi::is_signed,
     "An axis of length 1 stands for one of any length.",
     [](Body& code) { return choose(code.y == 1, 0, code.x); },
     {"index", "length"}},
    {"wrapping_add", abi::is_signed, kWraps, wrapping<Op::Add>},
    {"wrapping_subtract", abi::is_signed, kWraps, wrapping<Op::Subtract>},
    {"wrapping_multiply", abi::is_signed, kWraps, wrapping<Op::Multiply>},
    {"absolute", abi::is_signed, kWraps,
     [](Body& code) { return choose(code.x < 0, negated(code.x), code.x); }},
    {"floor_divide", abi::is_signed, "Python's //, which rounds down. As in NumPy, a zero divisor gives 0.",
     floor_divide_signed},
    {"floor_divide", abi::is_unsigned, kZeroDivisor,
     [](Body& code) { return choose(code.y == 0, 0, code.x / code.y); }},
    {"floor_divide", abi::is_float, "Python's //, which agrees with its % even where floor(x / y) would not.",
     floor_divide_floats},
    {"modulo", abi::is_signed,
     "Python's %, which has the sign of the divisor. As in NumPy, a zero divisor gives 0.", modulo_signed},
    {"modulo", abi::is_unsigned, kZeroDivisor,
     [](Body& code) { return choose(code.y == 0, 0, code.x % code.y); }},
    {"modulo", abi::is_float, "Python's %, which has the sign of the divisor.", modulo_floats},
    {"power", abi::is_integer, "By repeated squaring; the result wraps.", power, {"base", "exponent"}},
    {"shift_left", abi::is_integer, kLongShift, shift_left, {"x", "count"}},
    {"shift_right", abi::is_integer, kLongShift, shift_right, {"x", "count"}},
    {"minimum", abi::is_float, "Python's min: with a NaN, it keeps the first.",
     [](Body& code) { return choose(code.y < code.x, code.y, code.x); }},
    {"maximum", abi::is_float, "Python's max: with a NaN, it keeps the first.",
     [](Body& code) { return choose(code.y > code.x, code.y, code.x); }},
    {"true_divide", abi::is_integer, "Python's / on ints, which rounds only once.", true_divide},
    {"product_modulo", abi::is_unsigned,
     "x * y % modulus for x and y below it, by long division of all 128 bits.", product_modulo},
    {"gcd", abi::is_signed, "Euclid's algorithm.", gcd},
    {"isqrt", abi::is_signed, "One bit at a time, from the highest.", isqrt},
};

void define(Module& module, const Builtin& called, Type type) {
  const auto* helper = std::ranges::find_if(kHelpers, [&](const Helper& row) {
    return row.spelling == called.spelling && row.accepts(type.element);
  });
  if (helper == std::end(kHelpers)) return;
  Function function{.name = std::string(called.spelling), .builtin = &called, .comment = helper->comment};
  std::vector<Expr>& parameters = function.parameters;
  for (int place = 0; place < called.arity; ++place)
    parameters.push_back(module.add_variable(helper->parameters[place], type));
  Body code{Builder(module), parameters[0], parameters[called.arity > 1 ? 1 : 0], parameters.back()};
  const Expr result = helper->define(code);
  code.add(Stmt::Kind::Return, {result});
  function.results = {result->type};
  function.body = code.finish();
  module.functions.push_back(std::move(function));
}

}  // namespace

void define_helpers(Module& module) {
  std::vector<std::pair<const Builtin*, Type>> calls;
  for_each_node(module, [&](const Expr& node) {
    if (node->kind != Node::Kind::Call) return;
    const Type type = node->operands[0]->type;
    const std::pair called{node->builtin, node->builtin->has(abi::kScalarised) ? Type(type.element) : type};
    if (std::ranges::count(calls, called) == 0) calls.push_back(called);
  });
  for (const auto& [called, type] : calls) define(module, *called, type);
}

}  // namespace pyker::ir
