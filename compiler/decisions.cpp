#include "compiler/decisions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ir/traverse.h"
#include "support/words.h"

namespace pyker::compiler {
namespace {

using Kind = ir::Stmt::Kind;

std::string listed(const std::set<std::string>& names) { return join(names); }

std::string listed(const std::set<int>& lines) {
  return fmt::format("line{} {}", lines.size() == 1 ? "" : "s", join(lines));
}

std::set<int> checked_lines(const ir::Block& body) {
  std::set<int> lines;
  ir::for_each_stmt(body, [&](const ir::Stmt& stmt) {
    if (stmt.kind == Kind::Check) lines.insert(stmt.span.line);
  });
  return lines;
}

void describe_addressing(const ir::Module& module, std::vector<std::string>& sentences) {
  std::set<std::string> contiguous;
  std::set<std::string> strided;
  std::set<std::string> wide;
  bool exclusive = true;
  ir::for_each_node(module.body, [&](const ir::Expr& node) {
    if (node->kind != ir::Node::Kind::Load || node->operands.empty()) return;
    const ir::Buffer& buffer = module.buffers[node->id];
    if (buffer.space != ir::Buffer::Space::Global) return;
    bool has_unit_stride = false;
    for (std::size_t place = 1; place < node->operands.size(); place += 2) {
      has_unit_stride = has_unit_stride || ir::integer_value(node->operands[place]) == 1;
    }
    (has_unit_stride ? contiguous : strided).insert(buffer.name);
    if (ir::element_of(node->operands[0]) == abi::DType::Int64) wide.insert(buffer.name);
    exclusive = exclusive && buffer.exclusive;
  });
  if (contiguous.empty() && strided.empty()) return;
  if (!contiguous.empty())
    sentences.push_back(fmt::format("A unit stride is built in for {}.", listed(contiguous)));
  if (!strided.empty())
    sentences.push_back(fmt::format("All strides are read at each launch for {}.", listed(strided)));
  sentences.push_back(wide.empty() ? "Addresses are 32-bit."
                                   : fmt::format("Addresses are 64-bit for {}.", listed(wide)));
  sentences.emplace_back(
      exclusive ? "No written array overlaps another, so the pointers are restrict."
                : "The pointers are not restrict: arrays may overlap, or items wait for each other.");
}

}  // namespace

std::vector<std::string> describe_tuning(const ir::Module& module) {
  std::vector<std::string> sentences;
  describe_addressing(module, sentences);
  const ir::Stmt* parallel =
      !module.body.empty() && module.body[0].kind == Kind::Parallel ? module.body.data() : nullptr;
  const bool has_interior = parallel != nullptr && parallel->values.size() == 4 * parallel->targets.size();
  if (has_interior) sentences.emplace_back("Away from the borders, tests on the ids are left out.");
  const std::set<int> lines = checked_lines(module.body);
  if (lines.empty()) {
    sentences.emplace_back("No check is left in the kernel.");
  } else {
    const bool only_at_border = has_interior && checked_lines(parallel->orelse).empty();
    sentences.push_back(fmt::format("Checks stay {} for {}.",
                                    only_at_border ? "at the borders" : "in the kernel", listed(lines)));
  }
  return sentences;
}

std::string describe_doubles(const ir::Module& module) {
  const auto is_double = [](const ir::Buffer& buffer) {
    return buffer.space == ir::Buffer::Space::Global && abi::part_of(buffer.element) == abi::DType::Float64;
  };
  if (std::ranges::any_of(module.buffers, is_double)) return {};
  std::set<int> lines;
  ir::for_each_stmt(module, [&](const ir::Stmt& stmt) {
    for (const ir::Expr& value : stmt.values) {
      if (ir::any_node(value,
                       [](const ir::Expr& node) { return ir::element_of(node) == abi::DType::Float64; })) {
        lines.insert(stmt.span.line);
      }
    }
  });
  if (lines.empty()) return {};
  return fmt::format(
      "As in Python, floats that vary by item are float64 on {}. Many GPUs are slow at that: "
      "call NumPy's functions in place of math's, convert with np.float32(...), or use "
      "fastmath={{\"single\"}}.",
      listed(lines));
}

}  // namespace pyker::compiler
