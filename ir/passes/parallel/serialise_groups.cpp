#include <algorithm>

#include "ir/analysis/uniformity/collectives.h"
#include "ir/analysis/uniformity/divergence.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/parallel/passes.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using InputKind = abi::Input::Kind;

/// How a variable's value gets from one loop over the work-items to the next.
enum class Storage : std::uint8_t {
  Unused,
  None,            // Only one run uses it.
  Shared,          // All items have the same value.
  Rematerialised,  // It follows from the ids, so it is computed again.
  InArray,
};

class Serialiser {
 public:
  Serialiser(Module& module, int rank, Assumptions& assumptions)
      : module_(module), code_(module, module.span), rank_(rank) {
    Expr is_small = boolean(true);
    for (int axis = 0; axis < rank; ++axis) {
      items_ = times(items_, along(InputKind::LocalSize, axis));
      const Expr offset = along(InputKind::GlobalOffset, axis);
      offsets_.push_back(assumptions.assume(binary(Op::Equal, offset, integer(0))) ? integer(0) : offset);
      const Expr end = plus(offsets_.back(), along(InputKind::GlobalSize, axis));
      is_small = binary(Op::And, is_small, binary(Op::Less, end, integer(kSmallLimit)));
    }
    items_ = named(items_, "group_size");
    if (assumptions.assume(is_small)) id_type_ = DType::Int32;
  }

  void run() {
    const Jumps harmless{{Kind::Return, 0}};
    if (module_.body.back().kind == Kind::Return) module_.body.pop_back();
    jump_ = module_.add_variable("jump", DType::Int32);
    varies_ = find_divergence(module_).varies;
    varies_[jump_->id] = true;
    storage_.resize(module_.variables.size(), Storage::Unused);
    storage_[jump_->id] = Storage::InArray;
    survey(module_.body, harmless);
    find_rematerialisable();
    move_arrays();

    Stmt parallel{Kind::Parallel, module_.span};
    const Expr group = parallel.targets.emplace_back(module_.add_variable("group", DType::Int64));
    parallel.values = {integer(0), place_group(group)};
    if (has_early_jumps_)
      add_item_loop(code_.capture([&] { code_.assign(jump_, integer(0, DType::Int32)); }));
    add_block(std::move(module_.body), harmless);

    Builder whole(module_, module_.span);
    for (const auto& [id, variable] : shared_) whole.assign(variable, integer(0, element_of(variable)));
    whole.scope(end_label_, code_.finish());
    parallel.body = whole.finish();
    module_.body = {std::move(parallel)};
  }

 private:
  static Expr along(InputKind kind, int axis) { return input({kind, 0, axis}); }

  template <typename Visit>
  static void for_each_variable(const Block& block, Visit&& visit) {
    std::map<int, Expr> found;
    for_each_node(block, [&](const Expr& node) {
      if (node->kind == Node::Kind::Variable) found[node->id] = node;
    });
    for_each_stmt(block, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets) found[target->id] = target;
    });
    for (const auto& [id, variable] : found) visit(variable);
  }

  /// Finds the variables that outlive a run.
  void survey(Block block, const Jumps& harmless) {
    const auto keep = [&](const Expr& variable) {
      storage_[variable->id] = varies_[variable->id] ? Storage::InArray : Storage::Shared;
    };
    const auto on_run = [&](const Block& run) {
      has_early_jumps_ = has_early_jumps_ || std::ranges::any_of(run, [](const Stmt& stmt) {
                           return !jumps_out_of(stmt).empty();
                         });
      for_each_variable(run, [&](const Expr& variable) {
        storage_[variable->id] == Storage::Unused ? void(storage_[variable->id] = Storage::None)
                                                  : keep(variable);
      });
    };
    split_by_collectives(std::move(block), harmless, on_run, [&](Stmt stmt, const Jumps& inside) {
      survey(std::exchange(stmt.body, {}), inside);
      survey(std::exchange(stmt.orelse, {}), inside);
      for_each_variable({stmt}, keep);
    });
  }

  void find_rematerialisable() {
    const std::map<int, int> assignments = count_assignments(module_.body);
    for (const Stmt& stmt : module_.body) {
      if (stmt.kind != Kind::Assign || assignments.at(stmt.targets[0]->id) != 1) continue;
      constexpr int kLargest = 40;
      const Expr value = substitute(stmt.values[0], rematerialised_);
      if (value->size > kLargest || contains(value, Node::Kind::Load) ||
          contains(value, Node::Kind::Variable))
        continue;
      const int id = stmt.targets[0]->id;
      rematerialised_[id] = value;
      if (storage_[id] == Storage::InArray) storage_[id] = Storage::Rematerialised;
    }
  }

  /// The group's local arrays become the private ones of the thread that runs it.
  void move_arrays() {
    for (Buffer& buffer : module_.buffers) {
      item_lengths_.push_back(buffer.space == Buffer::Space::Private ? buffer.length : nullptr);
      if (buffer.space == Buffer::Space::Private) buffer.length = bounded_product(buffer.length, items_);
      if (buffer.space == Buffer::Space::Local) buffer.space = Buffer::Space::Private;
    }
  }

  /// Computes the ids of a group from its number, and returns the number of groups.
  Expr place_group(const Expr& group) {
    Expr groups = integer(1);
    for (int axis = 0; axis < rank_; ++axis) {
      const std::string number = std::to_string(axis);
      const Expr count = along(InputKind::GroupCount, axis);
      const Expr rest = over(group, groups);
      const Expr id =
          code_.let("group" + number, cast(id_type_, axis + 1 == rank_ ? rest : modulo(rest, count)));
      group_ids_.push_back(id);
      first_ids_.push_back(
          code_.let("first" + number, plus(cast(id_type_, offsets_[axis]),
                                           times(id, cast(id_type_, along(InputKind::LocalSize, axis))))));
      groups = times(groups, count);
    }
    return groups;
  }

  void add_block(Block block, const Jumps& harmless) {
    split_by_collectives(
        std::move(block), harmless, [&](Block run) { add_run(std::move(run)); },
        [&](Stmt stmt, const Jumps& inside) { add_collective(std::move(stmt), inside); });
  }

  void add_collective(Stmt stmt, const Jumps& harmless) {
    if (stmt.kind == Kind::Barrier) return;
    if (stmt.kind == Kind::Return) {
      stmt.kind = Kind::Leave;
      stmt.id = end_label_;
    }
    // A test does not vary, so it reads no id but the group's.
    for (Expr& value : stmt.values) value = for_item(value, {}, nullptr);
    const Jumps before = under_way_;
    stmt.body = code_.capture([&] {
      add_block(std::move(stmt.body), harmless);
      if (is_loop(stmt)) land({Kind::Continue, 0});
    });
    Jumps after_body = std::exchange(under_way_, before);
    stmt.orelse = code_.capture([&] { add_block(std::move(stmt.orelse), harmless); });
    under_way_.merge(after_body);
    const Jump leave{Kind::Leave, stmt.id};
    const bool is_scope = stmt.kind == Kind::Scope;
    code_.append(std::move(stmt));
    if (is_scope) land(leave);
  }

  static Expr number_of(const Jump& jump) {
    return integer(jump.first == Kind::Leave    ? jump.second + 3
                   : jump.first == Kind::Return ? 1
                                                : 2,
                   DType::Int32);
  }

  /// The work-items that took the jump go on from here.
  void land(const Jump& jump) {
    if (under_way_.erase(jump) == 0) return;
    add_item_loop(code_.capture([&] {
      code_.branch(binary(Op::Equal, jump_, number_of(jump)),
                   code_.capture([&] { code_.assign(jump_, integer(0, DType::Int32)); }));
    }));
  }

  /// An item that jumps out of a run notes which jump it took, and sits out the runs until that one lands.
  void add_run(Block run) {
    if (under_way_.empty() &&
        std::ranges::all_of(run, [&](const Stmt& stmt) { return is_for_whole_group(stmt); })) {
      for (Stmt& stmt : run) {
        shared_[stmt.targets[0]->id] = stmt.targets[0];
        code_.assign(stmt.targets[0], for_item(stmt.values[0], {}, nullptr));
      }
      return;
    }
    const Expr is_active =
        under_way_.empty() ? boolean(true) : binary(Op::Equal, jump_, integer(0, DType::Int32));
    Jumps jumps;
    for (const Stmt& stmt : run) jumps.merge(jumps_out_of(stmt));
    const int label = module_.add_label();
    run = note_jumps(std::move(run), jumps, label);
    under_way_.merge(jumps);
    add_item_loop(code_.capture(
        [&] { code_.branch(is_active, code_.capture([&] { code_.scope(label, std::move(run)); })); }));
  }

  /// Whether doing it once is as good as doing it for each work-item.
  bool is_for_whole_group(const Stmt& stmt) const {
    return stmt.kind == Kind::Assign && !varies_[stmt.targets[0]->id];
  }

  Block note_jumps(Block block, const Jumps& jumps, int label) {
    Builder code(module_);
    for (Stmt& stmt : block) {
      code.span = stmt.span;
      if (is_jump(stmt) && jumps.contains(jump_of(stmt))) {
        code.assign(jump_, number_of(jump_of(stmt)));
        code.add(Kind::Leave, {}, label);
        continue;
      }
      Jumps inside = jumps;
      if (is_loop(stmt)) inside.erase({Kind::Continue, 0});
      stmt.body = note_jumps(std::move(stmt.body), inside, label);
      stmt.orelse = note_jumps(std::move(stmt.orelse), inside, label);
      code.append(std::move(stmt));
    }
    return code.finish();
  }

  Expr for_item(const Expr& expr, const std::vector<Expr>& local_ids, const Expr& item) const {
    return rewrite_nodes(expr, [&](const Expr& node) {
      if (node->kind == Node::Kind::WorkItem) {
        if (node->query == Query::GroupId) return cast(DType::Int64, group_ids_[node->id]);
        const Expr& local = local_ids.at(node->id);
        return cast(DType::Int64, node->query == Query::LocalId
                                      ? local
                                      : plus(first_ids_[node->id], cast(id_type_, local)));
      }
      if (node->kind != Node::Kind::Load || node->id >= std::ssize(item_lengths_) || !item_lengths_[node->id])
        return node;
      std::vector<Expr> address{cast(DType::Int64, item), item_lengths_[node->id]};
      for (const Expr& operand : node->operands) address.push_back(cast(DType::Int64, operand));
      return load(node->id, node->type, std::move(address), node->part);
    });
  }

  Expr slot(const Expr& variable, const Expr& item) {
    const auto [entry, is_new] = slots_.try_emplace(variable->id);
    if (is_new)
      entry->second = module_.add_buffer(module_.variables[variable->id].name + "_of", element_of(variable),
                                         Buffer::Space::Private, items_);
    return load(entry->second, variable->type, {item, integer(1, DType::Int32)});
  }

  void add_item_loop(Block body) {
    std::vector<Expr> local_ids;
    Expr item = integer(0, DType::Int32);
    Expr stride = integer(1);
    for (int axis = 0; axis < rank_; ++axis) {
      local_ids.push_back(module_.add_variable("item" + std::to_string(axis), DType::Int32));
      item = plus(item, times(local_ids.back(), cast(DType::Int32, stride)));
      stride = times(stride, along(InputKind::LocalSize, axis));
    }
    const std::map<int, int> assigned = count_assignments(body);
    Builder before(module_, code_.span);
    Builder after(module_, code_.span);
    Substitution own;
    for_each_variable(body, [&](const Expr& variable) {
      const int id = variable->id;
      const std::string name = module_.variables[id].name;
      if (storage_[id] == Storage::InArray) {
        own[id] = before.let(name, slot(variable, item));
        if (assigned.contains(id)) after.store(slot(variable, item), own[id]);
      } else if (storage_[id] == Storage::Rematerialised && !assigned.contains(id)) {
        own[id] = before.let(name, rematerialised_.at(id));
      } else if (storage_[id] == Storage::Shared && assigned.contains(id)) {
        // Each work-item starts from the same value, and they all leave the same one.
        shared_[id] = variable;
        own[id] = before.let(name, code_.let(name + "_before", variable));
        after.assign(variable, own[id]);
      }
    });
    before.append(copy_with_new_names(module_, std::move(body), std::move(own)));
    before.append(after.finish());
    Block loops = before.finish();
    rewrite_values(loops, [&](const Expr& value) { return for_item(value, local_ids, item); });
    for (int axis = 0; axis < rank_; ++axis) {
      loops = code_.capture([&] {
        code_.for_loop(local_ids[axis], integer(0, DType::Int32),
                       cast(DType::Int32, along(InputKind::LocalSize, axis)), integer(1, DType::Int32),
                       std::move(loops));
      });
    }
    code_.append(std::move(loops));
  }

  Module& module_;
  Builder code_;
  int rank_;
  DType id_type_ = DType::Int64;
  Expr items_ = integer(1);
  int end_label_ = module_.add_label();
  std::vector<bool> varies_;
  std::vector<Storage> storage_;
  Substitution rematerialised_;
  std::map<int, int> slots_;
  /// The shared variables that runs assign.
  Substitution shared_;
  /// The length of one work-item's part of each buffer that was private.
  std::vector<Expr> item_lengths_;
  std::vector<Expr> offsets_;
  std::vector<Expr> group_ids_;
  std::vector<Expr> first_ids_;
  /// Which jump a work-item is taking, or 0.
  Expr jump_;
  Jumps under_way_;
  bool has_early_jumps_ = false;
};

}  // namespace

void serialise_groups(Module& module, int launch_rank, Assumptions& assumptions) {
  Serialiser(module, launch_rank, assumptions).run();
}

}  // namespace pyker::ir
