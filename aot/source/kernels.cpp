#include "aot/source/kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "aot/source/libraries.h"
#include "frontend/syntax/parse.h"

namespace pyker::aot {
namespace {

using frontend::CompileError;
using frontend::Object;
using frontend::refuse;
using syntax::Expr;
using syntax::Stmt;

constexpr const char* kStringPath = "<bind>";

/// Moves the errors that lie inside a bind string to the place where that string stands.
[[noreturn]] void rethrow_at(const CompileError& error, const SourceSpan& place) {
  std::vector<frontend::Diagnostic> moved = error.diagnostics();
  for (frontend::Diagnostic& diagnostic : moved) {
    if (diagnostic.file == kStringPath) diagnostic = {place, diagnostic.message, diagnostic.notes};
  }
  throw CompileError(std::move(moved));
}

class DecoratorReader {
 public:
  DecoratorReader(FileEnvironment& environment, KernelDefinition& kernel)
      : environment_(environment), kernel_(kernel) {}

  void read(ScopedExpr decorator) {
    const std::string name = environment_.decorator_name(decorator);
    if (name == "pyker.task") kernel_.options.is_task = true;
    if (is_kernel_decorator(name)) decorator_ = name.substr(name.find('.') + 1);
    const Expr& call = *decorator.expression;
    if (!is_kernel_decorator(name)) {
      read_bind(call, decorator.scope);
    } else if (std::exchange(has_kernel_, true)) {
      refuse(call.span, "this function is a kernel already");
    } else if (call.kind == Expr::Kind::Call) {
      for (std::size_t index = 1; index < call.operands.size(); ++index) {
        const Expr& argument = call.operands[index];
        const bool is_the_function =
            index == 1 && argument.kind != Expr::Kind::Keyword && !is_written_with_at(call);
        if (!is_the_function) read_option(argument, decorator.scope);
      }
    }
  }

  void read_offload(ScopedExpr decorator) {
    decorator_ = "offload";
    if (decorator.expression->kind != Expr::Kind::Call) return;
    for (const Expr& argument : std::span(decorator.expression->operands).subspan(1))
      read_option(argument, decorator.scope);
  }

 private:
  bool is_written_with_at(const Expr& call) const {
    return std::ranges::any_of(kernel_.definition->decorators,
                               [&](const Expr& written) { return &written == &call; });
  }

  bool read_flag(ScopedExpr value, std::string_view complaint) {
    const Expr::Kind kind = environment_.expand_alias(value).expression->kind;
    if (kind == Expr::Kind::String) refuse(value.expression->span, std::string(complaint));
    const Object object = environment_.evaluate(value);
    if (object.kind != Object::Kind::Constant || object.constant.type() != abi::DType::Bool) {
      refuse(value.expression->span, std::string(complaint));
    }
    return object.constant.is_true();
  }

  void read_option(const Expr& argument, int scope) {
    constexpr const char* kNote = "its keywords are fastmath, boundscheck, exact_work_sizes and check_races";
    if (argument.kind != Expr::Kind::Keyword || argument.text.empty())
      refuse(argument.span, fmt::format("@{} takes only keywords", decorator_), kNote);
    const ScopedExpr value{argument.operands.data(), scope};
    const bool is_default = value.expression->kind == Expr::Kind::None;
    frontend::Options& options = kernel_.options;
    if (argument.text == "fastmath") {
      if (!is_default) options.fastmath = read_fastmath(value);
    } else if (argument.text == "boundscheck" || argument.text == "exact_work_sizes") {
      bool& flag = argument.text == "boundscheck" ? options.boundscheck : options.exact_work_sizes;
      if (!is_default) flag = read_flag(value, argument.text + " must be True or False");
    } else if (argument.text == "check_races") {
      if (!is_default) options.assumes_no_races = !read_flag(value, "check_races must be True or False");
    } else {
      refuse(argument.span, fmt::format("@{} has no option '{}'", decorator_, argument.text), kNote);
    }
  }

  frontend::FastMath read_fastmath(ScopedExpr value) {
    constexpr const char* kComplaint =
        R"(fastmath must be True, False or a set of "contract", "reassociate", "native", "single" and "wrap")";
    auto [written, scope] = environment_.expand_alias(value);
    if (written->kind == Expr::Kind::Call) {
      const std::string callee = environment_.library_name({written->operands.data(), scope});
      if (callee == "builtins.set" || callee == "builtins.frozenset") {
        if (written->operands.size() == 1) return {};
        written = &written->operands[1];
      }
    }
    if (written->kind != Expr::Kind::Set && written->kind != Expr::Kind::Tuple &&
        written->kind != Expr::Kind::List) {
      const bool all = read_flag(value, kComplaint);
      return {all, all, all, all, all};
    }
    frontend::FastMath flags;
    for (const Expr& element : written->operands) {
      const std::string word = string_of({&element, scope});
      bool* flag = word == "contract"      ? &flags.contract
                   : word == "reassociate" ? &flags.reassociate
                   : word == "native"      ? &flags.native
                   : word == "single"      ? &flags.single
                   : word == "wrap"        ? &flags.wrap
                                           : nullptr;
      if (flag == nullptr) refuse(element.span, kComplaint);
      *flag = true;
    }
    return flags;
  }

  std::string string_of(ScopedExpr value) {
    const Expr& written = *environment_.expand_alias(value).expression;
    return written.kind == Expr::Kind::String ? written.text : "";
  }

  void read_bind(const Expr& call, int scope) {
    std::array<const Expr*, 2> given{};  // The name and the value.
    const bool has_two = call.kind == Expr::Kind::Call && call.operands.size() == 3;
    for (std::size_t index = 0; has_two && index < 2; ++index) {
      const Expr& argument = call.operands[index + 1];
      if (argument.kind != Expr::Kind::Keyword) {
        given[index] = &argument;
      } else if (argument.text == "name" || argument.text == "value") {
        given[argument.text == "name" ? 0 : 1] = argument.operands.data();
      }
    }
    if (given[0] == nullptr || given[1] == nullptr) {
      refuse(call.span, "@bind takes a name and a value", "for example: @bind('global_work_size', 'a.size')");
    }
    const auto name = std::ranges::find(kWorkSizeNames, string_of({given[0], scope}));
    if (name == kWorkSizeNames.end()) {
      refuse(given[0]->span,
             "@bind can bind only 'global_work_size', 'local_work_size' and 'global_work_offset'");
    }
    std::optional<BoundSize>& size = kernel_.sizes[name - kWorkSizeNames.begin()];
    if (size) refuse(given[0]->span, fmt::format("{} is bound twice", *name));
    size = read_size({given[1], scope});
  }

  BoundSize read_size(ScopedExpr value) {
    BoundSize size{.value = value, .place = value.expression->span};
    const auto [written, scope] = environment_.expand_alias(value);
    const auto& parameters = kernel_.definition->parameters;
    if (written->kind == Expr::Kind::String) {
      size = size_from_text(kernel_, written->text, size.place);
      for (const auto& [name, meaning] : {std::pair{"round_up", "pyker.round_up"}, {"pk", "pyker"}}) {
        if (std::ranges::count(size.parameters, name) != 0 || environment_.lookup(kernel_.function, name))
          continue;
        size.constants.push_back({name, {.kind = Object::Kind::Library, .name = meaning}});
      }
    } else if (written->kind == Expr::Kind::Lambda) {
      size.value = {written->operands.data(), environment_.final_scope(scope)};
      for (const syntax::Parameter& parameter : written->parameters) {
        if (std::ranges::count(parameters, parameter.name, &syntax::Parameter::name) != 0) {
          size.parameters.push_back(parameter.name);
        } else if (parameter.default_value.present()) {
          size.constants.push_back(
              {parameter.name, environment_.evaluate({&parameter.default_value, scope})});
        } else {
          refuse(parameter.span, fmt::format("'{}' is not a parameter of {}", parameter.name, kernel_.name));
        }
      }
    } else {
      environment_.refuse_user_calls(value);
      if (const auto object = environment_.resolve(value); object && object->kind == Object::Kind::Function) {
        refuse(size.place, "this function would have to be run",
               "bind a lambda or an expression string instead");
      }
    }
    return size;
  }

  FileEnvironment& environment_;
  KernelDefinition& kernel_;
  bool has_kernel_ = false;
  std::string decorator_;
};

/// Whether the binding makes a kernel, as opposed to being another name for one.
bool makes_kernel(FileEnvironment& environment, const std::string& name, const Binding& binding) {
  const int scope = environment.scope_at(environment.input(), binding.position);
  const auto is_kernel = [&](ScopedExpr decorator) {
    return is_kernel_decorator(environment.decorator_name(decorator));
  };
  if (binding.kind == Binding::Kind::Function) {
    return std::ranges::any_of(binding.statement->decorators, [&](const Expr& each) {
      return is_kernel({&each, scope});
    });
  }
  if (binding.kind != Binding::Kind::Value || binding.value->kind != Expr::Kind::Call) return false;
  // `fast = kernel(fastmath=True)` is a decorator.
  const std::vector<Expr>& parts = binding.value->operands;
  if (parts.size() == 1 || parts[1].kind == Expr::Kind::Keyword) return false;
  if (is_kernel({binding.value, scope})) return true;
  const Object result =
      *environment.lookup(environment.scope_at(environment.input(), binding.position + 1), name);
  return result.kind == Object::Kind::Function &&
         std::ranges::any_of(environment.decorators(result.handle), is_kernel);
}

bool needs_live_object(std::string_view decorator) {
  return decorator == "pyker.jit" || decorator == "pyker.offload" || decorator == "pyker.vectorize";
}

template <typename Test>
bool has_decorator(FileEnvironment& environment, const Stmt& definition, int scope, const Test& test) {
  return definition.kind == Stmt::Kind::FunctionDef &&
         std::ranges::any_of(definition.decorators, [&](const Expr& each) {
           return test(environment.decorator_name({&each, scope}));
         });
}

}  // namespace

std::vector<std::pair<std::string, SourceSpan>> find_live_globals(FileEnvironment& environment) {
  const SourceModule& module = environment.input();
  std::vector<std::pair<std::string, SourceSpan>> found;
  for (const auto& [name, history] : module.bindings.by_name()) {
    const Binding& binding = history.back();
    const int scope = environment.scope_at(module, binding.position);
    const auto is_compiled_method = [&](const Stmt& member) {
      return has_decorator(environment, member, scope, needs_live_object) ||
             has_decorator(environment, member, scope, is_kernel_decorator);
    };
    bool is_live = binding.kind == Binding::Kind::Class
                       ? std::ranges::any_of(binding.statement->body, is_compiled_method)
                       : binding.kind == Binding::Kind::Function &&
                             has_decorator(environment, *binding.statement, scope, needs_live_object);
    for (const Expr* call = binding.value; call != nullptr && call->kind == Expr::Kind::Call;
         call = call->operands.data())
      is_live = is_live || needs_live_object(environment.decorator_name({call, scope}));
    if (is_live) found.emplace_back(name, binding.statement->span);
  }
  return found;
}

void report_left_out(FileEnvironment& environment, const std::vector<KernelDefinition>& kernels,
                     Report& report) {
  const SourceModule& module = environment.input();
  std::set<const Stmt*> used;
  for (const KernelDefinition& kernel : kernels) {
    used.insert({kernel.definition, module.bindings.by_name().at(kernel.name).back().statement});
  }
  for (int position = 0; position < module.end(); ++position) {
    const Stmt& outer = module.tree->body[position];
    for (const Stmt& member : outer.body) {
      if (outer.kind == Stmt::Kind::ClassDef) used.insert(&member);
    }
    for_each_statement(outer, true, [&](const Stmt& statement) {
      if (used.contains(&statement)) return;
      const bool is_global = &statement == &outer;
      const int scope = environment.scope_at(module, is_global ? position : module.end());
      const bool is_kernel = has_decorator(environment, statement, scope, is_kernel_decorator);
      const auto is_whole = [](std::string_view name) {
        return name == "pyker.jit" || name == "pyker.offload";
      };
      const auto is_bind = [](std::string_view name) { return name == "pyker.bind"; };
      if (!is_global && (is_kernel || has_decorator(environment, statement, scope, is_whole))) {
        report.add_errors(
            {{statement.span,
              fmt::format("'{}' is not defined at module level, so only running the file would make it",
                          statement.name),
              {"run the file with --import, or name the kernels that you want with --only"}}});
      } else if (is_kernel || has_decorator(environment, statement, scope, is_bind)) {
        report.add_note(fmt::format("{} (line {}) is not compiled: {}", statement.name, statement.span.line,
                                    is_kernel ? "its name is bound again" : "it has @bind but no @kernel"));
      }
    });
  }
}

std::vector<KernelDefinition> find_kernels(FileEnvironment& environment) {
  const SourceModule& module = environment.input();
  std::vector<std::pair<const Binding*, std::string>> candidates;
  for (const auto& [name, history] : module.bindings.by_name()) {
    if (makes_kernel(environment, name, history.back())) candidates.emplace_back(&history.back(), name);
  }
  std::ranges::stable_sort(candidates, {}, [](const auto& candidate) { return candidate.first->position; });

  std::vector<KernelDefinition> kernels;
  for (const auto& [binding, name] : candidates) {
    KernelDefinition& kernel = kernels.emplace_back(KernelDefinition{name});
    Report& report = kernel.errors;
    const Object object = *environment.lookup(environment.scope_at(module, binding->position + 1), name);
    if (object.kind != Object::Kind::Function) {
      report.add_errors({{binding->statement->span,
                          fmt::format("the kernel '{}' is {}", name, object.name),
                          {object.note}}});
      continue;
    }
    kernel.function = object.handle;
    kernel.definition = environment.source(object.handle, {}).definition;
    DecoratorReader reader(environment, kernel);
    for (const ScopedExpr& decorator : environment.decorators(object.handle)) {
      report.attempt([&] { reader.read(decorator); });
    }
    for (const std::optional<BoundSize>& size : kernel.sizes) {
      if (size && kernel.options.is_task)
        report.add_errors(
            {{size->place, "a task runs once, so it has no work sizes", {"remove @bind, or use @kernel"}}});
    }
  }
  return kernels;
}

frontend::Options read_offload_options(FileEnvironment& environment, const Stmt& function,
                                       ScopedExpr decorator) {
  KernelDefinition kernel{.definition = &function};
  DecoratorReader(environment, kernel).read_offload(decorator);
  kernel.options.exact_work_sizes = false;
  return kernel.options;
}

BoundSize size_from_text(const KernelDefinition& kernel, const std::string& text, const SourceSpan& place) {
  BoundSize size{.place = place};
  try {
    size.parsed_string = syntax::parse_expression(kStringPath, text);
  } catch (const CompileError& error) {
    rethrow_at(error, place);
  }
  size.value = {&size.parsed_string->body[0].value, kernel.function};
  for (const syntax::Parameter& parameter : kernel.definition->parameters)
    size.parameters.push_back(parameter.name);
  return size;
}

void lower_bound_sizes(frontend::Environment& environment, const KernelDefinition& kernel,
                       const std::vector<Object>& arguments, abi::Specialisation& result) {
  const std::array outputs{&result.global_work_size, &result.local_work_size, &result.global_work_offset};
  if (kernel.options.is_task) {
    result.global_work_size = {{.constant = abi::Scalar::integer(1)}};
    return;
  }
  Report errors;
  for (std::size_t which = 0; which < outputs.size(); ++which) {
    if (!kernel.sizes[which]) continue;
    const BoundSize& size = *kernel.sizes[which];
    std::vector<frontend::NamedObject> locals = size.constants;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const std::string& name = kernel.definition->parameters[index].name;
      if (std::ranges::count(size.parameters, name) != 0) locals.push_back({name, arguments[index]});
    }
    errors.attempt([&] {
      std::vector<abi::Formula>& formulas = *outputs[which];
      try {
        formulas = frontend::lower_work_sizes(environment, size.value.scope, *size.value.expression, locals);
      } catch (const CompileError& error) {
        rethrow_at(error, size.place);
      }
      const std::size_t rank = result.global_work_size.size();
      if (rank != 0 && formulas.size() != rank) {
        refuse(size.place,
               fmt::format("{} and global_work_size must have the same number of dimensions, not {} and {}",
                           kWorkSizeNames[which], formulas.size(), rank));
      }
      const int least = outputs[which] == &result.local_work_size ? 1 : 0;
      for (const abi::Formula& formula : formulas) {
        if (formula.kind != abi::Formula::Kind::Constant || formula.constant.as_integer() >= least) continue;
        refuse(size.place, fmt::format("{} must be at least {}", kWorkSizeNames[which], least));
      }
    });
  }
  errors.throw_errors();
}

}  // namespace pyker::aot
