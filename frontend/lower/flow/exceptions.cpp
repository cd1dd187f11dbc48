#include "frontend/lower/flow/exceptions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "frontend/limits.h"
#include "frontend/lower/builtins/names.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/program/host_calls.h"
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

/// Lowers `in_compiled_code`. Where a program cannot, it has Python raise what `exception` gives.
template <typename Lower, typename Describe>
void or_in_python(Expressions& expressions, const Lower& in_compiled_code, const Describe& exception) {
  Code& code = expressions.code;
  if (!code.is_in_program()) return in_compiled_code();
  const Bindings::State before = expressions.bindings.state;
  try {
    return code.append(code.capture(in_compiled_code));
  } catch (const LimitError&) {
    throw;
  } catch (const CompileError&) {
    expressions.bindings.state = before;
  }
  std::vector<Value> arguments = exception();
  arguments.insert(arguments.begin(), Value::library("pyker.raise"));
  call_host(code, library_call(), arguments);
  code.check(ir::boolean(false), "RuntimeError", "the error was not raised");
}

void raise_in_compiled_code(Expressions& expressions, const syntax::Stmt& stmt) {
  constexpr std::string_view kExceptions =
      " ArithmeticError AssertionError AttributeError Exception FloatingPointError IndexError LookupError "
      "NotImplementedError OverflowError RuntimeError TypeError ValueError ZeroDivisionError ";
  Code& code = expressions.code;
  const bool is_call = stmt.value.kind == Kind::Call;
  const bool has_cause = !stmt.targets.empty() && stmt.targets[0].present();
  const Value type = expressions.lower(is_call ? stmt.value.operands[0] : stmt.value);
  const auto [module, name] = split_module(type.object.name);
  const bool is_known =
      (module == "builtins" && is_among(kExceptions, name)) || type.is_library("numpy.linalg.LinAlgError");
  if (!type.is_object(Object::Kind::Library) || !is_known || has_cause ||
      (is_call && stmt.value.operands.size() > 2)) {
    code.refuse("a kernel can raise only a common built-in exception, with one message",
                "write it like this: raise ValueError(\"negative input\")");
  }
  ErrorMessage message(code);
  message.add(is_call && stmt.value.operands.size() == 2 ? expressions.lower(stmt.value.operands[1])
                                                         : Value::string("raised by a kernel"));
  message.check(ir::boolean(false), std::string(name));
}

}  // namespace

void lower_assert(Expressions& expressions, const syntax::Stmt& stmt) {
  Code& code = expressions.code;
  const bool has_message = !stmt.targets.empty() && stmt.targets[0].present();
  const Expr holds = expressions.condition(stmt.value);
  if (ir::is_true(holds)) return;
  // Python works the message out only on failure.
  const Bindings::State before = expressions.bindings.state;
  const auto text = [&] {
    return has_message ? expressions.lower(stmt.targets[0]) : Value::string("assertion failed");
  };
  const auto check = [&] {
    ErrorMessage message(code);
    message.add(text());
    message.check(ir::boolean(false), "AssertionError");
  };
  ir::Block failure = code.capture([&] {
    or_in_python(expressions, check, [&] {
      return std::vector{Value::library("builtins.AssertionError"), text()};
    });
  });
  expressions.bindings.state = before;
  if (failure.size() != 1) return code.branch(ir::unary(Op::Not, holds), std::move(failure));
  failure[0].values[0] = holds;
  code.append(std::move(failure));
}

void lower_raise(Expressions& expressions, const syntax::Stmt& stmt) {
  or_in_python(
      expressions, [&] { raise_in_compiled_code(expressions, stmt); },
      [&] {
        if (!stmt.targets.empty() && stmt.targets[0].present())
          expressions.code.refuse("a kernel cannot raise 'from' a cause");
        return expressions.lower_all(stmt.value.kind == Kind::Call ? stmt.value.operands
                                                                   : std::vector{stmt.value});
      });
}

}  // namespace pyker::frontend
