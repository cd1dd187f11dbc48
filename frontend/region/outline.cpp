#include "frontend/region/outline.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/lower/desugar.h"
#include "frontend/lower/values/locals.h"

namespace pyker::frontend {
namespace {

using syntax::Expr;
using syntax::Stmt;

NameSet bound_in(const std::vector<Stmt>& block) {
  const std::vector<std::string> names = names_bound_in(block);
  return {names.begin(), names.end()};
}

NameSet targets_of(const Stmt& loop) {
  return bound_in({{.kind = Stmt::Kind::For, .targets = loop.targets}});
}

/// "self.total"; empty unless the expression is a name or a chain of attributes of one.
std::string path_of(const Expr& expr) {
  if (expr.kind == Expr::Kind::Name) return expr.text;
  const std::string holder = expr.kind == Expr::Kind::Attribute ? path_of(expr.operands[0]) : "";
  return holder.empty() ? "" : holder + "." + expr.text;
}

/// `visit` returns whether to go on inside the expression.
template <typename Visit>
void visit_expr(Expr& expr, Visit&& visit) {
  if (!visit(expr)) return;
  for (Expr& operand : expr.operands) visit_expr(operand, visit);
}

template <typename Visit>
void visit_exprs(std::vector<Stmt>& block, Visit&& visit) {
  for (Stmt& stmt : block) {
    visit_expr(stmt.value, visit);
    for (Expr& target : stmt.targets) visit_expr(target, visit);
    visit_exprs(stmt.body, visit);
    visit_exprs(stmt.orelse, visit);
  }
}

/// The first statement that leaves the loop around `block`, or null.
const Stmt* exit_from(const std::vector<Stmt>& block, bool is_in_inner_loop = false) {
  for (const Stmt& stmt : block) {
    if (stmt.kind == Stmt::Kind::Return || (stmt.kind == Stmt::Kind::Break && !is_in_inner_loop))
      return &stmt;
    if (stmt.kind == Stmt::Kind::FunctionDef) continue;
    const bool is_loop = stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::While;
    if (const Stmt* found = exit_from(stmt.body, is_in_inner_loop || is_loop)) return found;
    if (const Stmt* found = exit_from(stmt.orelse, is_in_inner_loop)) return found;
  }
  return nullptr;
}

/// Cython's `with gil:` means nothing to Python.
void open_gil_block(Stmt& stmt) {
  if (stmt.kind != Stmt::Kind::With || stmt.targets.size() != 2 || stmt.targets[1].present()) return;
  if (stmt.targets[0].text != "gil" && stmt.targets[0].text != "nogil") return;
  stmt.kind = Stmt::Kind::If;
  stmt.value = {.kind = Expr::Kind::Compare,
                .span = stmt.span,
                .ops = {syntax::Operator::IsNot},
                .operands = {expecting(stmt.targets[0], "cython.nogil"), {.kind = Expr::Kind::None}}};
  stmt.targets.clear();
}

/// `a, b = a + x, b + y` becomes two statements, if the first changes nothing that the second reads.
void split_assignments(std::vector<Stmt>& block) {
  std::vector<Stmt> output;
  for (Stmt& stmt : block) {
    if (stmt.kind != Stmt::Kind::FunctionDef) split_assignments(stmt.body);
    split_assignments(stmt.orelse);
    const auto& values = stmt.value.operands;
    bool splits = stmt.kind == Stmt::Kind::Assign && stmt.targets.size() == 1 &&
                  stmt.targets[0].kind == Expr::Kind::Tuple && stmt.value.kind == Expr::Kind::Tuple &&
                  stmt.targets[0].operands.size() == values.size();
    for (std::size_t place = 0; splits && place < values.size(); ++place) {
      const Expr& target = stmt.targets[0].operands[place];
      const auto reads_it = [&](const Expr& value) { return mentions(value, target.text); };
      splits = target.kind == Expr::Kind::Name && reads_it(values[place]) &&
               std::ranges::count_if(values, reads_it) == 1 && values[place].kind != Expr::Kind::Starred;
    }
    for (std::size_t place = 0; splits && place < values.size(); ++place) {
      output.push_back({.kind = Stmt::Kind::Assign,
                        .span = stmt.span,
                        .value = values[place],
                        .targets = {stmt.targets[0].operands[place]}});
    }
    if (!splits) output.push_back(std::move(stmt));
  }
  block = std::move(output);
}

bool defines_function(std::vector<Stmt>& block) {
  bool found = false;
  for_each_in_scope(block, [&](const Stmt& stmt) { found = found || stmt.kind == Stmt::Kind::FunctionDef; });
  visit_exprs(block, [&](const Expr& expr) { return !(found = found || expr.kind == Expr::Kind::Lambda); });
  return found;
}

/// Whether computing it once is as good as doing so in each iteration.
bool is_invariant(const Expr& expr, const NameSet& bound) {
  if (expr.kind == Expr::Kind::Name) return !bound.contains(expr.text);
  if (expr.kind == Expr::Kind::Call) {
    constexpr std::array kPure{"range", "prange", "len", "min", "max", "int"};
    if (std::ranges::count(kPure, expr.operands[0].text) == 0) return false;
  }
  return expr.kind != Expr::Kind::Named && std::ranges::all_of(expr.operands, [&](const Expr& operand) {
           return is_invariant(operand, bound);
         });
}

int count_inner_loops(const Stmt& loop, const NameSet& bound, NameSet counters) {
  counters.merge(targets_of(loop));
  if (loop.body.size() != 1 || loop.body[0].kind != Stmt::Kind::For) return 0;
  const Stmt& inner = loop.body[0];
  const auto is_counter = [&](const std::string& name) { return counters.contains(name); };
  const bool joins = inner.orelse.empty() && exit_from(inner.body) == nullptr &&
                     inner.value.kind == Expr::Kind::Call && is_invariant(inner.value, bound) &&
                     std::ranges::none_of(bound_in(loop.body), is_counter);
  return joins ? 1 + count_inner_loops(inner, bound, std::move(counters)) : 0;
}

Diagnostic second_carried_value(const Carried& best, const std::string& other) {
  return {
      best.span,
      fmt::format("'{}' builds on its value from each earlier best '{}', so it depends on the iterations "
                  "before this one",
                  other, best.name),
      {"np.maximum.accumulate and np.minimum.accumulate give each best so far; or use range for this loop"}};
}

class Outliner {
 public:
  Outliner(const FunctionSource& source, const Stmt& loop)
      : function_(*source.definition),
        original_(loop),
        result_{source, fmt::format("{}_line{}", function_.name, loop.span.line), loop} {}

  Outline run() {
    result_.loop.orelse.clear();
    try {
      simplify();
    } catch (const CompileError& error) {
      result_.errors = error.diagnostics();
    }
    refuse_exits();
    name_attributes();
    // A function could read a name with no mention of it where it is called.
    if (!defines_function(body())) split_assignments(body());
    sort_names();
    return std::move(result_);
  }

 private:
  std::vector<Stmt>& body() { return result_.loop.body; }

  void simplify() {
    for_each_in_scope(body(), open_gil_block);
    const Stmt holder{.kind = Stmt::Kind::FunctionDef, .span = original_.span, .body = body()};
    if (needs_desugaring(holder)) body() = desugar(holder).body;
  }

  void refuse_exits() {
    if (const Stmt* exit = exit_from(body())) {
      result_.errors.push_back(
          {exit->span,
           "a parallel loop cannot end early, since later iterations may have run already",
           {"reduce to what you are looking for, as in first = min(first, i), and act on it after the "
            "loop"}});
    }
    visit_expr(result_.loop.targets[0], [&](const Expr& part) {
      if (part.kind == Expr::Kind::Subscript || part.kind == Expr::Kind::Attribute)
        result_.errors.push_back({part.span, "the variable of a parallel loop must be a plain name"});
      return true;
    });
  }

  void name_attributes() {
    const NameSet bound = bound_in({result_.loop});
    const auto root_of = [](const std::string& path) { return path.substr(0, path.find('.')); };
    for_each_in_scope(body(), [&](Stmt& stmt) {
      if (stmt.kind < Stmt::Kind::Assign || stmt.kind > Stmt::Kind::AnnotatedAssign) return;
      for (Expr& target : stmt.targets) {
        visit_expr(target, [&](const Expr& part) {
          const std::string path = part.kind == Expr::Kind::Attribute ? path_of(part) : "";
          if (!path.empty() && !bound.contains(root_of(path))) paths_.insert(path);
          return part.kind == Expr::Kind::Tuple || part.kind == Expr::Kind::List;
        });
      }
    });
    for (const std::string& path : paths_) result_.shared_attributes.insert(path.substr(path.rfind('.') + 1));
    const auto refuse_holder = [&](const Expr& expr) {
      const std::string holder = path_of(expr);
      const auto path = paths_.lower_bound(holder + ".");
      if (holder.empty() || path == paths_.end() || !path->starts_with(holder + ".")) return;
      result_.errors.push_back(
          {expr.span,
           fmt::format("the loop assigns to '{}', so it cannot hand '{}' on", *path, holder),
           {"use a local name in the loop, and assign to the attribute after it"}});
    };
    visit_exprs(body(), [&](Expr& expr) {
      const std::string path = path_of(expr);
      if (expr.kind == Expr::Kind::Call && expr.operands[0].kind == Expr::Kind::Attribute)
        refuse_holder(expr.operands[0].operands[0]);
      refuse_holder(expr);
      if (path.empty()) return true;
      for (Expr* part = &expr; part->kind == Expr::Kind::Attribute; part = part->operands.data()) {
        if (!paths_.contains(path_of(*part))) continue;
        *part = {.kind = Expr::Kind::Name, .span = part->span, .text = path_of(*part)};
        break;
      }
      return false;
    });
  }

  void sort_names() {
    const NameSet assigned = bound_in(body());
    const NameSet counters = targets_of(result_.loop);
    NameSet bound = assigned;
    bound.insert(counters.begin(), counters.end());
    NameSet undecided = assigned;
    std::erase_if(undecided, [&](const std::string& name) { return counters.contains(name); });
    const NameReads carried = read_before_assigned(body(), undecided);

    const Locals locals(function_, {});
    const NameSet outside = declared_outside(function_);
    for (const auto& [name, span] : names_read(body())) {
      const bool is_local = locals.find(name) && !outside.contains(name);
      if (carried.contains(name) || (is_local && !bound.contains(name)))
        result_.inputs.emplace_back(name, span);
    }
    NameSet privates = assigned;
    for (const auto& [name, span] : carried) {
      privates.erase(name);
      for (const std::string& companion :
           result_.carried.emplace_back(classify_carried(name, span, body())).companions)
        privates.erase(companion);
    }
    LaterUse later = later_use(function_, original_, bound);
    for (Carried& each : result_.carried) {
      for (const std::string& name : each.companions) {
        if (!each.problem && carried.contains(name)) each.problem = second_carried_value(each, name);
      }
      for (const std::string& name : each.conditional_names) {
        if (!each.problem && later.read.contains(name)) each.problem = set_by_order(each, name);
      }
    }
    for (const std::string& name : privates) {
      if (later.read.contains(name) || paths_.contains(name)) result_.kept.push_back(name);
    }
    result_.shared_names = std::move(later.shared);
    result_.inner_loops = count_inner_loops(result_.loop, bound, {});
  }

  const Stmt& function_;
  const Stmt& original_;
  Outline result_;
  NameSet paths_;
};

}  // namespace

Outline outline_loop(const FunctionSource& source, int line) {
  const Stmt* loop = nullptr;
  for_each_in_scope(source.definition->body, [&](const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::For && stmt.span.line == line) loop = &stmt;
  });
  if (loop == nullptr)
    refuse(source.definition->span, fmt::format("this function has no loop on line {}", line));
  return Outliner(source, *loop).run();
}

}  // namespace pyker::frontend
