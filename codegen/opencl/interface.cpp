#include "codegen/opencl/interface.h"

#include "codegen/opencl/readable.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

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

int buffer_of(const ir::Module& module, int argument) {
  return static_cast<int>(std::ranges::find(module.buffers, argument, &ir::Buffer::argument) -
                          module.buffers.begin());
}

/// The offset or a stride of records in C order, which is how a launcher passes them.
ir::Expr layout_of(const ir::Records& records, const abi::Input& input) {
  ir::Expr value = ir::integer(input.kind == InputKind::Offset ? 0 : 1);
  for (int axis = input.axis + 1; axis < records.rank; ++axis)
    value = ir::binary(abi::Op::Multiply, value, ir::input({InputKind::Shape, input.argument, axis}));
  return value;
}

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

Interface::Interface(const ir::Module& module, Names& names, FileScope& file, bool is_complete)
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
    const int argument = std::get<0>(rank_of(need));
    if (const ir::Aggregate* whole = module.aggregate_with(argument); whole != nullptr && need.member.empty())
      describe_struct(*whole, names, file);
    if (need.buffer >= 0 && module.records_with(argument) != nullptr) {
      describe_records(need, uses, names, file);
    } else if (need.member.empty()) {
      describe(need, names, need.buffer >= 0 && uses[need.buffer].written);
    }
    need.entry.group =
        argument < std::ssize(module.arguments) && module.arguments[argument].type.is_array() ? argument : -1;
    if (need.buffer >= 0) buffer_names_[need.buffer] = need.entry.parameter.name;
  }
  for (int id = 0; id < std::ssize(module.buffers); ++id) {
    const ir::Buffer& buffer = module.buffers[id];
    if (!buffer.table.empty() && uses[id].read) buffer_names_[id] = *file.name_of_table(buffer);
    if (fields_.contains(id)) buffer_names_[id] = buffer_names_[first_field_of(id)];
  }
}

int Interface::first_field_of(int buffer) const {
  const ir::Records* records = module_.records_with(module_.buffers[buffer].argument);
  return records == nullptr ? buffer : buffer_of(module_, records->fields[0].argument);
}

const Interface::Field* Interface::field_of_buffer(int buffer) const {
  const auto found = fields_.find(buffer);
  return found == fields_.end() ? nullptr : &found->second;
}

std::vector<std::size_t> Interface::add_needs_of(const ir::Block& body) {
  std::vector<std::size_t> used;
  const auto use_buffer = [&](int buffer) {
    if (!module_.buffers[buffer].table.empty()) return;
    const int id = first_field_of(buffer);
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
  const bool has_doubles = takes_doubles(module_);
  for (int index = 0; index < std::ssize(module_.arguments); ++index) {
    const abi::ArgumentType type = module_.arguments[index].type;
    if (!type.is_array()) {
      const auto is_own = [&](const Need& need) { return need.value && std::get<0>(rank_of(need)) == index; };
      const ir::Expr value = ir::input({InputKind::Scalar, index}, type.dtype);
      // So that it does not take a device with doubles.
      const bool narrows =
          type.dtype == ir::DType::Float16 || (type.weak && abi::is_float(type.dtype) &&
                                               !(has_doubles && module_.aggregate_with(index) != nullptr));
      if (std::ranges::none_of(needs_, is_own))
        add(-1, narrows ? ir::on_host(ir::cast(ir::DType::Float32, value)) : value);
      continue;
    }
    const auto is_own = [&](const ir::Buffer& buffer) { return !buffer.length && buffer.argument == index; };
    const auto buffer = std::ranges::find_if(module_.buffers, is_own);
    const int id = static_cast<int>(buffer - module_.buffers.begin());
    if (buffer == module_.buffers.end() || !buffer->table.empty() || first_field_of(id) != id) continue;
    add(id, nullptr);
    add(-1, offset_of(*buffer));
    const ir::Records* records = module_.records_with(index);
    for (int axis = 0; axis < (records != nullptr ? records->rank : type.rank); ++axis) {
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
  const Need& need = needs_[value_places_.at(value)];
  return need.member.empty() ? need.entry.parameter.name : need.member;
}

std::size_t Interface::add(int buffer, const ir::Expr& value) {
  const std::size_t place = buffer >= 0 ? buffer_places_.try_emplace(buffer, needs_.size()).first->second
                                        : value_places_.try_emplace(value, needs_.size()).first->second;
  if (place == needs_.size()) needs_.push_back({buffer, value});
  return place;
}

std::string Interface::name_of_argument(int argument) const {
  const ir::Records* records = module_.records_with(argument);
  if (records != nullptr) return records->name;
  return argument == module_.log.argument ? "messages" : module_.arguments[argument].name;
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
  if (input->kind == InputKind::Overlap)
    return name_of_argument(input->argument) + "_overlaps_" + name_of_argument(input->axis);
  if (!describes_argument(*input)) return "device_limit";
  const ir::Records* records = module_.records_with(input->argument);
  const int rank = records != nullptr ? records->rank : module_.arguments[input->argument].type.rank;
  const std::string axis = rank == 1 ? "" : std::to_string(input->axis);
  std::string name = name_of_argument(input->argument);
  switch (input->kind) {
    case InputKind::Scalar: return name;
    case InputKind::Shape: return name + (axis.empty() ? "_size" : "_shape" + axis);
    case InputKind::Stride: return name + "_stride" + axis;
    case InputKind::Offset: return name + "_offset";
    default: return name + "_size";
  }
}

void Interface::describe(Need& need, Names& names, bool written) const {
  abi::Parameter& parameter = need.entry.parameter;
  std::string type;
  if (need.buffer >= 0) {
    const ir::Buffer& buffer = module_.buffers[need.buffer];
    parameter = {abi::Parameter::Kind::Buffer,
                 names.take(buffer.length ? buffer.name : name_of_argument(buffer.argument)),
                 buffer.argument};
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
    const abi::Input& input = need.value->input;
    if (need.value->kind == Kind::Input &&
        (input.kind == InputKind::Offset || input.kind == InputKind::Stride)) {
      if (const ir::Records* records = module_.records_with(input.argument))
        parameter.value = ir::to_formula(layout_of(*records, input));
    }
    type = abi::storage_name_of(ir::element_of(need.value));
  } else {
    parameter = {abi::Parameter::Kind::ErrorSlot, names.take("error")};
    type = "global int*";
  }
  need.entry.declaration = type + " " + parameter.name;
}

void Interface::describe_records(Need& need, const std::vector<ir::BufferUse>& uses, Names& names,
                                 FileScope& file) {
  const ir::Records& records = *module_.records_with(module_.buffers[need.buffer].argument);
  const StructType& type = file.struct_for(records, module_);
  abi::Parameter& parameter = need.entry.parameter;
  parameter = {.kind = abi::Parameter::Kind::Records,
               .name = names.take(records.name),
               .layout = {type.name, type.bytes}};
  bool is_written = false;
  for (std::size_t index = 0; index < records.fields.size(); ++index) {
    const ir::Records::Field& field = records.fields[index];
    const int buffer = buffer_of(module_, field.argument);
    fields_[buffer] = {type.paths[index], !field.lengths.empty()};
    parameter.layout.members.push_back({field.offset, {}, field.argument, field.lengths});
    is_written = is_written || uses[buffer].written;
  }
  need.entry.declaration =
      fmt::format("global {}{}* {}", is_written ? "" : "const ", type.name, parameter.name);
}

void Interface::describe_struct(const ir::Aggregate& whole, Names& names, FileScope& file) {
  std::vector<std::size_t> places;
  for (const ir::Expr& member : whole.members) {
    for (std::size_t place = 0; place < needs_.size(); ++place) {
      if (std::get<0>(rank_of(needs_[place])) == member->input.argument) places.push_back(place);
    }
  }
  if (places.size() != whole.members.size()) return;
  const StructType& type = file.struct_for(whole.form, ir::transformed(places, [&](std::size_t place) {
                                             return ir::element_of(needs_[place].value);
                                           }));
  const std::string name = names.take(whole.form.name);
  Entry& entry = needs_[places[0]].entry;
  entry = {{.kind = abi::Parameter::Kind::Struct, .name = name, .layout = {type.name, type.bytes}},
           type.name + " " + name};
  for (std::size_t index = 0; index < places.size(); ++index) {
    Need& need = needs_[places[index]];
    need.member = name + type.paths[index];
    need.first_member = places[0];
    entry.parameter.layout.members.push_back({type.offsets[index], ir::to_formula(need.value)});
  }
  for (const auto& [path, inner] : type.structs) structs_[name + path] = inner;
}

std::vector<Interface::Entry> Interface::entries_of(const std::function<bool(std::size_t)>& is_wanted) const {
  std::vector<Entry> entries;
  std::set<std::size_t> taken;
  for (const std::size_t place : order_) {
    const std::size_t owner = needs_[place].member.empty() ? place : needs_[place].first_member;
    if (is_wanted(place) && taken.insert(owner).second) entries.push_back(needs_[owner].entry);
  }
  return entries;
}

std::vector<Interface::Entry> Interface::entries() const {
  return entries_of([&](std::size_t place) { return !is_declared(needs_[place]); });
}

std::vector<Interface::Entry> Interface::entries_for(int function) const {
  return entries_of([&](std::size_t place) { return std::ranges::binary_search(used_by_[function], place); });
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
    if (!buffer_places_.contains(static_cast<int>(id))) continue;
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
