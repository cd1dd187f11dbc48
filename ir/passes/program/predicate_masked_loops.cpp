#include "ir/analysis/program/definitions.h"
#include "ir/analysis/program/handles.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/producers.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// The place of the one expression that is `wanted`; -1 if there is none, and -2 if there are several.
int place_of(const std::vector<Expr>& exprs, const Expr& wanted) {
  const auto is_wanted = std::bind_front(same, wanted);
  const auto count = std::ranges::count_if(exprs, is_wanted);
  return count == 1   ? static_cast<int>(std::ranges::find_if(exprs, is_wanted) - exprs.begin())
         : count == 0 ? -1
                      : -2;
}

/// One call of `nonzero`, on all of a new mask. The arrays that have its count as a length are "packed".
class Compaction {
 public:
  Compaction(Module& module, const Stmt& call)
      : module_(module),
        form_(module.host_calls[call.id].arguments[1]),
        mask_(call.values[0]),
        count_(call.targets[1]) {
    const std::size_t rank = form_.order.size();
    for (std::size_t axis = 0; axis < rank; ++axis) {
      lengths_.push_back(call.values[1 + rank + 2 * axis]);
      index_arrays_[call.targets[2 * axis]->id] = static_cast<int>(axis);
    }
  }

  /// Whether the place in the packed order only ever names an element of the same place.
  bool can_predicate(std::span<const Stmt> rest) {
    bool is_plain = true;
    int loose_uses = 0;
    for_each_stmt_in(rest, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Allocate || stmt.kind == Kind::Parallel) {
        const int axis = place_of(lengths_of(stmt), count_);
        is_plain = is_plain && axis != -2;
        if (axis >= 0 && stmt.kind == Kind::Allocate) packed_[stmt.targets[0]->id] = axis;
        if (axis >= 0 && stmt.kind == Kind::Parallel) places_[stmt.targets[axis]->id];
      }
      if (is_write(stmt) && index_arrays_.contains(handle_of(stmt.values[0])->id)) is_plain = false;
      for (const Expr& value : stmt.values) {
        for_each_node(value, [&](const Expr& node) {
          if (is_variable(node) &&
              (places_.contains(node->id) || packed_.contains(node->id) || index_arrays_.contains(node->id)))
            ++loose_uses;
          const int axis = packed_axis(node);
          if (axis >= 0 && is_variable(index_of(node, axis)) && places_.contains(index_of(node, axis)->id))
            loose_uses -= 2;
        });
      }
    });
    return is_plain && loose_uses == 0;
  }

  Block predicated(Block rest, const SourceSpan& span) {
    for (auto& [place, indices] : places_) indices = new_indices();
    rewrite_nodes(rest, [&](const Expr& node) { return packed_axis(node) < 0 ? node : unpacked(node); });
    for_each_stmt(rest, [&](Stmt& stmt) {
      if (stmt.kind == Kind::Allocate && packed_.contains(stmt.targets[0]->id))
        stmt.values = expanded(stmt.values, packed_[stmt.targets[0]->id], lengths_);
      for (std::size_t axis = 0; stmt.kind == Kind::Parallel && axis < stmt.targets.size(); ++axis) {
        if (places_.contains(stmt.targets[axis]->id))
          go_over_mask(stmt, axis, places_[stmt.targets[axis]->id]);
      }
    });
    Builder code(module_, span);
    const Expr total = code.let("count", integer(0));
    const std::vector<Expr> indices = new_indices();
    code.parallel(slowest_first(indices), slowest_first(lengths_), code.capture([&] {
      code.accumulate(total, AtomicOp::Add, cast(DType::Int64, mask_at(indices)));
    }));
    code.assign(count_, total);
    code.append(std::move(rest));
    return code.finish();
  }

 private:
  /// The axis of a Load that is in the packed order, or -1.
  int packed_axis(const Expr& node) const {
    if (node->kind != Node::Kind::Load || !is_variable(handle_of(node))) return -1;
    const auto found = packed_.find(handle_of(node)->id);
    return found != packed_.end() ? found->second : index_arrays_.contains(handle_of(node)->id) ? 0 : -1;
  }

  std::vector<Expr> new_indices() {
    return transformed(lengths_, [&](const Expr&) { return module_.add_variable("i", DType::Int64); });
  }

  std::vector<Expr> slowest_first(const std::vector<Expr>& by_axis) const {
    std::vector<Expr> sorted(by_axis.size());
    for (std::size_t axis = 0; axis < sorted.size(); ++axis)
      sorted[sorted.size() - form_.order[axis]] = by_axis[axis];
    return sorted;
  }

  Expr mask_at(const std::vector<Expr>& indices) const {
    std::vector<Expr> operands{mask_, integer(0)};
    for (std::size_t axis = 0; axis < indices.size(); ++axis)
      operands.insert(operands.end(), {indices[axis], integer(form_.order[axis])});
    return load(heap_of(module_, DType::Bool), DType::Bool, std::move(operands));
  }

  /// Pairs of a number and an order, with the mask's axes in place of one.
  std::vector<Expr> expanded(std::span<const Expr> pairs, std::size_t packed,
                             const std::vector<Expr>& numbers) const {
    const std::int64_t own = *integer_value(pairs[2 * packed + 1]);
    std::vector<Expr> result;
    for (std::size_t axis = 0; 2 * axis < pairs.size(); ++axis) {
      const std::int64_t order = *integer_value(pairs[2 * axis + 1]);
      if (axis != packed)
        result.insert(result.end(),
                      {pairs[2 * axis], integer(order > own ? order + std::ssize(numbers) - 1 : order)});
      for (std::size_t inner = 0; axis == packed && inner < numbers.size(); ++inner)
        result.insert(result.end(), {numbers[inner], integer(own + form_.order[inner] - 1)});
    }
    return result;
  }

  Expr unpacked(const Expr& element) {
    const int axis = packed_axis(element);
    const std::vector<Expr>& indices = places_.at(index_of(element, axis)->id);
    if (index_arrays_.contains(handle_of(element)->id)) return indices[index_arrays_[handle_of(element)->id]];
    std::vector<Expr> operands = expanded(std::span(element->operands).subspan(2), axis, indices);
    operands.insert(operands.begin(), {handle_of(element), integer(0)});
    return with_operands(element, std::move(operands));
  }

  void go_over_mask(Stmt& nest, std::size_t axis, const std::vector<Expr>& indices) {
    std::vector<Expr> counters = nest.targets;
    std::vector<Expr> lengths = lengths_of(nest);
    const auto replace = [&](std::vector<Expr>& all, const std::vector<Expr>& own) {
      all.insert(all.erase(all.begin() + static_cast<std::ptrdiff_t>(axis)), own.begin(), own.end());
    };
    replace(counters, slowest_first(indices));
    replace(lengths, slowest_first(lengths_));
    Builder code(module_, nest.span);
    code.parallel(std::move(counters), lengths, code.capture([&] {
      code.add(Kind::If, {mask_at(indices)}, Stmt::kInitialising).body = std::move(nest.body);
    }));
    nest = std::move(code.finish().front());
  }

  Module& module_;
  abi::ValueForm form_;
  Expr mask_;
  Expr count_;
  std::vector<Expr> lengths_;
  /// By handle: the mask's axis, and the packed one.
  std::map<int, int> index_arrays_;
  std::map<int, int> packed_;
  /// By a loop's index over the count: the indices of the mask that stand for it.
  std::map<int, std::vector<Expr>> places_;
};

bool is_compaction(const Module& module, const Stmt& stmt) {
  if (stmt.kind != Kind::Invoke) return false;
  const abi::HostCall& call = module.host_calls[stmt.id];
  return call.is_pure && call.kind == abi::HostCall::Kind::Library &&
         call.arguments[0].text == "numpy.nonzero";
}

}  // namespace

bool predicate_masked_loops(Module& module) {
  return change_blocks(module.body, [&](Block& block) {
    bool has_changed = false;
    for (auto place = std::ssize(block); place-- > 0;) {
      if (!is_compaction(module, block[place])) continue;
      const SourceSpan span = block[place].span;
      Compaction compaction(module, block[place]);
      if (!compaction.can_predicate(std::span(block).subspan(place + 1))) continue;
      Block rest = compaction.predicated(
          {std::make_move_iterator(block.begin() + place + 1), std::make_move_iterator(block.end())}, span);
      block.erase(block.begin() + place, block.end());
      std::ranges::move(rest, std::back_inserter(block));
      remark(module, span, "The mask is tested element by element, so nothing is compacted.");
      has_changed = true;
    }
    return has_changed;
  });
}

}  // namespace pyker::ir
