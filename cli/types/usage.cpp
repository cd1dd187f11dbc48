#include "cli/types/usage.h"

#include <algorithm>

#include "cli/types/flow.h"

namespace pyker::cli {
namespace {

using frontend::Object;
using syntax::Expr;
using syntax::Operator;
using syntax::Stmt;

constexpr int kMaxRank = 64;
// Helpers are followed call by call. These keep that from taking exponential time or the whole stack.
constexpr int kMaxCalls = 5000;
constexpr int kMaxNesting = 1500;

struct Evidence {
  bool is_array = false;
  int least_rank = -1;
  std::optional<int> exact_rank;
  bool is_integer = false;
  bool bounds_a_position = false;
  bool shape_is_the_launch = false;
};

/// The value of an integer literal, which may be negated.
std::optional<int> small_literal(const Expr& expression) {
  const bool is_negated = expression.kind == Expr::Kind::Unary && expression.ops[0] == Operator::Negate;
  const Expr& number = is_negated ? expression.operands[0] : expression;
  if (number.kind != Expr::Kind::Integer || number.integer.value_or(kMaxRank) >= kMaxRank)
    return std::nullopt;
  return static_cast<int>(*number.integer) * (is_negated ? -1 : 1);
}

Flow position() { return {.is_position = true}; }

/// Runs a kernel and its helpers on Flows.
class Tracer {
 public:
  Tracer(FileEnvironment& environment, const KernelDefinition& kernel)
      : environment_(environment), kernel_(kernel), evidence_(kernel.definition->parameters.size()) {}

  std::vector<Usage> run() {
    Variables arguments;
    for (int index = 0; index < std::ssize(evidence_); ++index) {
      arguments[kernel_.definition->parameters[index].name] = {
          .views = {{index, 0}}, .sources = {index}, .summands = {index}};
    }
    enter(kernel_.function, arguments);
    for (const std::optional<BoundSize>& size : kernel_.sizes) {
      if (size) trace_size(*size, arguments);
    }

    std::vector<Usage> usages;
    for (const Evidence& seen : evidence_) {
      Usage& usage = usages.emplace_back(Usage{seen.is_array, seen.exact_rank, seen.is_integer});
      if (!usage.rank && seen.least_rank >= 0) usage.rank = seen.least_rank;
      if (!usage.rank && seen.shape_is_the_launch && dimensions_ > 0) usage.rank = dimensions_;
      if (!seen.is_array && seen.bounds_a_position) usage.is_integer = true;
    }
    return usages;
  }

 private:
  struct Frame {
    int scope = 0;
    Variables variables;
    Flow result;
    int loops = 0;
  };

  void trace_size(const BoundSize& size, const Variables& arguments) {
    Frame frame{size.value.scope};
    for (const std::string& name : size.parameters) frame.variables[name] = arguments.at(name);
    const Flow value = trace(*size.value.expression, frame);
    need_integer(value);
    for (const View& view : value.shapes) evidence_[view.parameter].shape_is_the_launch = true;
  }

  void need_integer(const Flow& value) {
    for (const int parameter : value.sources) evidence_[parameter].is_integer = true;
    for (const Flow& element : value.elements) need_integer(element);
  }

  void need_axes(const std::set<View>& views, int count) {
    for (const auto& [parameter, depth] : views) {
      evidence_[parameter].is_array = true;
      evidence_[parameter].least_rank = std::clamp(depth + count, evidence_[parameter].least_rank, kMaxRank);
    }
  }

  Flow enter(int function, Variables arguments) {
    if (++calls_ > kMaxCalls || !active_.insert(function).second) return {};
    Frame frame{function, std::move(arguments)};
    trace(environment_.source(function, {}).definition->body, frame);
    active_.erase(function);
    return frame.result;
  }

  void trace(const std::vector<Stmt>& block, Frame& frame) {
    if (++nesting_ < kMaxNesting) {
      for (const Stmt& statement : block) trace(statement, frame);
    }
    --nesting_;
  }

  void trace(const Stmt& statement, Frame& frame) {
    if (statement.kind == Stmt::Kind::For || statement.kind == Stmt::Kind::While) {
      // A second round of the outermost loop carries values back to the start of all of them.
      for (int rounds = ++frame.loops == 1 ? 2 : 1; rounds > 0; --rounds) {
        const Variables before = frame.variables;
        const Flow value = trace(statement.value, frame);
        if (statement.kind == Stmt::Kind::For) assign(statement.targets[0], item_of(value), frame);
        trace(statement.body, frame);
        join(frame.variables, before);
      }
      --frame.loops;
      trace(statement.orelse, frame);
      return;
    }
    const Flow value = trace(statement.value, frame);
    if (statement.kind == Stmt::Kind::If) {
      Variables other = frame.variables;
      trace(statement.body, frame);
      std::swap(other, frame.variables);
      trace(statement.orelse, frame);
      join(frame.variables, other);
    } else if (statement.kind == Stmt::Kind::Return) {
      frame.result.join(value);
    } else if (statement.kind == Stmt::Kind::AugmentedAssign) {
      assign(statement.targets[0], combine(statement.op, trace(statement.targets[0], frame), value), frame);
    } else if (statement.kind == Stmt::Kind::Assign || statement.kind == Stmt::Kind::AnnotatedAssign) {
      for (const Expr& target : statement.targets) assign(target, value, frame);
    }
  }

  void assign(const Expr& target, const Flow& value, Frame& frame) {
    if (target.kind == Expr::Kind::Name) {
      frame.variables[target.text] = value;
    } else if (target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List) {
      const std::size_t count = target.operands.size();
      for (const auto& [parameter, depth] : value.shapes) {
        evidence_[parameter].exact_rank = std::min(depth + static_cast<int>(count), kMaxRank);
      }
      for (std::size_t index = 0; index < count; ++index) {
        assign(target.operands[index],
               count == value.elements.size() ? value.elements[index] : item_of(value), frame);
      }
    } else {
      trace(target, frame);
    }
  }

  /// What one index, or a loop, takes from `value`.
  Flow item_of(const Flow& value, int indices = 1) {
    need_axes(value.views, indices);
    Flow item{.is_position = value.is_position || !value.shapes.empty()};
    for (const auto& [parameter, depth] : value.views) {
      item.views.insert({parameter, std::min(depth + indices, kMaxRank)});
      item.sources.insert(parameter);
    }
    for (const Flow& element : value.elements) item.join(element);
    return item;
  }

  Flow combine(Operator op, const Flow& left, const Flow& right) {
    if (op == Operator::ShiftLeft || op == Operator::ShiftRight) need_integer(right);
    if (op == Operator::Divide) return {};
    Flow result = left;
    result.join(right);
    if (op != Operator::Add && op != Operator::Subtract) result.summands.clear();
    return {.sources = result.sources, .summands = result.summands, .is_position = result.is_position};
  }

  Flow trace(const Expr& expression, Frame& frame) {
    Flow result = ++nesting_ < kMaxNesting ? trace_kind(expression, frame) : Flow{};
    --nesting_;
    return result;
  }

  Flow trace_kind(const Expr& expression, Frame& frame) {
    switch (expression.kind) {
      case Expr::Kind::Name: {
        const auto local = frame.variables.find(expression.text);
        return local != frame.variables.end() ? local->second : outside(expression, frame);
      }
      case Expr::Kind::Attribute: return trace_attribute(expression, frame);
      case Expr::Kind::Subscript: return trace_subscript(expression, frame);
      case Expr::Kind::Call: return trace_call(expression, frame);
      default: break;
    }
    std::vector<Flow> operands;
    for (const Expr& operand : expression.operands) operands.push_back(trace(operand, frame));
    switch (expression.kind) {
      case Expr::Kind::Binary: return combine(expression.ops[0], operands[0], operands[1]);
      case Expr::Kind::Unary:
        return expression.ops[0] == Operator::Not ? Flow{} : combine(Operator::Add, operands[0], {});
      case Expr::Kind::Keyword: return operands[0];
      case Expr::Kind::Named: return frame.variables[expression.operands[0].text] = operands[1];
      case Expr::Kind::Conditional: operands[1].join(operands[2]); return operands[1];
      case Expr::Kind::Tuple:
        // Only flat tuples are kept, so that `t = (t, t)` cannot grow.
        for (Flow& element : operands) element.elements.clear();
        return {.elements = std::move(operands)};
      case Expr::Kind::Compare:
        for (std::size_t index = 1; index < operands.size(); ++index) {
          compare(operands[index - 1], operands[index]);
          compare(operands[index], operands[index - 1]);
        }
        return {};
      default: return {};
    }
  }

  /// In `i < n`, `n` is a count.
  void compare(const Flow& left, const Flow& right) {
    const auto is_count = [&](int parameter) { return evidence_[parameter].is_integer; };
    if (!left.is_position || !std::ranges::all_of(left.sources, is_count)) return;
    for (const int parameter : right.summands) evidence_[parameter].bounds_a_position = true;
  }

  std::optional<Object> resolve(const Expr& name, const Frame& frame) {
    const Expr* root = &name;
    while (root->kind == Expr::Kind::Attribute) root = root->operands.data();
    return frame.variables.contains(root->text) ? std::nullopt : environment_.resolve({&name, frame.scope});
  }

  Flow outside(const Expr& name, const Frame& frame) {
    const std::optional<Object> object = resolve(name, frame);
    return object && object->kind == Object::Kind::Function ? Flow{.functions = {object->handle}} : Flow{};
  }

  Flow trace_attribute(const Expr& expression, Frame& frame) {
    const Flow holder = trace(expression.operands[0], frame);
    if (holder.views.empty()) return outside(expression, frame);
    const std::string& name = expression.text;
    if (name != "shape" && name != "size" && name != "ndim") return {};
    for (const View& view : holder.views) evidence_[view.parameter].is_array = true;
    return name == "shape" ? Flow{.shapes = holder.views} : position();
  }

  Flow trace_subscript(const Expr& expression, Frame& frame) {
    const Flow base = trace(expression.operands[0], frame);
    const Expr& written = expression.operands[1];
    const Flow index = trace(written, frame);
    need_integer(index);
    if (written.kind == Expr::Kind::Slice && base.views.empty()) return {.shapes = base.shapes};

    if (const std::optional<int> literal = small_literal(written)) {
      need_axes(base.shapes, *literal < 0 ? -*literal : *literal + 1);
      const int element = *literal < 0 ? *literal + static_cast<int>(base.elements.size()) : *literal;
      if (element >= 0 && element < std::ssize(base.elements)) return base.elements[element];
    }
    const bool is_tuple = written.kind == Expr::Kind::Tuple || !index.elements.empty();
    return item_of(base, is_tuple ? static_cast<int>(index.elements.size()) : 1);
  }

  Flow trace_call(const Expr& call, Frame& frame) {
    std::vector<Flow> parts;
    for (const Expr& operand : call.operands) parts.push_back(trace(operand, frame));
    Flow result;
    for (const int function : parts[0].functions) {
      const auto& parameters = environment_.source(function, {}).definition->parameters;
      Variables arguments;
      for (const syntax::Parameter& parameter : parameters) arguments[parameter.name] = {};
      for (std::size_t index = 1; index < parts.size(); ++index) {
        if (call.operands[index].kind == Expr::Kind::Keyword) {
          arguments[call.operands[index].text] = parts[index];
        } else if (index <= parameters.size()) {
          arguments[parameters[index - 1].name] = parts[index];
        }
      }
      result.join(enter(function, std::move(arguments)));
    }
    if (!parts[0].functions.empty()) return result;

    for (std::size_t index = 1; index < parts.size(); ++index)
      result = combine(Operator::Add, result, parts[index]);
    const std::optional<Object> callee = resolve(call.operands[0], frame);
    const std::string name = callee && callee->kind == Object::Kind::Library ? callee->name : "";
    if (name == "builtins.len" && parts.size() == 2) {
      need_axes(parts[1].views, 1);
      return position();
    }
    if (name == "builtins.range" || name.starts_with("pyker.clrt.get_")) {
      need_integer(result);
      const std::optional<int> dimension = parts.size() == 2 ? small_literal(call.operands[1]) : std::nullopt;
      if (name != "builtins.range" && dimension) dimensions_ = std::max(dimensions_, *dimension + 1);
      return position();
    }
    // A bind string knows `round_up` with no import.
    const bool keeps_integers = call.operands[0].text == "round_up" || name.ends_with(".round_up") ||
                                name.ends_with(".min") || name.ends_with(".max") || name.ends_with(".abs") ||
                                name.ends_with(".clamp");
    return keeps_integers ? result : Flow{};
  }

  FileEnvironment& environment_;
  const KernelDefinition& kernel_;
  std::vector<Evidence> evidence_;
  std::set<int> active_;
  int dimensions_ = 0;  // How many the kernel asks about.
  int calls_ = 0;
  int nesting_ = 0;
};

}  // namespace

std::vector<Usage> infer_usage(FileEnvironment& environment, const KernelDefinition& kernel) {
  return Tracer(environment, kernel).run();
}

}  // namespace pyker::cli
