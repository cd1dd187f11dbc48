// The small functions that all kernels of a program share. Python's rules come as IR, from `define_helpers`.
// What is OpenCL's own comes from the templates in the .cl files.
//
// A template starts with `// [key]`. `$T` stands for its type, `$S` for the type of a lane and `$N` for their
// number, and any other such word for what its caller gives. `$EACH{x.s#}` is a list with each lane's digit
// for the `#`, and `$OR{}` likewise joins by `|`. A template that it calls gets the same words.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/stmt.h"
#include "ir/target.h"

namespace pyker::codegen {

/// The .cl files, which CMake embeds.
std::vector<std::string_view> template_texts();

/// A blank line and then `text`, which is compiled only where `macro` is defined, unless that is empty.
std::string under_macro(std::string_view macro, const std::string& text);

class Helpers {
 public:
  using Words = std::map<std::string_view, std::string>;

  /// What a helper for the built-in is called.
  static std::string name_of(const ir::Builtin& builtin, ir::Type type);
  bool has(const std::string& name) const;
  /// `text` is the whole definition.
  void add(std::string name, std::string prototype, const std::string& text);

  /// These give the name to call, and see to its definition unless OpenCL C has it.
  std::string builtin(const ir::Builtin& builtin, ir::Type type, const ir::Target& target);
  std::string atomic(ir::AtomicOp op, abi::DType type, bool is_local);
  std::string instantiate(std::string_view key, ir::Type type, Words words = {});

  /// Declares those asked for since the last call.
  std::string take_prototypes();
  const std::string& definitions() const { return definitions_; }

 private:
  struct Declared {
    std::string name;
    std::string prototype;
    bool is_wanted = true;
  };

  /// Whether it is there already.
  bool want(const std::string& name);
  std::string scalarised(std::string_view key, const ir::Builtin& builtin, ir::Type type);

  std::vector<Declared> declared_;
  std::string definitions_;
};

}  // namespace pyker::codegen
