#include "frontend/lower/flow/statements.h"

#include <algorithm>
#include <tuple>

#include "frontend/limits.h"
#include "frontend/lower/budget.h"
#include "frontend/lower/device_log.h"
#include "frontend/lower/flow/body.h"
#include "frontend/lower/flow/exceptions.h"
#include "frontend/lower/flow/imports.h"
#include "frontend/lower/hidden_arguments.h"
#include "frontend/lower/numbers/numba_rules.h"
#include "frontend/lower/unsupported.h"
#include "frontend/lower/values/aggregates.h"
#include "frontend/lower/values/assignments.h"
#include "frontend/lower/values/join.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/program/host_calls.h"
#include "ir/traverse.h"

namespace pyker::frontend {

using Kind = syntax::Stmt::Kind;
using IrKind = ir::Stmt::Kind;

namespace {

/// A helper that is called twice reports its errors twice, so repeats are left out.
void add_error(std::vector<Diagnostic>& errors, const Diagnostic& error) {
  constexpr std::size_t kMostErrors = 1000;
  const auto key = [](const Diagnostic& each) {
    return std::tie(each.line, each.column, each.file, each.message);
  };
  if (std::ranges::any_of(errors, [&](const Diagnostic& each) { return key(each) == key(error); })) return;
  errors.push_back(error);
  if (errors.size() < kMostErrors) return;
  errors.back().notes.emplace_back("there are too many errors to go on");
  throw LimitError(errors);
}

/// Whether it is `with np.errstate(...)`, and asks for no error. There are no floating-point warnings anyway.
bool only_silences_warnings(Expressions& expressions, const syntax::Stmt& with) {
  using Form = syntax::Expr::Kind;
  const syntax::Expr& context = with.targets[0];
  const auto is_quiet = [](const syntax::Expr& argument) {
    return argument.kind == Form::Keyword && argument.operands[0].kind == Form::String &&
           (argument.operands[0].text == "ignore" || argument.operands[0].text == "warn");
  };
  return with.targets.size() == 2 && !with.targets[1].present() && context.kind == Form::Call &&
         std::all_of(context.operands.begin() + 1, context.operands.end(), is_quiet) &&
         expressions.lower(context.operands[0]).is_library("numpy.errstate");
}

}  // namespace

Body::Body(Session& session, int handle, const syntax::Stmt& definition,
           const std::vector<std::string>& captured, bool is_kernel)
    : session_(session),
      handle_(handle),
      definition_(definition),
      is_kernel_(is_kernel),
      locals_(session.locals_of(definition, captured)),
      expressions_(session, handle, locals_),
      code_(expressions_.code),
      bindings_(expressions_.bindings) {}

LoweredFunction Body::run(const std::vector<Value>& arguments, const std::vector<std::size_t>& lent,
                          const SourceSpan& call) {
  lent_ = lent;
  LoweredFunction lowered{
      {.name = definition_.name, .span = code_.is_prelude ? SourceSpan() : definition_.span}};
  code_.span = code_.is_prelude ? call : definition_.span;
  for (std::size_t local = 0; local < arguments.size(); ++local) {
    bindings_.alias(
        local, map_leaves(arguments[local], [&](const Expr& leaf, const std::string& suffix) {
          if (leaf->uniform || (is_kernel_ && code_.is_in_program())) return leaf;
          return lowered.function.parameters.emplace_back(bindings_.variable_for(local, suffix, leaf->type));
        }));
    Aggregates(code_, arguments[local]).declare(bindings_.get(local), locals_.name(local));
  }
  lower(definition_.body);
  if (reachable_) add_return(Value::none());
  lowered.changed = hand_back();
  lowered.result = finish_returns(lowered.function);
  lowered.function.body = fill_placeholders(code_.finish());
  require_passing_checks(code_, lowered.function.body);
  return lowered;
}

/// Until it is filled, a placeholder is a scope with a negative label.
int Body::add_placeholder() {
  placeholders_.emplace_back();
  code_.scope(-static_cast<int>(placeholders_.size()), {});
  return static_cast<int>(placeholders_.size()) - 1;
}

ir::Block Body::fill_placeholders(ir::Block block) {
  ir::Builder filled(session_.module);
  for (ir::Stmt& stmt : block) {
    if (stmt.kind == IrKind::Scope && stmt.id < 0) {
      filled.append(std::move(placeholders_[-stmt.id - 1]));
      continue;
    }
    stmt.body = fill_placeholders(std::move(stmt.body));
    stmt.orelse = fill_placeholders(std::move(stmt.orelse));
    filled.append(std::move(stmt));
  }
  return filled.finish();
}

void Body::end_path(std::vector<Edge>& edges) {
  if (reachable_) edges.push_back({bindings_.state, add_placeholder()});
  reachable_ = false;
}

void Body::meet(const std::vector<Edge>& edges, const LocalSet& live, const State* also) {
  reachable_ = !edges.empty();
  if (!reachable_) return;
  std::vector<const State*> states;
  states.reserve(edges.size() + 1);
  for (const Edge& edge : edges) states.push_back(&edge.state);
  if (also != nullptr) states.push_back(also);
  std::vector<ir::Block> copies;
  bindings_.state = bindings_.merge(states, &live, copies);
  for (std::size_t index = 0; index < edges.size(); ++index)
    placeholders_[edges[index].placeholder] = std::move(copies[index]);
}

void Body::add_return(Value value) {
  std::vector<Value> lent;
  for (const std::size_t local : lent_) {
    std::vector<std::size_t> reading{local};
    expressions_.capture(lent.emplace_back(bindings_.get(local)), reading);
    expressions_.release(lent.back());
  }
  expressions_.release(value);
  returns_.push_back({std::move(value), std::move(lent), add_placeholder(), code_.span});
  reachable_ = false;
}

std::vector<std::size_t> Body::hand_back() {
  std::vector<std::size_t> changed;
  for (std::size_t index = 0; index < lent_.size() && !returns_.empty(); ++index) {
    if (!expressions_.assigned.contains(lent_[index])) continue;
    for (Return& each : returns_) {
      if (changed.empty()) each.value = Value::tuple({each.value});
      each.value.elements.push_back(each.lent[index]);
    }
    changed.push_back(lent_[index]);
  }
  return changed;
}

Value Body::finish_returns(ir::Function& function) {
  if (is_kernel_) {
    for (const Return& each : returns_) {
      code_.span = each.span;
      placeholders_[each.placeholder] = code_.capture([&] {
        if (!each.value.is_none())
          attempt([&] { (code_.is_in_program() ? return_from_program : send_result)(code_, each.value); });
        code_.add(IrKind::Return);
      });
    }
  }
  if (is_kernel_ || returns_.empty())
    return Value::of_kind(is_kernel_ ? Value::Kind::Unset : Value::Kind::Undefined);
  std::vector<Value> values;
  values.reserve(returns_.size());
  for (const Return& each : returns_) values.push_back(each.value);
  std::vector<ir::Substitution> by_path(values.size());
  const Combine as_result = [&](const std::vector<Expr>& leaves, const std::string&) {
    Expr placeholder = session_.module.add_variable("result", leaves.front()->type);
    for (std::size_t path = 0; path < leaves.size(); ++path) by_path[path][placeholder->id] = leaves[path];
    return placeholder;
  };
  const Value joined = join(values, as_result);
  Aggregates aggregates(code_, joined);
  std::vector<Expr> results;
  Value result = map_leaves(joined, [&](const Expr& leaf, const std::string&) {
    const bool is_member = aggregates.next_is_member();
    if (!leaf->uniform) return results.emplace_back(leaf);
    return is_member ? results.emplace_back(as_result(std::vector(values.size(), leaf), "")) : leaf;
  });
  function.result_forms = aggregates.result_forms(result);
  for (const Expr& each : results) function.results.push_back(each->type);
  for (std::size_t path = 0; path < returns_.size(); ++path) {
    placeholders_[returns_[path].placeholder] = code_.capture([&] {
      const AtSpan at(code_, returns_[path].span);
      ir::Stmt& stmt = code_.add(IrKind::Return);
      for (const Expr& each : results) stmt.values.push_back(ir::substitute(each, by_path[path]));
    });
  }
  return result;
}

bool Body::attempt(const Action& lower) {
  try {
    lower();
    return true;
  } catch (const LimitError&) {
    throw;
  } catch (const CompileError& error) {
    for (const Diagnostic& each : error.diagnostics()) add_error(session_.errors, each);
  } catch (const AlreadyReported&) {
    return false;
  }
  return false;
}

Expr Body::test(const syntax::Expr& expr) {
  Expr condition;
  if (attempt([&] {
        condition = follows_numba(code_) ? specialised_test(code_, numba_condition(expressions_, expr))
                                         : specialised_test(code_, expressions_.condition(expr));
      }))
    return condition;
  mark_failed({.kind = Kind::Expression, .value = expr});
  return session_.module.add_variable("unknown", DType::Bool);
}

void Body::mark_failed(const syntax::Stmt& stmt) {
  for (const std::size_t local : locals_.bound_by(stmt))
    bindings_.alias(local, Value::of_kind(Value::Kind::Failed));
}

void Body::lower(const std::vector<syntax::Stmt>& block) {
  for (auto stmt = block.begin(); reachable_ && stmt != block.end(); ++stmt) {
    const AtSpan at(code_, stmt->span);
    take_steps(code_);
    if (!attempt([&] { lower(*stmt); })) mark_failed(*stmt);
  }
}

void Body::lower(const syntax::Stmt& stmt) {
  switch (stmt.kind) {
    case Kind::Pass: return;
    case Kind::Expression:
      // A function that always raises gives Undefined.
      if (stmt.value.kind != syntax::Expr::Kind::String)
        reachable_ = expressions_.lower(stmt.value).kind != Value::Kind::Undefined;
      return;
    case Kind::Assign:
    case Kind::AnnotatedAssign:
    case Kind::AugmentedAssign: reachable_ = lower_assignment(expressions_, stmt); return;
    case Kind::If: return lower_if(stmt);
    case Kind::While: return lower_while(stmt);
    case Kind::For: return lower_for(stmt);
    case Kind::Break: return lower_break();
    case Kind::Continue: return lower_continue();
    case Kind::Return: return lower_return(stmt);
    case Kind::FunctionDef: return lower_definition(stmt);
    case Kind::Assert:
      if (runs_asserts()) lower_assert(expressions_, stmt);
      return;
    case Kind::Raise:
      lower_raise(expressions_, stmt);
      reachable_ = false;
      return;
    case Kind::Global: {
      // A name that the function binds counts as a local.
      const auto is_bound = [&](const syntax::Expr& name) { return locals_.find(name.text).has_value(); };
      if (!code_.is_in_program() || std::ranges::any_of(stmt.targets, is_bound)) refuse_unsupported(stmt);
      return;
    }
    case Kind::Delete:
      for (const syntax::Expr& target : stmt.targets) {
        const auto local = target.kind == syntax::Expr::Kind::Name ? locals_.find(target.text) : std::nullopt;
        if (!code_.is_in_program() || !local) refuse_unsupported(stmt);
        bindings_.alias(*local, Value::of_kind(Value::Kind::Unset));
      }
      return;
    case Kind::Import:
    case Kind::ImportFrom: return lower_import(expressions_, stmt);
    case Kind::With:
      if (!code_.is_in_program() || !only_silences_warnings(expressions_, stmt)) refuse_unsupported(stmt);
      return lower(stmt.body);
    default: refuse_unsupported(stmt);
  }
}

void Body::lower_return(const syntax::Stmt& stmt) {
  reachable_ = false;
  // The name ends here, so an instance that only it refers to is the caller's to change.
  const auto path =
      stmt.value.kind == syntax::Expr::Kind::Name ? expressions_.field_path(stmt.value) : std::nullopt;
  const bool hands_over =
      path && std::ranges::count(lent_, path->local) == 0 &&
      !any_part(bindings_.get(path->local), [](const Value& part) { return part.definition != nullptr; });
  Value value = hands_over ? bindings_.get(path->local) : expressions_.lower(stmt.value);
  if (is_kernel_ && !value.is_none() && !session_.options.is_task && !code_.is_in_program()) {
    code_.refuse("a kernel cannot return a value",
                 "pass an array and store the result in it, or use @pk.task");
  }
  if (any_part(value, is_iterator) && definition_.name != "<genexpr>")
    code_.refuse("a kernel cannot return an iterator", "return a tuple(...) of it");
  add_return(std::move(value));
}

bool Body::runs_asserts() const {
  const auto debug = code_.is_prelude ? std::nullopt : session_.environment.lookup(handle_, "__debug__");
  return !debug || debug->kind != Object::Kind::Constant || debug->constant.is_true();
}

void Body::lower_if(const syntax::Stmt& stmt) {
  const Expr condition = test(stmt.value);
  if (ir::is_constant(condition)) return lower(ir::is_true(condition) ? stmt.body : stmt.orelse);
  const State before = bindings_.state;
  std::vector<Edge> ends;
  const auto side = [&](const std::vector<syntax::Stmt>& block) {
    return code_.capture([&] {
      bindings_.state = before;
      reachable_ = true;
      lower(block);
      end_path(ends);
    });
  };
  ir::Block if_true = side(stmt.body);
  code_.branch(condition, std::move(if_true), side(stmt.orelse));
  meet(ends, locals_.live_after(stmt));
}

void Body::lower_definition(const syntax::Stmt& stmt) {
  const std::vector<Value> decorators = expressions_.lower_all(stmt.decorators);
  Value function = expressions_.closure(stmt);
  for (auto decorator = decorators.rbegin(); decorator != decorators.rend(); ++decorator)
    function = call_value(code_, *decorator, {{function}});
  expressions_.bind(*locals_.find(stmt.name), std::move(function));
}

LoweredFunction lower_function(Session& session, const Value& function, const syntax::Stmt& definition,
                               const std::vector<Value>& arguments, const std::vector<std::size_t>& lent,
                               const SourceSpan& call) {
  const int handle = function.object.handle;
  LoweredFunction lowered =
      Body(session, handle, definition, function.fields, false).run(arguments, lent, call);
  const bool is_short = lowered.function.body.size() <= 2;
  const bool loops =
      std::ranges::any_of(arguments, [](const Value& argument) { return any_part(argument, is_iterator); });
  if (session.options.keeps_structure && !arguments.empty() && arguments[0].has_class() &&
      !definition.parameters.empty() && definition.parameters[0].name == "self")
    lowered.function.name.insert(0, arguments[0].object.name + "_");
  lowered.function.is_inline =
      definition.name.starts_with('<') || (handle == kPrelude && (is_short || loops));
  return lowered;
}

ir::Block lower_kernel_body(Session& session, int handle, const syntax::Stmt& definition,
                            const std::vector<Value>& arguments, const SourceSpan& call) {
  return Body(session, handle, definition, {}, true).run(arguments, {}, call).function.body;
}

}  // namespace pyker::frontend
