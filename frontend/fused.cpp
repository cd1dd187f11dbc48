#include "frontend/fused.h"

#include <utility>

#include "frontend/lower/arrays/views.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/builtins/vectorized.h"
#include "frontend/lower/finish_kernel.h"
#include "frontend/lower/flow/statements.h"
#include "frontend/lower/numbers/conversions.h"
#include "ir/internal_error.h"

namespace pyker::frontend {
namespace {

/// The prelude needs nothing from outside.
class NoEnvironment final : public Environment {
 public:
  FunctionSource source(int /*function*/, const SourceSpan& /*use*/) override { return {}; }
  std::optional<Object> lookup(int /*function*/, const std::string& /*name*/) override { return {}; }
  std::optional<Object> attribute(int /*holder*/, const std::string& /*name*/) override { return {}; }
  std::optional<Object> default_value(int /*function*/, const std::string& /*name*/) override { return {}; }
};

Value element_at(Code& code, const Value& array, const std::vector<Expr>& index) {
  return load_element(code, Value::of_array(at_indices(array.array, index)));
}

Value lower_step(Code& code, const FusedStep& step, const std::vector<Value>& inputs,
                 const std::vector<Value>& earlier, std::vector<Expr> index) {
  using Kind = FusedStep::Kind;
  if (step.kind == Kind::Gather || (step.kind == Kind::Position && !step.operands.empty())) {
    index.clear();
    for (const int operand : step.operands) index.push_back(earlier[operand].number.expr);
  }
  switch (step.kind) {
    case Kind::Number: return inputs[step.id];
    case Kind::Load:
      for (std::size_t axis = 0; axis < step.operands.size(); ++axis)
        index[axis] = ir::binary(Op::Add, index[axis], ir::integer(step.operands[axis]));
      return element_at(code, inputs[step.id], index);
    case Kind::Position: {
      const std::vector<Value>& terms = inputs[step.id].elements;
      Expr position = terms[0].number.expr;
      for (std::size_t axis = 0; axis + 1 < terms.size(); ++axis) {
        position =
            ir::binary(Op::Add, position, ir::binary(Op::Multiply, index[axis], terms[axis + 1].number.expr));
      }
      return Number{position};
    }
    case Kind::Gather: return element_at(code, inputs[step.id], index);
    case Kind::Cast: return call_value(code, numpy_type(step.dtype), {{earlier[step.operands[0]]}});
    case Kind::Call: break;
  }
  Arguments arguments;
  for (const int operand : step.operands) arguments.values.push_back(earlier[operand]);
  const Value result = call_value(code, library_value(code, std::string(step.function)), arguments);
  return step.id < 0 ? result : result.elements.at(step.id);
}

Value lower_steps(Code& code, const FusedKernel& kernel, const std::vector<Value>& inputs,
                  const Value& place) {
  std::vector<Expr> index;
  for (const Value& each : place.elements) index.push_back(code.cheap(to_index(code, each, "an index")));
  std::vector<Value> values;
  for (const FusedStep& step : kernel.steps) {
    Value value = lower_step(code, step, inputs, values, index);
    const bool is_as_given = step.kind == FusedStep::Kind::Number || step.function == kUserFunction;
    if (!is_as_given &&
        (!value.is_scalar() || value.kind == Value::Kind::Mixed || type_of(value) != NumberType{step.dtype}))
      value = call_value(code, numpy_type(step.dtype), {{value}});
    values.push_back(code.cheap(value));
  }
  if (kernel.results.empty()) return values.back();
  std::vector<Value> results;
  results.reserve(kernel.results.size());
  for (const int step : kernel.results) results.push_back(values[step]);
  return Value::tuple(std::move(results));
}

/// `span` is where errors are reported.
void lower_loops(Session& session, const FusedKernel& kernel, const SourceSpan& span) {
  const syntax::Stmt* definition = find_in_prelude(PreludeRow::None, kernel.loops);
  ir::expect(definition != nullptr, "the prelude lacks the loops of an array kernel");
  Code outside(session, true);
  const auto values_of = [&](const std::vector<Object>& objects) {
    std::vector<Value> values;
    values.reserve(objects.size());
    for (const Object& object : objects) values.push_back(session.value_of(outside, object, object.name));
    return values;
  };
  const std::vector<Value> arguments = values_of(kernel.arguments);
  const std::vector<Value> inputs = values_of(kernel.inputs);
  session.fused_element = [&](Code& code, const Value& index) {
    return lower_steps(code, kernel, inputs, index);
  };
  session.call_stack.emplace_back(definition, "");
  session.module.body = lower_kernel_body(session, kPrelude, session.desugared(*definition), arguments, span);
}

Value value_of(const UserFunction& function) {
  Value value = Value::of_object(Object::Kind::Function);
  value.object.handle = function.handle;
  return value;
}

}  // namespace

ResultTypes infer_result_types(Environment& environment, const UserFunction& function,
                               const std::vector<abi::ArgumentType>& inputs, const Options& options) {
  Session session(environment, options);
  const syntax::Stmt& definition = session.definition_of(function.handle, {});
  Code code(session);
  code.span = definition.span;
  std::vector<Value> values;
  for (int argument = 0; const abi::ArgumentType& type : inputs) {
    const auto part = [&] {
      const abi::ArgumentType real{abi::part_of(type.dtype), type.rank, type.weak};
      return session
          .value_of(code, {.kind = Object::Kind::Argument, .type = real, .argument = argument++}, "x")
          .number;
    };
    values.push_back(abi::is_complex(type.dtype) ? Value::complex(part(), part()) : Value(part()));
  }
  const Value returned =
      call_converting_inputs(code, value_of(function), function.input_types, std::move(values));
  // A Python float gives a float64 array, however it was held.
  session.options.fastmath.single = false;
  ResultTypes types{.is_tuple = returned.kind == Value::Kind::Tuple && !returned.elements.empty()};
  try {
    for (const Value& result : types.is_tuple ? returned.elements : std::vector{returned})
      types.dtypes.push_back(
          result_type(code, definition.name, result.kind == Value::Kind::Undefined ? Value::none() : result));
  } catch (const CompileError& error) {
    types.problem = error.diagnostics().front().message;
  }
  return types;
}

ir::Module lower_fused_kernel(const FusedKernel& kernel, const Options& options) {
  NoEnvironment environment;
  Session session(environment, options);
  lower_loops(session, kernel, {});
  if (!session.errors.empty()) throw CompileError(session.errors);
  session.module.name = kernel.loops;
  return std::move(session.module);
}

ir::Module lower_fused_kernel(const FusedKernel& kernel, Environment& environment,
                              const UserFunction& function, const Options& options) {
  Session session(environment, options);
  const syntax::Stmt& definition = session.definition_of(function.handle, {});
  session.user_function = [&](Code& code, const std::vector<Value>& inputs) {
    // The prelude's own ints wrap, but a result is the user's.
    const bool wraps = std::exchange(code.ints_wrap, options.fastmath.wrap);
    const Value returned = call_converting_inputs(code, value_of(function), function.input_types, inputs);
    Value results = convert_results(code, returned, function.result_types);
    code.ints_wrap = wraps;
    return results;
  };
  lower_loops(session, kernel, definition.span);
  return finish_kernel(session, definition);
}

}  // namespace pyker::frontend
