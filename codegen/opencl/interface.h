// What a kernel takes from the host, and which of that each of its functions must be handed.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "abi/launch.h"
#include "codegen/opencl/file_scope.h"
#include "codegen/opencl/names.h"
#include "ir/analysis/usage.h"
#include "ir/expr_map.h"
#include "ir/module.h"

namespace pyker::codegen {

class Interface {
 public:
  struct Entry {
    abi::Parameter parameter;
    std::string declaration;
    /// The argument that it tells about, or -1. Entries of one argument share a line.
    int group = -1;
  };

  /// How a buffer is reached in an array of records.
  struct Field {
    std::string path;
    bool is_array = false;
  };

  /// Takes the parameters' names from `names`. If it `is_complete`, the kernel takes each argument, all of
  /// each layout and the error slot, used or not.
  Interface(const ir::Module& module, Names& names, FileScope& file, bool is_complete);

  /// The kernel function's parameters: each argument's in turn, the host's values, and the error slot.
  std::vector<Entry> entries() const;
  /// The parameters that a function of the module needs besides its own.
  std::vector<Entry> entries_for(int function) const;

  /// The text for an Input or a Host node: a parameter, or a cast of what a function of OpenCL C gives.
  std::string name_of(const ir::Expr& value) const;
  const std::string& name_of_buffer(int buffer) const { return buffer_names_[buffer]; }
  /// Null unless it is one.
  const Field* field_of_buffer(int buffer) const;
  /// The type of each struct in the parameters that are passed by value, by its text.
  const std::map<std::string, std::string>& structs() const { return structs_; }
  std::string error_slot() const;
  /// The size of the local arrays that the kernel declares itself.
  std::int64_t local_bytes() const;
  /// The lines that declare local and private arrays, and move each pointer to its array's first element.
  std::vector<std::string> prologue() const;

 private:
  /// A buffer, a value, or neither for the error slot.
  struct Need {
    int buffer = -1;
    ir::Expr value;
    Entry entry;
    /// For a member of a struct that is a parameter: its text, and the place of the first, whose entry is
    /// all's.
    std::string member;
    std::size_t first_member = 0;
  };

  const std::string& parameter_for(const ir::Expr& value) const;
  std::size_t add(int buffer, const ir::Expr& value);
  /// Adds what the next function's body needs, or the kernel's, and gives its places.
  std::vector<std::size_t> add_needs_of(const ir::Block& body);
  void add_unused();
  /// What orders the parameters. It starts with the argument that the need tells about.
  std::tuple<int, int, int> rank_of(const Need& need) const;
  /// A buffer that the kernel declares, rather than takes.
  bool is_declared(const Need& need) const;
  bool comes_from_host(const ir::Expr& node) const;
  void describe(Need& need, Names& names, bool written) const;
  void describe_records(Need& need, const std::vector<ir::BufferUse>& uses, Names& names, FileScope& file);
  /// Makes one parameter of the aggregate's members, unless the code takes one of those in two forms.
  void describe_struct(const ir::Aggregate& whole, Names& names, FileScope& file);
  /// The entries for those places in `needs_`, in the order of the parameters.
  std::vector<Entry> entries_of(const std::function<bool(std::size_t)>& is_wanted) const;
  /// The buffer that is the parameter for this one.
  int first_field_of(int buffer) const;
  std::string name_of_argument(int argument) const;
  std::string name_for(const ir::Expr& value) const;

  const ir::Module& module_;
  std::vector<Need> needs_;
  /// Places in `needs_`.
  std::map<int, std::size_t> buffer_places_;
  ir::ExprMap<std::size_t> value_places_;
  /// Places in `needs_`, in the order of the parameters.
  std::vector<std::size_t> order_;
  /// The places in `needs_` of what each function and its callees use.
  std::vector<std::vector<std::size_t>> used_by_;
  std::vector<std::string> buffer_names_;
  std::map<int, Field> fields_;
  std::map<std::string, std::string> structs_;
};

}  // namespace pyker::codegen
