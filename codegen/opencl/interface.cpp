#include "codegen/opencl/interface.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::codegen {
namespace {

using InputKind = abi::Input::Kind;
using Kind = ir::Node::Kind;
using Space = ir::Buffer::Space;

/// A size that OpenCL C tells a kernel, unless that is scheduled and so takes it as a parameter.
struct LaunchSize {
  InputKind kind;
  std::string_view name;
  std::string_view function;
};

const LaunchSize* launch_size_of(const abi::Input& input) {
  static constexpr LaunchSize kSizes[] = {{InputKind::GlobalSize, "global_size", "get_global_size"},
                                          {InputKind::GlobalOffset, "global_offset", "get_global_offset"},
                                          {InputKind::LocalSize, "local_size", "get_local_size"},
                                          {InputKind::GroupCount, "group_count", "get_num_groups"}};
  const auto* found = std::ranges::find(kSizes, input.kind, &LaunchSize::kind);
  return found == std::end(kSizes) ? nullptr : found;
}

ir::Expr offset_of(const ir::Buffer& buffer) { return ir::input({InputKind::Offset, buffer.argument}); }

/// Whether the input is an argument's value, or a part of its layout.
bool describes_argument(const abi::Input& input) {
  constexpr InputKind kKinds[] = {InputKind::Scalar, InputKind::Shape, InputKind::Stride,
                                  InputKind::Offset, InputKind::Size,  InputKind::Span};
  return std::ranges::count(kKinds, input.kind) > 0;
}

/// The input that a value is, perhaps converted; null if it is computed.
const abi::Input* input_of(const ir::Expr& value) {
  if (value->kind == Kind::Host || value->kind == Kind::Cast) return input_of(value->operands[0]);
  return value->kind == Kind::Input ? &value->input : nullptr;
}

}  // namespace

Interface::Interface(const ir::Module& module, Names& names, bool is_complete)
    : module_(module), buffer_names_(module.buffers.size()) {
  ir::for_each_body(module, [&](const ir::Block& body) { used_by_.push_back(add_needs_of(body)); });
  if (is_complete) add_unused();
  order_.resize(needs_.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](std::size_t place) { return rank_of(needs_[place]); });
  const std::vector<ir::BufferUse> uses = ir::buffer_uses(module);
  // Python's parameters choose their names first.
  std::vector<std::size_t> by_claim = order_;
  std::stable_partition(by_claim.begin(), by_claim.end(), [&](std::size_t place) {
    const auto [argument, part, axis] = rank_of(needs_[place]);
    return argument < std::ssize(module.arguments) &&
           (part == -2 || part == static_cast<int>(InputKind::Scalar));
  });
  for (const std::size_t place : by_claim) {
    Need& need = needs_[place];
    describe(need, names, need.buffer >= 0 && uses[need.buffer].written);
    const int argument = std::get<0>(rank_of(need));
    need.entry.group =
        argument < std::ssize(module.arguments) && module.arguments[argument].type.is_array() ? argument : -1;
    if (need.buffer >= 0) buffer_names_[need.buffer] = need.entry.parameter.name;
  }
}

std::vector<std::size_t> Interface::add_needs_of(const ir::Block& body) {
  std::vector<std::size_t> used;
  const auto use_buffer = [&](int id) {
    used.push_back(add(id, nullptr));
    if (module_.buffers[id].space == Space::Global) add(-1, offset_of(module_.buffers[id]));
  };
  ir::for_each_node(body, [&](const ir::Expr& node) {
    if (comes_from_host(node)) used.push_back(add(-1, node));
    if (node->kind == Kind::Load) use_buffer(node->id);
  });
  if (used_by_.size() < module_.functions.size() && module_.functions[used_by_.size()].external) {
    for (const ir::Extern::Parameter& each : module_.functions[used_by_.size()].external->parameters) {
      if (each.buffer >= 0) use_buffer(each.buffer);
    }
  }
  ir::for_each_stmt(body, [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::Stmt::Kind::Report) used.push_back(add(-1, nullptr));
    if (stmt.kind == ir::Stmt::Kind::Call)
      used.insert(used.end(), used_by_[stmt.id].begin(), used_by_[stmt.id].end());
  });
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  return used;
}

void Interface::add_unused() {
  for (int index = 0; index < std::ssize(module_.arguments); ++index) {
    const abi::ArgumentType type = module_.arguments[index].type;
    if (!type.is_array()) {
      const auto is_own = [&](const Need& need) { return need.value && std::get<0>(rank_of(need)) == index; };
      const ir::Expr value = ir::input({InputKind::Scalar, index}, type.dtype);
      // So that it does not take a device with doubles.
      const bool narrows = type.dtype == ir::DType::Float16 || (type.weak && abi::is_float(type.dtype));
      if (std::ranges::none_of(needs_, is_own))
        add(-1, narrows ? ir::on_host(ir::cast(ir::DType::Float32, value)) : value);
      continue;
    }
    const auto is_own = [&](const ir::Buffer& buffer) { return !buffer.length && buffer.argument == index; };
    const auto buffer = std::ranges::find_if(module_.buffers, is_own);
    if (buffer == module_.buffers.end()) continue;
    add(static_cast<int>(buffer - module_.buffers.begin()), nullptr);
    add(-1, offset_of(*buffer));
    for (int axis = 0; axis < type.rank; ++axis) {
      add(-1, ir::input({InputKind::Shape, index, axis}));
      add(-1, ir::input({InputKind::Stride, index, axis}));
    }
  }
  add(-1, nullptr);
}

std::tuple<int, int, int> Interface::rank_of(const Need& need) const {
  const int after_arguments = static_cast<int>(module_.arguments.size());
  if (need.buffer >= 0)
    return {module_.buffers[need.buffer].length ? after_arguments : module_.buffers[need.buffer].argument, -2,
            0};
  const abi::Input* input = need.value ? input_of(need.value) : nullptr;
  if (input == nullptr || !describes_argument(*input)) return {after_arguments + (need.value ? 0 : 1), 0, 0};
  return {input->argument, input->kind == InputKind::Offset ? -1 : static_cast<int>(input->kind),
          input->axis};
}

bool Interface::is_declared(const Need& need) const {
  if (need.buffer < 0) return false;
  const ir::Buffer& buffer = module_.buffers[need.buffer];
  return buffer.space == Space::Private || (buffer.space == Space::Local && ir::is_constant(buffer.length));
}

bool Interface::comes_from_host(const ir::Expr& node) const {
  if (node->kind != Kind::Input) return node->kind == Kind::Host;
  return launch_size_of(node->input) == nullptr || !module_.global_size.empty();
}

const std::string& Interface::parameter_for(const ir::Expr& value) const {
  return needs_[value_places_.at(value)].entry.parameter.name;
}

std::size_t Interface::add(int buffer, const ir::Expr& value) {
  const std::size_t place = buffer >= 0 ? buffer_places_.try_emplace(buffer, needs_.size()).first->second
                                        : value_places_.try_emplace(value, needs_.size()).first->second;
  if (place == needs_.size()) needs_.push_back({buffer, value});
  return place;
}

std::string Interface::name_for(const ir::Expr& value) const {
  if (value->kind == Kind::Host) return name_for(value->operands[0]);
  const abi::Input* input = input_of(value);
  if (input == nullptr) {
    if (!value->name.empty()) return value->name;
    std::string first_input;
    ir::for_each_node(value, [&](const ir::Expr& node) {
      if (first_input.empty() && node->kind == Kind::Input) first_input = name_for(node);
    });
    return first_input + (ir::element_of(value) == ir::DType::Bool ? "_test" : "_term");
  }
  if (const LaunchSize* size = launch_size_of(*input)) return fmt::format("{}{}", size->name, input->axis);
  if (!describes_argument(*input)) return "device_limit";
  const abi::Argument& argument = module_.arguments[input->argument];
  const std::string axis = argument.type.rank == 1 ? "" : std::to_string(input->axis);
  switch (input->kind) {
    case InputKind::Scalar: return argument.name;
    case InputKind::Shape: return argument.name + (axis.empty() ? "_size" : "_shape" + axis);
    case InputKind::Stride: return argument.name + "_stride" + axis;
    case InputKind::Offset: return argument.name + "_offset";
    default: return argument.name + "_size";
  }
}

void Interface::describe(Need& need, Names& names, bool written) const {
  abi::Parameter& parameter = need.entry.parameter;
  std::string type;
  if (need.buffer >= 0) {
    const ir::Buffer& buffer = module_.buffers[need.buffer];
    parameter = {abi::Parameter::Kind::Buffer, names.take(buffer.name), buffer.argument};
    if (buffer.length) {
      parameter.kind =
          buffer.space == Space::Local ? abi::Parameter::Kind::Local : abi::Parameter::Kind::Scratch;
      parameter.value =
          ir::to_formula(ir::bounded_product(buffer.length, ir::integer(abi::size_of(buffer.element))));
      parameter.element = buffer.element;
      parameter.argument = 0;
    }
    const char* space = buffer.space == Space::Local     ? "local "
                        : buffer.space == Space::Private ? ""
                                                         : "global ";
    type = fmt::format("{}{}{}*{}", space, written || buffer.length ? "" : "const ",
                       abi::storage_name_of(buffer.element), buffer.exclusive ? " restrict" : "");
  } else if (need.value) {
    parameter = {abi::Parameter::Kind::Value, names.take(name_for(need.value)), 0,
                 ir::to_formula(need.value)};
    type = abi::storage_name_of(ir::element_of(need.value));
  } else {
    parameter = {abi::Parameter::Kind::ErrorSlot, names.take("error")};
    type = "global int*";
  }
  need.entry.declaration = type + " " + parameter.name;
}

std::vector<Interface::Entry> Interface::entries() const {
  std::vector<Entry> all;
  all.reserve(order_.size());
  for (const std::size_t place : order_) {
    if (!is_declared(needs_[place])) all.push_back(needs_[place].entry);
  }
  return all;
}

std::vector<Interface::Entry> Interface::entries_for(int function) const {
  std::vector<Entry> used;
  for (const std::size_t place : order_) {
    if (std::ranges::binary_search(used_by_[function], place)) used.push_back(needs_[place].entry);
  }
  return used;
}

std::string Interface::name_of(const ir::Expr& value) const {
  if (comes_from_host(value)) return parameter_for(value);
  return fmt::format("(long){}({})", launch_size_of(value->input)->function, value->input.axis);
}

std::string Interface::error_slot() const { return parameter_for(nullptr); }

std::int64_t Interface::local_bytes() const {
  std::int64_t bytes = 0;
  for (const Need& need : needs_) {
    if (is_declared(need) && need.entry.parameter.kind == abi::Parameter::Kind::Local)
      bytes += need.entry.parameter.value.constant.as_integer();
  }
  return bytes;
}

std::vector<std::string> Interface::prologue() const {
  std::vector<std::string> lines;
  for (std::size_t id = 0; id < module_.buffers.size(); ++id) {
    const ir::Buffer& buffer = module_.buffers[id];
    if (buffer_names_[id].empty()) continue;
    if (buffer.space == Space::Global) {
      lines.push_back(fmt::format("{} += {};", buffer_names_[id], name_of(offset_of(buffer))));
    } else if (is_declared({static_cast<int>(id)})) {
      const bool is_local = buffer.space == Space::Local;
      const std::int64_t length = *ir::integer_value(buffer.length);
      // The alignment lets a driver read a tile's neighbouring elements at once.
      lines.push_back(fmt::format("{}{} {}[{}]{};", is_local ? "local " : "",
                                  abi::storage_name_of(buffer.element), buffer_names_[id], length,
                                  is_local && length >= 256 ? " __attribute__((aligned(16)))" : ""));
    }
  }
  return lines;
}

}  // namespace pyker::codegen
