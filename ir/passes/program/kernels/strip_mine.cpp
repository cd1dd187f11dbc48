#include "ir/passes/program/kernels/strip_mine.h"

#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/effects.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/kernels/outline.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Long enough for the processor to prefetch, and short enough for the totals to stay in its first cache.
constexpr std::int64_t kStripLength = 2048;
constexpr std::int64_t kJammed = 8;
constexpr int kMostJammedCost = 12;

bool has_loop(const Stmt& stmt) {
  return is_any_loop(stmt) || any_stmt(stmt.body, is_any_loop) || any_stmt(stmt.orelse, is_any_loop);
}

class StripMiner {
 public:
  StripMiner(Module& module, const Stmt& nest, Definitions& definitions)
      : module_(module), code_(module, nest.span), definitions_(definitions), index_(nest.targets.back()) {
    for (const auto& [total, op] : outer_totals(nest.body)) outer_totals_.insert(total->id);
  }

  bool can_distribute(const Block& block) {
    return std::ranges::all_of(block, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Allocate || has_exit({&stmt, 1})) return false;
      if (!has_loop(stmt))
        return !contains(stmt.body, Kind::Allocate) && !contains(stmt.orelse, Kind::Allocate);
      return stmt.kind != Kind::While && stmt.kind != Kind::Scope &&
             std::ranges::all_of(stmt.values, [&](const Expr& value) { return is_shared(value); }) &&
             can_distribute(stmt.body) && can_distribute(stmt.orelse);
    });
  }

  Block run(Block body, const Expr& begin, const Expr& end) {
    first_ = module_.add_variable("strip", DType::Int64);
    count_ = module_.add_variable("width", DType::Int64);
    count_runs(body);
    Block distributed = code_.capture([&] { add(std::move(body)); });
    for (const auto& [id, array] : arrays_)
      code_
          .add(Kind::Allocate, {integer(kStripLength), integer(1)},
               heap_of(module_, module_.variables[id].type.element))
          .targets = {array};
    code_
        .for_loop(first_, begin, end, integer(kStripLength), code_.capture([&] {
          code_.assign(count_, binary(Op::Min, minus(end, first_), integer(kStripLength)));
          code_.append(std::move(distributed));
        }))
        .loop = {1, true};
    return code_.finish();
  }

 private:
  bool is_shared(const Expr& value) const {
    return !contains(value, Node::Kind::Load) && !definitions_.depends_on(value, index_);
  }

  /// Unroll and jam: a few iterations of the loop go through the strip together. So each total is loaded and
  /// stored less often, and the processor fetches several rows at once.
  void add_loop(Stmt loop) {
    const bool is_simple = loop.kind == Kind::For && integer_value(loop.values[2]) == 1 &&
                           !loop.body.empty() && loop.body.back().kind == Kind::Parallel &&
                           cost_of(loop.body) <= kMostJammedCost &&
                           std::all_of(loop.body.begin(), loop.body.end() - 1,
                                       [](const Stmt& stmt) { return stmt.kind == Kind::Assign; });
    if (!is_simple || contains(loop.body, Kind::Check)) {
      if (loop.kind == Kind::For && loop.body.size() == 1 && loop.body[0].kind == Kind::For) {
        Stmt inner = std::move(loop.body[0]);
        loop.body = code_.capture([&] { add_loop(std::move(inner)); });
      }
      return code_.append(std::move(loop));
    }
    const Expr count = binary(Op::Max, minus(loop.values[1], loop.values[0]), integer(0));
    const Expr middle =
        code_.let("middle", plus(loop.values[0], times(over(count, integer(kJammed)), integer(kJammed))));
    const Expr first = module_.add_variable("first", DType::Int64);
    const Expr lane = module_.add_variable("lane", DType::Int64);
    code_
        .for_loop(first, loop.values[0], middle, integer(kJammed), code_.capture([&] {
          Block together;
          for (std::int64_t step = 0; step < kJammed; ++step) {
            Substitution names{{loop.targets[0]->id, plus(first, integer(step))}};
            for (const int total : outer_totals_)
              names[total] = variable(total, module_.variables[total].type);
            Block copy = copy_with_new_names(module_, loop.body, std::move(names));
            Stmt nest = std::move(copy.back());
            copy.pop_back();
            code_.append(std::move(copy));
            rewrite_values(nest.body, [&](const Expr& value) {
              return substitute(value, {{nest.targets[0]->id, lane}});
            });
            std::ranges::move(nest.body, std::back_inserter(together));
          }
          code_.parallel({lane}, {count_}, std::move(together));
        }))
        .loop = {1, true};
    loop.values[0] = middle;
    code_.append(std::move(loop));
  }

  bool is_shared_assignment(const Stmt& stmt) const {
    return stmt.kind == Kind::Assign && definitions_.value_of(stmt.targets[0]) && is_shared(stmt.values[0]);
  }

  /// Calls `visit` for each run of statements with no loop, and `enter` for each other statement.
  template <typename AnyBlock, typename Visit, typename Enter>
  static void split(AnyBlock& block, Visit&& visit, Enter&& enter) {
    for (auto next = block.begin(); next != block.end();) {
      const auto stop = std::find_if(next, block.end(), has_loop);
      if (stop != next) visit(std::span(next, stop));
      if (stop != block.end()) enter(*stop);
      next = stop == block.end() ? stop : stop + 1;
    }
  }

  /// Gives an array to each variable that more than one run has.
  void count_runs(const Block& block) {
    const auto visit = [&](std::span<const Stmt> run) {
      const Effects effects(module_, run);
      for (const std::set<int>* ids : {&effects.read, &effects.assigned}) {
        for (const int id : *ids) {
          if (!assigned_.contains(id) || arrays_.contains(id)) continue;
          const Expr& value = definitions_.value_of(variable(id, module_.variables[id].type));
          if (!value || definitions_.varies_from(value, definitions_.position(index_) + 1))
            arrays_[id] = module_.add_variable(module_.variables[id].name, DType::Int64);
        }
      }
      for (const Stmt& stmt : run) {
        if (is_shared_assignment(stmt)) shared_.insert(stmt.targets[0]->id);
      }
      for (const int id : effects.assigned) {
        if (!outer_totals_.contains(id) && !shared_.contains(id)) assigned_.insert(id);
      }
    };
    split(block, visit, [&](const Stmt& stmt) {
      count_runs(stmt.body);
      count_runs(stmt.orelse);
    });
  }

  void add_run(std::span<Stmt> run) {
    Block own;
    for (Stmt& stmt : run)
      is_shared_assignment(stmt) ? code_.append(std::move(stmt)) : own.push_back(std::move(stmt));
    if (own.empty()) return;
    const Expr lane = module_.add_variable("lane", DType::Int64);
    const std::set<int> here = Effects(module_, own).assigned;
    const auto element = [&](const Expr& variable) {
      return load(heap_of(module_, element_of(variable)), variable->type,
                  {arrays_.at(variable->id), integer(0), lane, integer(1)});
    };
    const std::function<Expr(const Expr&)> in_lane = [&](const Expr& node) {
      if (!is_variable(node)) return node;
      if (same(node, index_)) return plus(first_, lane);
      if (arrays_.contains(node->id)) return element(node);
      // What follows from the index alone is computed again.
      const bool is_recomputed = assigned_.contains(node->id) && !here.contains(node->id);
      return is_recomputed ? rewrite_nodes(definitions_.value_of(node), in_lane) : node;
    };
    rewrite_stmts(module_, own, [&](Builder& code, Stmt&& stmt) {
      for (Expr& value : stmt.values) value = rewrite_nodes(value, in_lane);
      if (stmt.targets.empty() || !arrays_.contains(stmt.targets[0]->id)) return code.append(std::move(stmt));
      const Expr kept = element(stmt.targets[0]);
      code.store(kept, stmt.kind == Kind::Assign ? stmt.values[0]
                                                 : combined(static_cast<AtomicOp>(stmt.id), kept,
                                                            code.let("term", stmt.values[0])));
    });
    code_.parallel({lane}, {count_}, std::move(own));
  }

  void add(Block block) {
    split(
        block, [&](std::span<Stmt> run) { add_run(run); },
        [&](Stmt& stmt) {
          for (Block* inner : {&stmt.body, &stmt.orelse})
            *inner = code_.capture([&] { add(std::move(*inner)); });
          if (stmt.kind == Kind::Parallel)
            stmt = Stmt(std::move(as_serial_loops(module_, std::move(stmt))[0]));
          add_loop(std::move(stmt));
        });
  }

  Module& module_;
  Builder code_;
  Definitions& definitions_;
  Expr index_;
  Expr first_;
  Expr count_;
  std::set<int> outer_totals_;
  /// The variables that are the same all through a strip, and the others that the runs so far assign.
  std::set<int> shared_;
  std::set<int> assigned_;
  /// By variable: the handle of its array.
  std::map<int, Expr> arrays_;
};

}  // namespace

bool strip_mine(Module& module, Stmt& nest, Definitions& definitions) {
  StripMiner miner(module, nest, definitions);
  if (!miner.can_distribute(nest.body)) return false;
  nest.body = miner.run(std::move(nest.body), nest.values.end()[-2], nest.values.back());
  nest.targets.pop_back();
  nest.values.resize(2 * nest.targets.size());
  for_each_stmt(nest.body, [&](const Stmt& stmt) {
    if (!stmt.targets.empty() && definitions.position(stmt.targets[0]) < 0) definitions.add_targets(stmt);
  });
  return true;
}

}  // namespace pyker::ir
