// What a kernel takes from the host. A parameter is added when the printer first needs it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "abi/launch.h"
#include "codegen/native/instructions.h"
#include "ir/expr_map.h"
#include "ir/module.h"

namespace pyker::codegen::native {

class Interface {
 public:
  explicit Interface(const ir::Module& module) : module_(module) {}

  /// An Input or a Host node.
  Value value(const ir::Expr& node);
  /// The address of the buffer's first element. A small private array goes on the stack of `code`.
  std::string buffer(int id, Instructions& code);
  std::string error_slot();

  /// Those of the function that holds the kernel's body, each with a comma after it.
  std::string declarations() const;
  /// Adds the instructions that read the slots of an abi::NativeKernel, and gives that function's arguments.
  std::string read_slots(Instructions& code) const;
  std::vector<abi::Parameter> parameters() const;

 private:
  struct Slot {
    abi::Parameter parameter;
    /// For an argument's buffer: the slot of its offset.
    std::optional<std::size_t> offset;
    bool is_exclusive = false;
  };

  std::size_t slot_for(const ir::Expr& node);
  std::string add(Slot slot);

  const ir::Module& module_;
  std::vector<Slot> slots_;
  ir::ExprMap<std::size_t> values_;
  std::map<int, std::string> buffers_;
  std::string error_slot_;
  std::int64_t stack_bytes_ = 0;
};

}  // namespace pyker::codegen::native
