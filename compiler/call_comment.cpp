#include "compiler/call_comment.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "abi/manifest_words.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"
#include "support/words.h"

namespace pyker::compiler {
namespace {

using abi::Formula;
using abi::Op;
using InputKind = abi::Input::Kind;
using ParameterKind = abi::Parameter::Kind;

const Formula& without_casts(const Formula& formula) {
  return formula.kind == Formula::Kind::Cast ? without_casts(formula.operands[0]) : formula;
}

bool is_of_argument(const Formula& formula) {
  return formula.kind == Formula::Kind::Input && formula.input.kind <= InputKind::Offset;
}

/// A bound size is -1 where Python would raise, which a caller need not be told.
const Formula& without_errors(const Formula& size) {
  const auto is_error = [](const Formula& part) {
    return part.kind == Formula::Kind::Constant && part.constant.as_real() == -1;
  };
  if (size.kind != Formula::Kind::Select) return size;
  return is_error(size.operands[2])   ? without_errors(size.operands[1])
         : is_error(size.operands[1]) ? without_errors(size.operands[2])
                                      : size;
}

/// The product in what `ir::bounded_product` has made, whose limit no real launch comes near; else null.
const Formula* unbounded_product(const Formula& cast) {
  const Formula& least = cast.operands[0];
  const bool is_one = least.kind == Formula::Kind::Operation && least.op == Op::Min &&
                      least.operands[1].constant.as_real() == static_cast<double>(abi::kSizeLimit) &&
                      least.operands[0].kind == Formula::Kind::Operation &&
                      least.operands[0].op == Op::Multiply;
  return is_one ? least.operands.data() : nullptr;
}

/// The first few lines that the module's statements come from.
std::vector<std::string> lines_of_python(const ir::Module& module) {
  constexpr std::size_t kMost = 4;
  std::vector<std::string> lines;
  ir::for_each_stmt(module.body, [&](const ir::Stmt& stmt) {
    if (stmt.span.file == nullptr || lines.size() == kMost) return;
    const std::string_view text = stmt.span.file->line(stmt.span.line);
    const std::string line =
        fmt::format(">>> {}", text.substr(std::min(text.find_first_not_of(" \t"), text.size())));
    if (!line.starts_with(">>> def ") && std::ranges::count(lines, line) == 0) lines.push_back(line);
  });
  return lines;
}

class Describer {
 public:
  Describer(const abi::EntryPoint& entry, const abi::Specialisation& description, const ir::Module& module,
            bool is_step)
      : is_step_(is_step),
        module_(module),
        entry_(entry),
        description_(description),
        signature_(description.signature) {}

  std::vector<std::string> run() const {
    std::vector<std::string> paragraphs = is_step_ ? lines_of_python(module_) : std::vector<std::string>();
    std::ranges::move(work_sizes(), std::back_inserter(paragraphs));
    if (module_.is_loop && !is_step_) {
      paragraphs.emplace_back(
          "This is a parallel loop, whose iterations are independent if its arrays do not overlap.");
    }
    for (const auto& [first, second] : description_.distinct_arrays) {
      const auto is_table = [&, one = first, other = second](const ir::Buffer& buffer) {
        return !buffer.table.empty() && (buffer.argument == one || buffer.argument == other);
      };
      if (std::ranges::any_of(module_.buffers, is_table)) continue;
      if (const ir::Records* own = module_.records_with(first);
          own != nullptr && own == module_.records_with(second))
        continue;
      paragraphs.push_back(fmt::format("{} and {} must be different arrays.",
                                       signature_.arguments[first].name, signature_.arguments[second].name));
    }
    for (auto parameter = entry_.parameters.begin(); parameter != entry_.parameters.end(); ++parameter) {
      if (parameter->kind == ParameterKind::Records) {
        // Their offset, lengths and strides follow, as any array's do.
        parameter += 1 + 2 * module_.records_with(parameter->layout.members[0].argument)->rank;
      } else if (std::string note = note_on(*parameter); !note.empty()) {
        paragraphs.push_back(std::move(note));
      }
    }
    paragraphs.push_back(fmt::format("Build options: {}", entry_.build_options));
    return paragraphs;
  }

 private:
  std::vector<std::string> work_sizes() const {
    if (!entry_.global_size.empty()) {
      return {"Global size: " + sizes(entry_.global_size, ""),
              "Local size: " + sizes(entry_.local_size, "any")};
    }
    const bool has_ids =
        ir::any_node(module_, [](const ir::Expr& node) { return node->kind == ir::Node::Kind::WorkItem; });
    const std::string items =
        description_.needs_single_item || (is_step_ && !has_ids) ? "(1,)"
        : module_.is_loop                                        ? "the numbers of iterations"
                          : fmt::format("yours to choose, in {} or more dimensions", ir::axes_read(module_));
    std::vector<std::string> lines{"Global size: " + sizes(description_.global_work_size, items)};
    if (signature_.keeps_work_sizes)
      lines.push_back("Local size: " + sizes(description_.local_work_size, "yours to choose"));
    if (!description_.global_work_offset.empty())
      lines.push_back("Global offset: " + sizes(description_.global_work_offset, ""));
    return lines;
  }

  /// Empty for one that is as the top of the file says.
  std::string note_on(const abi::Parameter& parameter) const {
    switch (parameter.kind) {
      case ParameterKind::Local:
        return fmt::format("{} is local memory of {} bytes.", parameter.name, text_of(parameter.value));
      case ParameterKind::Scratch:
        return fmt::format("{} is a spare buffer of {} bytes.", parameter.name, text_of(parameter.value));
      case ParameterKind::Value:
        if (const abi::Input& input = parameter.value.input; parameter.value.kind == Formula::Kind::Input) {
          if (input.kind == InputKind::GlobalSize)
            return fmt::format("{} is the number of iterations along axis {}.", parameter.name, input.axis);
          if (input.kind == InputKind::Overlap) {
            return fmt::format("{} is 1 if {} and {} may share memory, else 0.", parameter.name,
                               signature_.arguments[input.argument].name,
                               signature_.arguments[input.axis].name);
          }
        }
        return is_of_argument(without_casts(parameter.value))
                   ? ""
                   : fmt::format("{} is {}.", parameter.name, text_of(parameter.value));
      case ParameterKind::Buffer:
        if (parameter.argument != signature_.log.argument) return {};
        return fmt::format("{} is an array of {} zeros, for what it prints or returns.", parameter.name,
                           signature_.log.words);
      default: return {};
    }
  }

  std::string sizes(const std::vector<Formula>& formulas, const std::string& otherwise) const {
    const auto texts =
        ir::transformed(formulas, [&](const Formula& each) { return text_of(without_errors(each)); });
    return texts.empty() ? otherwise : fmt::format("({}{})", join(texts), texts.size() == 1 ? "," : "");
  }

  std::string name_of(abi::Input input) const {
    const bool is_length = input.kind == InputKind::Shape;
    if (const ir::Records* records = is_length ? module_.records_with(input.argument) : nullptr) {
      const auto field = std::ranges::find(records->fields, input.argument, &ir::Records::Field::argument);
      if (input.axis >= records->rank) return std::to_string(field->lengths[input.axis - records->rank]);
      input.argument = records->fields[0].argument;
    }
    for (const abi::Parameter& parameter : entry_.parameters) {
      const Formula& value = without_casts(parameter.value);
      if (parameter.kind == ParameterKind::Value && value.kind == Formula::Kind::Input &&
          value.input == input)
        return parameter.name;
    }
    if (input.kind == InputKind::Scalar) return signature_.arguments[input.argument].name;
    const std::string_view word = abi::manifest_words::kInputs[static_cast<std::size_t>(input.kind)];
    if (input.kind == InputKind::Size) {
      std::vector<std::string> lengths(signature_.arguments[input.argument].type.rank);
      for (int axis = 0; axis < std::ssize(lengths); ++axis)
        lengths[axis] = name_of({InputKind::Shape, input.argument, axis});
      return lengths.empty() ? "1" : lengths.size() == 1 ? lengths[0] : "(" + join(lengths, " * ") + ")";
    }
    if (abi::manifest_words::names_argument(input.kind))
      return fmt::format("{}({})", word, signature_.arguments[input.argument].name);
    return abi::manifest_words::has_axis(input.kind) ? fmt::format("{}[{}]", word, input.axis)
                                                     : std::string(word);
  }

  std::string operand(const Formula& formula) const {
    const bool is_compound = formula.kind == Formula::Kind::Select ||
                             (formula.kind == Formula::Kind::Operation && !is_function(formula.op));
    return is_compound ? "(" + text_of(formula) + ")" : text_of(formula);
  }

  std::string factor(const Formula& real) const {
    return real.kind == Formula::Kind::Cast ? operand(real.operands[0]) : text_of(real);
  }

  static bool is_function(Op op) { return op == Op::Min || op == Op::Max || op == Op::Abs; }

  std::string text_of(const Formula& formula) const {
    const std::vector<Formula>& parts = formula.operands;
    const auto call = [&](std::string_view function) {
      return fmt::format("{}({})", function,
                         join(ir::transformed(parts, [&](const Formula& part) { return text_of(part); })));
    };
    switch (formula.kind) {
      case Formula::Kind::Constant: return abi::manifest_words::constant_text(formula.constant);
      case Formula::Kind::Input: return name_of(formula.input);
      case Formula::Kind::Select:
        return fmt::format("{} if {} else {}", operand(parts[1]), operand(parts[0]), operand(parts[2]));
      case Formula::Kind::Cast:
        if (const Formula* product = unbounded_product(formula))
          return fmt::format("{} * {}", factor(product->operands[0]), factor(product->operands[1]));
        return call(abi::is_float(formula.type)        ? "float"
                    : formula.type == abi::DType::Bool ? "bool"
                                                       : "int");
      case Formula::Kind::Math:
        return formula.function == abi::kTrueDivide
                   ? fmt::format("({} / {})", operand(parts[0]), operand(parts[1]))
                   : call(formula.function);
      default: break;
    }
    const std::string_view symbol = abi::name_of(formula.op);
    if (is_function(formula.op)) return call(symbol);
    if (parts.size() == 2) return fmt::format("{} {} {}", operand(parts[0]), symbol, operand(parts[1]));
    return (formula.op == Op::Negate ? "-" : formula.op == Op::Not ? "not " : "~") + operand(parts[0]);
  }

  bool is_step_;
  const ir::Module& module_;
  const abi::EntryPoint& entry_;
  const abi::Specialisation& description_;
  const abi::Signature& signature_;
};

}  // namespace

std::vector<std::string> describe_call(const abi::EntryPoint& entry, const abi::Specialisation& description,
                                       const ir::Module& module, bool is_step) {
  return Describer(entry, description, module, is_step).run();
}

}  // namespace pyker::compiler
