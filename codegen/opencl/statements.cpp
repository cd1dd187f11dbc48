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
  BodyPrinter(const ModuleContext& context, Declarations declarations,
              const std::vector<std::string>& outputs, Names names)
      : context_(context),
        expressions_(context.expressions),
        declarations_(std::move(declarations)),
        outputs_(outputs),
        names_(std::move(names)) {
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
    const std::string name = names_.take(context_.module.variables[variable->id].name);
    expressions_.variable_names[variable->id] = in_scope_.emplace_back(name);
    return type_name(variable->type) + " " + name;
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
      if (initialises(stmt, variable)) {
        own = declare(variable);
      } else {
        line(declare(variable) + (may_be_unset_.contains(variable->id) ? " = 0;" : ";"));
      }
    }
    return own;
  }

  void print(const Stmt& stmt, const std::string& declaration) {
    const auto& values = stmt.values;
    switch (stmt.kind) {
      case Kind::Assign:
        return line(declaration.empty()
                        ? expressions_.assignment(stmt.targets[0], values[0]) + ";"
                        : fmt::format("{} = {};", declaration, expressions_.converted(values[0])));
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
        for (std::size_t index = 1; index < values.size(); ++index) {
          line(fmt::format("*{} = {};", outputs_[index - 1], expressions_.converted(values[index])));
        }
        [[fallthrough]];
      default: return line(simple(stmt));
    }
  }

  /// A statement that fits on a line with others.
  std::string simple(const Stmt& stmt) {
    switch (stmt.kind) {
      case Kind::Break: return "break;";
      case Kind::Continue: return "continue;";
      case Kind::Leave: return fmt::format("goto {};", labels_.at(stmt.id));
      case Kind::Return:
        return stmt.values.empty() ? "return;"
                                   : fmt::format("return {};", expressions_.converted(stmt.values[0]));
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
    if (stmt.orelse.empty() && !body.empty() && ir::is_jump(body.back()) && body.back().values.size() <= 1) {
      if (body.size() == 1) return line(heading + simple(body[0]));
      if (body.size() == 2 && body[0].kind == Kind::Report) {
        const std::string check =
            fmt::format("{}{{ {} {} }}  // {}", heading, simple(body[0]), simple(body[1]),
                        context_.module.error_sites[body[0].id].exception);
        if (!comments_ || 4 * depth_ + check.size() <= kReadableWidth) return line(check);
        line(heading + "{");
        ++depth_;
        add_lines({"// " + context_.module.error_sites[body[0].id].exception});
        for (const Stmt& each : body) line(simple(each));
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
    std::vector<std::string> arguments =
        ir::transformed(stmt.values, [&](const Expr& value) { return expressions_.converted(value); });
    for (std::size_t index = 1; index < stmt.targets.size(); ++index)
      arguments.push_back("&" + expressions_.converted(stmt.targets[index]));
    for (const Interface::Entry& entry : context_.interface.entries_for(stmt.id))
      arguments.push_back(entry.parameter.name);
    print_result(stmt, declaration, fmt::format("{}({})", context_.function_names[stmt.id], join(arguments)));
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
  const std::vector<std::string>& outputs_;
  Names names_;
  std::vector<std::string> in_scope_;
  std::map<int, std::string> labels_;
  std::optional<CommentCursor> comments_;
  std::size_t depth_ = 0;
  std::string text_;
};

}  // namespace

std::string print_body(const ModuleContext& context, const ir::Block& body,
                       const std::vector<Expr>& parameters, const std::vector<std::string>& outputs,
                       Names names) {
  return BodyPrinter(context, place_declarations(body, parameters), outputs, std::move(names)).run(body);
}

}  // namespace pyker::codegen
