#include "aot/source/parallel_loops.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "frontend/lower/values/locals.h"

namespace pyker::aot {
namespace {

using frontend::Object;
using syntax::Expr;
using syntax::Stmt;

constexpr abi::ArgumentType kInt{.dtype = abi::DType::Int64, .weak = true};

bool is_number(const Expr& expr) {
  if (expr.kind == Expr::Kind::Unary) return is_number(expr.operands[0]);
  return expr.kind == Expr::Kind::Integer || expr.kind == Expr::Kind::Float ||
         expr.kind == Expr::Kind::True || expr.kind == Expr::Kind::False;
}

/// `len(a)`, `a.size`, `a.shape[0]`, `a.shape` to unpack, and whole-number arithmetic on those.
bool is_size(const Expr& expr) {
  if (expr.kind == Expr::Kind::Subscript)
    return expr.operands[0].text == "shape" && is_size(expr.operands[0]) && is_number(expr.operands[1]);
  if (expr.kind == Expr::Kind::Attribute) return expr.text == "shape" || expr.text == "size";
  if (expr.kind == Expr::Kind::Call)
    return expr.operands[0].kind == Expr::Kind::Name && expr.operands[0].text == "len";
  constexpr std::array kWhole{syntax::Operator::Add, syntax::Operator::Subtract, syntax::Operator::Multiply,
                              syntax::Operator::FloorDivide};
  return expr.kind == Expr::Kind::Integer ||
         (expr.kind == Expr::Kind::Binary && std::ranges::count(kWhole, expr.ops[0]) > 0 &&
          std::ranges::all_of(expr.operands, is_size));
}

class LoopFinder {
 public:
  LoopFinder(FileEnvironment& environment, const Stmt& function, int scope, const frontend::Options& options,
             Report& report)
      : environment_(environment), function_(function), scope_(scope), options_(options), report_(report) {}

  /// `obstacle` is why none of the function's loops can be compiled, if that is so.
  void find(const std::vector<Stmt>& block, const std::string& obstacle, std::vector<LoopDefinition>& found) {
    for (const Stmt& stmt : block) {
      if (stmt.kind == Stmt::Kind::FunctionDef || stmt.kind == Stmt::Kind::ClassDef) continue;
      const bool is_loop = stmt.kind == Stmt::Kind::For && stmt.value.kind == Expr::Kind::Call;
      const std::string callee =
          is_loop ? environment_.library_name({stmt.value.operands.data(), final_scope()}) : "";
      if (callee.ends_with(".prange") || callee == "pyker.pndrange") {
        LoopDefinition loop{frontend::outline_loop({environment_.input().tree, &function_}, stmt.span.line)};
        loop.outline.name = fmt::format("{}_loop{}", function_.name, ++count_);
        loop.is_pndrange = callee == "pyker.pndrange";
        const std::string reason = obstacle.empty() ? describe(stmt, loop) : obstacle;
        reason.empty() ? found.push_back(std::move(loop)) : note_left_out(loop.outline, reason, report_);
      } else {
        find(stmt.body, obstacle, found);
      }
      for (const auto* inner : {&stmt.orelse, &stmt.clauses, &stmt.finally}) find(*inner, obstacle, found);
    }
  }

 private:
  int final_scope() { return environment_.final_scope(scope_); }

  /// What each statement outside the loop gives the name, as far as its text shows; null where it does not.
  std::vector<const Expr*> values_of(const std::string& name, const Stmt& loop, Expr& annotation) const {
    std::vector<const Expr*> values;
    frontend::for_each_in_scope(function_.body, [&](const Stmt& stmt) {
      const bool is_in_loop = stmt.span.line >= loop.span.line && stmt.span.line <= loop.span.end_line;
      const auto bound =
          frontend::names_bound({.kind = stmt.kind, .value = stmt.value, .targets = stmt.targets});
      if (is_in_loop || std::ranges::count(bound, name) == 0) return;
      if (stmt.annotation.present()) annotation = stmt.annotation;
      const Expr* value = &stmt.value;
      if (value->kind == Expr::Kind::Tuple && value->operands.size() == bound.size())
        value = &value->operands[std::ranges::find(bound, name) - bound.begin()];
      const bool is_whole_shape =
          value->kind == Expr::Kind::Attribute && value->text == "shape" && bound.size() == 1;
      values.push_back(stmt.kind == Stmt::Kind::Assign && !is_whole_shape ? value : nullptr);
    });
    return values;
  }

  /// The function's parameter or annotated local. A local that is only ever given numbers or sizes has one as
  /// a default.
  std::optional<syntax::Parameter> declaration_of(const std::string& name, const Stmt& loop) const {
    syntax::Parameter local{.span = loop.span, .name = name};
    const std::vector<const Expr*> values = values_of(name, loop, local.annotation);
    if (local.annotation.present()) return local;
    const auto parameter_named = [&](const std::string& wanted) {
      const auto found = std::ranges::find(function_.parameters, wanted, &syntax::Parameter::name);
      return found == function_.parameters.end() ? nullptr : &*found;
    };
    if (const syntax::Parameter* own = parameter_named(name)) {
      // As in `a, b = b, a`.
      const auto is_alike = [&](const Expr* value) {
        const auto* other =
            value != nullptr && value->kind == Expr::Kind::Name ? parameter_named(value->text) : nullptr;
        return other != nullptr && frontend::same_syntax(other->annotation, own->annotation);
      };
      if (!std::ranges::all_of(values, is_alike)) return std::nullopt;
      return syntax::Parameter{.span = own->span, .name = name, .annotation = own->annotation};
    }
    for (const Expr* value : values) {
      if (value == nullptr || (!is_number(*value) && !is_size(*value))) return std::nullopt;
      local.default_value = is_number(*value) ? *value : Expr{.kind = Expr::Kind::Integer, .integer = 1};
    }
    return values.empty() ? std::nullopt : std::optional(std::move(local));
  }

  /// Gives the number of counters, or 0 if the text does not show it.
  std::size_t read_bounds(const Stmt& written, LoopDefinition& loop) {
    std::vector<const Expr*> given;
    bool is_plain = true;
    for (const Expr& argument : std::span(written.value.operands).subspan(1)) {
      const bool names_bound = argument.text.empty() || argument.text == "start" || argument.text == "stop" ||
                               argument.text == "step";
      is_plain = is_plain && argument.kind != Expr::Kind::Starred &&
                 (argument.kind != Expr::Kind::Keyword || !names_bound);
      if (argument.kind != Expr::Kind::Keyword) given.push_back(&argument);
    }
    const auto passed = [&](const std::string& name) {
      loop.bounds.push_back({.kind = Object::Kind::Argument, .type = kInt, .name = "<" + name + ">"});
    };
    if (loop.is_pndrange) {
      for (std::size_t axis = 0; axis < written.targets[0].operands.size(); ++axis)
        passed(fmt::format("length{}", axis));
      return loop.bounds.size();
    }
    for (const std::size_t place : {0, 2}) {
      const bool is_given = given.size() > std::max<std::size_t>(place, 1);
      if (!is_plain || (is_given && !is_number(*given[place]))) {
        passed(place == 0 ? "start" : "step");
      } else {
        loop.bounds.push_back(
            is_given ? environment_.evaluate({given[place], scope_})
                     : Object{Object::Kind::Constant, kInt, abi::Scalar::integer(place == 0 ? 0 : 1)});
      }
    }
    return 1;
  }

  /// Returns why it cannot be compiled, if that is so.
  std::string describe(const Stmt& written, LoopDefinition& loop) {
    if (read_bounds(written, loop) == 0) return "its indices are not unpacked, as in `for i, j in`";
    auto placeholder = std::make_shared<Stmt>(
        Stmt{.kind = Stmt::Kind::FunctionDef, .span = written.span, .name = loop.outline.name});
    for (const auto& [name, place] : loop.outline.inputs) {
      const std::optional<syntax::Parameter> declared = declaration_of(name, written);
      if (!declared) return fmt::format("'{}' is neither an unchanged parameter nor annotated", name);
      placeholder->parameters.push_back(*declared);
    }
    placeholder->body = written.body;
    const Expr count{.kind = Expr::Kind::Integer, .integer = 1};
    const Expr range{.kind = Expr::Kind::Call,
                     .operands = {{.kind = Expr::Kind::Name, .text = "range"}, count}};
    for (const Expr& counter : loop.is_pndrange ? written.targets[0].operands : written.targets)
      placeholder->body = {
          {.kind = Stmt::Kind::For, .value = range, .targets = {counter}, .body = placeholder->body}};
    loop.kernel = {loop.outline.name, environment_.add_placeholder(*placeholder, scope_), placeholder.get(),
                   options_};
    loop.placeholder = std::move(placeholder);
    // Only the function itself has a use for these.
    loop.outline.kept.clear();
    loop.outline.inner_loops = 0;
    return {};
  }

  FileEnvironment& environment_;
  const Stmt& function_;
  int scope_;
  frontend::Options options_;
  Report& report_;
  int count_ = 0;
};

}  // namespace

void note_left_out(const frontend::Outline& loop, const std::string& reason, Report& report) {
  report.add_note(fmt::format("the loop on line {} of {} has no .cl file of its own: {}", loop.loop.span.line,
                              loop.source.definition->name, reason));
}

std::vector<LoopDefinition> find_loops(FileEnvironment& environment, const std::vector<std::string>& only,
                                       Report& report) {
  const SourceModule& module = environment.input();
  std::vector<LoopDefinition> loops;
  for (int position = 0; position < module.end(); ++position) {
    const Stmt& outer = module.tree->body[position];
    if (!only.empty() && std::ranges::count(only, outer.name) == 0) continue;
    for_each_statement(outer, true, [&](const Stmt& function) {
      const int scope = environment.scope_at(module, &function == &outer ? position : module.end());
      for (const Expr& decorator : function.decorators) {
        if (function.kind != Stmt::Kind::FunctionDef ||
            environment.decorator_name({&decorator, scope}) != "pyker.offload")
          continue;
        report.attempt([&] {
          const frontend::Options options =
              read_offload_options(environment, function, environment.expand_alias({&decorator, scope}));
          LoopFinder(environment, function, scope, options, report)
              .find(function.body, &function == &outer ? "" : "its function is not defined at module level",
                    loops);
        });
      }
    });
  }
  return loops;
}

}  // namespace pyker::aot
