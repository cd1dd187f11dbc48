#include "ir/verify.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/internal_error.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

template <typename Table>
bool has_row(const Table& table, int id) {
  return id >= 0 && id < static_cast<int>(table.size());
}

class Verifier {
 public:
  Verifier(const Module& module, std::string_view stage, int function)
      : module_(module), stage_(stage), function_(function), state_(module.variables.size(), State::Unset) {}

  void run() {
    if (!has_row(module_.functions, function_)) return verify(module_.body);
    for (const Expr& parameter : module_.functions[function_].parameters) define(parameter, State::Set);
    verify(module_.functions[function_].body);
  }

 private:
  enum class State : std::uint8_t { Unset, Set, Counter };

  void require(bool condition, const char* rule) const {
    if (!condition) throw InternalError(fmt::format("after {}, at line {}: {}", stage_, line_, rule));
  }

  void verify_variable(const Expr& node) const {
    require(node->kind == Node::Kind::Variable && has_row(module_.variables, node->id),
            "an unknown variable");
    require(module_.variables[node->id].type == node->type, "a variable is used with another type");
  }

  void define(const Expr& target, State state) {
    verify_variable(target);
    require(state_[target->id] != State::Counter, "a loop's counter is assigned");
    state_[target->id] = state;
  }

  void verify(const Expr& node) const {
    if (node->kind == Node::Kind::Variable) {
      verify_variable(node);
      // An assignment to some lanes reads the others.
      require(state_[node->id] != State::Unset || node->type.lanes > 1,
              "a variable is read before any assignment");
    } else if (node->kind == Node::Kind::Load) {
      require(has_row(module_.buffers, node->id), "an unknown buffer");
      const DType stored = abi::part_of(module_.buffers[node->id].element);
      require(stored == element_of(node) || (stored == DType::Float16 && element_of(node) == DType::Float32),
              "a load does not match its buffer");
    }
  }

  void verify(const Block& block) {
    for (const Stmt& stmt : block) {
      line_ = stmt.span.line;
      for (const Expr& value : stmt.values) for_each_node(value, [&](const Expr& node) { verify(node); });
      verify_operands(stmt);
      const bool counts = stmt.kind == Kind::For || stmt.kind == Kind::Parallel;
      for (const Expr& target : stmt.targets) define(target, counts ? State::Counter : State::Set);
      enclosing_.push_back(&stmt);
      verify(stmt.body);
      verify(stmt.orelse);
      enclosing_.pop_back();
      if (!counts) continue;
      for (const Expr& target : stmt.targets) state_[target->id] = State::Unset;
    }
  }

  template <typename Test>
  bool inside(Test&& test) const {
    return std::any_of(enclosing_.begin(), enclosing_.end(), [&](const Stmt* stmt) { return test(*stmt); });
  }

  void verify_call(const Stmt& stmt) const {
    require(stmt.id >= 0 && stmt.id < function_, "a call of a function that is not defined before it");
    const Function& callee = module_.functions[stmt.id];
    require(
        std::equal(stmt.values.begin(), stmt.values.end(), callee.parameters.begin(), callee.parameters.end(),
                   [](const Expr& value, const Expr& parameter) { return value->type == parameter->type; }),
        "a call's arguments do not match the function");
    require(std::equal(stmt.targets.begin(), stmt.targets.end(), callee.results.begin(), callee.results.end(),
                       [](const Expr& target, Type type) { return target->type == type; }),
            "a call's results do not match the function");
  }

  void verify_return(const Stmt& stmt) const {
    const auto& results =
        has_row(module_.functions, function_) ? module_.functions[function_].results : std::vector<Type>{};
    // A function that has failed returns only the flag that says so.
    require(stmt.values.size() <= results.size() && stmt.values.empty() == results.empty() &&
                std::equal(stmt.values.begin(), stmt.values.end(), results.begin(),
                           [](const Expr& value, Type type) { return value->type == type; }),
            "a return does not match the function");
  }

  void verify_operands(const Stmt& stmt) const {
    const auto& values = stmt.values;
    const auto& targets = stmt.targets;
    const bool tests = !values.empty() && values[0]->type == Type(DType::Bool);
    switch (stmt.kind) {
      case Kind::Assign:
      case Kind::Accumulate:
        return require(!targets.empty() && std::ranges::equal(targets, values, {}, &Node::type, &Node::type),
                       "an assignment changes type");
      case Kind::Store:
        return require(
            values.size() == 2 && values[0]->kind == Node::Kind::Load && values[0]->type == values[1]->type,
            "a store changes type");
      case Kind::Atomic:
        return require(values.size() >= 2 && values[0]->kind == Node::Kind::Load &&
                           values[0]->type == values.back()->type && values[0]->type == values[1]->type &&
                           (targets.empty() || targets[0]->type == values[0]->type),
                       "an atomic operation changes type");
      case Kind::If:
      case Kind::While: return require(tests, "a condition is not a bool");
      case Kind::For:
        return require(targets.size() == 1 && values.size() == 3 && abi::is_signed(element_of(targets[0])) &&
                           std::all_of(values.begin(), values.end(),
                                       [&](const Expr& value) { return value->type == targets[0]->type; }),
                       "a loop's range does not match its counter");
      case Kind::Parallel:
        return require((values.size() == 4 * targets.size() ||
                        (values.size() == 2 * targets.size() && stmt.orelse.empty())) &&
                           (module_.is_program || std::ranges::all_of(values, &Node::uniform)),
                       "a parallel loop lacks uniform bounds");
      case Kind::Break:
      case Kind::Continue: return require(inside(is_loop), "a break or continue is outside any loop");
      case Kind::Leave:
        return require(
            inside([&](const Stmt& outer) { return outer.kind == Kind::Scope && outer.id == stmt.id; }),
            "a leave is outside its scope");
      case Kind::Return: return verify_return(stmt);
      case Kind::Call: return verify_call(stmt);
      case Kind::Invoke:
        return require(has_row(module_.host_calls, stmt.id) &&
                           std::ranges::all_of(values, [](const Expr& word) { return word->type == Type(); }),
                       "a host call takes something other than words");
      case Kind::Contribute:
        return require(has_row(module_.reductions, stmt.id) &&
                           std::ranges::equal(values, module_.reductions[stmt.id].types, {}, element_of),
                       "a contribution does not match its reduction");
      case Kind::Check: require(tests, "a condition is not a bool"); [[fallthrough]];
      case Kind::Report: return require(has_row(module_.error_sites, stmt.id), "an unknown error site");
      default: return;
    }
  }

  const Module& module_;
  std::string_view stage_;
  int function_;  // One past the last function stands for the kernel.
  int line_ = 0;
  std::vector<State> state_;
  std::vector<const Stmt*> enclosing_;
};

}  // namespace

void verify(const Module& module, std::string_view stage) {
  for (int function = 0; function <= static_cast<int>(module.functions.size()); ++function) {
    Verifier(module, stage, function).run();
  }
}

}  // namespace pyker::ir
