#include "cli/source/loops.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "frontend/lower/locals.h"

namespace pyker::cli {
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

  /// The function's parameter or annotated local. A local that is only ever given a number has that as a
  /// default.
  std::optional<syntax::Parameter> declaration_of(const std::string& name, const Stmt& loop) const {
    const auto parameter = std::ranges::find(function_.parameters, name, &syntax::Parameter::name);
    if (parameter != function_.parameters.end())
      return syntax::Parameter{.span = parameter->span, .name = name, .annotation = parameter->annotation};
    syntax::Parameter local{.span = loop.span, .name = name};
    bool is_only_numbers = true;
    frontend::for_each_in_scope(function_.body, [&](const Stmt& stmt) {
      const bool is_in_loop = stmt.span.line >= loop.span.line && stmt.span.line <= loop.span.end_line;
      const auto bound =
          frontend::names_bound({.kind = stmt.kind, .value = stmt.value, .targets = stmt.targets});
      if (is_in_loop || std::ranges::count(bound, name) == 0) return;
      if (stmt.annotation.present()) local.annotation = stmt.annotation;
      const Expr* value = &stmt.value;
      if (value->kind == Expr::Kind::Tuple && value->operands.size() == bound.size())
        value = &value->operands[std::ranges::find(bound, name) - bound.begin()];
      is_only_numbers = is_only_numbers && stmt.kind != Stmt::Kind::For && is_number(*value);
      if (is_only_numbers) local.default_value = *value;
    });
    if (local.annotation.present()) local.default_value = {};
    const bool is_known = local.annotation.present() || (is_only_numbers && local.default_value.present());
    return is_known ? std::optional(std::move(local)) : std::nullopt;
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
    auto stand_in = std::make_shared<Stmt>(
        Stmt{.kind = Stmt::Kind::FunctionDef, .span = written.span, .name = loop.outline.name});
    for (const auto& [name, place] : loop.outline.inputs) {
      const std::optional<syntax::Parameter> declared = declaration_of(name, written);
      if (!declared) return fmt::format("'{}' is neither a parameter nor annotated", name);
      stand_in->parameters.push_back(*declared);
    }
    stand_in->body = written.body;
    const Expr count{.kind = Expr::Kind::Integer, .integer = 1};
    const Expr range{.kind = Expr::Kind::Call,
                     .operands = {{.kind = Expr::Kind::Name, .text = "range"}, count}};
    for (const Expr& counter : loop.is_pndrange ? written.targets[0].operands : written.targets)
      stand_in->body = {
          {.kind = Stmt::Kind::For, .value = range, .targets = {counter}, .body = stand_in->body}};
    loop.kernel = {loop.outline.name, environment_.add_stand_in(*stand_in, scope_), stand_in.get(), options_};
    loop.stand_in = std::move(stand_in);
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
};

}  // namespace

void note_left_out(const frontend::Outline& loop, const std::string& reason, Report& report) {
  report.add_note(fmt::format("the loop on line {} of {} is not compiled: {}", loop.loop.span.line,
                              loop.source.definition->name, reason));
}

std::vector<LoopDefinition> find_loops(FileEnvironment& environment, Report& report) {
  const SourceModule& module = environment.input();
  std::vector<LoopDefinition> loops;
  for (int position = 0; position < module.end(); ++position) {
    const Stmt& outer = module.tree->body[position];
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

}  // namespace pyker::cli
