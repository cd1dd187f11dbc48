// Finds and parses the input and the user's modules that it imports. Nothing is run.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/source/bindings.h"

namespace pyker::cli {

struct SourceModule {
  SourceModule(std::filesystem::path folder, bool is_package, std::shared_ptr<const syntax::Module> tree);

  int end() const { return static_cast<int>(tree->body.size()); }

  std::filesystem::path folder;  // Where its relative imports start, and a package's submodules lie.
  bool is_package;
  /// Its file's path is relative to the input's folder, so that no output depends on where that is.
  std::shared_ptr<const syntax::Module> tree;
  Bindings bindings;
};

class Modules {
 public:
  /// Throws FileError or frontend::CompileError.
  explicit Modules(const std::filesystem::path& input);

  const SourceModule& input() const { return *input_; }

  /// The user's module that `importer` calls `name`, which may start with dots; null if there is none.
  const SourceModule* import(const SourceModule& importer, const std::string& name);
  const SourceModule* submodule(const SourceModule& package, const std::string& name);
  /// What kernels can use of `pyker.random`.
  const SourceModule& random();

  /// Whether one of the other modules read so far may assign to `name` in `holder`.
  bool may_be_patched(const SourceModule& holder, const std::string& name) const;
  /// Whether any of them may assign to `name` in a class or an instance, by that name or, with
  /// `even_unnamed`, in some other way.
  bool may_change_member(const std::string& name, bool even_unnamed) const;

 private:
  const SourceModule* find(std::filesystem::path folder, std::string_view dotted_name);
  const SourceModule* load(const std::filesystem::path& path, bool is_package);

  std::filesystem::path folder_;
  std::map<std::filesystem::path, SourceModule> loaded_;
  const SourceModule* input_ = nullptr;
  /// Not among the loaded ones, since the user's files and it cannot assign to each other's names.
  std::optional<SourceModule> random_;
};

/// The text of python/pyker/_philox.py. The build generates this.
std::vector<std::string_view> random_texts();

}  // namespace pyker::cli
