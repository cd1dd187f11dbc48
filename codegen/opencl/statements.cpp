#include "codegen/opencl/statements.h"

#include <fmt/core.h>

#include <map>

#include "codegen/opencl/declarations.h"
#include "codegen/opencl/readable.h"
#include "ir/internal_error.h"
#include "ir/traverse.h"
#include "support/words.h"

namespace pyker::codegen {
namespace {

using abi::Op;
using ir::Expr;
using ir::Stmt;
using Kind = Stmt::Kind;

std::string fence_flags(int flags) {
  if (flags == (ir::kLocalFence | ir::kGlobalFence)) return "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";
  return flags == ir::kLocalFence    ? "CLK_LOCAL_MEM_FENCE"
         : flags == ir::kGlobalFence ? "CLK_GLOBAL_MEM_FENCE"
                                     : "0";
}

class BodyPrinter {
 public:
  BodyPrinter(const ModuleContext& context, Declarations declarations, const Results& results, Names names,
              StructValues structs)
      : context_(context),
        expressions_(context.expressions),
        declarations_(std::move(declarations)),
        results_(results),
        names_(std::move(names)),
        structs_(std::move(structs)) {
    if (context.comments != nullptr) comments_.emplace(*context.comments);
  }

  std::string run(const ir::Block& body) {
    may_be_unset_ = read_before_set(body, declarations_);
    print(body);
    return std::move(text_);
  }

 private:
  void add_lines(const std::vector<std::string>& lines) {
    for (const std::string& each : lines) text_ += std::string(4 * depth_, ' ') + each + "\n";
  }

  void line(const std::string& text) {
    add_lines(comments_ ? wrapped_code(text, 4 * depth_) : std::vector{text});
  }

  void print_comments(const Stmt& stmt) {
    if (!comments_) return;
    for (const std::string& text : comments_->up_to(stmt.span)) add_lines(wrapped_comment(text, 4 * depth_));
  }

  /// Gives the variable a name until the end of the current block, and returns its declaration.
  std::string declare(const Expr& variable) {
    const ir::Aggregate whole = whole_of(variable);
    const std::string name = in_scope_.emplace_back(names_.take(whole.form.name));
    return structs_.bind(name, whole.form, whole.members) + " " + name;
  }

  /// The variable in C that this is, or is a member of.
  ir::Aggregate whole_of(const Expr& variable) const {
    const ir::Aggregate* whole = context_.module.aggregate_of(variable);
    return whole != nullptr ? *whole
                            : ir::Aggregate{{context_.module.variables[variable->id].name}, {variable}};
  }

  /// Those that stand on the left of the statement's `=`.
  std::span<const Expr> assigned_by(const Stmt& stmt) const {
    if (stmt.kind != Kind::Call || stmt.targets.empty()) return stmt.targets;
    return std::span(stmt.targets).first(result_forms(context_.module.functions[stmt.id])[0].count_numbers());
  }

  void close_scope(std::size_t outer) {
    for (; in_scope_.size() > outer; in_scope_.pop_back()) names_.release(in_scope_.back());
  }

  void print(const ir::Block& block) {
    const std::size_t outer = in_scope_.size();
    ++depth_;
    for (const Stmt& stmt : block) {
      print_comments(stmt);
      print(stmt, declare_before(stmt));
    }
    --depth_;
    close_scope(outer);
  }

  /// Declares the variables that start at `stmt`. If it sets one of them itself, returns that declaration.
  std::string declare_before(const Stmt& stmt) {
    const auto found = declarations_.find(&stmt);
    if (found == declarations_.end()) return {};
    std::string own;
    for (const Expr& variable : found->second) {
      const ir::Aggregate whole = whole_of(variable);
      const std::vector<Expr>& members = whole.members;
      if (!ir::same(variable, members[0])) continue;
      const auto is_read = [&](const Expr& member) {
        return std::ranges::any_of(stmt.values, [&](const Expr& value) { return ir::reads(value, member); });
      };
      const auto may_be_unset = [&](const Expr& member) { return may_be_unset_.contains(member->id); };
      const bool is_set_here =
          std::ranges::equal(assigned_by(stmt), members, ir::same) &&
          std::ranges::none_of(members, is_read) &&
          (stmt.kind != Kind::Call ||
           result_forms(context_.module.functions[stmt.id])[0].fields == whole.form.fields);
      if (!is_set_here) {
        const char* zero = whole.form.is_number() ? " = 0;" : " = {0};";
        line(declare(variable) + (std::ranges::any_of(members, may_be_unset) ? zero : ";"));
      } else if (!context_.nested_calls.contains(&stmt)) {
        own = declare(variable);
      }
    }
    return own;
  }

  void print(const Stmt& stmt, const std::string& declaration) {
    const auto& values = stmt.values;
    switch (stmt.kind) {
      case Kind::Assign: return print_assignment(stmt, declaration);
      case Kind::Store: return line(expressions_.assignment(values[0], values[1]) + ";");
      case Kind::Atomic: return print_atomic(stmt, declaration);
      case Kind::If: return print_if(stmt);
      case Kind::While:
        return print_braced(fmt::format("while ({}) ", expressions_.converted(values[0])), stmt.body);
      case Kind::For: return print_for(stmt);
      case Kind::Scope:
        labels_.emplace(stmt.id, labels_.empty() ? "done" : fmt::format("done_{}", labels_.size() + 1));
        print_braced("", stmt.body);
        return line(labels_[stmt.id] + ":;");
      case Kind::Call: return print_call(stmt, declaration);
      case Kind::Return:
        if (gives_outputs(stmt)) {
          const std::vector<std::string> texts = structs_.texts_of(results_.forms, values);
          for (std::size_t index = 1; index < texts.size(); ++index)
            line(fmt::format("*{} = {};", results_.outputs[index - 1], texts[index]));
        }
        [[fallthrough]];
      default: return line(simple(stmt));
    }
  }

  bool gives_outputs(const Stmt& jump) const {
    return !jump.values.empty() && jump.values.size() > results_.forms[0].count_numbers();
  }

  void print_assignment(const Stmt& stmt, const std::string& declaration) {
    const ir::Form& form = *form_of(context_.module, stmt.targets);
    if (form.is_number() && declaration.empty())
      return line(expressions_.assignment(stmt.targets[0], stmt.values[0]) + ";");
    line(fmt::format("{} = {};", declaration.empty() ? structs_.text_of(form, stmt.targets) : declaration,
                     structs_.text_of(form, stmt.values)));
  }

  /// A statement that fits on a line with others.
  std::string simple(const Stmt& stmt) {
    switch (stmt.kind) {
      case Kind::Break: return "break;";
      case Kind::Continue: return "continue;";
      case Kind::Leave: return fmt::format("goto {};", labels_.at(stmt.id));
      case Kind::Return:
        if (stmt.values.empty()) return "return;";
        return fmt::format("return {};", structs_.texts_of({results_.forms[0]}, stmt.values)[0]);
      case Kind::Report: {
        const auto value = [&](std::size_t index) {
          return index < stmt.values.size() ? expressions_.converted(stmt.values[index]) : "0";
        };
        return fmt::format("{}({}, {}, {}, {});",
                           context_.helpers.instantiate("report_error", abi::DType::Int64),
                           context_.interface.error_slot(), stmt.id + 1, value(0), value(1));
      }
      case Kind::Barrier: return fmt::format("barrier({});", fence_flags(stmt.id));
      case Kind::Fence:
        if (stmt.id == ir::kDeviceFence) return R"(asm volatile("membar.gl;" ::: "memory");)";
        return fmt::format("mem_fence({});", fence_flags(stmt.id));
      case Kind::ReadFence: return fmt::format("read_mem_fence({});", fence_flags(stmt.id));
      case Kind::WriteFence: return fmt::format("write_mem_fence({});", fence_flags(stmt.id));
      default: throw ir::InternalError("a statement was not lowered before printing");
    }
  }

  void print_braced(const std::string& heading, const ir::Block& body) {
    line(heading + "{");
    print(body);
    line("}");
  }

  void print_if(const Stmt& stmt) {
    const std::string heading = fmt::format("if ({}) ", expressions_.converted(stmt.values[0]));
    const ir::Block& body = stmt.body;
    if (stmt.orelse.empty() && !body.empty() && ir::is_jump(body.back()) && !gives_outputs(body.back())) {
      if (body.size() == 1) return line(heading + simple(body[0]));
      if (body.size() == 2 && body[0].kind == Kind::Report) {
        const std::string check =
            fmt::format("{}{{ {} {} }}  // {}", heading, simple(body[0]), simple(body[1]),
                        context_.module.error_sites[body[0].id].exception);
        if (!comments_ || 4 * depth_ + check.size() <= kReadableWidth) return line(check);
        line(heading + "{");
        ++depth_;
        line(fmt::format("{} {}", simple(body[0]), simple(body[1])));
        const std::string remark = "  // " + context_.module.error_sites[body[0].id].exception;
        if (text_.size() - text_.rfind('\n', text_.size() - 2) - 2 + remark.size() <= kReadableWidth)
          text_.insert(text_.size() - 1, remark);
        --depth_;
        return line("}");
      }
    }
    line(heading + "{");
    print(body);
    const ir::Block* rest = &stmt.orelse;
    for (; rest->size() == 1 && rest->front().kind == Kind::If && !declarations_.contains(&rest->front());
         rest = &rest->front().orelse) {
      line(fmt::format("}} else if ({}) {{", expressions_.converted(rest->front().values[0])));
      print(rest->front().body);
    }
    if (!rest->empty()) {
      line("} else {");
      print(*rest);
    }
    line("}");
  }

  void print_for(const Stmt& stmt) {
    const Expr& counter = stmt.targets[0];
    const Expr& stop = stmt.values[1];
    const Expr& step = stmt.values[2];
    const std::size_t outer = in_scope_.size();
    const std::string declaration = declare(counter);
    const std::string& name = expressions_.variable_names[counter->id];
    const Expr goes_up = stmt.loop.direction == 0
                             ? ir::binary(Op::Greater, step, ir::integer(0, ir::element_of(step)))
                             : ir::boolean(stmt.loop.direction > 0);
    const Expr goes_on =
        ir::select(goes_up, ir::binary(Op::Less, counter, stop), ir::binary(Op::Greater, counter, stop));
    std::string advance;
    if (ir::integer_value(step) == 1 || ir::integer_value(step) == -1) {
      advance = name + (stmt.loop.direction > 0 ? "++" : "--");
    } else if (stmt.loop.plain) {
      advance = fmt::format("{} += {}", name, expressions_.converted(step));
    } else {
      advance = fmt::format("{0} = add_sat({0}, ({1})({2}))", name, type_name(step->type),
                            expressions_.converted(step));
    }
    if (stmt.loop.unroll) line("#pragma unroll");
    print_braced(fmt::format("for ({} = {}; {}; {}) ", declaration, expressions_.converted(stmt.values[0]),
                             expressions_.converted(goes_on), advance),
                 stmt.body);
    close_scope(outer);
  }

  void print_call(const Stmt& stmt, const std::string& declaration) {
    const ir::Function& function = context_.module.functions[stmt.id];
    std::vector<std::string> arguments =
        structs_.texts_of(parameter_forms(context_.module, function), stmt.values);
    const std::vector<ir::Form> results = result_forms(function);
    const std::span<const Expr> assigned = assigned_by(stmt);
    if (results.size() > 1) {
      for (const std::string& output : structs_.texts_of({results.begin() + 1, results.end()},
                                                         std::span(stmt.targets).subspan(assigned.size())))
        arguments.push_back("&" + output);
    }
    for (const Interface::Entry& entry : context_.interface.entries_for(stmt.id))
      arguments.push_back(entry.parameter.name);
    const std::string call = fmt::format("{}({})", context_.function_names[stmt.id], join(arguments));
    if (context_.nested_calls.contains(&stmt)) {
      structs_.bind(call, results[0], assigned);
    } else {
      const bool is_named = declaration.empty() && !assigned.empty();
      print_result(stmt, is_named ? structs_.text_of(results[0], assigned) : declaration, call);
    }
  }

  void print_atomic(const Stmt& stmt, const std::string& declaration) {
    const auto& values = stmt.values;
    const bool is_local = context_.module.buffers[values[0]->id].space == ir::Buffer::Space::Local;
    const std::string function =
        context_.helpers.atomic(static_cast<ir::AtomicOp>(stmt.id), ir::element_of(values[0]), is_local);
    const std::string expected = values.size() > 2 ? expressions_.converted(values[2]) + ", " : "";
    std::string address = "&" + expressions_.element(values[0]);
    // OpenCL C gives no address for a vector's component.
    if (abi::is_complex(context_.module.buffers[values[0]->id].element)) {
      address = fmt::format("(global {}*){} + {}", type_name(values[0]->type),
                            address.substr(0, address.rfind('.')), values[0]->part);
    }
    print_result(stmt, declaration,
                 fmt::format("{}({}, {}{})", function, address, expected, expressions_.converted(values[1])));
  }

  void print_result(const Stmt& stmt, const std::string& declaration, const std::string& call) {
    if (stmt.targets.empty()) return line(call + ";");
    line(fmt::format("{} = {};", declaration.empty() ? expressions_.converted(stmt.targets[0]) : declaration,
                     call));
  }

  const ModuleContext& context_;
  ExpressionPrinter& expressions_;
  Declarations declarations_;
  std::set<int> may_be_unset_;
  const Results& results_;
  Names names_;
  StructValues structs_;
  std::vector<std::string> in_scope_;
  std::map<int, std::string> labels_;
  std::optional<CommentCursor> comments_;
  std::size_t depth_ = 0;
  std::string text_;
};

}  // namespace

std::string print_body(const ModuleContext& context, const ir::Block& body,
                       const std::vector<Expr>& parameters, const Results& results, Names names,
                       StructValues structs) {
  return BodyPrinter(context, place_declarations(context.module, body, parameters), results, std::move(names),
                     std::move(structs))
      .run(body);
}

}  // namespace pyker::codegen
