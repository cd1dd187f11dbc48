// What a file of plain entry points defines before its kernels: structs, and tables in constant memory.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "codegen/opencl/names.h"
#include "ir/module.h"

namespace pyker::codegen {

struct StructType {
  std::string name;
  std::int64_t bytes = 0;
  std::int64_t alignment = 1;
  /// For each number, or each field of records: what follows the struct's name, as `.centre.x`.
  std::vector<std::string> paths;
  std::vector<std::int64_t> offsets;
  /// The path and the type of each struct in it, and of itself.
  std::vector<std::pair<std::string, std::string>> structs;
};

/// Whether every field of every record is at a multiple of its element's size.
bool are_aligned(const ir::Records& records, const ir::Module& module);

class FileScope {
 public:
  explicit FileScope(Names& names) : names_(names) {}

  /// Names the module's classes and tables, before any variable can take those names.
  void add_module(const ir::Module& module);

  /// These two see to the definition too. `numbers` has the type of each in the form.
  const StructType& struct_for(const ir::Form& form, std::span<const abi::DType> numbers);
  const StructType& struct_for(const ir::Records& records, const ir::Module& module);

  /// Null if it has not been defined.
  const std::string* name_of_table(const ir::Buffer& buffer) const;
  bool has_structs() const { return !types_.empty(); }
  const std::string& definitions() const { return definitions_; }

 private:
  void reserve(const ir::Form& form);
  void define_table(const ir::Buffer& buffer);
  const StructType& define(StructType type, const std::string& wanted, const std::string& text,
                           bool has_doubles);

  Names& names_;
  /// By the name in Python.
  std::map<std::string, std::string> classes_;
  /// Different tables may have one name in Python.
  std::vector<std::pair<ir::Buffer, std::string>> tables_;
  /// By the wanted name and the text.
  std::map<std::pair<std::string, std::string>, StructType> types_;
  std::map<std::string, int> versions_;
  std::string definitions_;
};

}  // namespace pyker::codegen
