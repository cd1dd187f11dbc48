// The text of one LLVM function, an instruction at a time.
#pragma once

#include <fmt/core.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/expr.h"

namespace pyker::codegen::native {

/// As in a register: a bool is an `i1`.
std::string type_name(ir::Type type);
/// As in the name of an intrinsic: "v16f32".
std::string type_suffix(ir::Type type);

struct Value {
  std::string name;
  ir::Type type;

  std::string typed() const { return type_name(type) + " " + name; }
};

/// The same number in each lane.
Value constant(abi::Scalar number, int lanes = 1);
Value whole(std::int64_t number, ir::Type type);
Value real(double number, ir::Type type);

class Instructions {
 public:
  /// `declarations` gathers those of all the functions that a module calls.
  explicit Instructions(std::set<std::string>& declarations) : declarations_(declarations) {}

  template <typename... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    body_ += "  " + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  /// Adds an instruction with a result, and gives that its name.
  template <typename... Arguments>
  std::string let(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    std::string name = fmt::format("%v{}", ++count_);
    add("{} = {}", name, fmt::format(format, std::forward<Arguments>(arguments)...));
    return name;
  }

  Value binary(std::string_view opcode, const Value& left, const Value& right);
  /// `opcode` includes the predicate: "icmp slt".
  Value compare(std::string_view opcode, const Value& left, const Value& right);
  Value convert(std::string_view opcode, const Value& value, ir::DType element);
  Value select(const Value& test, const Value& if_true, const Value& if_false);
  Value splat(const Value& scalar, int lanes);
  Value extract(const Value& vector, const Value& lane);
  Value pack(const std::vector<Value>& scalars);

  /// Declares the function, too. Each argument is a type and a value.
  std::string call(const std::string& result, const std::string& function,
                   const std::vector<std::pair<std::string, std::string>>& arguments,
                   std::string_view attributes = "");
  /// A call that touches no memory.
  Value call_pure(ir::Type result, const std::string& function, const std::vector<Value>& arguments);
  /// `llvm.NAME` on arguments of one type.
  Value intrinsic(std::string_view name, const std::vector<Value>& arguments);

  /// Memory on the stack, made once as the function starts.
  std::string allocate(const std::string& type);
  /// The same for a variable, which starts as zero. LLVM turns these into registers.
  std::string variable(ir::Type type);
  Value load(const std::string& variable, ir::Type type);
  void store(const std::string& variable, const Value& value);

  std::string new_label() { return fmt::format("b{}", ++count_); }
  const std::string& current_label() const { return label_; }
  /// Starts a block, into which the one before it runs unless it has ended.
  void start(const std::string& label);
  bool has_ended() const { return has_ended_; }
  /// Ends the block.
  void finish(const std::string& terminator);
  void jump(const std::string& label) { finish("br label %" + label); }
  void branch(const Value& test, const std::string& if_true, const std::string& if_false,
              std::string_view metadata = "");

  /// From the opening brace to the closing one.
  std::string text() const { return "{\nentry:\n" + allocations_ + body_ + "}\n"; }

 private:
  std::set<std::string>& declarations_;
  std::string allocations_;
  std::string body_;
  std::string label_ = "entry";
  bool has_ended_ = false;
  int count_ = 0;
};

}  // namespace pyker::codegen::native
