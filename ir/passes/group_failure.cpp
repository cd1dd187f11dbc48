#include "ir/passes/group_failure.h"

#include <algorithm>
#include <set>

#include "ir/builder.h"
#include "ir/passes/lower_checks.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Jumps, each as its kind and its label.
using Jumps = std::set<std::pair<Kind, int>>;

std::pair<Kind, int> jump_of(const Stmt& stmt) { return {stmt.kind, stmt.kind == Kind::Leave ? stmt.id : 0}; }

Jumps jumps_out_of(const Stmt& stmt) {
  if (is_jump(stmt)) return {jump_of(stmt)};
  Jumps jumps;
  for (const Block* block : {&stmt.body, &stmt.orelse}) {
    for (const Stmt& inner : *block) jumps.merge(jumps_out_of(inner));
  }
  if (stmt.kind == Kind::Scope) jumps.erase({Kind::Leave, stmt.id});
  if (is_loop(stmt))
    std::erase_if(jumps,
                  [](const auto& jump) { return jump.first == Kind::Break || jump.first == Kind::Continue; });
  return jumps;
}

/// A collective statement is one that all items of a group must go through alike: it holds a barrier, or a
/// jump past a collective statement. The frontend has made sure that they do, but a failed item's variables
/// are stale. So the flag is read before each, and a failed item skips only the runs in between.
class GroupFailure {
 public:
  explicit GroupFailure(Module& module) : module_(module), code_(module, module.span) {}

  void run() {
    module_.buffers.push_back({"group_failed", DType::Int32, Buffer::Space::Local, 0, 1});
    flag_ = load(static_cast<int>(module_.buffers.size()) - 1, DType::Int32, {});
    Expr is_first = boolean(true);
    for (int axis = 0; axis < abi::kMaxLaunchRank; ++axis) {
      is_first = binary(Op::And, is_first, binary(Op::Equal, work_item(Query::LocalId, axis), integer(0)));
    }
    code_.branch(is_first, code_.capture([&] { code_.store(flag_, integer(0, DType::Int32)); }));
    code_.add(Kind::Barrier, {}, kLocalFence);
    failed_ = code_.let("failed", boolean(false));
    add_block(std::move(module_.body), {{Kind::Return, 0}});
    module_.body = code_.finish();
  }

 private:
  /// `harmless` are the jumps that, from the end of the block, pass nothing collective.
  void add_block(Block block, const Jumps& harmless) {
    std::vector<bool> collective(block.size());
    std::size_t last = block.size();
    for (std::size_t place = block.size(); place-- > 0;) {
      const Jumps jumps = jumps_out_of(block[place]);
      collective[place] = block[place].kind == Kind::Barrier || contains(block[place].body, Kind::Barrier) ||
                          contains(block[place].orelse, Kind::Barrier) ||
                          (last == block.size() ? !std::ranges::includes(harmless, jumps) : !jumps.empty());
      if (collective[place] && last == block.size()) last = place;
    }
    Block run;
    for (std::size_t place = 0; place < block.size(); ++place) {
      if (!collective[place]) {
        run.push_back(std::move(block[place]));
        continue;
      }
      add_run(std::exchange(run, {}));
      add_collective(std::move(block[place]), place == last ? harmless : Jumps{});
    }
    add_run(std::move(run));
  }

  void add_run(Block run) {
    if (run.empty()) return;
    const int label = module_.add_label();
    const bool can_fail = contains(run, Kind::Check);
    run = replace_checks(module_, std::move(run), [&](Builder& code) {
      code.store(flag_, integer(1, DType::Int32));
      code.assign(failed_, boolean(true));
      code.add(Kind::Leave, {}, label);
    });
    code_.branch(may_have_failed_ ? unary(Op::Not, failed_) : boolean(true),
                 code_.capture([&] { code_.scope(label, std::move(run)); }));
    may_have_failed_ = may_have_failed_ || can_fail;
  }

  void add_collective(Stmt stmt, Jumps harmless) {
    code_.span = stmt.span;
    return_together_if_failed();
    const bool can_fail = contains(stmt.body, Kind::Check) || contains(stmt.orelse, Kind::Check);
    if (stmt.kind == Kind::Scope) harmless.insert({Kind::Leave, stmt.id});
    if (is_loop(stmt)) harmless = {{Kind::Continue, 0}};
    stmt.body = code_.capture([&] {
      may_have_failed_ = can_fail && is_loop(stmt);
      if (stmt.kind == Kind::While && can_fail) {
        return_together_if_failed();
        code_.branch(negation(std::exchange(stmt.values[0], boolean(true))),
                     code_.capture([&] { code_.add(Kind::Break); }));
      }
      add_block(std::move(stmt.body), harmless);
    });
    may_have_failed_ = false;
    stmt.orelse = code_.capture([&] { add_block(std::move(stmt.orelse), harmless); });
    may_have_failed_ = can_fail;
    code_.append(std::move(stmt));
  }

  void return_together_if_failed() {
    if (!std::exchange(may_have_failed_, false)) return;
    code_.add(Kind::Barrier, {}, kLocalFence);
    const Expr stop = code_.let("stop", binary(Op::NotEqual, flag_, integer(0, DType::Int32)));
    // No item may set the flag again before all have read it.
    code_.add(Kind::Barrier, {}, kLocalFence);
    code_.branch(stop, code_.capture([&] { code_.add(Kind::Return); }));
  }

  Module& module_;
  Builder code_;
  Expr flag_;
  Expr failed_;
  bool may_have_failed_ = false;
};

}  // namespace

void lower_checks_for_group(Module& module) { GroupFailure(module).run(); }

}  // namespace pyker::ir
