// The input as Python's own objects, for what its text cannot describe. The extension supplies it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "aot/specialise.h"
#include "compiler/program.h"

namespace pyker::aot {

/// One way to call a function: with some parameters as instances, tuples, records, strings or None.
struct LiveForm {
  std::vector<Declaration> parameters;
  /// As in Launcher.
  std::string test;
  std::vector<std::string> leaves;
  /// Nothing says that a caller will use it, so it is no error if it does not compile.
  bool is_guess = false;
  CallMaker make_call;
  std::function<compiler::TypedProgram(const Types&)> lower_program;
};

struct LiveDefinition {
  /// In which `kernel.function` has its meaning.
  std::shared_ptr<frontend::Environment> environment;
  KernelDefinition kernel;
  std::vector<LiveForm> forms;
  /// The global arrays that its calls have met so far. A call takes those, after the parameters.
  std::function<std::size_t()> count_tables;
  /// Sets the launcher's defaults, conversions and tables, and has the package carry what they need.
  std::function<void(Launcher&)> complete;
  /// The classes of its parameters.
  std::vector<std::string> classes;
};

struct LiveFunction {
  enum class Kind : std::uint8_t { Kernel, Jit, Offload, Vectorize };

  std::string name;
  /// The global that it is, or whose method it is.
  std::string holder;
  Kind kind = Kind::Kernel;
  /// Throws frontend::CompileError.
  std::function<LiveDefinition(const std::vector<abi::DType>&)> define;
};

/// Its functions throw frontend::CompileError.
class LiveFile {
 public:
  virtual ~LiveFile() = default;

  virtual std::vector<LiveFunction> functions() = 0;
  /// Why only running the file would tell what the global is; empty if it is known.
  virtual std::string doubt_about(const std::string& name) = 0;
  /// Has the package carry the Python of a global, and all that it uses.
  virtual void carry(const std::string& name) = 0;
  virtual CarriedPython carried() = 0;
  virtual std::vector<std::filesystem::path> paths() = 0;
};

struct LiveRequest {
  std::filesystem::path input;
  /// The first and last line of each top-level statement, if they are known.
  std::vector<std::pair<int, int>> statements;
  /// Unless the file is to be imported: the globals to make without running it.
  std::optional<std::vector<std::string>> wanted;
};

}  // namespace pyker::aot
