#include "codegen/native/interface.h"

#include "codegen/native/arithmetic.h"
#include "codegen/native/memory.h"

namespace pyker::codegen::native {
namespace {

using Kind = abi::Parameter::Kind;
using Space = ir::Buffer::Space;

/// A kernel may run on a thread of the user's, whose stack is not ours to fill.
constexpr std::int64_t kMostStackBytes = 8 << 10;

std::string name_of(std::size_t slot) { return fmt::format("%p{}", slot); }

std::string type_of(const abi::Parameter& parameter) {
  return parameter.kind == Kind::Value ? type_name(parameter.value.type) : "ptr";
}

}  // namespace

std::string Interface::add(Slot slot) {
  slots_.push_back(std::move(slot));
  return name_of(slots_.size() - 1);
}

std::size_t Interface::slot_for(const ir::Expr& node) {
  const std::size_t slot = values_.try_emplace(node, slots_.size()).first->second;
  if (slot == slots_.size()) add({{.kind = Kind::Value, .value = ir::to_formula(node)}});
  return slot;
}

Value Interface::value(const ir::Expr& node) { return {name_of(slot_for(node)), node->type}; }

std::string Interface::buffer(int id, Instructions& code) {
  std::string& name = buffers_[id];
  if (!name.empty()) return name;
  const ir::Buffer& buffer = module_.buffers[id];
  if (buffer.space == Space::Global) {
    const std::size_t offset = slot_for(ir::input({abi::Input::Kind::Offset, buffer.argument}));
    return name = add(
               {{Kind::Buffer, buffer.name, buffer.argument, {}, buffer.element}, offset, buffer.exclusive});
  }
  const ir::Expr bytes = ir::bounded_product(buffer.length, ir::integer(abi::size_of(buffer.element)));
  const auto known = ir::integer_value(bytes);
  if (buffer.space == Space::Private && known && stack_bytes_ + *known <= kMostStackBytes) {
    stack_bytes_ += *known;
    const abi::DType number = stored_type(buffer.element);
    return name = code.allocate(fmt::format("[{} x {}]", *known / abi::size_of(number), type_name(number)));
  }
  const Kind kind = buffer.space == Space::Scratch ? Kind::Scratch : Kind::Local;
  return name = add({{kind, buffer.name, 0, ir::to_formula(bytes), buffer.element}, std::nullopt, true});
}

std::string Interface::error_slot() {
  if (error_slot_.empty()) error_slot_ = add({{Kind::ErrorSlot, "error"}});
  return error_slot_;
}

std::string Interface::declarations() const {
  std::string text;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    text += fmt::format("{}{} {}, ", type_of(slots_[slot].parameter),
                        slots_[slot].is_exclusive ? " noalias" : "", name_of(slot));
  }
  return text;
}

std::string Interface::read_slots(Instructions& code) const {
  std::vector<std::string> values;
  std::string arguments;
  for (const auto& [parameter, offset, is_exclusive] : slots_) {
    const std::string slot = code.let("getelementptr i64, ptr %slots, i64 {}", values.size());
    std::string value =
        parameter.kind == Kind::Value
            ? cast(code, code.load(slot, stored_type(parameter.value.type)), parameter.value.type).name
            : code.let("load ptr, ptr {}", slot);
    if (offset)
      value = code.let("getelementptr [{} x i8], ptr {}, i64 {}", abi::size_of(parameter.element), value,
                       values[*offset]);
    arguments += fmt::format("{} {}, ", type_of(parameter), value);
    values.push_back(std::move(value));
  }
  return arguments;
}

std::vector<abi::Parameter> Interface::parameters() const {
  std::vector<abi::Parameter> all;
  all.reserve(slots_.size());
  for (const Slot& slot : slots_) all.push_back(slot.parameter);
  return all;
}

}  // namespace pyker::codegen::native
