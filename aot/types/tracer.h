// Runs a kernel and its helpers on Flows, to gather Evidence.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "aot/types/evidence.h"

namespace pyker::aot {

/// The value of an integer literal, which may be negated, if it is small enough to be an axis.
std::optional<int> small_literal(const syntax::Expr& expression);

class Tracer {
 public:
  Tracer(frontend::Environment& environment, const KernelDefinition& kernel)
      : environment_(environment), kernel_(kernel), evidence_(kernel.definition->parameters) {}

  std::vector<Usage> run() &&;

 private:
  using Expr = syntax::Expr;
  using Stmt = syntax::Stmt;

  struct Frame {
    int scope = 0;
    Variables variables;
    Flow result;
    int loops = 0;
  };

  /// A function has a `definition` or is a `lambda`. A closure has the `outer` frame too.
  struct Function {
    const Stmt* definition = nullptr;
    const Expr* lambda = nullptr;
    int scope = 0;
    Frame* outer = nullptr;

    bool operator==(const Function&) const = default;
  };

  struct Arguments {
    std::vector<Flow> positional;
    Variables keywords;
    /// The call as it is written; null for one that a built-in makes.
    const Expr* call = nullptr;
  };

  // In tracer.cpp.
  void trace_size(const BoundSize& size, const Variables& arguments);
  void trace(const std::vector<Stmt>& block, Frame& frame);
  void trace(const Stmt& statement, Frame& frame);
  void trace_loop(const Stmt& loop, Frame& frame);
  void assign(const Expr& target, const Flow& value, Frame& frame);
  Flow trace(const Expr& expression, Frame& frame);
  Flow trace_kind(const Expr& expression, Frame& frame);
  Flow trace_operator(const Expr& expression, std::vector<Flow> operands, Frame& frame);
  Flow trace_generator(const Expr& generator, Frame& frame);
  Flow trace_subscript(const Expr& expression, Frame& frame);
  /// What is left of `value` when `taken` axes are indexed and `added` are put back, as slices and None do.
  Flow item_of(const Flow& value, int taken = 1, int added = 0);
  Flow combine(syntax::Operator op, const Flow& left, const Flow& right);

  // In trace_calls.cpp.
  std::optional<frontend::Object> resolve(const Expr& name, const Frame& frame);
  Flow outside(const Expr& name, const Frame& frame);
  Flow flow_of(const Function& function);
  Flow attribute_of(const Flow& holder, const Expr& expression, const Frame& frame);
  Flow trace_call(const Expr& call, Frame& frame);
  Flow call_each(const Flow& callee, const Arguments& arguments);
  Flow enter(int number, const Arguments& arguments);
  Flow call_library(const std::string& name, const Arguments& arguments);
  std::optional<Flow> call_on_sequences(const std::string& name, const Arguments& arguments);
  std::optional<Flow> call_on_arrays(std::string_view function, const Arguments& arguments,
                                     std::size_t first_written);

  frontend::Environment& environment_;
  const KernelDefinition& kernel_;
  Evidence evidence_;
  /// A closure may outlive the call that made it.
  std::deque<Frame> frames_;
  std::vector<Function> functions_;
  std::set<const void*> active_;
  int nesting_ = 0;
};

}  // namespace pyker::aot
