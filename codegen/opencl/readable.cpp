#include "codegen/opencl/readable.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "codegen/opencl/names.h"
#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::codegen {
namespace {

using abi::DType;
using abi::Op;
using ir::Expr;
using InputKind = abi::Input::Kind;
using Kind = ir::Node::Kind;

bool is_input(const Expr& node, InputKind kind) {
  return node->kind == Kind::Input && node->input.kind == kind;
}

/// The argument, if the node is a float among them as a float32; else -1.
int narrowed_argument(const Expr& node) {
  const bool narrows = node->kind == Kind::Cast && ir::element_of(node) == DType::Float32 &&
                       is_input(node->operands[0], InputKind::Scalar) &&
                       abi::is_float(ir::element_of(node->operands[0]));
  return narrows ? node->operands[0]->input.argument : -1;
}

/// C leaves these undefined for some operands, so they must stay behind their checks.
bool may_be_undefined(const Expr& node) {
  if (abi::is_float(ir::element_of(node)) || node->operands.empty()) return false;
  if (node->kind == Kind::Cast) return abi::is_float(ir::element_of(node->operands[0]));
  const bool divides = ir::is_operation(node, Op::FloorDivide) || ir::is_operation(node, Op::Modulo);
  return divides && ir::integer_value(node->operands[1]).value_or(0) <= 0;
}

/// `0 < x` as `x > 0`.
Expr with_constant_last(const Expr& node) {
  constexpr std::pair<Op, Op> kMirrors[] = {{Op::Less, Op::Greater},
                                            {Op::LessEqual, Op::GreaterEqual},
                                            {Op::Equal, Op::Equal},
                                            {Op::NotEqual, Op::NotEqual}};
  for (const auto& [one, other] : kMirrors) {
    if (ir::is_operation(node, {one, other}) && ir::is_constant(node->operands[0]))
      return ir::named(ir::binary(node->op == one ? other : one, node->operands[1], node->operands[0]),
                       node->name);
  }
  return node;
}

class NameRestorer {
 public:
  explicit NameRestorer(ir::Module& module) : code_(module) {}

  void run(ir::Block& body) {
    ir::rewrite_values(body, [&](const Expr& value) { return restored(value, ""); });
    code_.append(std::move(body));
    body = code_.finish();
  }

 private:
  /// A cast has the name of its operand, which is then `taken`.
  Expr restored(const Expr& node, const std::string& taken) {
    const bool is_named = !node->name.empty() && node->name != taken && node->uniform &&
                          node->kind != Kind::Host && !ir::any_node(node, may_be_undefined);
    const auto is_known = [&](const auto& each) {
      return each.first->name == node->name && ir::same(each.first, node);
    };
    if (const auto found = is_named ? std::ranges::find_if(known_, is_known) : known_.end();
        found != known_.end())
      return found->second;
    const Expr value =
        ir::map_operands(node, [&](const Expr& operand) { return restored(operand, node->name); });
    return is_named ? known_.emplace_back(node, code_.let(node->name, value)).second : value;
  }

  ir::Builder code_;
  std::vector<std::pair<Expr, Expr>> known_;
};

/// Where the next line is to start; 0 if there is no such place.
std::size_t find_break(const std::string& line, std::size_t room) {
  // Loosest first. A line ends with one of the first three, and starts with any other.
  constexpr std::array<std::string_view, 12> kJoints{"; ",   ", ",  " = ", " ? ", " : ", " || ",
                                                     " && ", " + ", " - ", " * ", " / ", " "};
  constexpr std::size_t kTrailing = 3;
  constexpr std::array kRanks{0, 1, 7, 2, 2, 3, 4, 5, 5, 6, 6, 40};
  constexpr int kRanksInLevel = 8;
  std::size_t best = 0;
  int best_rank = std::numeric_limits<int>::max();
  int depth = 0;
  for (std::size_t place = 0; place < std::min(line.size(), room - 2); ++place) {
    const char letter = line[place];
    depth += std::string_view("([{").find(letter) != std::string::npos   ? 1
             : std::string_view(")]}").find(letter) != std::string::npos ? -1
                                                                         : 0;
    for (std::size_t joint = 0; joint < kJoints.size() && place > room / 4; ++joint) {
      const int rank = depth * kRanksInLevel + kRanks[joint];
      if (!std::string_view(line).substr(place).starts_with(kJoints[joint]) || rank > best_rank) continue;
      best_rank = rank;
      best = place + (joint < kTrailing ? kJoints[joint].size() : 1);
    }
  }
  return best;
}

std::size_t room_after(std::size_t indent) { return kReadableWidth - std::min(indent, kReadableWidth / 2); }

}  // namespace

bool takes_doubles(const ir::Module& module) {
  return ir::any_node(module, [](const Expr& node) { return ir::element_of(node) == DType::Float64; }) ||
         std::ranges::any_of(module.arguments, [](const abi::Argument& each) {
           return abi::part_of(each.type.dtype) == DType::Float64 && !each.type.weak;
         });
}

void take_only_arguments(ir::Module& module) {
  std::map<int, int> wide_uses;
  ir::for_each_node(module, [&](const Expr& node) {
    if (is_input(node, InputKind::Scalar)) ++wide_uses[node->input.argument];
    --wide_uses[narrowed_argument(node)];
  });
  ir::rewrite_nodes(module, [&](const Expr& node) {
    if (const int argument = narrowed_argument(node); argument >= 0 && wide_uses[argument] == 0)
      return ir::on_host(node);
    if (!is_input(node, InputKind::Size)) return node;
    Expr size = ir::integer(1);
    for (int axis = 0; axis < module.arguments[node->input.argument].type.rank; ++axis)
      size = ir::plain_binary(Op::Multiply, size, ir::input({InputKind::Shape, node->input.argument, axis}));
    return size;
  });
  // A class has one layout in all the kernels that use doubles.
  const bool widens_members = takes_doubles(module);
  const auto from_arguments = [&](const Expr& node) {
    if (widens_members && node->kind == Kind::Host &&
        module.aggregate_with(narrowed_argument(node->operands[0])) != nullptr)
      return node->operands[0];
    if (module.is_loop && is_input(node, InputKind::GlobalOffset)) return ir::integer(0);
    const bool is_layout = is_input(node, InputKind::Shape) || is_input(node, InputKind::Stride);
    const ir::Records* records = is_layout ? module.records_with(node->input.argument) : nullptr;
    return records == nullptr ? node
                              : ir::input({node->input.kind, records->fields[0].argument, node->input.axis});
  };
  ir::rewrite_nodes(module, from_arguments);
  for (Expr& size : module.global_size) size = ir::rewrite_nodes(size, from_arguments);
}

void restore_names(ir::Module& module) {
  ir::rewrite_nodes(module, with_constant_last);
  ir::for_each_body(module, [&](ir::Block& body) { NameRestorer(module).run(body); });
}

std::vector<std::string> wrapped_code(std::string line, std::size_t indent) {
  constexpr std::size_t kContinuation = 8;
  std::vector<std::string> lines;
  const auto margin = [&] { return lines.empty() ? 0 : kContinuation; };
  while (line.size() > room_after(indent + margin())) {
    const std::size_t rest = find_break(line, room_after(indent + margin()));
    if (rest == 0) break;
    lines.push_back(std::string(margin(), ' ') + line.substr(0, rest - 1));
    line.erase(0, rest);
  }
  lines.push_back(std::string(margin(), ' ') + line);
  return lines;
}

std::vector<std::string> wrapped_comment(const std::string& text, std::size_t indent) {
  const std::size_t room = room_after(indent) - 3;
  std::vector<std::string> lines;
  std::string rest = comment_text(text);
  do {
    const std::size_t space = rest.size() <= room ? rest.size() : rest.rfind(' ', room);
    const std::size_t end = space == std::string::npos ? room : space;
    lines.push_back(end == 0 ? "//" : "// " + rest.substr(0, end));
    rest.erase(0, end + (space == std::string::npos ? 0 : 1));
  } while (!rest.empty());
  return lines;
}

std::string with_sections_joined(const std::string& text) {
  constexpr std::string_view kEnd = "#endif\n\n";
  std::string joined;
  std::vector<std::string> open;
  std::string last_closed;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("#if")) open.push_back(line);
    if (line == "#endif") {
      last_closed = std::move(open.back());
      open.pop_back();
    }
    if (line == last_closed && joined.ends_with(kEnd)) {
      joined.replace(joined.size() - kEnd.size(), kEnd.size(), "\n");
    } else {
      joined += line + "\n";
    }
  }
  return joined;
}

std::vector<std::string> CommentCursor::up_to(const SourceSpan& statement) {
  const auto file = comments_.find(statement.file);
  if (file == comments_.end()) return {};
  const auto& [by_statement, docstrings] = file->second;
  const auto after = docstrings.upper_bound(statement.line);
  if (after == docstrings.begin()) return {};
  const auto indent = static_cast<int>(statement.file->line(statement.line).find_first_not_of(" \t"));
  std::vector<std::string> texts;
  const auto end = by_statement.upper_bound(statement.line);
  for (auto each = by_statement.upper_bound(std::prev(after)->first); each != end; ++each) {
    // One that is further in belongs to a branch that was not compiled.
    if (given_.insert(&each->second).second && each->second.indent <= indent)
      texts.push_back(each->second.text);
  }
  return texts;
}

std::vector<std::string> CommentCursor::docstring_of(const SourceSpan& definition) const {
  const auto file = comments_.find(definition.file);
  if (file == comments_.end()) return {};
  const auto found = file->second.docstrings.find(definition.line);
  return found == file->second.docstrings.end() ? std::vector<std::string>() : found->second;
}

}  // namespace pyker::codegen
