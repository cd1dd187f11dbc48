#include "codegen/declarations.h"

#include <algorithm>
#include <set>

#include "ir/traverse.h"

namespace pyker::codegen {
namespace {

class Placer {
 public:
  Declarations run(const ir::Block& body, const std::vector<ir::Expr>& parameters) {
    for (const ir::Expr& parameter : parameters) declared_elsewhere_.insert(parameter->id);
    visit(body);
    Declarations declarations;
    for (const auto& [id, home] : homes_) {
      if (!declared_elsewhere_.contains(id)) declarations[home.path.back().stmt].push_back(home.variable);
    }
    return declarations;
  }

 private:
  struct Step {
    const ir::Block* block;
    const ir::Stmt* stmt;
  };

  /// The way from the function's body to the statement before which the variable must be declared.
  struct Home {
    ir::Expr variable;
    std::vector<Step> path;
  };

  void visit(const ir::Block& block) {
    for (const ir::Stmt& stmt : block) {
      path_.push_back({&block, &stmt});
      if (stmt.kind == ir::Stmt::Kind::For) declared_elsewhere_.insert(stmt.targets[0]->id);
      for (const auto* exprs : {&stmt.targets, &stmt.values}) {
        for (const ir::Expr& expr : *exprs)
          ir::for_each_node(expr, [&](const ir::Expr& node) { note(node); });
      }
      visit(stmt.body);
      visit(stmt.orelse);
      path_.pop_back();
    }
  }

  void note(const ir::Expr& node) {
    if (node->kind != ir::Node::Kind::Variable) return;
    const auto found = homes_.find(node->id);
    if (found == homes_.end()) {
      homes_[node->id] = {node, path_};
      return;
    }
    std::vector<Step>& home = found->second.path;
    const auto parting =
        std::mismatch(home.begin(), home.end(), path_.begin(), path_.end(),
                      [](const Step& one, const Step& other) { return one.block == other.block; });
    home.erase(parting.first, home.end());
  }

  std::vector<Step> path_;
  std::map<int, Home> homes_;
  std::set<int> declared_elsewhere_;
};

}  // namespace

Declarations place_declarations(const ir::Block& body, const std::vector<ir::Expr>& parameters) {
  return Placer().run(body, parameters);
}

}  // namespace pyker::codegen
