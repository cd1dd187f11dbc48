#include "ir/analysis/uniformity/collectives.h"

#include <algorithm>

#include "ir/traverse.h"

namespace pyker::ir {

using Kind = Stmt::Kind;

bool holds_barrier(const Stmt& stmt) {
  return stmt.kind == Kind::Barrier || contains(stmt.body, Kind::Barrier) ||
         contains(stmt.orelse, Kind::Barrier);
}

Jumps jumps_out_of(const Stmt& stmt) {
  if (is_jump(stmt)) return {jump_of(stmt)};
  Jumps jumps;
  for (const Block* block : {&stmt.body, &stmt.orelse}) {
    for (const Stmt& inner : *block) jumps.merge(jumps_out_of(inner));
  }
  if (stmt.kind == Kind::Scope) jumps.erase({Kind::Leave, stmt.id});
  if (is_loop(stmt)) {
    jumps.erase({Kind::Break, 0});
    jumps.erase({Kind::Continue, 0});
  }
  return jumps;
}

void split_by_collectives(Block block, const Jumps& harmless, const std::function<void(Block)>& on_run,
                          const std::function<void(Stmt, const Jumps&)>& on_collective) {
  std::vector<bool> collective(block.size());
  std::size_t last = block.size();
  for (std::size_t place = block.size(); place-- > 0;) {
    const Stmt& stmt = block[place];
    const Jumps jumps = jumps_out_of(stmt);
    collective[place] = holds_barrier(stmt) ||
                        (last == block.size() ? !std::ranges::includes(harmless, jumps) : !jumps.empty());
    if (collective[place] && last == block.size()) last = place;
  }
  Block run;
  for (std::size_t place = 0; place < block.size(); ++place) {
    Stmt& stmt = block[place];
    if (!collective[place]) {
      run.push_back(std::move(stmt));
      continue;
    }
    if (!run.empty()) on_run(std::exchange(run, {}));
    Jumps inside = place == last && !is_loop(stmt) ? harmless : Jumps{};
    if (stmt.kind == Kind::Scope) inside.insert({Kind::Leave, stmt.id});
    if (is_loop(stmt)) inside.insert({Kind::Continue, 0});
    on_collective(std::move(stmt), inside);
  }
  if (!run.empty()) on_run(std::move(run));
}

}  // namespace pyker::ir
