#include "codegen/opencl/declarations.h"

#include <algorithm>
#include <optional>
#include <set>

#include "ir/traverse.h"

namespace pyker::codegen {
namespace {

class Placer {
 public:
  explicit Placer(const ir::Module& module) : module_(module) {}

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
          ir::for_each_node(expr, [&](const ir::Expr& node) {
            const ir::Aggregate* whole = module_.aggregate_of(node);
            if (whole == nullptr) return note(node);
            for (const ir::Expr& member : whole->members) note(member);
          });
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

  const ir::Module& module_;
  std::vector<Step> path_;
  std::map<int, Home> homes_;
  std::set<int> declared_elsewhere_;
};

class UnsetReads {
 public:
  std::set<int> run(const ir::Block& body, const Declarations& declarations) {
    for (const auto& [stmt, variables] : declarations) {
      for (const ir::Expr& variable : variables) {
        if (!initialises(*stmt, variable)) watched_.insert(variable->id);
      }
    }
    if (!watched_.empty()) visit(body, std::set<int>());
    return std::move(found_);
  }

 private:
  /// The variables that are sure to be set; empty where control cannot be.
  using State = std::optional<std::set<int>>;

  static State meet(State first, const State& second) {
    if (!first) return second;
    if (second) std::erase_if(*first, [&](int id) { return !second->contains(id); });
    return first;
  }

  State visit(const ir::Block& block, State state) {
    using Kind = ir::Stmt::Kind;
    for (auto stmt = block.begin(); state && stmt != block.end(); ++stmt) {
      for (const ir::Expr& value : stmt->values) {
        ir::for_each_node(value, [&](const ir::Expr& node) {
          if (node->kind == ir::Node::Kind::Variable && watched_.contains(node->id) &&
              !state->contains(node->id))
            found_.insert(node->id);
        });
      }
      for (const ir::Expr& target : stmt->targets) {
        if (watched_.contains(target->id)) state->insert(target->id);
      }
      if (stmt->kind == Kind::If) {
        state = meet(visit(stmt->body, state), visit(stmt->orelse, state));
      } else if (stmt->kind == Kind::Scope) {
        state = visit(stmt->body, std::move(state));
        state = meet(std::move(state), std::exchange(at_labels_[stmt->id], std::nullopt));
      } else if (ir::is_loop(*stmt)) {
        visit(stmt->body, state);
      } else if (ir::is_jump(*stmt)) {
        if (stmt->kind == Kind::Leave) at_labels_[stmt->id] = meet(std::move(state), at_labels_[stmt->id]);
        return std::nullopt;
      }
    }
    return state;
  }

  std::set<int> watched_;
  std::map<int, State> at_labels_;
  std::set<int> found_;
};

}  // namespace

bool initialises(const ir::Stmt& stmt, const ir::Expr& variable) {
  return !stmt.targets.empty() && ir::same(stmt.targets[0], variable) &&
         std::ranges::none_of(stmt.values, [&](const ir::Expr& value) { return ir::reads(value, variable); });
}

std::set<int> read_before_set(const ir::Block& body, const Declarations& declarations) {
  return UnsetReads().run(body, declarations);
}

Declarations place_declarations(const ir::Module& module, const ir::Block& body,
                                const std::vector<ir::Expr>& parameters) {
  return Placer(module).run(body, parameters);
}

}  // namespace pyker::codegen
