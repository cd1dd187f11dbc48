#include "codegen/opencl/nested_calls.h"

#include <algorithm>

#include "codegen/opencl/struct_values.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::codegen {
namespace {

using ir::Expr;
using ir::Stmt;
using Kind = Stmt::Kind;

class Finder {
 public:
  explicit Finder(const ir::Module& module) : module_(module), reads_(ir::count_reads(module)) {
    for (const ir::Function& function : module.functions) {
      const bool has_effect = ir::any_stmt(function.body, [&](const Stmt& stmt) {
        return ir::is_write(stmt) || stmt.kind == Kind::Report || stmt.kind == Kind::While ||
               ir::is_barrier_or_fence(stmt) || (stmt.kind == Kind::Call && !is_pure_[stmt.id]);
      });
      is_pure_.push_back(!has_effect && !function.external);
    }
  }

  std::set<const Stmt*> run() {
    ir::for_each_body(module_, [&](const ir::Block& body) { visit(body); });
    return std::move(nested_);
  }

 private:
  void visit(const ir::Block& block) {
    for (std::size_t index = block.size(); index-- > 0;) {
      const Stmt& stmt = block[index];
      visit(stmt.body);
      visit(stmt.orelse);
      if (stmt.kind == Kind::Call && !stmt.targets.empty() &&
          can_nest(stmt, std::span(block).subspan(index + 1)))
        nested_.insert(&stmt);
    }
  }

  bool can_nest(const Stmt& call, std::span<const Stmt> later) const {
    if (later.empty() || reads_[call.targets[0]->id] != 1) return false;
    if (tests_success_of(later[0], call) && module_.variables[call.targets[0]->id].is_temporary) return true;
    const auto is_unnamed = [&](const Expr& target) {
      return reads_[target->id] == 1 && module_.variables[target->id].is_temporary;
    };
    if (!is_pure_[call.id] || result_forms(module_.functions[call.id]).size() != 1 ||
        !std::ranges::all_of(call.targets, is_unnamed))
      return false;
    for (const Stmt& stmt : later) {
      const auto reads_it = [&](const Expr& value) { return ir::reads(value, call.targets[0]); };
      if (std::ranges::any_of(stmt.values, reads_it)) {
        return !ir::is_loop(stmt) &&
               (call.targets.size() == 1 || place_of_run(stmt.values, call.targets).has_value());
      }
      if (!nested_.contains(&stmt) || !is_pure_[stmt.id]) break;
    }
    return false;
  }

  const ir::Module& module_;
  std::vector<int> reads_;
  std::vector<bool> is_pure_;
  std::set<const Stmt*> nested_;
};

}  // namespace

bool tests_success_of(const Stmt& test, const Stmt& call) {
  return call.kind == Kind::Call && !call.targets.empty() && test.kind == Kind::If &&
         ir::is_operation(test.values[0], abi::Op::Not) &&
         ir::same(test.values[0]->operands[0], call.targets[0]) && test.orelse.empty() &&
         test.body.size() == 1 && test.body[0].kind == Kind::Return &&
         std::ranges::all_of(test.body[0].values, ir::is_constant);
}

std::set<const Stmt*> find_nested_calls(const ir::Module& module) { return Finder(module).run(); }

}  // namespace pyker::codegen
