#include "ir/analysis/dependence/accesses.h"

#include <optional>
#include <span>

#include "ir/analysis/dependence/value_sources.h"
#include "ir/analysis/ranges/wide_math.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// No loop that ends has more iterations.
constexpr Wide kMostIterations = Wide{1} << 44;
/// The estimate of work takes this where the data decide.
constexpr double kGuessedTripCount = 32;
constexpr double kCostOfCall = 20;

/// Whether a loop around it could be waiting for another work-item.
bool may_signal(const Stmt& stmt) {
  return (stmt.kind == Kind::Atomic && !stmt.targets.empty()) || stmt.kind == Kind::Call || is_fence(stmt);
}

/// The variables on which an index of a tracked buffer, or the way to it, may depend. To evaluate any other
/// would only add guards.
std::vector<bool> steering_variables(const Module& module, const std::vector<bool>& tracked) {
  std::vector<bool> steers(module.variables.size());
  std::vector<std::vector<Expr>> definitions(steers.size());
  std::vector<Expr> worklist;
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Assign) definitions[stmt.targets[0]->id].push_back(stmt.values[0]);
    if (stmt.kind == Kind::If || is_loop(stmt))
      worklist.insert(worklist.end(), stmt.values.begin(), stmt.values.end());
  });
  for_each_node(module.body, [&](const Expr& node) {
    if (is_lazy(node)) worklist.push_back(node->operands[0]);
    if (node->kind == Node::Kind::Load && tracked[node->id])
      worklist.insert(worklist.end(), node->operands.begin(), node->operands.end());
  });
  while (!worklist.empty()) {
    const Expr expr = std::move(worklist.back());
    worklist.pop_back();
    if (expr->uniform || abi::is_float(element_of(expr))) continue;
    const bool is_new = expr->kind == Node::Kind::Variable && !steers[expr->id];
    if (is_new) steers[expr->id] = true;
    const std::vector<Expr>& next = is_new ? definitions[expr->id] : expr->operands;
    worklist.insert(worklist.end(), next.begin(), next.end());
  }
  return steers;
}

class Walker {
 public:
  Walker(const Module& module, const std::vector<bool>& tracked, IndexValues& values, bool traces_values)
      : module_(module),
        tracked_(tracked),
        values_(values),
        space_(values.space),
        traces_values_(traces_values),
        steers_(steering_variables(module, tracked)),
        sources_(module, values) {}

  Accesses run() {
    walk(module_.body);
    return std::move(found_);
  }

 private:
  struct State {
    IndexValues::Variables variables;
    Path path;
    ValueSources::Variables sources;
  };

  State state() const { return {values_.variables, path_, sources_.variables}; }
  void restore(State earlier) {
    values_.variables = std::move(earlier.variables);
    path_ = std::move(earlier.path);
    sources_.variables = std::move(earlier.sources);
  }

  /// Returns whether the condition can hold.
  bool assume(Condition condition) {
    return !path_.emplace_back(std::make_shared<Condition>(std::move(condition)))->is_never();
  }

  void record(Access::Kind kind, const Expr& element) {
    for (std::size_t place = 0; place < element->operands.size(); place += 2) scan(element->operands[place]);
    if (!tracked_[element->id]) return;
    Access access{kind, stmt_, element, {}, path_, !may_have_waited_, phase_, phase_counters_};
    const auto& operands = element->operands;
    if (module_.buffers[element->id].space == Buffer::Space::Global) {
      for (std::size_t place = 0; place < operands.size(); place += 2)
        access.indices.push_back(values_.number(operands[place]));
    } else {
      Affine& index = access.indices.emplace_back();
      for (std::size_t place = 0; place < operands.size(); place += 2)
        index = index + values_.number(binary(Op::Multiply, operands[place], operands[place + 1]));
    }
    if (traces_values_ && kind == Access::Kind::Store) access.sources = sources_.of(stmt_->values[1]);
    found_.list.push_back(std::move(access));
  }

  void assign(const Expr& variable, const Expr& value) {
    if (traces_values_) sources_.assign(variable, value);
    traces_values_ || steers_[variable->id] ? values_.assign(variable, value) : values_.forget(variable);
  }

  /// Only its checks say how long the axes of a local array are.
  void pass_check(const Stmt& check) {
    if (!module_.observes_group || values_.numbers != Numbers::Exact ||
        module_.error_sites[check.id].exception != "IndexError")
      return;
    Condition passes = values_.truth(check.values[0]).if_true;
    if (passes.is_exact && passes.cases.size() == 1 && !passes.cases[0].empty()) assume(std::move(passes));
  }

  /// An extern may hold one.
  bool may_be_barrier(const Stmt& stmt) const {
    return stmt.kind == Kind::Barrier || (stmt.kind == Kind::Call && module_.observes_group);
  }

  void scan(const Expr& expr) {
    const bool is_leaf = expr->uniform || expr->kind == Node::Kind::Host || expr->operands.empty();
    if (is_leaf && expr->kind != Node::Kind::Load) return;
    found_.work +=
        weight_ * (expr->kind == Node::Kind::Call && abi::is_float(element_of(expr)) ? kCostOfCall : 1);
    if (expr->kind == Node::Kind::Load) return record(Access::Kind::Read, expr);
    const auto& operands = expr->operands;
    const bool is_or = is_operation(expr, Op::Or);
    const auto is_tracked = [&](const Expr& node) {
      return node->kind == Node::Kind::Load && tracked_[node->id];
    };
    for (std::size_t place = 0; place < operands.size(); ++place) {
      if (!is_lazy(expr) || place == 0 || !any_node(operands[place], is_tracked)) {
        scan(operands[place]);
        continue;
      }
      const Truth test = values_.truth(operands[0]);
      if (assume(is_or || place == 2 ? test.if_false : test.if_true)) scan(operands[place]);
      path_.pop_back();
    }
  }

  /// Goes on from where the states meet, which all start with the first `common` conditions of their paths.
  bool meet(std::vector<State> states, std::size_t common, int jumps_before) {
    if (states.empty()) return false;
    State met = states[0];
    if (states.size() > 1) {
      for (std::size_t id = 0; id < met.variables.size(); ++id)
        met.variables[id] = joined(states, id, common);
      met.path.resize(common);
      for (const State& each : states) ValueSources::keep_common(met.sources, each.sources);
    }
    restore(std::move(met));
    if (states.size() > 1 && jumps_ != jumps_before) assume(Condition::unknown());
    return true;
  }

  std::shared_ptr<const IndexValues::Held> joined(const std::vector<State>& states, std::size_t id,
                                                  std::size_t common) {
    const auto& first = states[0].variables[id];
    if (std::ranges::all_of(states, [&](const State& each) { return each.variables[id] == first; }))
      return first;
    std::vector<std::pair<Condition, Affine>> numbers;
    Truth truth{Condition::never(), Condition::never()};
    for (const State& each : states) {
      if (!each.variables[id]) return nullptr;
      Condition taken;
      for (std::size_t place = common; place < each.path.size(); ++place)
        taken = both(taken, *each.path[place]);
      numbers.emplace_back(taken, each.variables[id]->number);
      truth.if_true = either(truth.if_true, both(taken, each.variables[id]->truth.if_true));
      truth.if_false = either(truth.if_false, both(taken, each.variables[id]->truth.if_false));
    }
    return std::make_shared<IndexValues::Held>(IndexValues::Held{space_.one_of(numbers), std::move(truth)});
  }

  /// Returns whether its end can be reached.
  bool walk(const Block& block) {
    return std::ranges::all_of(block, [&](const Stmt& stmt) { return walk(stmt); });
  }

  bool walk(const Stmt& stmt) {
    stmt_ = &stmt;
    const bool writes = is_write(stmt);
    // Most checks cost nothing once the kernel is tuned.
    const double work_before = found_.work;
    for (std::size_t place = writes ? 1 : 0; stmt.kind != Kind::While && place < stmt.values.size(); ++place)
      scan(stmt.values[place]);
    if (stmt.kind == Kind::Check) found_.work = work_before;
    if (may_be_barrier(stmt)) ++phase_;
    switch (stmt.kind) {
      case Kind::Assign: assign(stmt.targets[0], stmt.values[0]); return true;
      case Kind::Store: record(Access::Kind::Store, stmt.values[0]); return true;
      case Kind::Atomic:
        record(Access::Kind::Atomic, stmt.values[0]);
        for (const Expr& target : stmt.targets) values_.forget(target);
        return true;
      case Kind::Call: walk_extern(stmt); return true;
      case Kind::Check: pass_check(stmt); return true;
      case Kind::If: return walk_if(stmt);
      case Kind::Scope: return walk_scope(stmt);
      case Kind::For:
      case Kind::While: walk_loop(stmt); return true;
      case Kind::Leave: leaves_[stmt.id].push_back(state()); break;
      case Kind::Break:
      case Kind::Continue: ++loop_jumps_; break;
      case Kind::Return: break;
      default: return true;
    }
    ++jumps_;
    return false;
  }

  /// An extern may read any element of its arrays. In a loop, the frontend lets it write none.
  void walk_extern(const Stmt& call) {
    found_.work += weight_ * kCostOfCall;
    for (const Expr& target : call.targets) values_.forget(target);
    for (const Extern::Parameter& parameter : module_.functions[call.id].external->parameters) {
      if (parameter.buffer < 0 || !tracked_[parameter.buffer]) continue;
      const Buffer& buffer = module_.buffers[parameter.buffer];
      if (buffer.space != Buffer::Space::Global) continue;
      Access access{Access::Kind::Read, stmt_, nullptr, {}, path_, false, phase_, phase_counters_};
      std::vector<Expr> operands;
      for (int axis = 0; axis < module_.arguments[buffer.argument].type.rank; ++axis) {
        const Affine length = values_.number(input({abi::Input::Kind::Shape, buffer.argument, axis}));
        access.indices.push_back(space_.opaque({0, std::max<Wide>(length.constant - 1, 0)}));
        operands.insert(operands.end(),
                        {integer(0), input({abi::Input::Kind::Stride, buffer.argument, axis})});
      }
      access.element = load(parameter.buffer, abi::part_of(buffer.element), std::move(operands));
      found_.list.push_back(std::move(access));
    }
  }

  bool walk_if(const Stmt& stmt) {
    const Truth test = values_.truth(stmt.values[0]);
    if (test.if_true.is_never()) return walk(stmt.orelse);
    if (test.if_false.is_never()) return walk(stmt.body);
    const State before = state();
    const int jumps_before = jumps_;
    std::vector<State> ends;
    if (assume(test.if_true) && walk(stmt.body)) ends.push_back(state());
    restore(before);
    if (assume(test.if_false) && walk(stmt.orelse)) ends.push_back(state());
    return meet(std::move(ends), before.path.size(), jumps_before);
  }

  bool walk_scope(const Stmt& stmt) {
    const std::size_t common = path_.size();
    const int jumps_before = jumps_;
    const bool falls_through = walk(stmt.body);
    std::vector<State> ends = std::exchange(leaves_[stmt.id], {});
    jumps_ -= static_cast<int>(ends.size());
    if (falls_through) ends.push_back(state());
    return meet(std::move(ends), common, jumps_before);
  }

  /// How far a variable has moved after `iterations`, if the loop only ever adds a constant to it.
  std::optional<Affine> advance_of(const Expr& variable, const Block& body, const Affine& iterations) {
    std::vector<const Stmt*> assignments;
    bool is_in_inner_loop = false;
    const auto assigns = [&](const Stmt& stmt) {
      return !stmt.targets.empty() && same(stmt.targets[0], variable);
    };
    for_each_stmt(body, [&](const Stmt& stmt) {
      if (assigns(stmt)) assignments.push_back(&stmt);
      is_in_inner_loop = is_in_inner_loop || (is_loop(stmt) && any_stmt(stmt.body, assigns));
    });
    if (assignments.size() != 1 || assignments[0]->kind != Kind::Assign) return std::nullopt;
    const Expr& sum = assignments[0]->values[0];
    if (!is_operation(sum, Op::Add) && !is_operation(sum, Op::Subtract)) return std::nullopt;
    if (!same(sum->operands[0], variable) || !sum->operands[1]->uniform) return std::nullopt;
    const Wide step = values_.number(sum->operands[1]).constant * (sum->op == Op::Add ? 1 : -1);
    if (is_in_inner_loop) return space_.opaque({0, kMostIterations}) * step;
    if (std::ranges::any_of(body, assigns) && !jumps_in_loop(body, Kind::Continue)) return iterations * step;
    const Affine taken = space_.opaque(space_.range_of(iterations).hull({0, 0}));
    assume(space_.condition(at_least(iterations, taken)));
    return taken * step;
  }

  /// Sets the counter, and gives the number of iterations before this one.
  Affine enter_count(const Stmt& stmt, double& trip_count) {
    const Affine start = values_.number(stmt.values[0]);
    const Affine stop = values_.number(stmt.values[1]);
    const Affine step = values_.number(stmt.values[2]);
    if (!step.is_constant() || step.constant == 0) {
      const Affine counter = space_.opaque(space_.range_of(start).hull(space_.range_of(stop)));
      values_.assign(stmt.targets[0], counter);
      assume(either(Condition::of({at_least(counter, start), below(counter, stop), at_least(step, 0)}),
                    Condition::of({at_least(start, counter), below(stop, counter), below(step, 0)})));
      return space_.opaque({0, kMostIterations});
    }
    const Affine distance = (stop - start) * (step.constant > 0 ? 1 : -1);
    const Wide last = floor_divide(space_.range_of(distance).high - 1, magnitude(step.constant));
    if (last < Wide{1} << 30) trip_count = static_cast<double>(last + 1);
    Affine iterations = space_.counter({0, std::min(last, kMostIterations)});
    assume(space_.condition(below(iterations * magnitude(step.constant), distance)));
    // It lies between the two ends, whatever the ranges of its parts allow.
    values_.variables[stmt.targets[0]->id] =
        std::make_shared<IndexValues::Held>(IndexValues::Held{start + iterations * step.constant});
    return iterations;
  }

  void walk_loop(const Stmt& stmt) {
    const State before = state();
    const int jumps_before = jumps_;
    const int outer_loop_jumps = std::exchange(loop_jumps_, 0);
    const int first_symbol = space_.size();
    const std::size_t first_access = found_.list.size();
    double trip_count = kGuessedTripCount;
    const Affine iterations =
        stmt.kind == Kind::For ? enter_count(stmt, trip_count) : space_.counter({0, kMostIterations});
    std::vector<Expr> changed;
    for_each_stmt(stmt.body, [&](const Stmt& inner) {
      changed.insert(changed.end(), inner.targets.begin(), inner.targets.end());
    });
    for (const Expr& variable : changed) {
      const auto& first = before.variables[variable->id];
      const bool counts = first && abi::is_integer(element_of(variable));
      const auto advance = counts ? advance_of(variable, stmt.body, iterations) : std::nullopt;
      advance ? values_.assign(variable, first->number + *advance) : values_.forget(variable);
    }
    const double outer_weight = std::exchange(weight_, weight_ * trip_count);
    const bool has_barrier = any_stmt(stmt.body, [&](const Stmt& inner) { return may_be_barrier(inner); });
    if (has_barrier) {
      ++phase_;
      phase_counters_.push_back(iterations);
    }
    if (stmt.kind == Kind::While) {
      may_have_waited_ = may_have_waited_ || any_stmt(stmt.body, may_signal);
      scan(stmt.values[0]);
      assume(values_.truth(stmt.values[0]).if_true);
    }
    if (!path_.back()->is_never()) walk(stmt.body);
    weight_ = outer_weight;
    if (has_barrier) {
      ++phase_;
      phase_counters_.pop_back();
    }
    if (stmt.kind == Kind::While || jumps_ != jumps_before) {
      for (Access& access : std::span(found_.list).subspan(first_access))
        access.unsure_counters.push_back(iterations);
    }
    ValueSources::Variables sources = sources_.without_symbols_from(first_symbol);
    restore(before);
    sources_.variables = std::move(sources);
    for (const Expr& variable : changed) values_.forget(variable);
    jumps_ -= std::exchange(loop_jumps_, outer_loop_jumps);
    if (jumps_ != jumps_before) assume(Condition::unknown());
  }

  const Module& module_;
  const std::vector<bool>& tracked_;
  IndexValues& values_;
  IndexSpace& space_;
  bool traces_values_;
  std::vector<bool> steers_;
  ValueSources sources_;
  Accesses found_;
  const Stmt* stmt_ = nullptr;
  Path path_;
  std::map<int, std::vector<State>> leaves_;
  /// The jumps that have not landed yet, and those of them that are for the innermost loop.
  int jumps_ = 0;
  int loop_jumps_ = 0;
  int phase_ = 0;
  std::vector<Affine> phase_counters_;
  bool may_have_waited_ = false;
  /// How often the current statement runs.
  double weight_ = 1;
};

}  // namespace

bool Access::is_on_the_way_to(const Access& later) const {
  return path.size() <= later.path.size() && std::equal(path.begin(), path.end(), later.path.begin());
}

Accesses list_accesses(const Module& module, const std::vector<bool>& tracked, IndexValues& values,
                       bool traces_values) {
  return Walker(module, tracked, values, traces_values).run();
}

}  // namespace pyker::ir
