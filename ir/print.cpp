#include "ir/print.h"

#include <fmt/core.h>

#include <array>
#include <map>

namespace pyker::ir {
namespace {

class Printer {
 public:
  Printer(const Module& module, bool shows_marks) : module_(module), shows_marks_(shows_marks) {}

  std::string print(const Expr& expr) {
    const auto& operands = expr->operands;
    switch (expr->kind) {
      case Node::Kind::Constant: return print(expr->constant);
      case Node::Kind::Variable: return name_of(expr->id);
      case Node::Kind::Input: return print(expr->input);
      case Node::Kind::WorkItem: {
        constexpr std::array kNames{"global_id", "local_id", "group_id", "work_dim"};
        return fmt::format("{}({})", kNames[static_cast<int>(expr->query)], expr->id);
      }
      case Node::Kind::Lanes: {
        constexpr std::array kNames{"splat", "ramp", "any_lane", "first_lane", "extract_lane", "pack_lanes"};
        return fmt::format("{}({})", kNames[expr->id], list(operands));
      }
      case Node::Kind::Load: {
        if (expr->type.lanes > 1)
          return fmt::format("{}{}[{}]", module_.buffers[expr->id].name, mark(expr), list(operands));
        std::string address;
        for (std::size_t index = 0; index < operands.size(); index += 2) {
          address += fmt::format("{}{} * {}", index > 0 ? " + " : "", nested(operands[index]),
                                 nested(operands[index + 1]));
        }
        const Buffer& buffer = module_.buffers[expr->id];
        const char* part = !abi::is_complex(buffer.element) ? "" : expr->part == 0 ? ".real" : ".imag";
        return fmt::format("{}[{}]{}", buffer.name, address, part);
      }
      case Node::Kind::Operation:
        if (!is_infix(expr))
          return fmt::format("{}{}({})", abi::name_of(expr->op), mark(expr), list(operands));
        return fmt::format("{} {}{} {}", nested(operands[0]), abi::name_of(expr->op), mark(expr),
                           nested(operands[1]));
      case Node::Kind::Select: return fmt::format("select({})", list(operands));
      case Node::Kind::Cast:
        return fmt::format("{}{}({})", to_string(expr->type), mark(expr), list(operands));
      case Node::Kind::Call: return fmt::format("{}({})", expr->builtin->spelling, list(operands));
      case Node::Kind::Host: return fmt::format("host({})", list(operands));
    }
    return {};
  }

  std::string print_module() {
    for (const Function& function : module_.functions) {
      text_ += fmt::format("{} {}({}):\n", function.is_inline ? "inline" : "function", function.name,
                           declarations(function.parameters));
      print(function.body, 1);
      text_ += "\n";
    }
    std::string arguments;
    for (const abi::Argument& argument : module_.arguments) {
      arguments += fmt::format("{}{}: {}", arguments.empty() ? "" : ", ", argument.name,
                               abi::to_string(argument.type));
    }
    text_ += fmt::format("{} {}({}):\n",
                         module_.is_program ? "program"
                         : module_.is_loop  ? "loop"
                                            : "kernel",
                         module_.name, arguments);
    for (const Buffer& buffer : module_.buffers) {
      constexpr const char* kSpaces[] = {"global", "local", "private", "scratch"};
      if (buffer.exclusive) text_ += fmt::format("  exclusive {}\n", buffer.name);
      if (buffer.length)
        text_ += fmt::format("  {} {}: {}[{}]\n", kSpaces[static_cast<int>(buffer.space)], buffer.name,
                             abi::name_of(buffer.element), print(buffer.length));
    }
    for (const Reduction& each : module_.reductions) {
      text_ += fmt::format("  reduction {}: {}", each.name, kAtomicNames[static_cast<int>(each.op)]);
      for (const DType type : each.types) text_ += " " + to_string(type);
      text_ += "\n";
    }
    if (!module_.global_size.empty()) {
      text_ += fmt::format("  launch ({}) in groups of ({})\n", list(module_.global_size),
                           list(module_.local_size));
    }
    print(module_.body, 1);
    return text_;
  }

 private:
  const char* mark(const Expr& expr) const {
    return !shows_marks_ ? "" : expr->plain ? "!" : expr->unbounded ? "?" : "";
  }

  static bool is_infix(const Expr& expr) {
    return expr->kind == Node::Kind::Operation && expr->operands.size() == 2 && expr->op != Op::Min &&
           expr->op != Op::Max;
  }

  static std::string print(abi::Scalar value) {
    if (value.type() == DType::Bool) return value.is_true() ? "True" : "False";
    if (value.type() == DType::Float64) return fmt::format("{:#}", value.as_real());
    if (abi::is_float(value.type())) return fmt::format("{:#}f", static_cast<float>(value.as_real()));
    if (value.type() == DType::UInt64) return std::to_string(static_cast<std::uint64_t>(value.as_integer()));
    return std::to_string(value.as_integer());
  }

  std::string print(const abi::Input& input) const {
    using Kind = abi::Input::Kind;
    switch (input.kind) {
      case Kind::GlobalSize: return fmt::format("global_size[{}]", input.axis);
      case Kind::GlobalOffset: return fmt::format("global_offset[{}]", input.axis);
      case Kind::LocalSize: return fmt::format("local_size[{}]", input.axis);
      case Kind::GroupCount: return fmt::format("group_count[{}]", input.axis);
      case Kind::ComputeUnits: return "compute_units";
      case Kind::MaxGroupSize: return "max_group_size";
      default: break;
    }
    const std::string& name = module_.arguments[input.argument].name;
    switch (input.kind) {
      case Kind::Shape: return fmt::format("{}.shape[{}]", name, input.axis);
      case Kind::Stride: return fmt::format("{}.stride[{}]", name, input.axis);
      case Kind::Offset: return name + ".offset";
      case Kind::Size: return name + ".size";
      case Kind::Span: return name + ".span";
      case Kind::Overlap: return fmt::format("overlap({}, {})", name, module_.arguments[input.axis].name);
      default: return name;
    }
  }

  /// Variables that share a name are numbered from the second on.
  std::string name_of(int id) {
    auto [entry, added] = names_.try_emplace(id, module_.variables[id].name);
    if (added && ++uses_of_name_[entry->second] > 1)
      entry->second += fmt::format(".{}", uses_of_name_[entry->second]);
    return entry->second;
  }

  std::string nested(const Expr& expr) { return is_infix(expr) ? "(" + print(expr) + ")" : print(expr); }

  std::string list(const std::vector<Expr>& exprs) {
    std::string text;
    for (const Expr& expr : exprs) text += (text.empty() ? "" : ", ") + print(expr);
    return text;
  }

  std::string declarations(const std::vector<Expr>& variables) {
    std::string text;
    for (const Expr& variable : variables) {
      text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", print(variable), to_string(variable->type));
    }
    return text;
  }

  std::string heading(const Stmt& stmt) {
    using Kind = Stmt::Kind;
    const std::string targets = declarations(stmt.targets);
    const std::string values = list(stmt.values);
    switch (stmt.kind) {
      case Kind::Assign: return fmt::format("{} = {}", targets, values);
      case Kind::Store:
        return fmt::format("{}{} = {}", stmt.id == Stmt::kStreaming ? "stream " : "", print(stmt.values[0]),
                           print(stmt.values[1]));
      case Kind::Atomic:
        return fmt::format("{}{}atomic {}({})", targets, targets.empty() ? "" : " = ", kAtomicNames[stmt.id],
                           values);
      case Kind::If: return fmt::format("if {}:", values);
      case Kind::While: return fmt::format("while {}:", values);
      case Kind::For:
        return fmt::format("for {} in range{}({}){}{}:", targets, stmt.loop.plain ? "!" : "", values,
                           stmt.loop.unroll ? " unrolled" : "",
                           stmt.loop.lanes > 1 ? fmt::format(" simd {}", stmt.loop.lanes) : "");
      case Kind::Parallel: return fmt::format("parallel {} in ({}):", targets, values);
      case Kind::Break: return "break";
      case Kind::Continue: return "continue";
      case Kind::Scope: return fmt::format("scope {}:", stmt.id);
      case Kind::Leave: return fmt::format("leave {}", stmt.id);
      case Kind::Return: return values.empty() ? "return" : "return " + values;
      case Kind::Call:
        return fmt::format("{}{}{}({})", targets, targets.empty() ? "" : " = ",
                           module_.functions[stmt.id].name, values);
      case Kind::Check:
        return fmt::format("check {} else {}", print(stmt.values[0]), module_.error_sites[stmt.id].exception);
      case Kind::Report: return fmt::format("report {}({})", module_.error_sites[stmt.id].exception, values);
      case Kind::Contribute:
        return fmt::format("contribute {}({})", module_.reductions[stmt.id].name, values);
      case Kind::Accumulate:
        return fmt::format("accumulate {} {} {}", targets, kAtomicNames[stmt.id], values);
      case Kind::Allocate:
        return fmt::format("{} = allocate {}({})", targets, module_.buffers[stmt.id].name, values);
      case Kind::Invoke: {
        constexpr std::array kNames{"argument",        "allocate",     "library", "return", "read_attribute",
                                    "write_attribute", "outside_list", "launch",  "share",  "fetch"};
        const abi::HostCall& call = module_.host_calls[stmt.id];
        return fmt::format(
            "{}{}{} {}({})", targets, targets.empty() ? "" : " = ", kNames[static_cast<int>(call.kind)],
            call.kind == abi::HostCall::Kind::Library ? call.arguments[0].text : std::to_string(call.index),
            values);
      }
      case Kind::Barrier: return fmt::format("barrier {}", stmt.id);
      default: return fmt::format("fence {}", stmt.id);
    }
  }

  void print(const Block& block, int depth) {
    const std::string indent(2 * static_cast<std::size_t>(depth), ' ');
    for (const Stmt& stmt : block) {
      text_ += indent + heading(stmt) + "\n";
      print(stmt.body, depth + 1);
      if (stmt.orelse.empty()) continue;
      text_ += indent + (stmt.kind == Stmt::Kind::Parallel ? "interior:\n" : "else:\n");
      print(stmt.orelse, depth + 1);
    }
  }

  const Module& module_;
  bool shows_marks_;
  std::string text_;
  std::map<int, std::string> names_;
  std::map<std::string, int> uses_of_name_;
};

}  // namespace

std::string to_string(Type type) {
  const std::string element(abi::name_of(type.element));
  return type.lanes == 1 ? element : fmt::format("{}x{}", element, type.lanes);
}

std::string to_string(const Expr& expr, const Module& module) { return Printer(module, false).print(expr); }

std::string to_string(const Module& module) { return Printer(module, true).print_module(); }

}  // namespace pyker::ir
