#include "codegen/opencl/file_scope.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/opencl/expressions.h"
#include "codegen/opencl/readable.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"
#include "support/words.h"

namespace pyker::codegen {
namespace {

using abi::DType;

std::int64_t rounded_up(std::int64_t bytes, std::int64_t step) { return (bytes + step - 1) / step * step; }

bool is_double(DType type) { return abi::part_of(type) == DType::Float64; }

std::string if_doubles(bool has_doubles, const std::string& text) {
  return under_macro(has_doubles ? "cl_khr_fp64" : "", text);
}

DType type_of(const ir::Records::Field& field, const ir::Module& module) {
  return module.arguments[field.argument].type.dtype;
}

}  // namespace

bool are_aligned(const ir::Records& records, const ir::Module& module) {
  return std::ranges::all_of(records.fields, [&](const ir::Records::Field& field) {
    const int size = abi::size_of(type_of(field, module));
    return field.offset % size == 0 && records.bytes % size == 0;
  });
}

void FileScope::add_module(const ir::Module& module) {
  for (const ir::Aggregate& aggregate : module.aggregates) reserve(aggregate.form);
  for (const ir::Function& function : module.functions) {
    for (const ir::Form& form : function.result_forms) reserve(form);
  }
  const std::vector<ir::BufferUse> uses = ir::buffer_uses(module);
  for (std::size_t id = 0; id < uses.size(); ++id) {
    const ir::Buffer& buffer = module.buffers[id];
    if (uses[id].read && !buffer.table.empty() && name_of_table(buffer) == nullptr) define_table(buffer);
  }
}

void FileScope::reserve(const ir::Form& form) {
  if (form.is_number()) return;
  if (!classes_.contains(form.type)) classes_[form.type] = names_.take(form.type, Names::Use::Function);
  for (const ir::Form& field : form.fields) reserve(field);
}

const std::string* FileScope::name_of_table(const ir::Buffer& buffer) const {
  for (const auto& [defined, name] : tables_) {
    if (defined.name == buffer.name && defined.table == buffer.table) return &name;
  }
  return nullptr;
}

void FileScope::define_table(const ir::Buffer& buffer) {
  const std::string name = tables_.emplace_back(buffer, names_.take(buffer.name)).second;
  const std::string elements = join(ir::transformed(buffer.table, bare_literal));
  const std::string line = fmt::format("constant {} {}[{}] = {{{}}};", abi::storage_name_of(buffer.element),
                                       name, buffer.table.size(), elements);
  definitions_ += if_doubles(is_double(buffer.element), join(wrapped_code(line, 0), "\n") + "\n");
}

const StructType& FileScope::struct_for(const ir::Form& form, std::span<const DType> numbers) {
  StructType type;
  Names members;
  std::string text = "struct {\n";
  for (const ir::Form& field : form.fields) {
    const std::span<const DType> own = numbers.subspan(type.paths.size(), field.count_numbers());
    const int size = abi::size_of(own[0]);
    const StructType inner =
        field.is_number() ? StructType{std::string(abi::storage_name_of(own[0])), size, size, {""}, {0}}
                          : struct_for(field, own);
    const std::string name = members.take(field.name);
    text += fmt::format("    {} {};\n", inner.name, name);
    const std::int64_t start = rounded_up(type.bytes, inner.alignment);
    for (const std::string& path : inner.paths) type.paths.push_back(fmt::format(".{}{}", name, path));
    for (const std::int64_t offset : inner.offsets) type.offsets.push_back(start + offset);
    for (const auto& [path, of_path] : inner.structs)
      type.structs.emplace_back(fmt::format(".{}{}", name, path), of_path);
    type.bytes = start + inner.bytes;
    type.alignment = std::max(type.alignment, inner.alignment);
  }
  type.bytes = rounded_up(type.bytes, type.alignment);
  return define(std::move(type), classes_.at(form.type), text + "}", std::ranges::any_of(numbers, is_double));
}

const StructType& FileScope::struct_for(const ir::Records& records, const ir::Module& module) {
  StructType type{.bytes = records.bytes};
  Names members;
  for (const ir::Records::Field& field : records.fields) {
    type.paths.push_back("." + members.take(field.name));
    type.offsets.push_back(field.offset);
  }
  std::string text = are_aligned(records, module) ? "struct {\n" : "struct __attribute__((packed)) {\n";
  std::int64_t end = 0;
  const auto pad_to = [&](std::int64_t offset) {
    if (offset > end) text += fmt::format("    uchar {}[{}];\n", members.take("padding"), offset - end);
  };
  bool has_doubles = false;
  for (std::size_t index = 0; index < records.fields.size(); ++index) {
    const ir::Records::Field& field = records.fields[index];
    const DType element = type_of(field, module);
    pad_to(field.offset);
    text += fmt::format("    {} {}{};\n", abi::storage_name_of(element), type.paths[index].substr(1),
                        field.lengths.empty() ? "" : fmt::format("[{}]", field.count_elements()));
    end = field.offset + field.count_elements() * abi::size_of(element);
    has_doubles = has_doubles || is_double(element);
  }
  pad_to(records.bytes);
  // No name of the user's is left to end so.
  return define(std::move(type), Names().take(records.name + "_record") + "_t", text + "}", has_doubles);
}

const StructType& FileScope::define(StructType type, const std::string& wanted, const std::string& text,
                                    bool has_doubles) {
  const auto [place, is_new] = types_.try_emplace({wanted, text}, std::move(type));
  StructType& defined = place->second;
  if (!is_new) return defined;
  const int version = ++versions_[wanted];
  defined.name = version == 1 ? wanted : fmt::format("{}_{}_t", wanted, version);
  defined.structs.emplace_back("", defined.name);
  definitions_ += if_doubles(has_doubles, fmt::format("typedef {} {};\n", text, defined.name));
  return defined;
}

}  // namespace pyker::codegen
