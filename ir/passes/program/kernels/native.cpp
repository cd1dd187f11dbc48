#include "ir/passes/program/kernels/native.h"

#include "ir/analysis/program/cost.h"
#include "ir/analysis/uniformity/simd_profitability.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/kernels/cpu_loops.h"
#include "ir/passes/program/kernels/host_code.h"
#include "ir/passes/program/kernels/outline.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using InputKind = abi::Input::Kind;
using abi::SharedKernel;

/// Where the lanes have loops inside, fewer iterations take as long.
constexpr std::int64_t kWholeVectors = 16;

/// Keeps the lanes that pay, and tells the vectoriser their totals. The others' Accumulates are left to LLVM.
void choose_lanes(Module& kernel, Block& block, const Target& target) {
  for (Stmt& loop : block) {
    if (loop.loop.lanes > 1) {
      Stmt lowered = loop;
      lower_accumulations(kernel, lowered.body);
      if (can_vectorise(kernel, lowered) &&
          (any_node(loop.body, is_inexact) || is_worth_vectorising(kernel, lowered, target))) {
        for (const auto& [total, op] : outer_totals(loop.body)) {
          const auto is_known = [&total = total](const Reduction& each) {
            return same(each.running[0], total);
          };
          if (std::ranges::none_of(kernel.reductions, is_known))
            kernel.reductions.push_back({"total", Reduction::Kind::Fold, op, {element_of(total)}, {total}});
        }
        loop = std::move(lowered);
        continue;
      }
      loop.loop.lanes = 1;
    }
    choose_lanes(kernel, loop.body, target);
    choose_lanes(kernel, loop.orelse, target);
  }
}

/// NumPy adds along a row in pairs, and a float32 would lose far more from left to right. Down a column it
/// goes in order, and so do we.
void widen_sums(Module& module, Block& block) {
  Substitution wide;
  const std::function<void(const Block&)> find = [&](const Block& statements) {
    for (const Stmt& stmt : statements) {
      const auto is_sum = [](const Expr& total, AtomicOp op) {
        return op == AtomicOp::Add && element_of(total) == DType::Float32;
      };
      if (stmt.kind == Kind::For && (stmt.loop.lanes > 1 || !any_stmt(stmt.body, is_loop))) {
        for (const auto& [total, op] : outer_totals(stmt.body)) {
          if (is_sum(total, op) && !wide.contains(total->id))
            wide[total->id] = module.add_variable(module.variables[total->id].name, DType::Float64);
        }
        continue;
      }
      find(stmt.body);
      find(stmt.orelse);
    }
  };
  find(block);
  for_each_stmt(block, [&](Stmt& stmt) {
    for (Expr& value : stmt.values) {
      value = rewrite_nodes(value, [&](const Expr& node) {
        return is_variable(node) && wide.contains(node->id) ? cast(DType::Float32, wide[node->id]) : node;
      });
    }
    if (stmt.targets.empty() || !wide.contains(stmt.targets[0]->id)) return;
    stmt.targets[0] = wide[stmt.targets[0]->id];
    stmt.values[0] = cast(DType::Float64, stmt.values[0]);
  });
}

class NativeLowering {
 public:
  NativeLowering(Module& module, const Target& target, const KernelPrinter& print)
      : module_(module), target_(target), print_(print), dependences_(module), host_(module), code_(module) {}

  std::map<int, SharedKernel> run() {
    add(std::move(module_.body));
    module_.body = code_.finish();
    host_.finish();
    return std::move(shared_);
  }

 private:
  void add(Block block) {
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      if (stmt.kind == Kind::Parallel) {
        add_launch(std::move(stmt));
        continue;
      }
      for (Block* inner : {&stmt.body, &stmt.orelse}) *inner = code_.capture([&] { add(std::move(*inner)); });
      code_.append(std::move(stmt));
    }
  }

  Expr partial(const Expr& group, std::size_t rows, std::size_t row) const {
    return host_.word_at(plus(times(group, integer(static_cast<std::int64_t>(rows))),
                              integer(static_cast<std::int64_t>(row))));
  }

  /// One work-group's part of the nest. Sets the `unit` in which the chunk of the last axis counts.
  Block add_group(Stmt nest, const std::vector<Expr>& chunks, const Expr& work, SharedKernel& shared,
                  Expr& unit) {
    const Expr unknown_unit = module_.add_variable("unit", DType::Int64);
    unit = integer(1);
    const auto totals = outer_totals(nest.body);
    const Expr group = work_item(Query::GlobalId, 0);
    Block body = code_.capture([&] {
      for (std::size_t axis = 0; axis < chunks.size(); ++axis) {
        if (!chunks[axis]) continue;
        Expr& length = nest.values[2 * axis + 1];
        const Expr chunk = axis + 1 == chunks.size() ? times(chunks[axis], unknown_unit) : chunks[axis];
        const Expr begin = nest.values[2 * axis] = code_.let("begin", times(group, chunk));
        length = code_.let("end", select(binary(Op::Equal, chunks[axis], integer(0)), length,
                                         binary(Op::Min, plus(begin, chunk), length)));
      }
      for (const auto& [total, op] : totals) code_.assign(total, identity_of(op, element_of(total)));
      CpuLoops loops = order_loops_for_cpu(module_, std::move(nest), work, dependences_.definitions);
      if (loops.goes_along_columns) shared.groups_per_thread = 2;
      if (loops.goes_across) unit = integer(kWholeVectors);
      code_.append(std::move(loops.body));
      for (std::size_t row = 0; row < totals.size(); ++row)
        code_.store(partial(group, totals.size(), row), to_word(totals[row].first));
    });
    rewrite_values(body, [&](const Expr& value) { return substitute(value, {{unknown_unit->id, unit}}); });
    return body;
  }

  void mark_exclusive(Outliner& outliner, const Effects& effects) const {
    std::set<int> written;
    for (const ElementAccess& access : effects.accesses) {
      if (access.is_write && is_variable(access.handle)) written.insert(access.handle->id);
    }
    for (Buffer& buffer : outliner.kernel.buffers) {
      const auto clashes = [&](const Buffer& other) {
        if (buffer.length || other.length || &other == &buffer) return false;
        const Expr &one = outliner.arguments[buffer.argument], &two = outliner.arguments[other.argument];
        return is_variable(one) && is_variable(two) &&
               (written.contains(one->id) || written.contains(two->id)) &&
               dependences_.aliases.may_alias(one, two);
      };
      buffer.exclusive = std::ranges::none_of(outliner.kernel.buffers, clashes);
    }
  }

  /// Builds in the unit strides that are known. For those that are only likely, and for lengths that are
  /// likely not to broadcast, the kernel gets a second body.
  void specialise_strides(Outliner& outliner) const {
    Module& kernel = outliner.kernel;
    ExprMap<bool> is_sure;
    for (const auto& [argument, axis] : outliner.fastest_axes)
      is_sure[input({InputKind::Stride, argument, axis})] =
          host_.has_unit_stride(outliner.arguments[argument], axis);
    for_each_node(kernel.body, [&](const Expr& node) {
      for (std::size_t place = 0; node->kind == Node::Kind::Load && place < node->operands.size();
           place += 2) {
        if (!is_sure.contains(node->operands[place + 1])) continue;
        for_each_node(node->operands[place], [&](const Expr& leaf) {
          if (leaf->kind == Node::Kind::Input && leaf->input.kind == InputKind::Scalar &&
              element_of(leaf) == DType::Int64 && is_broadcast_step(outliner.arguments[leaf->input.argument]))
            is_sure.emplace(leaf, false);
        });
      }
    });
    std::vector<Expr> likely;
    const auto build_in = [&](Block& body, bool wanted) {
      rewrite_nodes(body, [&](const Expr& node) {
        const auto found = node->kind == Node::Kind::Input ? is_sure.find(node) : is_sure.end();
        if (found == is_sure.end() || found->second != wanted) return node;
        if (!wanted && std::ranges::none_of(likely, std::bind_front(same, node))) likely.push_back(node);
        return integer(1);
      });
    };
    build_in(kernel.body, true);
    Block usual = copy_with_new_names(kernel, kernel.body);
    build_in(usual, false);
    Expr all_hold = boolean(true);
    for (const Expr& each : likely) all_hold = binary(Op::And, all_hold, binary(Op::Equal, each, integer(1)));
    Builder code(kernel);
    code.branch(all_hold, std::move(usual), std::move(kernel.body));
    kernel.body = code.finish();
  }

  bool is_broadcast_step(const Expr& argument) const {
    const Expr& value = is_variable(argument) ? dependences_.definitions.value_of(argument) : nullptr;
    return value && value->kind == Node::Kind::Select && integer_value(value->operands[1]) == 1 &&
           integer_value(value->operands[2]) == 0;
  }

  Expr slot_for(const abi::Parameter& parameter, const std::vector<Expr>& arguments) {
    if (parameter.kind == abi::Parameter::Kind::Buffer)
      return host_.address_of(arguments[parameter.argument]);
    if (parameter.kind == abi::Parameter::Kind::ErrorSlot) return host_.input(abi::ProgramInput::ErrorRecord);
    return to_word(from_formula(parameter.value, [&](const abi::Input& leaf) {
      const Expr& argument = arguments[leaf.argument];
      return leaf.kind == InputKind::Scalar   ? argument
             : leaf.kind == InputKind::Offset ? integer(0)
                                              : host_.stride_of(argument, leaf.axis);
    }));
  }

  void add_launch(Stmt nest) {
    const SourceSpan span = nest.span;
    const int first = dependences_.definitions.position(nest.targets[0]);
    const auto totals = outer_totals(nest.body);
    const std::vector<Expr> lengths = transformed(lengths_of(nest), [&](const Expr& length) {
      return length->operands.empty() && length->kind != Node::Kind::Load ? length
                                                                          : code_.let("length", length);
    });
    for (std::size_t axis = 0; axis < lengths.size(); ++axis) nest.values[2 * axis + 1] = lengths[axis];
    const Expr work = code_.let("work", estimate_work({&nest, 1}, dependences_.definitions, first));
    // A short row stays whole, so that its loop is unrolled.
    const std::vector<Expr> chunks = transformed(lengths, [&](const Expr& length) {
      return lengths.size() > 1 && integer_value(length).value_or(5) <= 4 ? nullptr
                                                                          : code_.let("chunk", integer(0));
    });
    SharedKernel shared{.partials = static_cast<int>(totals.size())};
    Expr unit;
    Block body = add_group(std::move(nest), chunks, work, shared, unit);
    widen_sums(module_, body);

    const Effects effects(module_, body);
    Outliner outliner(module_, dependences_, first, effects.assigned);
    // The vectoriser would give each lane its own copy of a private array.
    outliner.outer_space = Buffer::Space::Local;
    Module& kernel = outliner.kernel;
    kernel.body = outliner.convert(body);
    kernel.global_size = kernel.local_size = {integer(1)};
    mark_exclusive(outliner, effects);
    specialise_strides(outliner);
    choose_lanes(kernel, kernel.body, target_);
    const PrintedKernel printed = print_(std::move(kernel));

    code_.span = span;
    std::vector<Expr> words{integer(1), cast(DType::Int64, work)};
    words.insert(words.end(), lengths.begin(), lengths.end());
    if (integer_value(unit) != 1)
      words.back() = over_rounding_up(binary(Op::Max, words.back(), integer(0)), unit);
    const auto first_slot = static_cast<int>(words.size());
    shared.chunk_slots.assign(chunks.size(), -1);
    for (const abi::Parameter& parameter : printed.parameters) {
      const Expr& word = words.emplace_back(slot_for(parameter, outliner.arguments));
      const auto chunk = std::ranges::find(chunks, word);
      if (chunk != chunks.end()) shared.chunk_slots[chunk - chunks.begin()] = shared.slots;
      if (parameter.kind == abi::Parameter::Kind::Local) shared.workspace_slots.push_back(shared.slots);
      ++shared.slots;
    }
    // Only the runtime can give it memory.
    if (!shared.workspace_slots.empty())
      words[SharedKernel::kWorkWord] =
          binary(Op::Max, words[SharedKernel::kWorkWord], integer(SharedKernel::kLeastSharedWork));
    const Expr groups =
        code_.invoke({.kind = abi::HostCall::Kind::Share, .index = printed.number, .last_words = first_slot},
                     std::move(words), 1)[0];
    shared_[static_cast<int>(module_.host_calls.size()) - 1] = std::move(shared);
    if (totals.empty()) return;
    const Expr group = code_.let("group", integer(0));
    code_.while_loop(binary(Op::Less, group, groups), code_.capture([&] {
      for (std::size_t row = 0; row < totals.size(); ++row) {
        const auto& [total, op] = totals[row];
        code_.assign(
            total,
            combined(op, total,
                     code_.let("part", from_word(partial(group, totals.size(), row), element_of(total)))));
      }
      code_.assign(group, plus(group, integer(1)));
    }));
  }

  Module& module_;
  const Target& target_;
  const KernelPrinter& print_;
  ProgramDependences dependences_;
  HostCode host_;
  Builder code_;
  std::map<int, SharedKernel> shared_;
};

}  // namespace

std::map<int, SharedKernel> lower_for_native(Module& module, const Target& target,
                                             const KernelPrinter& print) {
  call_runtime_for_memory(module);
  return NativeLowering(module, target, print).run();
}

}  // namespace pyker::ir
