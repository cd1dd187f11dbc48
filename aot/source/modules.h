// Finds and parses the input and the user's modules that it imports. Nothing is run.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "aot/source/bindings.h"
#include "aot/source/mutations.h"
#include "aot/source_decoder.h"
#include "support/system_files.h"

namespace pyker::aot {

struct SourceModule {
  SourceModule(std::filesystem::path folder, bool is_package, std::shared_ptr<const syntax::Module> tree);

  int end() const { return static_cast<int>(tree->body.size()); }

  std::filesystem::path folder;  // Where its relative imports start, and a package's submodules lie.
  bool is_package;
  /// The file's path is relative to the input's folder, so that no output depends on where that is.
  std::shared_ptr<const syntax::Module> tree;
  Bindings bindings;
  Mutations mutations;
};

class Modules {
 public:
  /// Reads every module that an import may run, since any may change another. Throws FileError or
  /// frontend::CompileError.
  Modules(const std::filesystem::path& input, SourceDecoder decode);

  const SourceModule& input() const { return *input_; }

  /// The files that have been read.
  std::vector<std::filesystem::path> paths() const;

  /// The user's module that `importer` calls `name`, which may start with dots; null if there is none,
  /// or if a change of `sys.path` may decide which it is.
  const SourceModule* import(const SourceModule& importer, const std::string& name);
  const SourceModule* submodule(const SourceModule& package, const std::string& name);
  /// What kernels can use of `pyker.random`.
  const SourceModule& random();

  /// Whether any of them may assign to `name` in `holder` as to an attribute, by that name or, with
  /// `even_unnamed`, in some other way.
  bool may_be_patched(const SourceModule& holder, const std::string& name, bool even_unnamed) const;
  /// Likewise for a class or an instance.
  bool may_change_member(const std::string& name, bool even_unnamed) const;
  bool may_change_any_class() const;
  /// Whether it imports itself by way of others, which may then see it half run.
  bool is_in_import_cycle(const SourceModule& module) const;

 private:
  const SourceModule* find(std::filesystem::path folder, std::string_view dotted_name);
  const SourceModule* load(const std::filesystem::path& path, bool is_package);
  std::shared_ptr<const syntax::Module> parse(const std::filesystem::path& path,
                                              const std::string& name) const;
  /// The user's modules that the imports in `module` name, with the packages that they lie in.
  std::set<const SourceModule*> imports_of(const SourceModule& module);
  /// `word`, and all that imports rename it to.
  std::set<std::string> aliases_of(const std::string& word) const;
  void refuse_patched_libraries_and_functions() const;

  SourceDecoder decode_;
  std::map<const SourceModule*, std::set<const SourceModule*>> imports_;
  std::filesystem::path folder_;
  std::map<std::filesystem::path, SourceModule> loaded_;
  const SourceModule* input_ = nullptr;
  bool may_be_redirected_ = false;
  /// Not among the loaded ones, since the user's files and it cannot assign to each other's names.
  std::optional<SourceModule> random_;
};

}  // namespace pyker::aot
