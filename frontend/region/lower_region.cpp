#include "frontend/region/lower_region.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "frontend/lower/finish_kernel.h"
#include "frontend/lower/flow/statements.h"
#include "frontend/lower/values/bindings.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/region/reduction_variable.h"
#include "frontend/region/region_environment.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using SyntaxKind = syntax::Expr::Kind;
using StmtKind = syntax::Stmt::Kind;

using TermsByName = std::map<std::string, Terms>;

bool lies_in(const SourceSpan& inner, const SourceSpan& outer) {
  return inner.file == outer.file &&
         std::pair(inner.line, inner.column) >= std::pair(outer.line, outer.column) &&
         std::pair(inner.end_line, inner.end_column) <= std::pair(outer.end_line, outer.end_column);
}

std::string replaced_flag(const std::string& name) { return name + ".is_replaced"; }

class NestLowering {
 public:
  NestLowering(Environment& environment, const Outline& outline, const RegionArguments& arguments,
               const Options& options, TermsByName& terms, bool is_serial = false)
      : session_(environment, options), outline_(outline), arguments_(arguments), terms_(terms) {
    nest_.is_serial = is_serial;
  }

  bool may_need_order() const { return std::ranges::any_of(reduced_, &ReductionVariable::may_need_order); }

  /// Empty if it has met new terms, so that it must be done again.
  std::optional<Nest> run(int function, int inner_loops) {
    session_.module.files.push_back(outline_.source.module->file);
    session_.parameter_count =
        static_cast<int>(std::ranges::count(arguments_.inputs, Object::Kind::Argument, &Object::kind) +
                         std::ranges::count(arguments_.bounds, Object::Kind::Argument, &Object::kind));
    session_.region = [&](Code& code, const std::vector<Value>& given) { return step(code, given); };
    const std::vector<Value> values = starting_values();
    write_definition(inner_loops);
    session_.call_stack.emplace_back(&definition_, "");
    session_.module.body = lower_kernel_body(session_, function, definition_, values);
    if (has_new_terms() && session_.errors.empty()) return std::nullopt;
    nest_.module = finish_kernel(session_, definition_);
    nest_.module.is_loop = true;
    refuse_what_order_decides();
    explain_unset_names();
    return std::move(nest_);
  }

 private:
  syntax::Expr named(const std::string& name) const { return {SyntaxKind::Name, outline_.loop.span, name}; }

  bool has_new_terms() const { return std::ranges::any_of(reduced_, &ReductionVariable::has_new_terms); }

  Value step(Code& code, const std::vector<Value>& given) {
    const auto action = static_cast<RegionStep>(given[0].number.expr->constant.as_integer());
    if (action == RegionStep::Finish) return finish(code);
    if (action == RegionStep::IsLast) return python_bool(is_last_item());
    if (action == RegionStep::Axis) return ids_along(static_cast<int>(given.size()) - 1);
    if (action == RegionStep::Index) {
      if (!given[1].is_none()) return inner_index(code, given[1]);
      counters_.assign(given.rbegin(), given.rend() - 2);
      return outer_index(code);
    }
    const auto reduction = std::ranges::find(reduced_, given[1].object.name, &ReductionVariable::name);
    // An array's updates stay as they are written.
    if (reduction == reduced_.end()) {
      if (action != RegionStep::Term) return python_bool(ir::boolean(true));
      set_flag(code, replaced_flag(given[1].object.name));
      return given[3];
    }
    if (action == RegionStep::Term) return reduction->take(code, given[3], ir::is_true(given[2].number.expr));
    action == RegionStep::Enter ? reduction->enter_conditional(code) : reduction->leave_conditional(code);
    return python_bool(ir::boolean(true));
  }

  std::vector<Value> starting_values() {
    Code code(session_);
    code.span = outline_.loop.value.span;
    for (const Object& bound : arguments_.bounds)
      bounds_.push_back(session_.value_of(code, bound, bound.name).number.expr);
    std::vector<Value> values;
    for (const auto& [name, span] : outline_.inputs) {
      code.span = span;
      const Object& object = arguments_.inputs[values.size()];
      const bool is_unset = object.kind == Object::Kind::Unsupported && object.name.empty();
      Value& value = values.emplace_back(is_unset ? Value() : session_.value_of(code, object, name));
      const auto carried = std::ranges::find(outline_.carried, name, &Carried::name);
      if (carried != outline_.carried.end()) value = start_of(code, *carried, value);
    }
    return values;
  }

  Value start_of(Code& code, const Carried& carried, const Value& first) {
    // The updates of an array's elements are looked at with all its other accesses.
    if (first.is_array() && !carried.is_assigned) return first;
    if (carried.problem) throw CompileError({*carried.problem});
    if (first.kind == Value::Kind::Unset)
      code.refuse(fmt::format("'{}' has no value before the loop", carried.name),
                  "give it one to start from");
    if (first.is_array()) {
      if (carried.is_augmented)
        refuse(carried.span, fmt::format("'{}' is both replaced and changed in place", carried.name),
               "write all its updates alike");
      replaced_.insert(carried.name);
      return first;
    }
    if (nest_.is_serial) {
      passed_on_.push_back(&carried);
      return first;
    }
    return reduced_.emplace_back(code, carried, first, terms_[carried.name]).start(code);
  }

  void write_definition(int inner_loops) {
    const syntax::Stmt* loop = &outline_.loop;
    const SourceSpan& span = loop->span;
    definition_ = {.kind = StmtKind::FunctionDef, .span = span, .name = outline_.name};
    for (const auto& [name, place] : outline_.inputs)
      definition_.parameters.push_back({.span = place, .name = name});
    const auto add = [&](syntax::Stmt stmt) { definition_.body.push_back(std::move(stmt)); };
    std::vector<syntax::Expr> counters;
    const auto rank =
        arguments_.is_pndrange ? std::min<std::ptrdiff_t>(std::ssize(bounds_), abi::kMaxLaunchRank) : 1;
    while (nest_.is_serial && std::ssize(counters) < rank)
      counters.push_back(named(fmt::format(".iteration{}", counters.size())));
    std::vector<syntax::Stmt> iteration;
    for (int depth = 0;; ++depth, loop = loop->body.data()) {
      std::vector<syntax::Expr> operands = counters;
      operands.insert(operands.begin(), depth == 0 ? syntax::Expr{SyntaxKind::None} : loop->value);
      iteration.push_back({.kind = StmtKind::Assign,
                           .span = loop->targets[0].span,
                           .value = region_step(RegionStep::Index, std::move(operands), loop->value.span),
                           .targets = loop->targets});
      if (depth == inner_loops) break;
    }
    syntax::Expr wanted{SyntaxKind::Tuple};
    const auto add_flag = [&](const std::string& flag) {
      add({.kind = StmtKind::Assign,
           .span = span,
           .value = {SyntaxKind::False, span},
           .targets = {named(flag)}});
      wanted.operands.push_back(named(flag));
    };
    for (const ReductionVariable& reduction : reduced_) std::ranges::for_each(reduction.flags(), add_flag);
    for (const std::string& name : replaced_) add_flag(replaced_flag(name));
    // One iteration of a loop, for `continue` to end.
    iteration.push_back({.kind = StmtKind::For,
                         .span = span,
                         .value = {.kind = SyntaxKind::Tuple, .span = span, .operands = {{SyntaxKind::None}}},
                         .targets = {named(".once")},
                         .body = loop->body});
    while (!counters.empty()) {
      const syntax::Expr counter = counters.back();
      counters.pop_back();
      // The counters of the loops around it tell which axis it is.
      iteration = {{.kind = StmtKind::For,
                    .span = span,
                    .value = region_step(RegionStep::Axis, counters, span),
                    .targets = {counter},
                    .body = iteration}};
    }
    std::ranges::for_each(iteration, add);
    for_each_in_scope(definition_.body, [&](syntax::Stmt& stmt) {
      const bool assigns = stmt.kind == StmtKind::Assign || stmt.kind == StmtKind::AnnotatedAssign;
      if (!assigns || !stmt.value.present() || stmt.targets[0].kind != SyntaxKind::Name ||
          !replaced_.contains(stmt.targets[0].text))
        return;
      stmt = {.kind = StmtKind::Expression,
              .span = stmt.span,
              .value = region_call("replace", {stmt.targets[0], stmt.value}, stmt.span)};
    });
    add({.kind = StmtKind::Expression, .span = span, .value = region_step(RegionStep::Finish, {}, span)});
    // Never lowered: it keeps the names' values alive until here, even those that may be unset.
    for (const std::string& name : outline_.kept) wanted.operands.push_back(named(name));
    for (const Carried& carried : outline_.carried) {
      wanted.operands.push_back(named(carried.name));
      for (const std::string& name : carried.companions) wanted.operands.push_back(named(name));
    }
    add({.kind = StmtKind::If,
         .span = span,
         .value = {SyntaxKind::False, span},
         .body = {{.kind = StmtKind::Expression, .value = wanted}}});
    if (nest_.is_serial) {
      definition_.body = {{.kind = StmtKind::If,
                           .span = span,
                           .value = region_step(RegionStep::IsLast, {}, span),
                           .body = definition_.body}};
    }
  }

  static Value ids_along(int axis) {
    const Expr count = ir::input({abi::Input::Kind::GlobalSize, 0, axis});
    return Value::special(Special::Range, {python_int(0), python_int(count), python_int(1)});
  }

  Expr next_id() {
    if (!nest_.is_serial) return ir::work_item(ir::Query::GlobalId, axes_++);
    Expr counter = counters_.back().number.expr;
    counters_.pop_back();
    return counter;
  }

  static Value along(const Expr& id, const Expr& start, const Expr& step) {
    return python_int(ir::binary(Op::Add, ir::binary(Op::Multiply, id, step), start));
  }

  Value outer_index(Code& code) {
    if (!arguments_.is_pndrange) return along(next_id(), bounds_[0], bounds_[1]);
    const auto merged = std::max<std::ptrdiff_t>(std::ssize(bounds_) - abi::kMaxLaunchRank, 0);
    std::vector<Value> indices;
    Expr rest = next_id();
    for (std::ptrdiff_t axis = merged; axis > 0; --axis) {
      indices.insert(indices.begin(), python_int(ir::plain_binary(Op::Modulo, rest, bounds_[axis])));
      rest = code.cheap(ir::plain_binary(Op::FloorDivide, rest, bounds_[axis]), "outer");
    }
    indices.insert(indices.begin(), python_int(rest));
    while (indices.size() < bounds_.size()) indices.emplace_back(python_int(next_id()));
    return Value::tuple(std::move(indices));
  }

  Value inner_index(Code& code, const Value& range) {
    const auto is_uniform = [](const Value& part) { return part.number.expr->uniform; };
    if (!range.is_special(Special::Range) || !std::ranges::all_of(range.elements, is_uniform) ||
        axes_ == abi::kMaxLaunchRank)
      code.refuse("this loop cannot be a part of the one around it");
    nest_.inner_counts.push_back(ir::to_formula(sequence_of(code, range).count));
    return along(next_id(), range.elements[0].number.expr, range.elements[2].number.expr);
  }

  Value finish(Code& code) {
    if (has_new_terms()) return Value::none();
    Results results(code);
    for (const ReductionVariable& reduction : reduced_) reduction.finish(code, results);
    code.span = outline_.loop.span;
    for (const Carried* carried : passed_on_) {
      results.choose({carried->name}, {value_of_local(code, carried->name)}, ir::AtomicOp::Max,
                     ir::integer(0), ir::integer(0, DType::Int32), ir::boolean(true));
      for (const std::string& name : carried->companions) results.keep(name, value_of_local(code, name));
    }
    for (const std::string& name : replaced_)
      results.replace(name, value_of_local(code, replaced_flag(name)).number.expr);
    for (const std::string& name : outline_.kept) results.keep(name, value_of_local(code, name));
    nest_.results = results.finish();
    return Value::none();
  }

  void refuse_what_order_decides() const {
    const ir::Module& module = nest_.module;
    for (const ReductionVariable& reduction : reduced_) {
      const auto writes = [&](const ir::Stmt& stmt) {
        if (stmt.kind != ir::Stmt::Kind::Store && stmt.kind != ir::Stmt::Kind::Atomic) return false;
        const int buffer = stmt.values[0]->id;
        return module.buffers[buffer].space == ir::Buffer::Space::Global ||
               reduction.outlives_conditional(buffer);
      };
      ir::for_each_stmt(module.body, [&](const ir::Stmt& stmt) {
        const auto holds_it = [&](const SourceSpan& span) { return lies_in(stmt.span, span); };
        const bool is_result = stmt.kind == ir::Stmt::Kind::If;
        if (is_result || std::ranges::none_of(reduction.carried().conditional_spans, holds_it) ||
            !ir::reaches(module, {stmt}, writes))
          return;
        refuse(stmt.span,
               fmt::format(
                   "this has an effect, and whether it runs depends on '{}' and so on earlier iterations",
                   reduction.name()),
               "compute it on a line of its own, before the update");
      });
    }
  }

  /// In order, the name might have had a value from before.
  void explain_unset_names() {
    for (abi::ErrorSite& site : nest_.module.error_sites) {
      const bool is_in_loop = site.file == outline_.source.module->file->path &&
                              site.line >= outline_.loop.span.line &&
                              site.line <= outline_.loop.span.end_line;
      if (is_in_loop && site.exception == "UnboundLocalError")
        site.message += ": each iteration of a parallel loop must set it before it reads it";
    }
  }

  Session session_;
  const Outline& outline_;
  const RegionArguments& arguments_;
  TermsByName& terms_;
  syntax::Stmt definition_;
  std::vector<Expr> bounds_;
  std::vector<ReductionVariable> reduced_;
  /// The arrays that are reduced by assignment. The caller passes copies, which are changed in place.
  NameSet replaced_;
  /// In a serial nest: the numbers that would be reduced, and what stands for the ids, the next one last.
  std::vector<const Carried*> passed_on_;
  std::vector<Value> counters_;
  int axes_ = 0;
  Nest nest_;
};

}  // namespace

std::vector<Nest> lower_region(Environment& environment, int function, const Outline& outline,
                               const RegionArguments& arguments, const Options& options) {
  if (!outline.errors.empty()) throw CompileError(outline.errors);
  RegionEnvironment guarded(environment, outline);
  TermsByName terms;
  std::vector<Nest> nests;
  bool may_need_order = false;
  try {
    // Terms are only ever added, so this ends.
    while (std::ssize(nests) <= outline.inner_loops) {
      NestLowering lowering(guarded, outline, arguments, options, terms);
      if (auto nest = lowering.run(function, static_cast<int>(nests.size()))) {
        nests.push_back(std::move(*nest));
        may_need_order = lowering.may_need_order();
      }
    }
  } catch (const CompileError&) {
    if (nests.empty()) throw;
  }
  if (!may_need_order) return nests;
  try {
    nests.push_back(NestLowering(guarded, outline, arguments, options, terms, true).run(function, 0).value());
  } catch (const CompileError&) {
    // Most runs do without it.
    return nests;
  }
  return nests;
}

}  // namespace pyker::frontend
