#include <fmt/core.h>

#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/effects.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/producers.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// So many operations an element cost about as much as storing it and loading it again.
constexpr int kMostRepeatedCost = 12;
/// A build slows down on longer bodies.
constexpr int kMostAddedCost = 2000;

class Inliner {
 public:
  Inliner(Module& module, ProgramDependences& dependences, const Stmt& nest, Producer producer)
      : module_(module),
        dependences_(dependences),
        nest_(nest),
        producer_(std::move(producer)),
        body_(nest.body[0].kind == Kind::If && nest.body[0].id == Stmt::kInitialising ? nest.body[0].body
                                                                                      : nest.body),
        effects_(module, body_),
        first_(dependences.definitions.position(nest.targets[0])) {
    std::erase_if(effects_.accesses, std::mem_fn(&ElementAccess::is_write));
  }

  /// Changes the statements that follow the nest, if it is right to and pays.
  bool try_on(std::span<Stmt> rest) {
    if (!is_only_read(module_, rest, producer_.handle) || !check_uses(rest) || !pays()) return false;
    std::vector<std::pair<Stmt*, Block>> changed;
    for (Stmt& stmt : rest) {
      if (!uses_array(stmt)) continue;
      Builder code(module_);
      add(code, {stmt});
      changed.emplace_back(&stmt, code.finish());
      dependences_.definitions.add(new_definitions_);
      new_definitions_.clear();
      if (!stays_parallel(changed.back().second)) return false;
    }
    for (auto& [stmt, block] : changed) {
      if (stmt->span.line != nest_.span.line)
        remark(module_, nest_.span,
               fmt::format("It is fused into line {}, and takes no memory.", stmt->span.line));
      // A branch that always runs keeps the places of the block's statements, and value numbering removes it.
      *stmt = block.size() == 1 ? std::move(block[0])
                                : Stmt{Kind::If, stmt->span, 0, {}, {}, {boolean(true)}, std::move(block)};
    }
    return true;
  }

 private:
  bool is_use(const Expr& node) const {
    return node->kind == Node::Kind::Load && same(handle_of(node), producer_.handle);
  }
  bool has_use(const Expr& expr) const {
    return any_node(expr, [&](const Expr& node) { return is_use(node); });
  }
  bool uses_array(const Stmt& stmt) const {
    const auto uses = [&](const Stmt& each) {
      return std::ranges::any_of(each.values, [&](const Expr& value) { return has_use(value); });
    };
    return uses(stmt) || any_stmt(stmt.body, uses) || any_stmt(stmt.orelse, uses);
  }

  /// Whether the nest would compute something else after the statement, or raise too late.
  bool is_disturbed_by(const Stmt& stmt) {
    const Effects other(module_, stmt);
    if (effects_.has_check && (other.has_visible_write || other.has_invoke)) return true;
    return dependences_.may_conflict(effects_, other, first_);
  }

  void note_use(const Expr& element) {
    const auto is_same = [&](const Expr& other) {
      return std::ranges::equal(other->operands, element->operands, same);
    };
    if (std::ranges::none_of(uses_, is_same)) uses_.push_back(element);
    std::size_t counters = 0;
    for (const Stmt* loop : loops_) {
      counters += loop->targets.size();
      is_repeated_ =
          is_repeated_ || loop->kind == Kind::While || (loop->kind == Kind::For && loop == loops_[0]);
      for (const Expr& counter : loop->targets)
        is_repeated_ = is_repeated_ || !dependences_.definitions.depends_on(element, counter);
    }
    is_repeated_ = is_repeated_ || counters > nest_.targets.size();
  }

  /// Whether each use comes before anything that disturbs the nest. In a Parallel, that is in its own
  /// iteration.
  bool check_uses(std::span<const Stmt> block) {
    for (const Stmt& stmt : block) {
      if (!uses_array(stmt)) {
        is_disturbed_ = is_disturbed_ || is_disturbed_by(stmt);
        continue;
      }
      const bool repeats = is_loop(stmt) || (stmt.kind == Kind::Parallel && !loops_.empty());
      if (is_disturbed_ || (repeats && is_disturbed_by(stmt))) return false;
      for (const Expr& value : stmt.values) {
        for_each_node(value, [&](const Expr& node) {
          if (is_use(node)) note_use(node);
        });
      }
      if (is_any_loop(stmt)) loops_.push_back(&stmt);
      if (!check_uses(stmt.body) || !check_uses(stmt.orelse)) return false;
      if (is_any_loop(stmt)) loops_.pop_back();
      is_disturbed_ = is_disturbed_ || is_disturbed_by(stmt);
    }
    return true;
  }

  bool pays() const {
    const int parts = abi::is_complex(module_.buffers[producer_.element->id].element) ? 2 : 1;
    const int cost = cost_of(body_) - parts;
    const bool has_loop = any_stmt(body_, is_any_loop);
    if (!has_loop && cost <= parts && !effects_.has_check) return true;
    const int more_uses = static_cast<int>(uses_.size()) - 1;
    return !is_repeated_ && cost <= kMostAddedCost &&
           (more_uses <= 0 || (!has_loop && more_uses * cost <= kMostRepeatedCost * parts));
  }

  /// Whether no iteration of a Parallel now reads what another stores.
  bool stays_parallel(const Block& block) {
    return std::ranges::all_of(block, [&](const Stmt& stmt) {
      if (stmt.kind != Kind::Parallel)
        return is_loop(stmt) || (stays_parallel(stmt.body) && stays_parallel(stmt.orelse));
      const Effects effects(module_, stmt.body);
      Effects reads = effects;
      std::erase_if(reads.accesses, [&](const ElementAccess& access) {
        return access.is_write || std::ranges::none_of(effects_.accesses, [&](const ElementAccess& own) {
                 return same(own.handle, access.handle);
               });
      });
      return !dependences_.find_conflict_across(effects, reads,
                                                dependences_.definitions.position(stmt.targets[0]),
                                                paired(stmt.targets, stmt.targets));
    });
  }

  /// Adds one iteration of the nest, and gives the parts of its element.
  std::vector<Expr> compute(Builder& code, const Expr& element, const Expr& guard) {
    Substitution indices;
    std::vector<Expr> parts(2);
    Block block = code.capture([&] {
      for (int axis = 0; axis < rank_of(element); ++axis) {
        const Expr& own = index_of(producer_.element, axis);
        const Expr& given = index_of(element, axis);
        if (is_variable(own)) indices[own->id] = given->operands.empty() ? given : code.let("index", given);
      }
      for (Stmt& stmt : copy_with_new_names(module_, body_, indices)) {
        if (stmt.kind == Kind::Store) {
          parts[stmt.values[0]->part] =
              code.let(module_.variables[producer_.handle->id].name, stmt.values[1]);
        } else {
          code.append(std::move(stmt));
        }
      }
    });
    new_definitions_.insert(new_definitions_.end(), block.begin(), block.end());
    code.branch(guard, std::move(block));
    return parts;
  }

  /// `guard` holds where the expression is evaluated.
  Expr rewritten(Builder& code, const Expr& expr, const Expr& guard, ExprMap<std::vector<Expr>>& computed) {
    if (!has_use(expr)) return expr;
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      const bool is_second_side = operands.size() == 2 || is_operation(expr, Op::Or);
      const Expr condition = !is_lazy(expr) || operands.empty() ? boolean(true)
                             : is_second_side                   ? unary(Op::Not, operands[0])
                                                                : operands[0];
      operands.push_back(rewritten(code, operand, binary(Op::And, guard, condition), computed));
    }
    const Expr node = with_operands(expr, std::move(operands));
    if (!is_use(node)) return node;
    const Expr key = load(node->id, node->type, node->operands);
    if (computed.contains(key)) return computed[key][node->part];
    const std::vector<Expr> parts = compute(code, node, guard);
    if (is_true(guard)) computed[key] = parts;
    return parts[node->part];
  }

  void add(Builder& code, Block block, ExprMap<std::vector<Expr>> computed = {}) {
    for (Stmt& stmt : block) {
      code.span = stmt.span;
      for (Expr& value : stmt.values) value = rewritten(code, value, boolean(true), computed);
      for (Block* inner : {&stmt.body, &stmt.orelse})
        *inner = code.capture([&] { add(code, std::move(*inner), computed); });
      code.append(std::move(stmt));
    }
  }

  Module& module_;
  ProgramDependences& dependences_;
  const Stmt& nest_;
  Producer producer_;
  const Block& body_;
  /// Of the body, but for its stores.
  Effects effects_;
  int first_;
  std::vector<const Stmt*> loops_;
  std::vector<Expr> uses_;
  Block new_definitions_;
  /// Some use may read one element many times.
  bool is_repeated_ = false;
  bool is_disturbed_ = false;
};

}  // namespace

bool inline_producers(Module& module) {
  ProgramDependences dependences(module);
  return change_blocks(module.body, [&](Block& block) {
    bool has_changed = false;
    // From the end, so that the copy before an assignment goes first, and uses are counted as they will be.
    for (std::size_t place = block.size(); place-- > 0;) {
      const std::optional<Producer> producer = producer_at(block, place);
      if (!producer ||
          !Inliner(module, dependences, block[place], *producer).try_on(std::span(block).subspan(place + 1)))
        continue;
      block.erase(block.begin() + static_cast<std::ptrdiff_t>(place));
      has_changed = true;
    }
    return has_changed;
  });
}

}  // namespace pyker::ir
