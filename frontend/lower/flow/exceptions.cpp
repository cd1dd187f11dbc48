#include "frontend/lower/flow/exceptions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "frontend/lower/builtins/names.h"
#include "frontend/lower/numbers/conversions.h"
#include "support/words.h"

namespace pyker::frontend {
namespace {

using Kind = syntax::Expr::Kind;

/// The text of an error, with the markers of abi::ErrorSite for its numbers.
class ErrorMessage {
 public:
  explicit ErrorMessage(Code& code) : code_(code) {}

  void add(const Value& value, const std::string& format = {}) {
    if (value.is_object(Object::Kind::String)) return add_text(value.object.name);
    if (value.is_special(Special::FormattedField)) {
      if (value.elements[1].is_object(Object::Kind::String))
        code_.refuse("an error's message cannot be formatted this way", "use an f-string");
      // NumPy's floats are formatted as Python's, unless a conversion asks for their own text.
      Value shown = value.elements[0];
      if (shown.kind == Value::Kind::Number && abi::is_float(shown.number.dtype()) &&
          value.elements[2].object.name.empty())
        shown = Number{ir::cast(DType::Float64, shown.number.expr)};
      return add(shown, format_of(value.elements[1]));
    }
    if (value.is_special(Special::FormattedString)) {
      for (const Value& part : value.elements) add(part);
      return;
    }
    constexpr std::size_t kMostValues = std::extent_v<decltype(abi::ErrorRecord::values)>;
    if (!value.is_numeric() || values_.size() == kMostValues) {
      code_.refuse("an error's message can hold only text and two real numbers",
                   "print(...) the rest before the error");
    }
    refuse_huge(code_, value.number);
    const bool is_real = value.kind == Value::Kind::Number ? abi::is_float(value.number.dtype())
                                                           : abi::is_float(value.mixed.types.back().dtype);
    const DType type = value.kind == Value::Kind::Number ? value.number.dtype()
                       : is_real                         ? DType::Float64
                                                         : DType::Int64;
    text_ += type == DType::Int64 && format.empty()
                 ? fmt::format("{{{}}}", values_.size())
                 : fmt::format("{{{}:{}:{}}}", values_.size(), abi::name_of(type), format);
    values_.push_back(code_.for_each_type(value, [&](const Number& number) {
      return is_real ? double_bits(number.expr) : ir::cast(DType::Int64, number.expr);
    }));
  }

  void check(const Expr& holds, const std::string& exception) {
    code_.check(holds, exception, text_, values_);
  }

 private:
  void add_text(const std::string& text) {
    for (const char letter : text) text_.append(letter == '{' ? 2 : 1, letter);
  }

  std::string format_of(const Value& format) const {
    std::string text;
    for (const Value& part : format.elements) {
      if (!part.is_object(Object::Kind::String))
        code_.refuse("in an error's message, a format must be constant");
      text += part.object.name;
    }
    if (text.find_first_of("{}") != std::string::npos)
      code_.refuse("in an error's message, a format cannot hold a brace");
    return text;
  }

  Code& code_;
  std::string text_;
  std::vector<Expr> values_;
};

}  // namespace

void lower_assert(Expressions& expressions, const syntax::Stmt& stmt) {
  Code& code = expressions.code;
  const bool has_message = !stmt.targets.empty() && stmt.targets[0].present();
  const Expr holds = expressions.condition(stmt.value);
  if (ir::is_true(holds)) return;
  ErrorMessage message(code);
  // Python works the message out only on failure.
  const Bindings::State before = expressions.bindings.state;
  ir::Block preparation = code.capture([&] {
    message.add(has_message ? expressions.lower(stmt.targets[0]) : Value::string("assertion failed"));
  });
  expressions.bindings.state = before;
  if (preparation.empty()) return message.check(holds, "AssertionError");
  code.branch(ir::unary(Op::Not, holds), code.capture([&] {
    code.append(std::move(preparation));
    message.check(ir::boolean(false), "AssertionError");
  }));
}

void lower_raise(Expressions& expressions, const syntax::Stmt& stmt) {
  constexpr std::string_view kExceptions =
      " ArithmeticError AssertionError AttributeError Exception FloatingPointError IndexError LookupError "
      "NotImplementedError OverflowError RuntimeError TypeError ValueError ZeroDivisionError ";
  Code& code = expressions.code;
  const bool is_call = stmt.value.kind == Kind::Call;
  const bool has_cause = !stmt.targets.empty() && stmt.targets[0].present();
  const Value type = expressions.lower(is_call ? stmt.value.operands[0] : stmt.value);
  const auto [module, name] = split_module(type.object.name);
  if (!type.is_object(Object::Kind::Library) || module != "builtins" || !is_among(kExceptions, name) ||
      has_cause || (is_call && stmt.value.operands.size() > 2)) {
    code.refuse("a kernel can raise only a common built-in exception, with one message",
                "write it like this: raise ValueError(\"negative input\")");
  }
  ErrorMessage message(code);
  message.add(is_call && stmt.value.operands.size() == 2 ? expressions.lower(stmt.value.operands[1])
                                                         : Value::string("raised by a kernel"));
  message.check(ir::boolean(false), std::string(name));
}

}  // namespace pyker::frontend
