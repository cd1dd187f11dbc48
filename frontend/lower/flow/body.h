// The flow of control through one function. statements.cpp and loop_statements.cpp share it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "frontend/lower/expressions.h"
#include "frontend/lower/flow/statements.h"

namespace pyker::frontend {

struct Sequence;

class Body {
 public:
  Body(Session& session, int handle, const syntax::Stmt& definition, const std::vector<std::string>& captured,
       bool is_kernel);

  LoweredFunction run(const std::vector<Value>& arguments, const std::vector<std::size_t>& lent,
                      const SourceSpan& call);

 private:
  using State = Bindings::State;
  using Action = std::function<void()>;
  using Consumer = std::function<void(const Value&)>;

  /// A path on its way to a meeting point. What it must do on arriving is known only when all paths are, so
  /// it leaves a placeholder in the code.
  struct Edge {
    State state;
    int placeholder;
  };
  struct Return {
    Value value;
    /// What the lent parameters hold there.
    std::vector<Value> lent;
    int placeholder;
    SourceSpan span;
  };
  struct Loop {
    const syntax::Stmt& stmt;
    /// A break that is not C's own leaves the scope with this label.
    int label;
    /// If the loop is unrolled, the scope of the current iteration.
    std::optional<int> iteration_label;
    std::vector<Edge> continues;
    std::vector<Edge> breaks;
  };

  int add_placeholder();
  ir::Block fill_placeholders(ir::Block block);
  void end_path(std::vector<Edge>& edges);
  /// Goes on from where the edges meet. `also`, if given, is one more state for the result to cover.
  void meet(const std::vector<Edge>& edges, const LocalSet& live, const State* also = nullptr);
  void add_return(Value value);
  /// Makes each return give the lent parameters that have changed too, and says which they are.
  std::vector<std::size_t> hand_back();
  Value finish_returns(ir::Function& function);
  /// Runs `lower`, and returns false if it found an error.
  bool attempt(const Action& lower);
  /// After an error in a test, what it guards is still lowered, to find the errors there.
  Expr test(const syntax::Expr& expr);
  void mark_failed(const syntax::Stmt& stmt);

  void lower(const std::vector<syntax::Stmt>& block);
  void lower(const syntax::Stmt& stmt);
  void lower_return(const syntax::Stmt& stmt);
  /// Asserts do not run under `python -O`.
  bool runs_asserts() const;
  void lower_if(const syntax::Stmt& stmt);
  void lower_definition(const syntax::Stmt& stmt);

  // In loop_statements.cpp.
  void lower_break();
  void lower_continue();
  void lower_while(const syntax::Stmt& stmt);
  void lower_for(const syntax::Stmt& stmt);
  void continue_unless(const Expr& condition);
  /// What the loop goes through, in a form that its body cannot change.
  Value iterable_of(const syntax::Stmt& stmt);
  /// A loop whose body is `consume`.
  void iterate(const syntax::Stmt& stmt, const Value& iterable, const Consumer& consume);
  void count_through(const syntax::Stmt& stmt, const std::vector<Expr>& range, const std::string& name,
                     const std::function<void(const Expr&)>& iteration, bool is_prange = false);
  /// A program's loops over the axes of a `pndrange` that are left after `indices`.
  void nest_pranges(const syntax::Stmt& stmt, const std::vector<Value>& lengths, std::vector<Value> indices,
                    const Consumer& consume);
  void unroll(const syntax::Stmt& stmt, const Sequence& sequence, const Consumer& consume);
  void lower_loop(const syntax::Stmt& stmt, bool endless, const Action& iteration,
                  const std::function<void(ir::Block)>& add_loop);
  /// Lowers the body again and again, until the types at its head stay the same from iteration to iteration.
  ir::Block lower_to_fixed_point(Loop& loop, const Edge& entry, bool breaks_meet_head,
                                 const Action& iteration);
  ir::Block lower_iteration(Loop& loop, const Action& iteration);

  Session& session_;
  int handle_;
  const syntax::Stmt& definition_;
  bool is_kernel_;
  const Locals& locals_;
  Expressions expressions_;
  Code& code_;
  Bindings& bindings_;
  std::vector<std::size_t> lent_;
  bool reachable_ = true;
  std::vector<ir::Block> placeholders_;
  std::vector<Return> returns_;
  std::vector<Loop*> loops_;
};

}  // namespace pyker::frontend
