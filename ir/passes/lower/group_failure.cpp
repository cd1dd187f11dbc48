#include <algorithm>
#include <set>

#include "ir/analysis/uniformity/collectives.h"
#include "ir/builder.h"
#include "ir/passes/lower/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// A failed work-item goes through the collective statements too, and skips the runs in between.
/// That leaves its variables stale, so before a collective test that reads any, the group polls a flag, and
/// if an item has failed they all take the test as false. No new way out is made, as PoCL mishandles those.
class GroupFailure {
 public:
  explicit GroupFailure(Module& module)
      : module_(module),
        code_(module, module.span),
        flag_(load(static_cast<int>(module.buffers.size()), DType::Int32, {})),
        failed_(module.add_variable("failed", DType::Bool)) {}

  void run() {
    Block body = code_.capture([&] { add_block(std::move(module_.body), {{Kind::Return, 0}}); });
    code_.span = module_.span;
    if (polls_) {
      module_.add_buffer("group_failed", DType::Int32, Buffer::Space::Local, integer(1));
      code_.branch(is_first_item(), code_.capture([&] { code_.store(flag_, integer(0, DType::Int32)); }));
      code_.add(Kind::Barrier, {}, kLocalFence);
    }
    code_.assign(failed_, boolean(false));
    code_.append(std::move(body));
    module_.body = code_.finish();
  }

 private:
  static Expr is_first_item() {
    Expr is_first = boolean(true);
    for (int axis = 0; axis < abi::kMaxLaunchRank; ++axis) {
      is_first = binary(Op::And, is_first, binary(Op::Equal, work_item(Query::LocalId, axis), integer(0)));
    }
    return is_first;
  }

  void add_block(Block block, const Jumps& harmless) {
    split_by_collectives(
        std::move(block), harmless, [&](Block run) { add_run(std::move(run)); },
        [&](Stmt stmt, const Jumps& inside) { add_collective(std::move(stmt), inside); });
  }

  void add_run(Block run) {
    const int label = module_.add_label();
    const bool can_fail = contains(run, Kind::Check);
    replace_checks(module_, run, [&](Builder& code) {
      code.assign(failed_, boolean(true));
      code.add(Kind::Leave, {}, label);
    });
    code_.branch(may_have_failed_ ? unary(Op::Not, failed_) : boolean(true),
                 code_.capture([&] { code_.scope(label, std::move(run)); }));
    may_have_failed_ = may_have_failed_ || can_fail;
  }

  void add_collective(Stmt stmt, const Jumps& harmless) {
    code_.span = stmt.span;
    const bool can_fail = contains(stmt.body, Kind::Check) || contains(stmt.orelse, Kind::Check);
    // A while loop may rely on a check to end at all.
    const bool polls_each_iteration = stmt.kind == Kind::While && can_fail;
    const bool may_be_stale =
        stmt.kind == Kind::While ||
        std::ranges::any_of(stmt.values, [&](const Expr& value) { return is_stale_after_failure(value); });
    if (may_have_failed_ && may_be_stale && !polls_each_iteration) {
      poll();
      for (Expr& value : stmt.values) value = unless_failed(value, &value == &stmt.values.back() ? 1 : 0);
    }
    if (stmt.kind == Kind::For) counters_.insert(stmt.targets[0]->id);
    may_have_failed_ = may_have_failed_ || (can_fail && is_loop(stmt));
    stmt.body = code_.capture([&] {
      if (polls_each_iteration) {
        poll();
        code_.jump_if(binary(Op::Or, failed_, negation(std::exchange(stmt.values[0], boolean(true)))),
                      Kind::Break);
      }
      add_block(std::move(stmt.body), harmless);
    });
    stmt.orelse = code_.capture([&] { add_block(std::move(stmt.orelse), harmless); });
    code_.append(std::move(stmt));
  }

  bool is_stale_after_failure(const Expr& value) const {
    return any_node(value, [&](const Expr& node) {
      return node->kind == Node::Kind::Load ||
             (node->kind == Node::Kind::Variable && !counters_.contains(node->id));
    });
  }

  /// A test, or a part of a range that becomes `otherwise`. No later failure changes the result.
  Expr unless_failed(const Expr& value, std::int64_t otherwise) {
    if (element_of(value) == DType::Bool) return binary(Op::And, unary(Op::Not, failed_), value);
    if (otherwise == 1 && is_constant(value)) return value;
    const Expr chosen = select(failed_, integer(otherwise, element_of(value)), value);
    return is_constant(chosen) ? chosen : code_.let("limit", chosen);
  }

  /// Afterwards, either all work-items have failed or none has.
  void poll() {
    polls_ = true;
    code_.branch(failed_, code_.capture([&] { code_.store(flag_, integer(1, DType::Int32)); }));
    code_.add(Kind::Barrier, {}, kLocalFence);
    code_.assign(failed_, binary(Op::NotEqual, flag_, integer(0, DType::Int32)));
    // No work-item may set the flag again before all have read it.
    code_.add(Kind::Barrier, {}, kLocalFence);
  }

  Module& module_;
  Builder code_;
  Expr flag_;
  Expr failed_;
  std::set<int> counters_;
  bool may_have_failed_ = false;
  bool polls_ = false;
};

}  // namespace

void lower_checks_for_group(Module& module) { GroupFailure(module).run(); }

}  // namespace pyker::ir
