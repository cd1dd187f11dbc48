// What a kernel takes from the host, and which of that each of its functions must be handed.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "abi/launch.h"
#include "codegen/opencl/names.h"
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

  /// Takes the parameters' names from `names`. If it `is_complete`, the kernel takes each argument, all of
  /// each layout and the error slot, used or not.
  Interface(const ir::Module& module, Names& names, bool is_complete = false);

  /// The kernel function's parameters: each argument's in turn, the host's values, and the error slot.
  std::vector<Entry> entries() const;
  /// The parameters that a function of the module needs besides its own.
  std::vector<Entry> entries_for(int function) const;

  /// The text for an Input or a Host node: a parameter, or a cast of what a function of OpenCL C gives.
  std::string name_of(const ir::Expr& value) const;
  const std::string& name_of_buffer(int buffer) const { return buffer_names_[buffer]; }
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
};

}  // namespace pyker::codegen
