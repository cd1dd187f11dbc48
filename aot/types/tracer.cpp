// The part of Tracer that follows statements and operators.
#include "aot/types/usage.h"

#include <algorithm>
#include <span>

#include "aot/types/tracer.h"
#include "frontend/limits.h"

namespace pyker::aot {
namespace {

using syntax::Operator;

// This keeps helpers that are followed call by call from taking the whole stack.
constexpr int kMaxNesting = 1500;

}  // namespace

std::optional<int> small_literal(const syntax::Expr& expression) {
  using Kind = syntax::Expr::Kind;
  const bool is_negated = expression.kind == Kind::Unary && expression.ops[0] == Operator::Negate;
  const syntax::Expr& number = is_negated ? expression.operands[0] : expression;
  const std::uint64_t size = number.integer.value_or(kMaxRank);
  if (number.kind != Kind::Integer || size >= kMaxRank) return std::nullopt;
  return static_cast<int>(size) * (is_negated ? -1 : 1);
}

std::vector<Usage> Tracer::run() && {
  Arguments arguments;
  const auto& parameters = kernel_.definition->parameters;
  for (int index = 0; index < std::ssize(parameters); ++index)
    arguments.keywords[parameters[index].name] = {
        .views = {{index, 0}}, .sources = {index}, .summands = {index}};
  evidence_.is_computed_with(
      call_each(flow_of({.definition = kernel_.definition, .scope = kernel_.function}), arguments));
  for (const std::optional<BoundSize>& size : kernel_.sizes) {
    if (size) trace_size(*size, arguments.keywords);
  }
  return std::move(evidence_).conclude();
}

void Tracer::trace_size(const BoundSize& size, const Variables& arguments) {
  Frame& frame = frames_.emplace_back(Frame{size.value.scope});
  for (const std::string& name : size.parameters) frame.variables[name] = arguments.at(name);
  const Flow value = trace(*size.value.expression, frame);
  evidence_.need_integer(value);
  evidence_.is_launched_over(value.shapes);
}

void Tracer::trace(const std::vector<Stmt>& block, Frame& frame) {
  if (!block.empty()) frontend::require_stack(block[0].span);
  if (++nesting_ < kMaxNesting) {
    for (const Stmt& statement : block) trace(statement, frame);
  }
  --nesting_;
}

void Tracer::trace(const Stmt& statement, Frame& frame) {
  using Kind = Stmt::Kind;
  if (statement.kind == Kind::For || statement.kind == Kind::While) return trace_loop(statement, frame);
  const Flow value = trace(statement.value, frame);
  switch (statement.kind) {
    case Kind::If:
    case Kind::Case: {
      evidence_.is_tested(value);
      Variables other = frame.variables;
      for (const Expr& captured : statement.targets) assign(captured, {}, frame);
      trace(statement.body, frame);
      std::swap(other, frame.variables);
      trace(statement.orelse, frame);
      join(frame.variables, other);
      break;
    }
    case Kind::Match:
      evidence_.is_computed_with(value);
      trace(statement.clauses, frame);
      break;
    case Kind::Assert: evidence_.is_tested(value); break;
    case Kind::Return: frame.result.join(value); break;
    case Kind::FunctionDef:
      frame.variables[statement.name] =
          flow_of({.definition = &statement, .scope = frame.scope, .outer = &frame});
      break;
    case Kind::AugmentedAssign: {
      const Flow before = trace(statement.targets[0], frame);
      const Flow after = combine(statement.op, before, value);
      if (statement.targets[0].kind == Expr::Kind::Name) evidence_.is_stored(before, value, false);
      assign(statement.targets[0], after, frame);
      break;
    }
    case Kind::Assign:
    case Kind::AnnotatedAssign:
      for (const Expr& target : statement.targets) assign(target, value, frame);
      break;
    default: break;
  }
}

void Tracer::trace_loop(const Stmt& loop, Frame& frame) {
  // A second iteration of the outermost loop carries values back to the start of all of them.
  for (int iterations = ++frame.loops == 1 ? 2 : 1; iterations > 0; --iterations) {
    const Variables before = frame.variables;
    const Flow value = trace(loop.value, frame);
    if (loop.kind == Stmt::Kind::For) {
      assign(loop.targets[0], item_of(value), frame);
    } else {
      evidence_.is_tested(value);
    }
    trace(loop.body, frame);
    join(frame.variables, before);
  }
  --frame.loops;
  trace(loop.orelse, frame);
}

void Tracer::assign(const Expr& target, const Flow& value, Frame& frame) {
  if (target.kind == Expr::Kind::Name) {
    frame.variables[target.text] = value;
  } else if (target.kind == Expr::Kind::Starred) {
    assign(target.operands[0], Flow{.items = {value}}.bounded(), frame);
  } else if (target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List) {
    const std::size_t count = target.operands.size();
    if (std::ranges::count(target.operands, Expr::Kind::Starred, &Expr::kind) == 0)
      evidence_.set_rank(value.shapes, static_cast<int>(count));
    for (std::size_t index = 0; index < count; ++index)
      assign(target.operands[index], count == value.elements.size() ? value.elements[index] : item_of(value),
             frame);
  } else {
    evidence_.is_stored(trace(target, frame), value, true);
  }
}

Flow Tracer::item_of(const Flow& value, int taken, int added) {
  evidence_.need_array(value, taken);
  Flow item{.made_axes = std::clamp(value.made_axes - taken + added, 0, kMaxRank),
            .is_position = value.is_position || !value.shapes.empty()};
  const auto indexed = [&](const View& view) {
    return View{view.parameter, std::clamp(view.depth + taken - added, -kMaxRank, kMaxRank)};
  };
  for (const View& view : value.views) {
    item.views.insert(indexed(view));
    item.sources.insert(view.parameter);
  }
  for (const auto* parts : {&value.elements, &value.items}) {
    for (const Flow& part : *parts) item.join(part);
  }
  return item;
}

Flow Tracer::combine(Operator op, const Flow& left, const Flow& right) {
  if (op == Operator::ShiftLeft || op == Operator::ShiftRight) evidence_.need_integer(right);
  Flow both = left;
  both.join(right);
  evidence_.is_computed_with(both);
  if (op == Operator::MatMul) {
    evidence_.is_multiplied(left);
    evidence_.is_multiplied(right);
    return {};
  }
  both.operands.merge(both.views);
  if (op == Operator::Divide) return {.operands = both.operands, .made_axes = both.made_axes};
  if (op != Operator::Add && op != Operator::Subtract) both.summands.clear();
  return {.operands = both.operands,
          .sources = both.sources,
          .summands = both.summands,
          .made_axes = both.made_axes,
          .is_position = both.is_position};
}

Flow Tracer::trace(const Expr& expression, Frame& frame) {
  frontend::require_stack(expression.span);
  Flow result = ++nesting_ < kMaxNesting ? trace_kind(expression, frame) : Flow{};
  --nesting_;
  return result;
}

Flow Tracer::trace_kind(const Expr& expression, Frame& frame) {
  switch (expression.kind) {
    case Expr::Kind::Name: {
      const auto local = frame.variables.find(expression.text);
      return local != frame.variables.end() ? local->second : outside(expression, frame);
    }
    case Expr::Kind::Attribute: return attribute_of(trace(expression.operands[0], frame), expression, frame);
    case Expr::Kind::Subscript: return trace_subscript(expression, frame);
    case Expr::Kind::Call: return trace_call(expression, frame);
    case Expr::Kind::Lambda: return flow_of({.lambda = &expression, .scope = frame.scope, .outer = &frame});
    case Expr::Kind::Generator:
    case Expr::Kind::ListComprehension: return trace_generator(expression, frame);
    default: break;
  }
  std::vector<Flow> operands;
  operands.reserve(expression.operands.size());
  for (const Expr& operand : expression.operands) operands.push_back(trace(operand, frame));
  return trace_operator(expression, std::move(operands), frame);
}

Flow Tracer::trace_operator(const Expr& expression, std::vector<Flow> operands, Frame& frame) {
  Flow result;
  switch (expression.kind) {
    case Expr::Kind::Binary: return combine(expression.ops[0], operands[0], operands[1]);
    case Expr::Kind::Unary:
      if (expression.ops[0] != Operator::Not) return combine(Operator::Add, operands[0], {});
      evidence_.is_tested(operands[0]);
      return {};
    case Expr::Kind::Boolean:
      for (const Flow& operand : operands) result.join(operand);
      evidence_.is_tested(result);
      return result;
    case Expr::Kind::Keyword: return operands[0];
    case Expr::Kind::Starred: return item_of(operands[0]);
    case Expr::Kind::Named: return frame.variables[expression.operands[0].text] = operands[1];
    case Expr::Kind::Conditional:
      evidence_.is_tested(operands[0]);
      operands[1].join(operands[2]);
      return operands[1];
    case Expr::Kind::Slice:
      for (const Flow& bound : operands) evidence_.need_integer(bound);
      return {};
    case Expr::Kind::List:
    case Expr::Kind::Tuple: return Flow{.elements = std::move(operands)}.bounded();
    case Expr::Kind::Compare:
      for (std::size_t index = 1; index < operands.size(); ++index) {
        const Operator op = expression.ops[index - 1];
        if (expression.operands[index].kind == Expr::Kind::String)
          evidence_.is_compared_with_text(operands[index - 1]);
        if (op == Operator::In || op == Operator::NotIn) operands[index] = item_of(operands[index]);
        evidence_.is_compared(operands[index - 1], operands[index]);
        evidence_.is_compared(operands[index], operands[index - 1]);
      }
      [[fallthrough]];
    default:
      for (const Flow& operand : operands) result = combine(Operator::Divide, result, operand);
      return result;
  }
}

Flow Tracer::trace_generator(const Expr& generator, Frame& frame) {
  const Variables before = frame.variables;
  for (std::size_t index = 1; index < generator.operands.size(); ++index) {
    const std::vector<Expr>& clause = generator.operands[index].operands;
    assign(clause[0], item_of(trace(clause[1], frame)), frame);
    for (std::size_t test = 2; test < clause.size(); ++test) evidence_.is_tested(trace(clause[test], frame));
  }
  Flow result{.items = {trace(generator.operands[0], frame)}};
  frame.variables = before;
  return std::move(result).bounded();
}

Flow Tracer::trace_subscript(const Expr& expression, Frame& frame) {
  Flow base = trace(expression.operands[0], frame);
  const Expr& written = expression.operands[1];
  const Flow index = trace(written, frame);
  evidence_.need_integer(index);
  if (written.kind == Expr::Kind::String) {
    evidence_.has_field(base, written.text, false);
    return {};
  }
  if (written.kind == Expr::Kind::Slice && base.views.empty()) {
    // A part of a shape says nothing of the rank.
    const bool is_whole = !written.operands[0].present() && !written.operands[1].present();
    if (is_whole) return base;
    return Flow{.operands = base.operands, .items = {item_of(base)}}.bounded();
  }
  if (const std::optional<int> literal = small_literal(written)) {
    evidence_.need_axes(base.shapes, *literal < 0 ? -*literal : *literal + 1);
    const int element = *literal < 0 ? *literal + static_cast<int>(base.elements.size()) : *literal;
    if (element >= 0 && element < std::ssize(base.elements)) return base.elements[element];
  }

  const bool is_tuple = written.kind == Expr::Kind::Tuple;
  if (!is_tuple && !index.elements.empty()) return item_of(base, static_cast<int>(index.elements.size()));
  int taken = 0;
  int added = 0;
  bool has_ellipsis = false;
  for (const Expr& part : is_tuple ? std::span(written.operands) : std::span(&written, 1)) {
    const bool is_new_axis =
        part.kind == Expr::Kind::None || (part.kind == Expr::Kind::Attribute && part.text == "newaxis");
    has_ellipsis = has_ellipsis || part.kind == Expr::Kind::Ellipsis;
    taken += is_new_axis || part.kind == Expr::Kind::Ellipsis ? 0 : 1;
    added += is_new_axis || part.kind == Expr::Kind::Slice ? 1 : 0;
  }
  // Nobody writes `...` for no axes at all.
  const int implied = has_ellipsis ? 1 : 0;
  return item_of(base, taken + implied, added + implied);
}

std::vector<Usage> infer_usage(frontend::Environment& environment, const KernelDefinition& kernel) {
  return Tracer(environment, kernel).run();
}

}  // namespace pyker::aot
