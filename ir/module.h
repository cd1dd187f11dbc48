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
  enum class Space : std::uint8_t { Global, Local };

  std::string name;
  DType element = DType::Float32;
  Space space = Space::Global;
  int argument = 0;  // Global: the array that it holds.
  int length = 0;    // Local: its number of elements.
  /// Nothing that is stored through one buffer is accessed through another.
  bool exclusive = false;
};

struct Function {
  std::string name;
  std::vector<Expr> parameters;  // Variables.
  std::vector<Type> results;
  Block body;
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
  int label_count = 0;
  /// Keeps the text that spans point at alive.
  std::vector<SourceFilePtr> files;

  Expr add_variable(std::string variable_name, Type type) {
    variables.push_back({std::move(variable_name), type});
    return variable(static_cast<int>(variables.size()) - 1, type);
  }

  int add_label() { return label_count++; }
};

}  // namespace pyker::ir
