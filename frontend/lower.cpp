#include "frontend/lower.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/lower/expressions.h"
#include "frontend/lower/finish_kernel.h"
#include "frontend/lower/flow/functions.h"
#include "frontend/lower/flow/statements.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/aggregates.h"
#include "ir/internal_error.h"

namespace pyker::frontend {
namespace {

/// Lowers an expression that stands outside any function's body, and hands it to `finish`.
template <typename Finish>
auto lower_alone(Environment& environment, int function, const syntax::Expr& expression,
                 const std::vector<NamedObject>& objects, Finish&& finish) {
  Session session(environment, {});
  std::vector<std::string> names;
  names.reserve(objects.size());
  for (const NamedObject& each : objects) names.push_back(each.name);
  const Locals locals(names);
  Expressions expressions(session, function, locals);
  Code& code = expressions.code;
  code.span = expression.span;
  for (const NamedObject& each : objects) {
    if (!mentions(expression, each.name)) continue;
    expressions.bindings.alias(*locals.find(each.name), session.value_of(code, each.object, each.name));
  }
  auto result = finish(code, expressions.lower(expression));
  const auto refuse_certain_errors = [&](const ir::Block& block) {
    for (const ir::Stmt& stmt : block) {
      if (stmt.kind != ir::Stmt::Kind::Check || !ir::is_false(stmt.values[0])) continue;
      code.refuse(fmt::format("this raises {}", session.module.error_sites[stmt.id].exception));
    }
  };
  refuse_certain_errors(code.finish());
  for (const ir::Function& called : session.module.functions) refuse_certain_errors(called.body);
  return result;
}

/// Whether the checks so far all pass, as far as the host can tell.
Expr passes_checks(Code& code) {
  Expr passes = ir::boolean(true);
  ir::Block block = code.finish();
  for (const ir::Stmt& stmt : block) {
    if (stmt.kind == ir::Stmt::Kind::Check && stmt.values[0]->uniform)
      passes = ir::binary(Op::And, passes, stmt.values[0]);
  }
  code.append(std::move(block));
  return passes;
}

Object constant_object(const Code& code, const Value& value) {
  if (value.kind == Value::Kind::Object && value.definition == nullptr) return value.object;
  Object object;
  if (value.kind == Value::Kind::Tuple || value.kind == Value::Kind::Complex ||
      value.kind == Value::Kind::Instance) {
    object.kind = value.has_class()                  ? Object::Kind::Instance
                  : value.kind == Value::Kind::Tuple ? Object::Kind::Tuple
                                                     : Object::Kind::Complex;
    object.handle = value.object.handle;
    object.fields = value.fields;
    if (value.kind == Value::Kind::Complex)
      object.type = {type_of(value).dtype, abi::ArgumentType::kScalar, type_of(value).weak};
    for (const Value& element : value.elements) object.elements.push_back(constant_object(code, element));
    return object;
  }
  const Number& number = value.number;
  if (value.kind != Value::Kind::Number || !ir::is_constant(number.expr)) {
    code.refuse("this cannot be computed without running the file");
  }
  if (number.huge && !ir::Interval::of(DType::UInt64).contains({*number.huge, *number.huge})) {
    return {.kind = Object::Kind::LargeInt, .large = *number.huge};
  }
  object.kind = Object::Kind::Constant;
  object.constant = number.huge ? abi::Scalar::integer(static_cast<std::int64_t>(*number.huge), DType::UInt64)
                                : number.expr->constant;
  object.type = {object.constant.type(), abi::ArgumentType::kScalar, number.weak};
  return object;
}

}  // namespace

ir::Module lower_kernel(Environment& environment, int function, const std::vector<Object>& arguments,
                        const Options& options) {
  Session session(environment, options);
  const syntax::Stmt& definition = session.definition_of(function, {});
  check_definition(definition);
  ir::expect(arguments.size() == definition.parameters.size(),
             "a kernel was given the wrong number of arguments");
  for (const syntax::Parameter& parameter : definition.parameters) {
    if (parameter.kind == syntax::Parameter::Kind::VarPositional)
      refuse(parameter.span, "a kernel cannot take *args", "name each parameter, or take a tuple");
  }
  session.parameter_count = static_cast<int>(arguments.size());
  Code code(session);
  std::vector<Value> values;
  for (const syntax::Parameter& parameter : definition.parameters) {
    code.span = parameter.span;
    const Object& argument = arguments[values.size()];
    if (options.keeps_structure) declare_records(session.module, argument, parameter.name);
    values.push_back(session.value_of(code, argument, parameter.name));
  }
  session.call_stack.emplace_back(&definition, "");
  session.module.body = lower_kernel_body(session, function, definition, values);
  return finish_kernel(session, definition);
}

std::vector<abi::Formula> lower_work_sizes(Environment& environment, int function,
                                           const syntax::Expr& expression,
                                           const std::vector<NamedObject>& locals) {
  return lower_alone(environment, function, expression, locals, [](Code& code, const Value& value) {
    const std::vector<Value> sizes = value.kind == Value::Kind::Tuple ? value.elements : std::vector{value};
    if (sizes.empty() || sizes.size() > abi::kMaxLaunchRank) {
      code.refuse(fmt::format("a launch has 1 to {} dimensions, not {}", abi::kMaxLaunchRank, sizes.size()));
    }
    std::vector<abi::Formula> formulas;
    for (const Value& size : sizes) {
      const Expr count = to_index(code, size, "a work size");
      if (!count->uniform) {
        code.refuse("this work size cannot be computed from the arguments' shapes and numbers",
                    "pass it as a parameter, or give it at the call");
      }
      // Where Python would raise, the size is one that no launch accepts.
      formulas.push_back(ir::to_formula(ir::select(passes_checks(code), count, ir::integer(-1))));
    }
    return formulas;
  });
}

Object evaluate_constant(Environment& environment, int function, const syntax::Expr& expression,
                         const std::vector<NamedObject>& locals) {
  return lower_alone(environment, function, expression, locals, constant_object);
}

}  // namespace pyker::frontend
