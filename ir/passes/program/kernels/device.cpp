#include "ir/passes/program/kernels/device.h"

#include <fmt/core.h>

#include "ir/analysis/program/cost.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/kernels/cooperate.h"
#include "ir/passes/program/kernels/gpu_forms.h"
#include "ir/passes/program/kernels/host_code.h"
#include "ir/passes/program/kernels/outline.h"
#include "ir/passes/program/kernels/residency.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using abi::HostCall;
using Kind = Stmt::Kind;

/// Enough to keep any device busy, and few enough for one group to combine at once.
constexpr std::int64_t kMostParts = 1024;
constexpr std::int64_t kMostGroups = 4096;
/// A row is seldom long enough for more.
constexpr std::int64_t kItemsForRow = 128;

class DeviceLowering {
 public:
  DeviceLowering(Module& module, const DeviceTraits& device)
      : module_(module),
        device_(device),
        dependences_(module),
        residency_(module, dependences_.aliases),
        reads_(count_reads(module)),
        assignments_(count_assignments(module.body)),
        code_(module) {}

  DeviceProgram run() {
    code_.assign(passed_, integer(0));
    add(std::move(module_.body));
    module_.body = code_.finish();
    program_.words = static_cast<int>(slots_.size());
    return std::move(program_);
  }

 private:
  Expr slot_of(const Expr& variable) {
    return integer(slots_.try_emplace(variable->id, static_cast<int>(slots_.size())).first->second);
  }
  bool is_on_device(const Expr& node) const {
    return is_variable(node) && residency_.is_on_device(node->id) && !fetched_.contains(node->id);
  }
  int reads_of(int id) const { return id < std::ssize(reads_) ? reads_[id] : 1 << 20; }

  Expr fetch(const Expr& variable) {
    const Expr words = program_input(module_, abi::ProgramInput::Words);
    return from_word(code_.invoke({.kind = HostCall::Kind::Fetch}, {words, slot_of(variable)}, 1)[0],
                     element_of(variable));
  }

  /// A choice between handles, with the place of each among `handles` instead of it.
  static Expr numbered(const Expr& choice, std::vector<Expr>& handles) {
    if (choice->kind == Node::Kind::Select) {
      const Expr if_true = numbered(choice->operands[1], handles);
      return select(choice->operands[0], if_true, numbered(choice->operands[2], handles));
    }
    handles.push_back(choice);
    return integer(std::ssize(handles) - 1);
  }

  /// A kernel knows no handles, so it only says which.
  Expr choose_on_host(const Expr& choice) {
    std::vector<Expr> handles;
    const Expr number = on_host(numbered(choice, handles));
    Expr chosen = handles[0];
    for (std::int64_t place = 1; place < std::ssize(handles); ++place)
      chosen = select(binary(Op::Equal, number, integer(place)), handles[place], chosen);
    return chosen;
  }

  /// The value as the host has it, after a wait if it takes the device's memory or its numbers.
  Expr on_host(const Expr& expr) {
    Expr value = substitute(expr, fetched_);
    if (contains(value, Node::Kind::Load)) {
      const auto is_handle = [&](const Expr& each) { return dependences_.aliases.is_handle(each); };
      if (std::ranges::any_of(copied_variables(value), is_handle)) return choose_on_host(value);
      const Expr holder = module_.add_variable("value", value->type);
      residency_.put_on_device(holder->id);
      section_.push_back({Kind::Assign, code_.span, 0, {}, {holder}, {value}});
      value = holder;
    }
    return rewrite_nodes(value, [&](const Expr& node) {
      if (!is_on_device(node))
        return is_variable(node) && fetched_.contains(node->id) ? fetched_[node->id] : node;
      flush();
      remark(module_, code_.span, "The host waits here for a number from the device.");
      const Expr copy = code_.let(module_.variables[node->id].name, fetch(node));
      if (assignments_[node->id] <= 1) fetched_[node->id] = copy;
      return copy;
    });
  }

  void launch(Outliner& outliner, const SourceSpan& span, std::vector<Expr> sizes, std::int64_t local_size) {
    const auto rank = static_cast<int>(sizes.size());
    sizes.push_back(integer(local_size));
    for (const Expr& argument : outliner.arguments) sizes.push_back(to_word(argument));
    outliner.kernel.name = fmt::format("{}_{}", module_.name, program_.kernels.size());
    outliner.kernel.span = span;
    std::map<int, int> sites;
    for_each_stmt(outliner.kernel.body, [&](Stmt& stmt) {
      if (stmt.kind != Kind::Check) return;
      const auto [site, is_new] = sites.try_emplace(stmt.id, static_cast<int>(sites.size()));
      if (is_new) outliner.kernel.error_sites.push_back(module_.error_sites[stmt.id]);
      stmt.id = site->second;
    });
    code_.span = span;
    code_.invoke({.kind = HostCall::Kind::Launch, .index = static_cast<int>(program_.kernels.size())},
                 std::move(sizes), 0);
    program_.kernels.push_back({std::move(outliner.kernel), rank, !sites.empty()});
  }

  /// The position of the first variable that only the statements define.
  int first_of(const Block& block) {
    int first = dependences_.definitions.next_position();
    for_each_stmt(block, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets) {
        const int position = dependences_.definitions.position(target);
        if (position >= 0 && assignments_[target->id] == 1) first = std::min(first, position);
      }
    });
    return first;
  }

  /// The statements, after those that read the numbers which they take from the device. After a failed check
  /// those are stale, and the statements are skipped.
  Block with_device_numbers(Block block, const std::set<int>& own, bool sets_count = false) {
    rewrite_values(block, [&](const Expr& value) { return substitute(value, fetched_); });
    Builder code(module_, block.empty() ? SourceSpan() : block[0].span);
    for (const int id : Effects(module_, block).read) {
      const Expr number = variable(id, module_.variables[id].type);
      if (!own.contains(id) && is_on_device(number))
        code.assign(number, from_word(word_at(module_, slot_of(number)), element_of(number)));
    }
    Block body = code.finish();
    const bool relies_on_checks = slots_.contains(passed_->id) && (!body.empty() || sets_count);
    std::ranges::move(block, std::back_inserter(body));
    code.branch(
        relies_on_checks ? binary(Op::Equal, word_at(module_, slot_of(passed_)), passed_) : boolean(true),
        std::move(body));
    return code.finish();
  }

  /// The host has to know how much room a kernel's own arrays take.
  void fetch_sizes(const Block& block, int first) {
    for_each_stmt(block, [&](const Stmt& stmt) {
      for (const Expr& length : stmt.kind == Kind::Allocate ? lengths_of(stmt) : std::vector<Expr>())
        on_host(dependences_.definitions.upper_bound(length, first));
    });
  }

  void finish_arguments(Outliner& outliner) {
    for (Expr& argument : outliner.arguments) argument = substitute(argument, fetched_);
  }

  /// Launches the statements that have been put off, as one kernel. Unless they are a loop that is worth
  /// more, it has one work-group.
  void flush() {
    if (section_.empty()) return;
    Block section = std::exchange(section_, {});
    const SourceSpan span = section[0].span;
    const int first = first_of(section);
    const Expr groups = count_groups(section.back(), first);
    const bool has_many = integer_value(groups) != 1;
    std::map<int, int> own_reads;
    for_each_node(section, [&](const Expr& node) {
      if (is_variable(node)) ++own_reads[node->id];
    });
    std::set<int> own;
    std::vector<Expr> for_host;
    Builder before(module_, span);
    Builder after(module_, span);
    for (const auto& [id, count] : count_assignments(section)) {
      own.insert(id);
      const Expr number = variable(id, module_.variables[id].type);
      const bool comes_in = assignments_[id] > count;
      if (comes_in)
        before.assign(number, residency_.is_on_device(id)
                                  ? from_word(word_at(module_, slot_of(number)), element_of(number))
                                  : code_.let("first", number));
      if (!comes_in && reads_of(id) <= own_reads[id]) continue;
      after.store(word_at(module_, slot_of(number)), to_word(number));
      if (!residency_.is_on_device(id)) for_host.push_back(number);
    }
    const bool has_checks = contains(section, Kind::Check);
    if (has_checks) after.store(word_at(module_, slot_of(passed_)), plus(passed_, integer(1)));
    before.append(std::move(section));
    if (has_many) {
      before.check(binary(Op::Equal, word_at(module_, slot_of(gave_up_)), integer(0)), "RuntimeError",
                   "the work-groups of this loop's kernel did not all run at once");
    }
    before.append(after.finish());
    const Block body = with_device_numbers(before.finish(), own, has_checks);

    Outliner outliner(module_, dependences_, first, Effects(module_, body).assigned);
    const std::int64_t items = contains(body, Kind::Parallel) ? device_.group_size : 1;
    convert_for_groups(outliner, body, items, has_many);
    launch(outliner, span, {times(groups, integer(items))}, items > 1 ? items : 0);
    if (has_checks) code_.assign(passed_, plus(passed_, integer(1)));
    for (const Expr& number : for_host) code_.assign(number, fetch(number));
  }

  Expr count_groups(const Stmt& stmt, int first) {
    if (!is_loop(stmt) || stmt.id != Stmt::kOneKernel || !can_share_between_groups(stmt, device_))
      return integer(1);
    const Expr work = work_of_one_step(stmt, dependences_.definitions, first);
    if (any_node(work, [&](const Expr& node) { return is_on_device(node); })) return integer(1);
    // A few operations for each work-item.
    const Expr wanted =
        cast(DType::Int64,
             binary(Op::Divide, work, real(4.0 * static_cast<double>(device_.group_size), DType::Float64)));
    return code_.let("groups",
                     substitute(select(binary(Op::Less, work, real(kWorkWorthMeeting, DType::Float64)),
                                       integer(1), binary(Op::Min, wanted, integer(device_.resident_groups))),
                                fetched_));
  }

  /// With `meets`, all the work-groups run the body together. Else each runs it for itself.
  void convert_for_groups(Outliner& outliner, const Block& body, std::int64_t items, bool meets = false) {
    Module& kernel = outliner.kernel;
    if (items > 1) outliner.outer_space = Buffer::Space::Scratch;
    outliner.groups_share_scratch = meets;
    kernel.body = outliner.convert(body);
    std::optional<MeetingPlace> place;
    if (meets)
      place = {outliner.convert(word_at(module_, slot_of(arrivals_))),
               outliner.convert(word_at(module_, slot_of(gave_up_)))};
    finish_arguments(outliner);
    kernel.observes_group = items > 1;
    kernel.is_loop = items == 1;
    if (items > 1) kernel.body = cooperate(kernel, std::move(kernel.body), items, place);
    serialise_nests(kernel, kernel.body);
    lower_accumulations(kernel, kernel.body);
  }

  void add_nest_by_groups(Stmt nest, const std::vector<Expr>& lengths, int first) {
    const std::int64_t items = std::min(device_.group_size, kItemsForRow);
    Expr count = integer(1);
    for (const Expr& length : lengths) count = times(count, length);
    count = code_.let("count", count);
    const Expr groups = code_.let("groups", binary(Op::Min, count, integer(kMostGroups)));
    Builder code(module_, nest.span);
    const Expr position = module_.add_variable("position", DType::Int64);
    const std::set<int> own = Effects(module_, nest).assigned;
    code.for_loop(position, work_item(Query::GroupId, 0), count, groups, code.capture([&] {
          assign_indices(code, nest.targets, lengths, position);
          code.append(std::move(nest.body));
        }))
        .loop = {1, true};
    const Block body = with_device_numbers(code.finish(), own);
    Outliner outliner(module_, dependences_, first, Effects(module_, body).assigned);
    convert_for_groups(outliner, body, items);
    launch(outliner, nest.span, {times(groups, integer(items))}, items);
  }

  /// Puts off the second stage of the reductions, which can share a kernel with what follows.
  void add_totals(Outliner& outliner, const std::vector<std::pair<Expr, AtomicOp>>& totals,
                  const Expr& runs) {
    Module& kernel = outliner.kernel;
    const int heap = heap_of(module_, DType::Int64);
    const Expr table = module_.add_variable("parts", DType::Int64);
    code_
        .add(Kind::Allocate, {integer(std::ssize(totals) + 1), integer(2), integer(kMostParts), integer(1)},
             heap)
        .targets = {table};
    const int buffer = outliner.capture_array(table, DType::Int64, 2);
    kernel.partials = kernel.buffers[buffer].argument;
    const auto at = [&](std::int64_t row, const Expr& part) {
      return load(heap, DType::Int64, {table, integer(0), integer(row), integer(2), part, integer(1)});
    };
    const Expr part = module_.add_variable("part", DType::Int64);
    Builder code(module_, code_.span);
    for (const auto& [total, op] : totals) {
      const auto number = static_cast<int>(kernel.reductions.size());
      kernel.reductions.push_back(
          {module_.variables[total->id].name, Reduction::Kind::Fold, op, {element_of(total)}});
      const Expr own = outliner.convert(total);
      for_each_stmt(kernel.body, [&](Stmt& stmt) {
        if (stmt.kind == Kind::Accumulate && same(stmt.targets[0], own))
          stmt = {Kind::Contribute, stmt.span, number, {}, {}, stmt.values};
      });
      code.accumulate(total, op, from_word(at(number + 1, part), element_of(total)));
      // It counts as one from outside the section that it will be in.
      ++assignments_[total->id];
    }
    code.parallel({part}, {select(runs, at(0, integer(0)), integer(0))}, code.finish());
    section_.push_back(code.finish()[0]);
    reads_.resize(module_.variables.size());
  }

  void add_nest(Stmt nest) {
    const SourceSpan span = nest.span;
    const int first = dependences_.definitions.position(nest.targets[0]);
    const std::vector<Expr> lengths = transformed(
        lengths_of(nest), [&](const Expr& length) { return binary(Op::Max, on_host(length), integer(0)); });
    fetch_sizes(nest.body, first);
    const auto totals = outer_totals(nest.body);
    Effects effects(module_, nest);
    const std::set<int> own = effects.assigned;
    for (const auto& [total, op] : totals) effects.assigned.erase(total->id);
    if (!can_pass_section(effects)) flush();
    if (nest.id == Stmt::kByGroups) return add_nest_by_groups(std::move(nest), lengths, first);

    // A launch has up to three dimensions, and the first stands for all the outer axes.
    const std::size_t merged =
        lengths.size() - std::min<std::size_t>(lengths.size() - 1, abi::kMaxLaunchRank - 1);
    std::vector<Expr> sizes{integer(1)};
    for (const Expr& length : std::span(lengths).first(merged)) sizes[0] = times(sizes[0], length);
    Builder code(module_, span);
    assign_indices(code, std::span(nest.targets).first(merged), lengths, work_item(Query::GlobalId, 0));
    Expr runs = binary(Op::Greater, sizes[0], integer(0));
    for (std::size_t axis = merged; axis < lengths.size(); ++axis) {
      code.assign(nest.targets[axis], work_item(Query::GlobalId, static_cast<int>(sizes.size())));
      runs = binary(Op::And, runs, binary(Op::Greater, sizes.emplace_back(lengths[axis]), integer(0)));
    }
    code.append(std::move(nest.body));
    const Block body = with_device_numbers(code.finish(), own);
    Outliner outliner(module_, dependences_, first, Effects(module_, body).assigned);
    Module& kernel = outliner.kernel;
    kernel.body = outliner.convert(body);
    kernel.is_loop = true;
    if (!totals.empty()) add_totals(outliner, totals, code_.let("runs", runs));
    finish_arguments(outliner);
    serialise_nests(kernel, kernel.body);
    lower_accumulations(kernel, kernel.body);
    launch(outliner, span, std::move(sizes), 0);
  }

  /// Whether something with these effects may run before the statements that have been put off.
  bool can_pass_section(const Effects& effects) {
    if (section_.empty()) return true;
    const Effects earlier(module_, section_);
    const auto is_in = [](const std::set<int>& ids) { return [&ids](int id) { return ids.contains(id); }; };
    const bool touches_memory = !effects.accesses.empty() || effects.has_check || effects.has_invoke;
    return !effects.has_exit && (!touches_memory || (earlier.accesses.empty() && !earlier.has_check)) &&
           std::ranges::none_of(effects.read, is_in(earlier.assigned)) &&
           std::ranges::none_of(effects.assigned, is_in(earlier.read));
  }

  void add(Block block) {
    if (block.empty()) return;
    const Substitution outer = fetched_;
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      if (stmt.kind == Kind::Parallel) {
        add_nest(std::move(stmt));
      } else if (residency_.runs_on_device(stmt)) {
        if (contains(stmt.body, Kind::Allocate)) {
          fetch_sizes(stmt.body, first_of({stmt}));
          flush();
        }
        const bool is_alone = stmt.id == Stmt::kOneKernel && is_loop(stmt);
        if (is_alone && can_share_between_groups(stmt, device_) && contains(section_, Kind::Check)) flush();
        section_.push_back(std::move(stmt));
        // It may set numbers of the host's.
        if (is_alone) flush();
      } else {
        add_on_host(std::move(stmt));
      }
    }
    flush();
    fetched_ = outer;
  }

  void add_on_host(Stmt stmt) {
    for (Expr& value : stmt.values) value = on_host(value);
    const bool is_simple = stmt.kind == Kind::Assign || stmt.kind == Kind::Allocate;
    if (!is_simple || !can_pass_section({module_, stmt})) flush();
    for (Block* inner : {&stmt.body, &stmt.orelse}) *inner = code_.capture([&] { add(std::move(*inner)); });
    code_.append(std::move(stmt));
  }

  Module& module_;
  DeviceTraits device_;
  ProgramDependences dependences_;
  Residency residency_;
  std::vector<int> reads_;
  std::map<int, int> assignments_;
  Builder code_;
  /// Statements for the device that are not launched yet.
  Block section_;
  /// By variable: its place in the vector of numbers, and the host's copy of it.
  std::map<int, int> slots_;
  Substitution fetched_;
  /// The host's count of the sections with checks. Each one that passes them brings the device's up to it.
  const Expr passed_ = module_.add_variable("passed", DType::Int64);
  /// These only name the slots of a MeetingPlace.
  const Expr arrivals_ = module_.add_variable("arrivals", DType::Int64);
  const Expr gave_up_ = module_.add_variable("gave_up", DType::Int64);
  DeviceProgram program_;
};

}  // namespace

DeviceProgram lower_for_device(Module& module, const DeviceTraits& device) {
  DeviceProgram program = DeviceLowering(module, device).run();
  call_runtime_for_memory(module);
  return program;
}

}  // namespace pyker::ir
