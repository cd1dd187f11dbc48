#include "codegen/opencl/fewer_statements.h"

#include <algorithm>

#include "codegen/opencl/nested_calls.h"
#include "codegen/opencl/struct_values.h"
#include "ir/analysis/usage.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::codegen {
namespace {

using ir::Block;
using ir::Expr;
using ir::Stmt;
using Kind = Stmt::Kind;

template <typename Visit>
void for_each_block(ir::Module& module, Visit&& visit) {
  ir::for_each_body(module, [&](Block& body) {
    visit(body);
    ir::for_each_stmt(body, [&](Stmt& stmt) {
      visit(stmt.body);
      visit(stmt.orelse);
    });
  });
}

bool reads(const Stmt& stmt, const Expr& variable) {
  return std::ranges::any_of(stmt.values, [&](const Expr& value) { return ir::reads(value, variable); });
}

bool is_load_of(const Expr& node, int buffer) {
  return node->kind == ir::Node::Kind::Load && node->id == buffer;
}

/// Whether the loop does nothing but copy one private array to another that is just as long.
bool copies_array(const ir::Module& module, const Stmt& loop) {
  if (loop.kind != Kind::For || loop.body.size() != 1 || loop.body[0].kind != Kind::Store ||
      ir::integer_value(loop.values[0]) != 0 || ir::integer_value(loop.values[2]) != 1)
    return false;
  return std::ranges::all_of(loop.body[0].values, [&](const Expr& element) {
    if (element->kind != ir::Node::Kind::Load) return false;
    const ir::Buffer& buffer = module.buffers[element->id];
    return buffer.space == ir::Buffer::Space::Private && ir::same(buffer.length, loop.values[1]) &&
           buffer.element == ir::element_of(element) && ir::same(ir::address_of(element), loop.targets[0]);
  });
}

/// Makes the stores that fill the source of the copy at `end` fill its target, if nothing could tell.
bool redirect_stores(Block& block, std::size_t end, int uses_of_source) {
  const int target = block[end].body[0].values[0]->id;
  const int source = block[end].body[0].values[1]->id;
  std::vector<Expr*> elements;
  while (std::ssize(elements) + 1 < uses_of_source) {
    if (end == 0) return false;
    Stmt& stmt = block[--end];
    const Block alone{stmt};
    const auto hides_a_use = [](const Stmt& each) {
      return each.kind == Kind::Call || (ir::is_jump(each) && each.kind != Kind::Return);
    };
    if (ir::any_stmt(alone, hides_a_use) ||
        ir::any_node(alone, [&](const Expr& node) { return is_load_of(node, target); }))
      return false;
    if (stmt.kind == Kind::Store && stmt.values[0]->id == source) elements.push_back(stmt.values.data());
  }
  for (Expr* element : elements) *element = ir::load(target, (*element)->type, (*element)->operands);
  return true;
}

/// So many statements ahead are looked at, which keeps the time linear.
constexpr std::size_t kWindow = 64;

bool is_replaced_unread(const Expr& variable, std::span<const Stmt> later) {
  for (const Stmt& stmt : later.first(std::min(later.size(), kWindow))) {
    if (stmt.kind != Kind::Assign || reads(stmt, variable)) break;
    if (ir::same(stmt.targets[0], variable)) return true;
  }
  return false;
}

/// If `copy` sets a temporary, or a second variable of one name, that only the next statements read, and
/// while the source stays as it is, they read that instead.
bool bypass(const ir::Module& module, const Stmt& copy, std::span<Stmt> later, std::vector<int>& all_reads) {
  const Expr& target = copy.targets[0];
  const Expr& source = copy.values[0];
  if (source->kind != ir::Node::Kind::Variable) return false;
  const ir::Variable& copied = module.variables[target->id];
  if (!copied.is_temporary && (copied.name != module.variables[source->id].name || copied.aggregate >= 0))
    return false;
  int unseen = all_reads[target->id];
  std::vector<Stmt*> readers;
  bool has_changed = false;
  const auto visit = [&](Stmt& stmt) {
    for (const Expr& value : stmt.values)
      ir::for_each_node(value, [&](const Expr& node) { unseen -= ir::same(node, target) ? 1 : 0; });
    if (reads(stmt, target)) readers.push_back(&stmt);
    has_changed = has_changed || std::ranges::any_of(stmt.targets, [&](const Expr& each) {
                    return ir::same(each, source) || ir::same(each, target);
                  });
  };
  for (Stmt& stmt : later.first(std::min(later.size(), kWindow))) {
    visit(stmt);
    ir::for_each_stmt(stmt.body, visit);
    ir::for_each_stmt(stmt.orelse, visit);
    if (has_changed || unseen <= 0) break;
  }
  if (has_changed || unseen != 0) return false;
  for (Stmt* reader : readers) {
    for (Expr& value : reader->values) value = ir::substitute(value, {{target->id, source}});
  }
  all_reads[source->id] += all_reads[target->id] - 1;
  return true;
}

class StructAssigner {
 public:
  explicit StructAssigner(ir::Module& module) : module_(module), reads_(ir::count_reads(module)) {}

  void run() {
    for (const ir::Function& function : module_.functions) dissolve_mixed_aggregates(function.parameters);
    ir::for_each_stmt(module_, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Call) group_results(stmt);
    });
    for_each_block(module_, [&](Block& block) { block = shortened(std::move(block)); });
  }

 private:
  /// A struct is one parameter, or has no part in any.
  void dissolve_mixed_aggregates(const std::vector<Expr>& parameters) {
    for (const Expr& parameter : parameters) {
      const ir::Aggregate* whole = module_.aggregate_of(parameter);
      if (whole == nullptr || place_of_run(parameters, whole->members)) continue;
      for (const Expr& member : whole->members) module_.variables[member->id].aggregate = -1;
    }
  }

  void group_results(const Stmt& call) {
    const ir::Function& function = module_.functions[call.id];
    auto first = call.targets.begin();
    for (ir::Form form : function.result_forms) {
      const auto end = first + static_cast<std::ptrdiff_t>(form.count_numbers());
      form.name = function.name + "_result";
      if (!form.is_number() && module_.aggregate_of(*first) == nullptr)
        module_.add_aggregate(form, {first, end});
      first = end;
    }
  }

  Block shortened(Block block) const {
    Block output;
    for (std::span<Stmt> rest = block; !rest.empty();) {
      const std::size_t count = count_members_set(rest);
      Stmt stmt = std::move(rest[0]);
      for (const Stmt& next : rest.subspan(1, count - 1)) {
        stmt.targets.push_back(next.targets[0]);
        stmt.values.push_back(next.values[0]);
      }
      rest = rest.subspan(count);
      while (!output.empty() && absorb(output.back(), stmt)) output.pop_back();
      if (!send_result_straight(output, stmt)) output.push_back(std::move(stmt));
    }
    return output;
  }

  /// How many of the first statements set one struct, and could do so at once. It is at least 1.
  std::size_t count_members_set(std::span<const Stmt> statements) const {
    std::vector<Expr> targets;
    std::size_t count = 1;
    for (const Stmt& stmt : statements) {
      if (stmt.kind != Kind::Assign || module_.aggregate_of(stmt.targets[0]) == nullptr ||
          module_.aggregate_of(stmt.targets[0]) != module_.aggregate_of(statements[0].targets[0]) ||
          std::ranges::any_of(targets, [&](const Expr& target) { return reads(stmt, target); }))
        break;
      targets.push_back(stmt.targets[0]);
      if (form_of(module_, targets) != nullptr) count = targets.size();
    }
    return count;
  }

  /// Makes `next` do the work of the assignment before it, if that only sets a stand-in.
  bool absorb(const Stmt& first, Stmt& next) const {
    if (first.kind != Kind::Assign || next.kind != Kind::Assign) return false;
    const Expr& target = first.targets[0];
    if (first.targets.size() > 1 || reads_[target->id] != 1 || !reads(next, target) ||
        module_.aggregate_of(target) != nullptr)
      return false;
    const std::string& name = module_.variables[target->id].name;
    const Expr& value = first.values[0];
    if (next.targets.size() == 1 || !name.starts_with("next_")) return false;
    for (Expr& each : next.values) each = ir::substitute(each, {{target->id, value}});
    return true;
  }

  /// Whether `copy` only takes a result of the call that `output` ends with, which now sets its targets
  /// instead.
  bool send_result_straight(Block& output, const Stmt& copy) const {
    const std::size_t size = output.size();
    const bool is_tested = size > 1 && tests_success_of(output[size - 1], output[size - 2]);
    if (size == 0 || copy.kind != Kind::Assign) return false;
    Stmt& call = output[size - (is_tested ? 2 : 1)];
    const ir::Form* wanted = form_of(module_, copy.targets);
    const auto is_spare = [&](const Expr& value) {
      return value->kind == ir::Node::Kind::Variable && reads_[value->id] == 1;
    };
    if (call.kind != Kind::Call || !std::ranges::all_of(copy.values, is_spare) ||
        std::ranges::find_first_of(call.targets, copy.targets, ir::same) != call.targets.end() ||
        (wanted->is_number() && module_.aggregate_of(copy.targets[0]) != nullptr))
      return false;
    std::span<Expr> rest = call.targets;
    for (const ir::Form& form : result_forms(module_.functions[call.id])) {
      const std::span<Expr> own = rest.first(form.count_numbers());
      rest = rest.subspan(own.size());
      if (!std::ranges::equal(own, copy.values, ir::same) || form.type != wanted->type ||
          form.fields != wanted->fields)
        continue;
      std::ranges::copy(copy.targets, own.begin());
      return true;
    }
    return false;
  }

  ir::Module& module_;
  std::vector<int> reads_;
};

}  // namespace

void inline_wrappers(ir::Module& module) {
  constexpr int kMostStatements = 8;
  std::vector<int> calls(module.functions.size());
  ir::for_each_stmt(module, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Call) ++calls[stmt.id];
  });
  for (std::size_t id = 0; id < calls.size(); ++id) {
    ir::Function& function = module.functions[id];
    int count = 0;
    ir::for_each_stmt(function.body, [&](const Stmt&) { ++count; });
    const bool passes_on = calls[id] == 1 && ir::contains(function.body, Kind::Call);
    function.is_inline = function.span.file == nullptr && (count <= kMostStatements || passes_on) &&
                         !ir::any_stmt(function.body, ir::is_loop);
  }
  ir::inline_marked_calls(module);
}

void drop_needless_copies(ir::Module& module) {
  std::vector<int> all_reads = ir::count_reads(module);
  for_each_block(module, [&](Block& block) {
    for (std::size_t index = block.size(); index-- > 0;) {
      const std::span<Stmt> rest = std::span(block).subspan(index + 1);
      const Stmt& stmt = block[index];
      if (stmt.kind == Kind::Assign &&
          (is_replaced_unread(stmt.targets[0], rest) || bypass(module, stmt, rest, all_reads)))
        block.erase(block.begin() + static_cast<std::ptrdiff_t>(index));
    }
  });
}

void build_arrays_in_place(ir::Module& module) {
  std::vector<int> uses(module.buffers.size());
  ir::for_each_node(module, [&](const Expr& node) {
    if (node->kind == ir::Node::Kind::Load) ++uses[node->id];
  });
  for_each_block(module, [&](Block& block) {
    for (std::size_t index = block.size(); index-- > 0;) {
      if (!copies_array(module, block[index])) continue;
      const std::vector<Expr> sides = block[index].body[0].values;
      if (sides[0]->type != sides[1]->type || !redirect_stores(block, index, uses[sides[1]->id])) continue;
      uses[sides[0]->id] += uses[sides[1]->id] - 2;
      block.erase(block.begin() + static_cast<std::ptrdiff_t>(index));
    }
  });
}

void assign_whole_structs(ir::Module& module) { StructAssigner(module).run(); }

}  // namespace pyker::codegen
