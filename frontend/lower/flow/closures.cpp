// Nested functions, lambdas and generator expressions. A closure is its definition and the values that it
// captures, which are passed to it as further arguments.
#include "frontend/limits.h"
#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/desugar.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/program/lists.h"
#include "ir/analysis/usage.h"

namespace pyker::frontend {

using Kind = syntax::Expr::Kind;

namespace {

/// Whether it draws a random number, prints, or changes a list or an attribute.
bool is_seen_by_python(const ir::Module& module, const ir::Stmt& stmt) {
  if (stmt.kind != ir::Stmt::Kind::Invoke) return false;
  const abi::HostCall& call = module.host_calls[stmt.id];
  return !call.is_pure && call.shortcut != abi::HostCall::Shortcut::Length &&
         call.shortcut != abi::HostCall::Shortcut::GetItem;
}

/// Whether going through the generator could change an array that exists already, or anything of Python's.
bool has_effects(Code& code, const Value& generator) {
  const std::size_t buffers = code.module().buffers.size();
  const Value go_through = prelude_function(*find_in_prelude(PreludeRow::None, "go_through"));
  try {
    const ir::Block trial = code.capture([&] { call_function(code, go_through, {{generator}}); });
    return ir::may_change_memory(code.module(), trial, buffers) ||
           ir::reaches(code.module(), trial, std::bind_front(is_seen_by_python, std::cref(code.module())));
  } catch (const LimitError&) {
    throw;
  } catch (const CompileError&) {
    return true;  // Whatever uses the generator reports it.
  }
}

}  // namespace

Value Expressions::closure(const syntax::Stmt& definition) {
  Value function = Value::of_object(Object::Kind::Function);
  function.object.handle = function_;
  function.definition = &definition;
  for (std::string& name : free_names(definition)) {
    if (locals.find(name)) function.fields.push_back(std::move(name));
  }
  function.elements.resize(function.fields.size());
  function.frames.assign(function.fields.size(), frame_);
  for (const syntax::Parameter& parameter : definition.parameters) {
    if (has_assignment(parameter.default_value))
      code.refuse("a kernel cannot use ':=' in a default value", "assign on a line of its own");
    const Pinning pinning(&bindings, function.elements);
    function.elements.push_back(code.snapshot(lower(parameter.default_value), parameter.name));
  }
  std::vector<std::size_t> reading;
  capture(function, reading);
  return function;
}

void Expressions::capture(Value& value, std::vector<std::size_t>& reading) {
  for (std::size_t index = 0; index < value.elements.size(); ++index) {
    Value& element = value.elements[index];
    if (index >= value.frames.size() || value.frames[index] != frame_) {
      capture(element, reading);
      continue;
    }
    const std::size_t local = *locals.find(value.fields[index]);
    const bool has_closure =
        any_part(bindings.get(local), [](const Value& part) { return part.definition != nullptr; });
    if (has_closure && std::ranges::count(reading, local) > 0) {
      element = Value::special(Special::Recursion, {});
      continue;
    }
    element = share({local}, Sharing::Capture);
    reading.push_back(local);
    capture(element, reading);
    reading.pop_back();
  }
}

void Expressions::bind(std::size_t local, Value value) {
  if (!code.is_prelude && any_part(value, is_iterator)) {
    code.refuse("a kernel cannot keep an iterator under a name",
                "write it where it is used, or make it a tuple(...)");
  }
  for_each_part(value, [&](Value& part) {
    for (std::size_t index = 0; index < part.frames.size(); ++index) {
      if (part.frames[index] == frame_) part.elements[index] = Value();
    }
  });
  assigned.insert(local);
  bindings.assign(local, std::move(value));
}

void Expressions::release(Value& value) const {
  for_each_part(value, [&](Value& part) { std::ranges::replace(part.frames, frame_, int{kReturning}); });
}

Value Expressions::generator(const syntax::Expr& expr) {
  if (has_assignment(expr))
    code.refuse("a kernel cannot use ':=' in a generator expression", "write a for loop");
  const syntax::Expr& clause = expr.operands[1];
  const syntax::Expr& target = clause.operands[0];
  const bool flattens = expr.operands.size() > 2;
  const auto keeps = [&] {
    const syntax::Expr all{.kind = Kind::Boolean,
                           .span = clause.span,
                           .ops = {syntax::Operator::And},
                           .operands = {clause.operands.begin() + 2, clause.operands.end()}};
    return function_of_item(target, {.kind = Kind::Conditional,
                                     .span = clause.span,
                                     .operands = {all, {.kind = Kind::True}, {.kind = Kind::False}}});
  };
  const auto gives = [&] {
    syntax::Expr rest = expr;
    rest.kind = Kind::Generator;
    rest.operands.erase(rest.operands.begin() + 1);
    return function_of_item(target, flattens ? rest : expr.operands[0]);
  };
  Value generator = Value::special(
      Special::Generator,
      {lower_sequence(clause.operands[1]),
       clause.operands.size() > 2 ? closure(session_.definition_for(&clause, keeps)) : Value::none(),
       closure(session_.definition_for(&expr, gives)), python_bool(ir::boolean(flattens))});
  Value& source = generator.elements[kSource];
  // The items of an expression must not see what is stored for earlier ones.
  if (!code.is_prelude && any_part(source, [](const Value& part) { return part.array.is_expression(); }) &&
      has_effects(code, generator))
    source = materialised(code, source);
  const bool has_lazy_list =
      clause.operands[1].kind == Kind::ListComprehension && source.is_special(Special::Generator);
  if (has_lazy_list && has_effects(code, generator)) source = all_items(source);
  return generator;
}

Value Expressions::all_items(const Value& generator) {
  return code.is_in_program() ? collect(code, generator) : Value::tuple(unpack(code, generator));
}

Value Expressions::with_effects_done(const Value& items) {
  return items.is_special(Special::Generator) && has_effects(code, items) ? all_items(items) : items;
}

}  // namespace pyker::frontend
