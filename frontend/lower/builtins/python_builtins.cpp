// Python's built-in functions, and the few of pyker's that are like them.
#include <fmt/core.h>

#include <cstdlib>

#include "frontend/lower/arrays/views.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/device_log.h"
#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/operators.h"
#include "frontend/lower/values/sequences.h"

namespace pyker::frontend {
namespace {

using syntax::Operator;
using Numbers = std::vector<Number>;
using Result = std::optional<Value>;

Result extreme_of_all(Op op, const LibraryCall& call) {
  const bool of_tuple = call.arguments.size() == 1 && call.arguments[0].kind == Value::Kind::Tuple;
  const std::vector<Value>& values = of_tuple ? call.arguments[0].elements : call.arguments;
  if (!call.keywords.empty() || values.size() < (of_tuple ? 1 : 2) ||
      !std::ranges::all_of(values, &Value::is_numeric))
    return std::nullopt;
  Value best = values.front();
  for (std::size_t index = 1; index < values.size(); ++index) {
    best = extreme(call.code, op, best, values[index]);
  }
  return best;
}

/// A 0-d array converts as its element does.
Value scalar_argument(const LibraryCall& call) {
  call.expect(1);
  const Value& value = call.arguments[0];
  return value.is_array() && value.array.rank() == 0 ? load_element(call.code, value) : value;
}

Result to_bool(const LibraryCall& call) { return python_bool(truth(call.code, scalar_argument(call))); }

Result to_int(const LibraryCall& call) {
  return LibraryCall{call.code, call.name, {scalar_argument(call)}, {}}.on_numbers(
      1, [&](const Numbers& x) { return to_python_int(call.code, x[0]); });
}

Result to_float(const LibraryCall& call) {
  Code& code = call.code;
  const Value value = scalar_argument(call);
  if (!value.is_object(Object::Kind::String)) {
    return LibraryCall{code, call.name, {value}, {}}.on_numbers(1, [&](const Numbers& x) {
      return Number{to_operand(code, x[0], code.python_float_type()), true};
    });
  }
  std::string text = value.object.name;
  std::ranges::transform(text, text.begin(), [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
  });
  const bool has_sign = text.starts_with('-') || text.starts_with('+');
  const std::string word = text.substr(has_sign ? 1 : 0);
  if (word != "inf" && word != "infinity" && word != "nan")
    code.refuse("in a kernel, float() takes no string but \"inf\" and \"nan\"", "write the number itself");
  return Number{ir::real(std::strtod(text.c_str(), nullptr), code.python_float_type()), true};
}

Result make_complex(const LibraryCall& call) {
  Code& code = call.code;
  const NumberType type{code.options.fastmath.single ? DType::Complex64 : DType::Complex128, true};
  const std::vector<Value> given = call.match({"real", "imag"}, 0);
  Value first = to_complex(code, given[0].is_none() ? python_int(0) : given[0], type);
  if (given[1].is_none()) return first;
  const Value second = to_complex(code, given[1], type);
  const Value real = given[1].kind == Value::Kind::Complex
                         ? binary_operation(code, Operator::Subtract, first.elements[0], second.elements[1])
                         : first.elements[0];
  const Value imaginary = given[0].kind == Value::Kind::Complex
                              ? binary_operation(code, Operator::Add, second.elements[0], first.elements[1])
                              : second.elements[0];
  return Value::complex(real.number, imaginary.number);
}

Result magnitude(const LibraryCall& call) {
  return call.on_numbers(1, [](const Numbers& x) { return absolute(x[0]); });
}

Result round_to_nearest(const LibraryCall& call) {
  if (call.arguments.size() == 2 && !call.arguments[1].is_none()) return std::nullopt;
  return LibraryCall{call.code, call.name, {call.match({"number", "ndigits"}, 1)[0]}, {}}.on_numbers(
      1, [&](const Numbers& x) {
        if (x[0].type() == NumberType{DType::Bool, false})
          call.code.refuse("a NumPy bool cannot be rounded", "convert it with int(...)");
        return round_to_int(call.code, x[0], "rint");
      });
}

Result quotient_and_remainder(const LibraryCall& call) {
  call.expect(2);
  const Value left = call.code.cheap(call.arguments[0]);
  const Value right = call.code.cheap(call.arguments[1]);
  return Value::tuple({binary_operation(call.code, Operator::FloorDivide, left, right),
                       binary_operation(call.code, Operator::Modulo, left, right)});
}

Result replace(const LibraryCall& call) { return replace_fields(call.code, {call.arguments, call.keywords}); }

Result make_range(const LibraryCall& call) {
  if (call.arguments.empty() || call.arguments.size() > 3 || !call.keywords.empty()) {
    call.code.refuse("range() takes a stop, or a start, a stop and perhaps a step");
  }
  std::vector<Value> parts;
  for (const Value& argument : call.arguments)
    parts.emplace_back(python_int(to_index(call.code, argument, "an argument of range()")));
  if (parts.size() == 1) parts.insert(parts.begin(), python_int(0));
  if (parts.size() == 2) parts.emplace_back(python_int(1));
  parts[2] = call.code.cheap(parts[2]);
  call.code.check(ir::binary(Op::NotEqual, parts[2].number.expr, ir::integer(0)), "ValueError",
                  "range() arg 3 must not be zero");
  return Value::special(Special::Range, std::move(parts));
}

Result make_zip(const LibraryCall& call) {
  Code& code = call.code;
  std::vector<Value> parts = call.arguments;
  if (call.keywords.empty()) return Value::special(Special::Zip, std::move(parts));
  if (call.keywords != std::vector<std::string>{"strict"})
    code.refuse("zip() takes only the keyword 'strict'");
  const Expr is_lenient = ir::unary(Op::Not, truth(code, parts.back()));
  parts.pop_back();
  for (std::size_t index = 1; index < parts.size(); ++index) {
    const Expr first = sequence_of(code, parts[0]).count;
    const Expr other = sequence_of(code, parts[index]).count;
    code.check(ir::binary(Op::Or, is_lenient, ir::binary(Op::Equal, first, other)), "ValueError",
               "zip() arguments have the lengths {0} and {1}", {first, other});
  }
  return Value::special(Special::Zip, std::move(parts));
}

Result print(const LibraryCall& call) {
  std::map<std::string, std::string> texts{{"sep", " "}, {"end", "\n"}};
  const auto first_keyword = call.arguments.end() - std::ssize(call.keywords);
  for (std::ptrdiff_t index = 0; index < std::ssize(call.keywords); ++index) {
    const std::string& keyword = call.keywords[index];
    const Value& value = first_keyword[index];
    if (keyword == "flush" || value.is_none()) continue;
    if (!texts.contains(keyword) || !value.is_object(Object::Kind::String))
      call.code.refuse(
          "in a kernel, print() takes only the keywords 'sep' and 'end', as plain strings, and 'flush'");
    texts[keyword] = value.object.name;
  }
  send_print(call.code, {call.arguments.begin(), first_keyword}, texts["sep"], texts["end"]);
  return Value::none();
}

Result round_up(const LibraryCall& call) {
  call.expect(2);
  Code& code = call.code;
  const auto integer = [&](int place) {
    return Value(python_int(code.cheap(to_index(code, call.arguments[place], "an argument of round_up()"))));
  };
  const Value count = integer(0);
  return binary_operation(
      code, Operator::Add, count,
      binary_operation(code, Operator::Modulo, unary_operation(code, Operator::Negate, count), integer(1)));
}

/// What the positional pattern number `place` of a class pattern is matched with.
Result matched_field(const LibraryCall& call) {
  const Value& subject = call.arguments[0];
  const std::int64_t place = *ir::integer_value(call.arguments[1].number.expr);
  if (!subject.has_class() && place == 0) return subject;
  const Value names =
      subject.has_class() ? class_attribute(call.code, subject, "__match_args__") : Value::tuple({});
  if (place >= std::ssize(names.elements))
    call.code.refuse(fmt::format("this pattern has too many parts for {}", describe(subject)));
  return class_attribute(call.code, subject, names.elements[place].object.name);
}

/// The operator as the user's own code has it, with ints that do not wrap.
Result exact_operation(const LibraryCall& call, Operator op) {
  call.expect(2);
  const bool wraps = std::exchange(call.code.ints_wrap, call.code.options.fastmath.wrap);
  Value result = binary_operation(call.code, op, call.arguments[0], call.arguments[1]);
  call.code.ints_wrap = wraps;
  return result;
}

void add_number_methods(LibraryTable& table) {
  const auto conjugate_of = [](const LibraryCall& call) -> Result {
    call.expect(1);
    const Value& value = call.arguments[0];
    return value.kind == Value::Kind::Complex ? conjugate(value)
                                              : unary_operation(call.code, Operator::Plus, value);
  };
  table["number.conjugate"] = {conjugate_of};
  table["number.is_integer"] = table["ndarray.is_integer"] = {[](const LibraryCall& call) {
    return call.on_numbers(1, [&](const Numbers& x) {
      if (!abi::is_float(x[0].dtype())) return python_bool(ir::boolean(true));
      const Expr value = call.code.cheap(x[0].expr);
      return python_bool(ir::binary(Op::Equal,
                                    ir::binary(Op::Subtract, value, ir::call(ir::builtin("floor"), {value})),
                                    ir::real(0, x[0].dtype())));
    });
  }};
  table["number.bit_length"] = table["number.bit_count"] = {[](const LibraryCall& call) {
    call.expect(1);
    const Expr size =
        ir::unary(Op::Abs, to_index(call.code, call.arguments[0], fmt::format("what has a {}()", call.name)));
    if (call.name == "bit_count") return python_int(ir::call(ir::builtin("popcount"), {size}));
    return python_int(ir::binary(Op::Subtract, ir::integer(64), ir::call(ir::builtin("clz"), {size})));
  }};
}

}  // namespace

Value extreme(Code& code, Op op, const Value& first, const Value& second) {
  const auto choose = [&](const Value& one, const Value& other) {
    const Value kept = code.cheap(one);
    const Value rival = code.cheap(other);
    const Value beats = comparison(code, op == Op::Min ? Operator::Less : Operator::Greater, rival, kept);
    return code.choose(
        truth(code, beats), [&] { return Value(rival); }, [&] { return Value(kept); });
  };
  // One choice for all the types is what a program's passes can see to be a reduction.
  if (code.is_in_program() && first.kind == Value::Kind::Mixed && second.is_numeric())
    return choose(first, second);
  return code.for_each_type({first, second}, [&](const Numbers& numbers) -> Value {
    if (numbers[0].type() == numbers[1].type() && abi::accepts(op, numbers[0].dtype()) && !numbers[0].huge &&
        !numbers[1].huge) {
      return Number{ir::binary(op, numbers[0].expr, numbers[1].expr), numbers[0].weak};
    }
    return choose(numbers[0], numbers[1]);
  });
}

Number absolute(const Number& number) {
  if (const auto value = wide_value(number)) return wide_constant(*value < 0 ? -*value : *value);
  if (number.dtype() == DType::Bool) return number.weak ? python_int(number.expr) : number;
  if (number.type() == NumberType{DType::Int64, true})
    return python_int(ir::unbounded(Op::Abs, {number.expr}));
  return abi::is_unsigned(number.dtype()) ? number : Number{ir::unary(Op::Abs, number.expr), number.weak};
}

Number round_to_int(Code& code, const Number& number, std::string_view rounding) {
  if (!abi::is_float(number.dtype())) return to_python_int(code, number);
  return to_python_int(code, {ir::call(ir::builtin(rounding), {number.expr})});
}

void add_python_builtins(LibraryTable& table) {
  using Call = const LibraryCall&;
  table["builtins.min"] = {std::bind_front(extreme_of_all, Op::Min)};
  table["builtins.max"] = {std::bind_front(extreme_of_all, Op::Max)};
  table["builtins.float"] = {to_float, 0, "__float__", DType::Float64};
  table["builtins.complex"] = {make_complex, 0, "__complex__", DType::Complex128};
  table["builtins.range"] = {make_range};
  table["builtins.zip"] = {make_zip};
  table["builtins.print"] = {print, kTakesChoices | kShowsLists};
  table["pyker.round_up"] = {round_up};
  table["pyker.prelude.matched_field"] = {matched_field};
  table["dataclasses.replace"] = {replace, kTakesChoices | kShowsLists};
  table["builtins.abs"] = {magnitude, kElementwise, "__abs__"};
  table["builtins.bool"] = {to_bool, 0, nullptr, DType::Bool};
  table["builtins.int"] = {to_int, 0, "__int__", DType::Int64};
  table["builtins.round"] = {round_to_nearest, 0, "__round__"};
  table["builtins.divmod"] = {quotient_and_remainder, 0, "__divmod__"};
  table["builtins.pow"] = {[](Call call) -> Result {
    if (call.arguments.size() == 3) return std::nullopt;
    const std::vector<Value> x = call.match({"base", "exp"}, 2);
    return binary_operation(call.code, Operator::Power, x[0], x[1]);
  }};
  table["builtins.len"] = {[](Call call) {
    call.expect(1);
    return length(call.code, call.arguments[0]);
  }};
  table["builtins.tuple"] = {[](Call call) {
    call.expect(0, 1);
    return Value::tuple(call.arguments.empty() ? std::vector<Value>() : unpack(call.code, call.arguments[0]));
  }};
  table["builtins.slice"] = {[](Call call) {
    call.expect(1, 3);
    std::vector<Value> parts = call.arguments;
    if (parts.size() == 1) parts.insert(parts.begin(), Value::none());
    parts.resize(3, Value::none());
    return Value::special(Special::Slice, std::move(parts));
  }};
  table["builtins.reversed"] = {[](Call call) {
    call.expect(1);
    if (is_iterator(call.arguments[0]))
      call.code.refuse(fmt::format("{} cannot be reversed", describe(call.arguments[0])),
                       "reverse what it goes through");
    return Value::special(Special::Reversed, call.arguments);
  }};
  table["builtins.enumerate"] = {[](Call call) {
    const std::vector<Value> x = call.match({"iterable", "start"}, 1);
    return Value::special(
        Special::Enumerate,
        {x[0], x[1].is_none() ? python_int(0) : python_int(to_index(call.code, x[1], "the start"))});
  }};
  table["pyker.prelude.fused_element"] = {
      [](Call call) { return call.code.session.fused_element(call.code, call.arguments.at(0)); }};
  table["pyker.prelude.user_function"] = {
      [](Call call) { return call.code.session.user_function(call.code, call.arguments); }};
  table["pyker.prelude.exact_add"] = {[](Call call) { return exact_operation(call, Operator::Add); }};
  table["pyker.prelude.exact_multiply"] = {
      [](Call call) { return exact_operation(call, Operator::Multiply); }};
  table["pyker.prelude.undefined"] = {[](Call) { return Value::of_kind(Value::Kind::Undefined); }};
  table["pyker.prelude.make_complex"] = {[](Call call) {
    return call.on_numbers(2, [](const Numbers& x) { return Value::complex(x[0], x[1]); });
  }};
  table["pyker.prelude.refuse"] = {[](Call call) -> Result {
    const std::vector<Value> texts = call.match({"message", "note"}, 1);
    call.code.refuse(texts[0].object.name, texts[1].object.name);
  }};
  add_number_methods(table);
}

}  // namespace pyker::frontend
