#include "frontend/lower/flow/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/limits.h"
#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/externs.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/numba_calls.h"
#include "frontend/lower/builtins/vectorized.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/flow/statements.h"
#include "frontend/lower/numbers/numba_rules.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/aggregates.h"
#include "frontend/lower/values/attributes.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/program/library.h"

namespace pyker::frontend {
namespace {

constexpr std::size_t kDeepestCall = 64;
constexpr std::size_t kMostArguments = 1024;
constexpr std::size_t kMostVersions = 2000;
constexpr std::size_t kMostFunctions = 20'000;

std::optional<Value> default_of(Code& caller, const Value& function, const syntax::Stmt& definition,
                                std::size_t place) {
  const syntax::Parameter& parameter = definition.parameters[place];
  if (!parameter.default_value.present()) return std::nullopt;
  Session& session = caller.session;
  if (function.fields.size() < function.elements.size())
    return function.elements[function.fields.size() + place];
  if (function.object.handle == kPrelude) return prelude_constant(caller, parameter.default_value);
  const auto object = session.environment.default_value(function.object.handle, parameter.name);
  return object ? std::optional(session.value_of(caller, *object, parameter.name)) : std::nullopt;
}

/// A function may be under way twice if it is given other functions or classes, as `twice(lambda: twice(f))`
/// does. With the same ones, it is taken to recurse.
std::string structure_of(const std::vector<Value>& arguments) {
  std::string structure;
  for (const Value& argument : arguments) {
    for_each_part(argument, [&](const Value& part) {
      if (!part.has_class() && !part.is_object(Object::Kind::Function) && part.kind != Value::Kind::Tuple)
        return;
      structure += fmt::format("{} {} {};", part.object.handle, static_cast<const void*>(part.definition),
                               part.elements.size());
    });
  }
  return structure;
}

class Call {
 public:
  Call(Code& caller, const Value& function)
      : caller_(caller),
        session_(caller.session),
        function_(function),
        definition_(definition_of(caller, function)),
        is_prelude_(function.object.handle == kPrelude),
        // Numba compiles all that its functions call.
        dialect_(function.object.dialect == Dialect::Python ? session_.dialect : function.object.dialect),
        first_new_buffer_(static_cast<int>(session_.module.buffers.size())) {}

  Value run(Arguments arguments, std::span<Loan> loans) {
    check_definition(definition_);
    std::vector<std::size_t> lent;
    std::vector<Loan*> lenders;
    for (Loan& loan : loans) {
      const std::optional<std::size_t> parameter = borrower(arguments, loan.argument);
      if (!parameter) {
        disown(arguments.values[loan.argument], Sharing::Parameter);
        continue;
      }
      lent.push_back(*parameter);
      lenders.push_back(&loan);
    }
    std::vector<Value> values = match_arguments(
        caller_, name(), definition_.parameters, std::move(arguments),
        [&](std::size_t place) { return default_of(caller_, function_, definition_, place); });
    values.insert(values.end(), function_.elements.begin(),
                  function_.elements.begin() + std::ssize(function_.fields));
    // A function such as min()'s key may store to what an expression reads.
    if (std::ranges::any_of(values, [](const Value& value) {
          return value.is_object(Object::Kind::Function) && value.object.handle != kPrelude;
        })) {
      for (Value& value : values) value = materialised(caller_, value);
    }
    std::vector<Expr> passed;
    for (Value& value : values) value = parameter_for(std::move(value), passed);
    const Session::Instance& instance = instance_for(std::move(values), lent);
    if (!instance.errors.empty()) refuse_at_call(instance.errors);
    Value result = receive(instance, std::move(passed));
    if (dialect_ != Dialect::Python && session_.dialect == Dialect::Python) {
      const ir::Function& lowered = session_.module.functions[instance.function];
      result = boxed(caller_, std::move(result), may_fill_uint64(instance.arguments, lowered));
    }
    if (instance.changed.empty()) return result;
    for (std::size_t index = 0; index < instance.changed.size(); ++index)
      lenders[std::ranges::find(lent, instance.changed[index]) - lent.begin()]->changed =
          result.elements[index + 1];
    return result.elements[0];
  }

 private:
  std::string name() const {
    return is_prelude_ && !function_.object.name.empty() ? function_.object.name : definition_.name;
  }

  /// The parameter that an argument goes to, if that names it alone and to the end.
  std::optional<std::size_t> borrower(const Arguments& arguments, std::size_t argument) const {
    const auto& parameters = definition_.parameters;
    const std::size_t positional = arguments.values.size() - arguments.keywords.size();
    for (std::size_t place = 0; place < parameters.size(); ++place) {
      const syntax::Parameter& parameter = parameters[place];
      const bool takes_it = argument < positional
                                ? place == argument && parameter.kind <= syntax::Parameter::Kind::Ordinary
                                : parameter.name == arguments.keywords[argument - positional];
      if (takes_it && !binds(definition_, parameter.name)) return place;
    }
    return std::nullopt;
  }

  /// The argument as the function sees it. Its expressions that vary go to `passed`.
  Value parameter_for(Value argument, std::vector<Expr>& passed) {
    // The prelude stores to no array of the caller's while it reads another, and uses an iterator only once.
    if (!is_prelude_ && definition_.name != "<genexpr>") {
      if (any_part(argument, is_iterator))
        caller_.refuse("a kernel cannot pass an iterator to a function", "pass what it goes through");
      argument = materialised(caller_, argument);
    }
    for_each_part(argument, [&](Value& part) {
      if (std::exchange(part.array.is_temporary, false)) temporaries_.push_back(part.array.buffer);
    });
    const bool is_kept =
        session_.options.keeps_structure && !is_prelude_ && !definition_.name.starts_with('<');
    const bool has_only_numbers = !any_part(argument, [](const Value& part) {
      return part.kind != Value::Kind::Number && part.kind != Value::Kind::Tuple;
    });
    Aggregates aggregates(caller_, argument);
    return map_leaves(argument, [&](const Expr& leaf, const std::string&) {
      const bool is_shared = aggregates.next_is_member() || abi::is_float(ir::element_of(leaf)) ||
                             (has_only_numbers && !ir::is_constant(leaf));
      if (leaf->uniform && !(is_kept && is_shared)) return leaf;
      passed.push_back(leaf);
      return ir::variable(-1, leaf->type);
    });
  }

  const Session::Instance& instance_for(std::vector<Value> arguments, const std::vector<std::size_t>& lent) {
    const auto place =
        is_prelude_ ? std::pair(caller_.span.file, caller_.span.line) : std::pair<const SourceFile*, int>();
    std::size_t versions = 0;
    for (auto [known, end] = session_.instances.equal_range(&definition_); known != end; ++known) {
      const Session::Instance& each = known->second;
      if (each.place != place || each.handle != function_.object.handle || each.dialect != dialect_) continue;
      ++versions;
      const auto is_same = [](const Value& x, const Value& y) { return same(x, y); };
      if (each.lent == lent && std::ranges::equal(each.arguments, arguments, is_same)) return each;
    }
    Session::Activation activation{&definition_, structure_of(arguments)};
    if (!is_prelude_ && std::ranges::count(session_.call_stack, activation) > 0) {
      caller_.refuse(fmt::format("'{}' calls itself, and a kernel cannot recurse", definition_.name),
                     "rewrite it as a loop");
    }
    if (session_.call_stack.size() >= kDeepestCall)
      refuse_beyond_limit(caller_.span, fmt::format("calls nest more than {} deep", kDeepestCall),
                          "turn the chain of calls into a loop");
    if (session_.module.functions.size() >= kMostFunctions || versions >= kMostVersions) {
      refuse_beyond_limit(
          caller_.span,
          versions >= kMostVersions
              ? fmt::format("this kernel needs more than {} versions of '{}'", kMostVersions, name())
              : fmt::format("this kernel needs more than {} versions of its helpers", kMostFunctions),
          "each constant argument makes a version: turn repeated calls into a loop");
    }
    const int buffers_before = static_cast<int>(session_.module.buffers.size());
    std::vector<Diagnostic> outer_errors = std::exchange(session_.errors, {});
    session_.call_stack.push_back(std::move(activation));
    LoweredFunction lowered = [&] {
      const InDialect in_dialect(session_, dialect_);
      return lower_function(session_, function_, definition_, arguments, lent, caller_.span);
    }();
    session_.call_stack.pop_back();
    // The kernel may be compiled all the same, if the error is one that a None raises as it runs.
    if (!session_.errors.empty()) lowered.function = {definition_.name};
    session_.module.functions.push_back(std::move(lowered.function));
    own_ = {function_.object.handle,
            dialect_,
            place,
            std::move(arguments),
            lent,
            std::move(lowered.changed),
            static_cast<int>(session_.module.functions.size()) - 1,
            std::move(lowered.result),
            std::exchange(session_.errors, std::move(outer_errors))};
    // Arrays that outlive the call, or that other items share, must be this call's own.
    const auto& buffers = session_.module.buffers;
    const bool has_own_arrays =
        any_part(own_.result,
                 [&](const Value& part) {
                   return part.array.buffer >= buffers_before && buffers[part.array.buffer].length;
                 }) ||
        std::any_of(buffers.begin() + buffers_before, buffers.end(),
                    [](const ir::Buffer& each) { return each.space == ir::Buffer::Space::Local; });
    return has_own_arrays ? own_ : session_.instances.emplace(&definition_, std::move(own_))->second;
  }

  [[noreturn]] void refuse_at_call(std::vector<Diagnostic> errors) const {
    if (is_prelude_) errors.erase(errors.begin() + 1, errors.end());
    // The loops round a vectorized function stand at its own definition.
    const bool has_caller = caller_.span != definition_.span;
    for (Diagnostic& error : errors) {
      if (is_prelude_ || definition_.name == "<genexpr>" || !has_caller) continue;
      error.notes.push_back(fmt::format("in '{}', called from {}:{}", definition_.name,
                                        caller_.span.file->path, caller_.span.line));
    }
    throw CompileError(std::move(errors));
  }

  Value receive(const Session::Instance& instance, std::vector<Expr> passed) {
    std::vector<Expr> targets;
    Value result = map_leaves(instance.result, [&](const Expr& leaf, const std::string& suffix) {
      return leaf->uniform ? leaf
                           : targets.emplace_back(session_.module.add_variable(
                                 definition_.name + suffix + "_result", leaf->type, true));
    });
    caller_.add(ir::Stmt::Kind::Call, std::move(passed), instance.function).targets = std::move(targets);
    for_each_part(result, [&](Value& part) {
      const int buffer = part.array.buffer;
      part.array.is_temporary = std::ranges::count(temporaries_, buffer) > 0 ||
                                (buffer >= first_new_buffer_ &&
                                 session_.module.buffers[buffer].space == ir::Buffer::Space::Private);
      rebind_frames(part);
    });
    return result;
  }

  /// A closure that comes back goes on seeing the names that this function had itself captured.
  void rebind_frames(Value& closure) const {
    const bool gives_item = definition_.name == "<genexpr>";
    for (std::size_t index = 0; index < closure.frames.size(); ++index) {
      int& frame = closure.frames[index];
      const std::string& name = closure.fields[index];
      if (frame != kReturning) continue;
      const Value* captured = function_.field(name);
      frame = captured != nullptr ? function_.frames[captured - function_.elements.data()]
              : gives_item        ? kNextItem
                                  : kEnded;
      if (frame == kNextItem && gives_item && closure.definition->name != "<genexpr>") {
        refuse(closure.definition->span,
               fmt::format("this function would see '{}' change as the generator goes on", name),
               fmt::format("give it the present value as a default, as in lambda {0}={0}: ...", name));
      }
    }
  }

  Code& caller_;
  Session& session_;
  const Value& function_;
  const syntax::Stmt& definition_;
  bool is_prelude_;
  Dialect dialect_;
  int first_new_buffer_;
  /// The buffers of the arguments that are temporary.
  std::vector<int> temporaries_;
  Session::Instance own_;
};

}  // namespace

Value prelude_function(const syntax::Stmt& definition) {
  Value function = Value::of_object(Object::Kind::Function);
  function.object.handle = kPrelude;
  function.definition = &definition;
  return function;
}

Value prelude_constant(const Code& code, const syntax::Expr& expr) {
  const Locals none({});
  return Expressions(code.session, kPrelude, none).lower(expr);
}

const syntax::Stmt& definition_of(Code& caller, const Value& function) {
  Session& session = caller.session;
  return function.definition != nullptr ? session.desugared(*function.definition)
                                        : session.definition_of(function.object.handle, caller.span);
}

Value call_function(Code& caller, const Value& function, Arguments arguments, std::span<Loan> loans) {
  if (function.object.dialect != Dialect::Python && caller.session.dialect == Dialect::Python) {
    for (Value& value : arguments.values) disown(value, Sharing::Parameter);
    return dispatch_by_types(caller, arguments.values, [&](const std::vector<Value>& forms) {
      return Call(caller, function).run({forms, arguments.keywords}, {});
    });
  }
  if (!function.object.is_elementwise) return Call(caller, function).run(std::move(arguments), loans);
  const syntax::Stmt& definition = definition_of(caller, function);
  return call_vectorized(
      caller, function,
      match_arguments(caller, definition.name, definition.parameters, std::move(arguments),
                      [&](std::size_t place) { return default_of(caller, function, definition, place); }));
}

Value call_value(Code& caller, const Value& callee, Arguments arguments) {
  if (arguments.values.size() > kMostArguments) {
    refuse_beyond_limit(caller.span, fmt::format("a call has at most {} arguments", kMostArguments),
                        "pass an array");
  }
  if (callee.kind == Value::Kind::Choice) {
    for (Value& value : arguments.values) value = caller.cheap(value);
    for (Value& value : arguments.values) disown(value, Sharing::Choice);
    return caller.for_each_case(
        {callee}, [&](const std::vector<Value>& cases) { return call_value(caller, cases[0], arguments); });
  }
  if (callee.is_special(Special::Method)) {
    arguments.values.insert(arguments.values.begin(), callee.elements[1]);
    return call_value(caller, callee.elements[0], std::move(arguments));
  }
  if (caller.is_in_program() && callee.object.is_kernel)
    return launch_kernel(caller, callee, std::move(arguments));
  if (caller.is_in_program() && callee.is_object(Object::Kind::Extern))
    caller.refuse("only a work-item can call OpenCL C", "put this in a @pk.kernel, and call that");
  if (callee.is_object(Object::Kind::Extern)) return call_extern(caller, callee.object, std::move(arguments));
  if (callee.is_object(Object::Kind::Library)) {
    return follows_numba(caller) ? call_library_as_numba(caller, callee.object.name, arguments)
                                 : call_library(caller, callee.object.name, arguments);
  }
  if (callee.is_object(Object::Kind::Function)) return call_function(caller, callee, std::move(arguments));
  if (callee.is_object(Object::Kind::Class)) return construct_instance(caller, callee, std::move(arguments));
  const std::optional<Value> method = special_method(caller, callee, "__call__");
  if (callee.is_object(Object::Kind::Namespace)) {
    if (caller.is_in_program() && caller.session.environment.method_of(callee.object.handle, "__call__"))
      return call_value(caller, get_attribute(caller, callee, "__call__", callee.object.name),
                        std::move(arguments));
    caller.refuse(fmt::format("a kernel cannot call '{}'", callee.object.name),
                  "of classes, it can make dataclasses and named tuples; in place of an iterator, such as "
                  "those of itertools, write for loops");
  }
  if (!method) caller.refuse(fmt::format("{} cannot be called", describe(callee)));
  Value instance = callee;
  disown(instance, Sharing::Implicit);
  return call_value(caller, Value::special(Special::Method, {*method, instance}), std::move(arguments));
}

}  // namespace pyker::frontend
