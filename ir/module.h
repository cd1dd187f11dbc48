// One kernel with all that it calls.
#pragma once

#include <string>
#include <vector>

#include "abi/launch.h"
#include "ir/stmt.h"

namespace pyker::ir {

struct Variable {
  std::string name;  // A hint: it need be neither unique nor valid C.
  Type type;
};

/// Memory that loads and stores can name. Every function of the module sees every buffer and every input.
struct Buffer {
  enum class Space : std::uint8_t {
    Global,
    Local,    // One for each work-group.
    Private,  // One for each work-item.
    Scratch,  // One for the launch, in global memory.
  };

  std::string name;
  DType element = DType::Float32;
  Space space = Space::Global;
  int argument = -1;  // Global: the array that it holds.
  Expr length;        // Any other: the uniform number of its elements, at least 1.
  /// Nothing that is stored through one buffer is accessed through another.
  bool exclusive = false;
};

struct Function {
  std::string name;
  std::vector<Expr> parameters;  // Variables.
  std::vector<Type> results;
  Block body;
  /// It is a part of an expression, so even the plain translation writes it out at each call.
  bool is_inline = false;
};

struct Module {
  std::string name;
  SourceSpan span;
  std::vector<abi::Argument> arguments;
  std::vector<Variable> variables;
  std::vector<Buffer> buffers;
  /// A function calls only those before it.
  std::vector<Function> functions;
  Block body;
  std::vector<abi::ErrorSite> error_sites;
  /// The NDRange, once a schedule has chosen one; both are empty while it is the caller's.
  std::vector<Expr> global_size;
  std::vector<Expr> local_size;
  /// A result could depend on how items are grouped.
  bool observes_group = false;
  abi::Log log;
  int label_count = 0;
  /// Keeps the text that spans point at alive.
  std::vector<SourceFilePtr> files;

  Expr add_variable(std::string variable_name, Type type) {
    variables.push_back({std::move(variable_name), type});
    return variable(static_cast<int>(variables.size()) - 1, type);
  }

  int add_buffer(std::string buffer_name, DType element, Buffer::Space space, Expr length) {
    buffers.push_back({std::move(buffer_name), element, space, -1, std::move(length)});
    return static_cast<int>(buffers.size()) - 1;
  }

  int add_label() { return label_count++; }
};

}  // namespace pyker::ir
