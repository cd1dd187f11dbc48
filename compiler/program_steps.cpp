#include "compiler/program_steps.h"

#include <fmt/core.h>

#include <utility>

#include "frontend/diagnostic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::compiler {
namespace {

using abi::DType;
using abi::HostCall;
using abi::Op;
using abi::Step;
using ir::Expr;
using ir::Stmt;
using Form = abi::ValueForm::Kind;

class StepWriter {
 public:
  StepWriter(const ir::Module& host, const ir::DeviceProgram& device, const std::vector<std::string>& names)
      : host_(host), device_(device), kernel_names_(names) {
    program_.values.assign(host.arguments.begin(), host.arguments.end() - abi::kProgramInputs);
    program_.argument_count = static_cast<int>(program_.values.size());
    program_.words = device.words;
  }

  abi::ProgramSpecialisation run() && {
    add(host_.body);
    return std::move(program_);
  }

 private:
  /// The steps that jump to a place which is not written yet.
  using Jumps = std::vector<std::size_t>;

  [[noreturn]] void refuse(const std::string& what) const {
    frontend::refuse(span_.file != nullptr ? span_ : host_.span, what);
  }

  int add_variable(const std::string& name, DType type) {
    program_.values.push_back({fmt::format("{}#{}", name, program_.values.size()), {type}});
    return static_cast<int>(program_.values.size()) - 1;
  }

  int number_of(const Expr& variable) {
    const auto known = numbers_.find(variable->id);
    if (known != numbers_.end()) return known->second;
    return numbers_[variable->id] =
               add_variable(host_.variables[variable->id].name, ir::element_of(variable));
  }

  Expr value_numbered(int number) const {
    return ir::input({abi::Input::Kind::Scalar, number}, program_.values[number].type.dtype);
  }

  abi::Formula formula(const Expr& value) {
    using Kind = ir::Node::Kind;
    return ir::to_formula(ir::rewrite_nodes(value, [&](const Expr& node) {
      if (node->kind == Kind::Variable) return value_numbered(number_of(node));
      // Of the program's own inputs, the host's part reads only the handle of the words.
      if (node->kind == Kind::Input && node->input.argument >= program_.argument_count)
        return ir::integer(program_.argument_count + 1);
      if (node->kind == Kind::Call && node->builtin->spelling.starts_with("as_")) {
        const int bits = add_variable("bits", ir::element_of(node));
        program_.steps.push_back({Step::Kind::Reinterpret, {ir::to_formula(node->operands[0])}, bits});
        return value_numbered(bits);
      }
      if (!node->uniform) refuse("its host code computes what only Python's launcher can");
      return node;
    }));
  }

  Step& add_step(Step::Kind kind, const std::vector<Expr>& values, const Expr& target = nullptr) {
    Step step{kind, ir::transformed(values, [&](const Expr& value) { return formula(value); })};
    if (target) step.target = number_of(target);
    return program_.steps.emplace_back(std::move(step));
  }

  std::size_t jump_unless(const Expr& condition) {
    add_step(Step::Kind::Jump, {condition});
    return program_.steps.size() - 1;
  }
  std::size_t jump() { return jump_unless(ir::boolean(false)); }
  int here() const { return static_cast<int>(program_.steps.size()); }
  void land(const Jumps& jumps) {
    for (const std::size_t step : jumps) program_.steps[step].next = here();
  }

  void add_loop(const Stmt& loop) {
    const bool is_counted = loop.kind == Stmt::Kind::For;
    Expr goes_on = loop.values[0];
    if (is_counted) {
      add_step(Step::Kind::Set, {loop.values[0]}, loop.targets[0]);
      goes_on =
          ir::select(ir::binary(Op::Greater, loop.values[2], ir::integer(0, ir::element_of(loop.values[2]))),
                     ir::binary(Op::Less, loop.targets[0], loop.values[1]),
                     ir::binary(Op::Greater, loop.targets[0], loop.values[1]));
    }
    const int start = here();
    const Jumps outer_breaks = std::exchange(breaks_, {jump_unless(goes_on)});
    const Jumps outer_continues = std::exchange(continues_, {});
    add(loop.body);
    land(std::exchange(continues_, outer_continues));
    if (is_counted)
      add_step(Step::Kind::Set, {ir::binary(Op::Add, loop.targets[0], loop.values[2])}, loop.targets[0]);
    const std::size_t back = jump();
    program_.steps[back].next = start;
    land(std::exchange(breaks_, outer_breaks));
  }

  void add_results(const abi::ValueForm& form, std::vector<abi::ProgramResult>& results) const {
    if (form.kind == Form::Tuple) {
      for (const abi::ValueForm& part : form.parts) add_results(part, results);
    } else if (form.kind == Form::Array && form.part == 0) {
      results.push_back({form.type, static_cast<int>(form.order.size()), form.axes});
    } else if (form.kind == Form::Number && form.type.dtype != DType::Float16 &&
               !abi::is_complex(form.type.dtype)) {
      results.push_back({form.type});
    } else if (form.kind != Form::None) {
      refuse("it returns more than real numbers and arrays of fixed types");
    }
  }

  void add_call(const Stmt& stmt) {
    const HostCall& call = host_.host_calls[stmt.id];
    switch (call.kind) {
      case HostCall::Kind::Argument:
        add_step(Step::Kind::Set, {ir::integer(call.index + 1)}, stmt.targets[0]);
        return;
      case HostCall::Kind::Fetch: add_step(Step::Kind::Fetch, stmt.values, stmt.targets[0]); return;
      case HostCall::Kind::Return:
        add_results(call.arguments[0], add_step(Step::Kind::Return, stmt.values).results);
        return;
      case HostCall::Kind::Allocate: {
        Step& step = add_step(Step::Kind::Allocate, stmt.values, stmt.targets[0]);
        step.dtype = call.result.type.dtype;
        const std::vector<int>& order = call.result.order;
        step.axes.resize(order.size());
        for (int axis = 0; axis < std::ssize(order); ++axis) step.axes[order.size() - order[axis]] = axis;
        return;
      }
      case HostCall::Kind::Launch: {
        Step& step = add_step(Step::Kind::Launch, stmt.values);
        step.kernel = kernel_names_[call.index];
        step.rank = device_.kernels[call.index].rank;
        return;
      }
      default: break;
    }
    const bool is_named = !call.arguments.empty() && call.arguments[0].kind == Form::Library;
    refuse(is_named ? fmt::format("it needs Python for {}", call.arguments[0].text)
                    : "it needs Python for a list, an attribute or a kernel");
  }

  void add(const ir::Block& block) {
    for (const Stmt& stmt : block) add(stmt);
  }

  void add(const Stmt& stmt) {
    using Kind = Stmt::Kind;
    span_ = stmt.span;
    switch (stmt.kind) {
      case Kind::Assign: add_step(Step::Kind::Set, stmt.values, stmt.targets[0]); break;
      case Kind::While:
      case Kind::For: add_loop(stmt); break;
      case Kind::Break: breaks_.push_back(jump()); break;
      case Kind::Continue: continues_.push_back(jump()); break;
      case Kind::Leave: leaves_[stmt.id].push_back(jump()); break;
      case Kind::Return: add_step(Step::Kind::Return, {}); break;
      case Kind::Invoke: add_call(stmt); break;
      case Kind::Scope:
        add(stmt.body);
        land(std::exchange(leaves_[stmt.id], {}));
        break;
      case Kind::If: {
        std::size_t past = jump_unless(stmt.values[0]);
        add(stmt.body);
        if (!stmt.orelse.empty()) land({std::exchange(past, jump())});
        add(stmt.orelse);
        land({past});
        break;
      }
      case Kind::Check: {
        const std::size_t past = jump_unless(ir::unary(Op::Not, stmt.values[0]));
        const std::vector<Expr> shown(stmt.values.begin() + 1, stmt.values.end());
        add_step(Step::Kind::Raise, ir::transformed(shown, ir::to_word)).site = host_.error_sites[stmt.id];
        land({past});
        break;
      }
      default: refuse("its host code does what only Python's launcher can");
    }
  }

  const ir::Module& host_;
  const ir::DeviceProgram& device_;
  const std::vector<std::string>& kernel_names_;
  abi::ProgramSpecialisation program_;
  std::map<int, int> numbers_;
  Jumps breaks_;
  Jumps continues_;
  std::map<int, Jumps> leaves_;
  SourceSpan span_;
};

}  // namespace

abi::ProgramSpecialisation steps_of(const ir::Module& host, const ir::DeviceProgram& device,
                                    const std::vector<std::string>& kernel_names) {
  return StepWriter(host, device, kernel_names).run();
}

}  // namespace pyker::compiler
