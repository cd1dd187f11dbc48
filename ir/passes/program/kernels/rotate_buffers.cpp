#include "ir/passes/program/kernels/rotate_buffers.h"

#include "ir/analysis/program/cost.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

constexpr std::size_t kMostArrays = 32;
constexpr std::size_t kMostChoices = 6;
constexpr std::int64_t kNoArray = -1;

class BufferRotation {
 public:
  BufferRotation(Module& module, const Stmt& loop, int first, ProgramDependences& dependences)
      : module_(module), code_(module, loop.span), loop_(loop), first_(first), dependences_(dependences) {}

  Block run(const IdSet& live) {
    if (!find_names(loop_.body, false, false)) return {};
    for (auto& [id, name] : names_) {
      name.is_carried = dependences_.definitions.position(name.handle) < first_ && live.contains(id);
      if (name.is_carried) name.choices.insert(add_array(code_.let(module_.variables[id].name, name.handle)));
      if (dependences_.definitions.position(name.handle) < first_)
        code_.assign(name.number, integer(name.is_carried ? *name.choices.begin() : kNoArray));
    }
    Block start;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Allocate && copies_.contains(stmt.targets[0]->id)) add_spares(stmt, start);
    });
    for (const Expr& handle : fixed_) name_for(handle).choices = {add_array(handle)};
    for (auto& [id, name] : names_) {
      for (const int reached : reached_from(id))
        names_.at(reached).choices.insert(name.choices.begin(), name.choices.end());
    }
    const auto has_too_many = [](const auto& entry) { return entry.second.choices.size() > kMostChoices; };
    if (arrays_.size() > kMostArrays || std::ranges::any_of(names_, has_too_many)) return {};
    for (const Expr& handle : fixed_)
      code_.assign(name_for(handle).number, integer(*name_for(handle).choices.begin()));

    Stmt whole = loop_;
    whole.id = Stmt::kOneKernel;
    rewrite_stmts(module_, whole.body,
                  [&](Builder& code, Stmt&& stmt) { add_by_numbers(code, std::move(stmt)); });
    whole.body.insert(whole.body.begin(), start.begin(), start.end());
    code_.append(std::move(whole));
    for (const auto& [id, name] : names_) {
      if (name.is_carried) code_.assign(name.handle, chosen(name, integer(0), std::identity()));
    }
    return code_.finish();
  }

 private:
  /// A handle that the loop copies from or to.
  struct Name {
    Expr handle;
    Expr number;
    /// The numbers of the arrays that it may hold.
    std::set<std::int64_t> choices;
    bool is_carried = false;
  };

  Name& name_for(const Expr& handle) {
    Name& name = names_[handle->id];
    if (!name.handle) name = {handle, module_.add_variable("which", DType::Int64)};
    return name;
  }

  std::int64_t add_array(const Expr& handle) {
    arrays_.push_back(handle);
    return std::ssize(arrays_) - 1;
  }

  /// Gives false if an array that gets a second name may be made twice in an iteration, or changes its size.
  bool find_names(const Block& block, bool is_in_loop, bool is_in_nest) {
    Definitions& definitions = dependences_.definitions;
    for (const Stmt& stmt : block) {
      const auto varies = [&](const Expr& length) { return definitions.varies_from(length, first_); };
      if (stmt.kind == Kind::Allocate) {
        if (is_in_loop || std::ranges::any_of(stmt.values, varies)) unsteady_.insert(stmt.targets[0]->id);
        const auto is_bounded = [&](const Expr& length) {
          return bool(definitions.upper_bound(length, first_));
        };
        if (!std::ranges::all_of(stmt.values, is_bounded)) return false;
      } else if (!stmt.targets.empty() && dependences_.aliases.is_handle(stmt.targets[0])) {
        if (is_in_nest || !note_copy(stmt)) return false;
      }
      const bool is_nest = is_in_nest || stmt.kind == Kind::Parallel;
      if (!find_names(stmt.body, is_in_loop || is_any_loop(stmt), is_nest) ||
          !find_names(stmt.orelse, is_in_loop, is_nest))
        return false;
    }
    return true;
  }

  bool note_copy(const Stmt& assignment) {
    const Expr& target = assignment.targets[0];
    name_for(target);
    assigned_.insert(target->id);
    std::erase_if(fixed_, std::bind_front(same, target));
    for (const Expr& source : copied_variables(assignment.values[0])) {
      if (unsteady_.contains(source->id)) return false;
      if (!dependences_.aliases.is_handle(source)) continue;
      const bool is_first_copy = !copies_.contains(source->id);
      copies_.emplace(source->id, target->id);
      if (is_first_copy && !assigned_.contains(source->id) &&
          dependences_.definitions.position(source) < first_)
        fixed_.push_back(source);
    }
    return true;
  }

  std::set<int> reached_from(int id) const {
    std::set<int> reached;
    for (std::vector<int> waiting{id}; !waiting.empty();) {
      const auto [begin, end] = copies_.equal_range(waiting.back());
      waiting.pop_back();
      for (auto copy = begin; copy != end; ++copy) {
        if (reached.insert(copy->second).second) waiting.push_back(copy->second);
      }
    }
    return reached;
  }

  /// One more than the names that carry such arrays. Each iteration starts by taking one that is free.
  void add_spares(const Stmt& allocation, Block& start) {
    std::vector<Expr> holders;
    for (const int id : reached_from(allocation.targets[0]->id)) {
      if (names_.at(id).is_carried) holders.push_back(names_.at(id).number);
    }
    Name& name = name_for(allocation.targets[0]);
    const auto before = [&](const Expr& length) {
      return binary(Op::Max, dependences_.definitions.before(length, first_), integer(0));
    };
    Expr free;
    for (std::size_t count = 0; count <= holders.size(); ++count) {
      const Expr spare = module_.add_variable("spare", DType::Int64);
      code_.add(Kind::Allocate, transformed(allocation.values, before), allocation.id).targets = {spare};
      const Expr number = integer(*name.choices.insert(add_array(spare)).first);
      Expr is_held = boolean(false);
      for (const Expr& holder : holders) is_held = binary(Op::Or, is_held, binary(Op::Equal, holder, number));
      free = free ? select(is_held, free, number) : number;
    }
    start.push_back({Kind::Assign, loop_.span, 0, {}, {name.number}, {free}});
  }

  /// What `use` makes of the handle that the name holds.
  template <typename Use>
  Expr chosen(const Name& name, Expr otherwise, const Use& use) const {
    for (const std::int64_t choice : name.choices)
      otherwise = select(binary(Op::Equal, name.number, integer(choice)), use(arrays_[choice]), otherwise);
    return otherwise;
  }

  const Name* name_in(const Expr& element) const {
    const auto found = element->kind == Node::Kind::Load ? names_.find(handle_of(element)->id) : names_.end();
    return found == names_.end() ? nullptr : &found->second;
  }

  Expr with_chosen_loads(const Expr& value) const {
    return rewrite_nodes(value, [&](const Expr& node) {
      const Name* name = name_in(node);
      if (name == nullptr) return node;
      return chosen(*name, cast(element_of(node), integer(0)), std::bind_front(with_handle, node));
    });
  }

  Expr number_of(const Expr& handle) const {
    if (handle->kind == Node::Kind::Select)
      return select(with_chosen_loads(handle->operands[0]), number_of(handle->operands[1]),
                    number_of(handle->operands[2]));
    return is_variable(handle) && names_.contains(handle->id) ? names_.at(handle->id).number
                                                              : integer(kNoArray);
  }

  void add_by_numbers(Builder& code, Stmt stmt) const {
    if (!stmt.targets.empty() && names_.contains(stmt.targets[0]->id)) {
      if (stmt.kind == Kind::Assign)
        code.assign(names_.at(stmt.targets[0]->id).number, number_of(stmt.values[0]));
      return;
    }
    const auto convert = [&](const Expr& value) { return with_chosen_loads(value); };
    const Expr element = is_write(stmt) ? map_operands(stmt.values[0], convert) : nullptr;
    stmt.values = transformed(stmt.values, convert);
    if (element) stmt.values[0] = element;
    const Name* name = element ? name_in(element) : nullptr;
    if (name == nullptr) return code.append(std::move(stmt));
    stmt.values[1] = code.let("value", stmt.values[1]);
    for (const std::int64_t choice : name->choices) {
      stmt.values[0] = with_handle(element, arrays_[choice]);
      code.branch(binary(Op::Equal, name->number, integer(choice)), {stmt});
    }
  }

  Module& module_;
  Builder code_;
  const Stmt& loop_;
  int first_;
  ProgramDependences& dependences_;
  /// These are all by the ids of handles.
  std::map<int, Name> names_;
  std::multimap<int, int> copies_;
  std::set<int> assigned_;
  std::set<int> unsteady_;
  /// The handles from before the loop that it only copies.
  std::vector<Expr> fixed_;
  /// By their numbers.
  std::vector<Expr> arrays_;
};

}  // namespace

Block rotate_buffers(Module& module, const Stmt& loop, int first, const IdSet& live,
                     ProgramDependences& dependences) {
  return BufferRotation(module, loop, first, dependences).run(live);
}

}  // namespace pyker::ir
