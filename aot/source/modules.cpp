#include "aot/source/modules.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "aot/errors.h"
#include "aot/files.h"
#include "aot/source/libraries.h"
#include "frontend/diagnostic.h"
#include "frontend/lower/builtins/prelude.h"
#include "frontend/syntax/parse.h"
#include "support/system_files.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPackageFile = "__init__.py";

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

}  // namespace

SourceModule::SourceModule(fs::path folder, bool is_package, std::shared_ptr<const syntax::Module> tree)
    : folder(std::move(folder)),
      is_package(is_package),
      tree(std::move(tree)),
      bindings(this->tree->body),
      mutations(this->tree->body) {}

Modules::Modules(const fs::path& input, SourceDecoder decode) : decode_(std::move(decode)) {
  const std::string name = input.filename().string();
  auto tree = parse(input, name);
  folder_ = fs::canonical(fs::absolute(input).parent_path());
  input_ = &loaded_.try_emplace(folder_ / input.filename(), folder_, name == kPackageFile, std::move(tree))
                .first->second;
  std::vector waiting{input_};
  // The packages that the input lies in are run before it.
  for (fs::path package = folder_; package.has_relative_path() && is_file(package / kPackageFile);
       package = package.parent_path())
    waiting.push_back(load(package / kPackageFile, true));
  while (!waiting.empty()) {
    const SourceModule* module = waiting.back();
    waiting.pop_back();
    if (imports_.contains(module)) continue;
    const auto& imported = imports_[module] = imports_of(*module);
    waiting.insert(waiting.end(), imported.begin(), imported.end());
  }
  may_be_redirected_ = std::ranges::any_of(
      loaded_, [](const auto& entry) { return entry.second.mutations.may_redirect_imports; });
  refuse_patched_libraries_and_functions();
}

std::shared_ptr<const syntax::Module> Modules::parse(const fs::path& path, const std::string& name) const {
  std::string text;
  try {
    text = decode_(read_file(path));
  } catch (const std::invalid_argument& error) {
    throw FileError(
        fmt::format("cannot decode {}: {}\nnote: save the file as UTF-8, or name its encoding on the "
                    "first line: # coding: latin-1",
                    path.string(), error.what()));
  }
  return syntax::parse_module(name, text);
}

std::set<const SourceModule*> Modules::imports_of(const SourceModule& module) {
  std::set<const SourceModule*> found;
  const auto add = [&](const std::string& name) {
    if (is_library_module(name.substr(0, name.find('.')))) return;
    const std::size_t dots = std::min(name.find_first_not_of('.'), name.size());
    for (std::size_t end = dots; end != std::string::npos;) {
      end = name.find('.', end + 1);
      found.insert(import(module, name.substr(0, end)));
    }
  };
  for (const syntax::Stmt& outer : module.tree->body) {
    for_each_statement(outer, true, [&](const syntax::Stmt& statement) {
      const bool is_from = statement.kind == syntax::Stmt::Kind::ImportFrom;
      if (is_from) add(statement.name);
      const std::string prefix =
          !is_from || statement.name.ends_with('.') ? statement.name : statement.name + ".";
      for (const syntax::ImportedName& imported : statement.imports) add(prefix + imported.name);
      for_each_own_expression(statement, [&](const syntax::Expr& part) {
        if (part.kind == syntax::Expr::Kind::Call && part.operands.size() > 1 &&
            is_among(" __import__ import_module ", part.operands[0].text) &&
            part.operands[1].kind == syntax::Expr::Kind::String)
          add(part.operands[1].text);
      });
    });
  }
  found.erase(nullptr);
  found.erase(&module);
  return found;
}

void Modules::refuse_patched_libraries_and_functions() const {
  constexpr const char* kNote =
      "`pyker compile` runs the file only with --import: give the new value a name of its own";
  for (const auto& [path, module] : loaded_) {
    const Mutations& mutations = module.mutations;
    if (mutations.function_change != nullptr)
      frontend::refuse(mutations.function_change->span, "this changes a function that a kernel may call",
                       kNote);
    for (const auto& [target, statement] : mutations.imported_members) {
      const auto [first, last] = mutations.imports.equal_range(target.first);
      for (auto each = first; each != last; ++each) {
        const std::string& library = each->second;
        if (has_known_exports(library) && library_exports(library, target.second))
          frontend::refuse(statement->span, fmt::format("this replaces {}.{}", library, target.second),
                           kNote);
      }
    }
  }
}

const SourceModule* Modules::import(const SourceModule& importer, const std::string& name) {
  const std::size_t dots = std::min(name.find_first_not_of('.'), name.size());
  if (dots > 0) {
    fs::path start = importer.folder;
    for (std::size_t level = 1; level < dots; ++level) start = start.parent_path();
    return find(start, std::string_view(name).substr(dots));
  }
  if (may_be_redirected_) return nullptr;
  // If the input lies in a package, Python finds names from above that package. Run as a script, it finds
  // them beside the input.
  fs::path top = folder_;
  while (top.has_relative_path() && is_file(top / kPackageFile)) top = top.parent_path();
  const SourceModule* found = find(top, name);
  return found != nullptr ? found : find(folder_, name);
}

const SourceModule* Modules::submodule(const SourceModule& package, const std::string& name) {
  return package.is_package ? find(package.folder, name) : nullptr;
}

const SourceModule& Modules::random() {
  if (!random_)
    random_.emplace(
        fs::path(), false,
        syntax::parse_module("pyker/_prelude/philox.py", std::string(frontend::philox_texts()[0])));
  return *random_;
}

std::set<std::string> Modules::aliases_of(const std::string& word) const {
  std::set<std::string> words{word};
  for (std::size_t before = 0; before != words.size();) {
    before = words.size();
    for (const auto& [path, module] : loaded_) {
      for (const auto& [alias, original] : module.mutations.imports) {
        if (words.contains(last_word(original))) words.insert(alias);
      }
    }
  }
  return words;
}

bool Modules::may_be_patched(const SourceModule& holder, const std::string& name, bool even_unnamed) const {
  if ((random_ && &holder == &*random_) || !may_change_member(name, even_unnamed)) return false;
  const std::set<std::string> words = aliases_of(
      (holder.is_package ? holder.folder.filename() : system::path_of(holder.tree->file->path).stem())
          .string());
  return std::ranges::any_of(loaded_, [&](const auto& entry) {
    const Mutations& mutations = entry.second.mutations;
    return mutations.looks_up_modules || std::ranges::any_of(words, [&](const std::string& word) {
             return mutations.escaping_imports.contains(word) ||
                    mutations.imported_members.contains({word, name});
           });
  });
}

bool Modules::may_change_member(const std::string& name, bool even_unnamed) const {
  return std::ranges::any_of(loaded_, [&](const auto& entry) {
    const Mutations& mutations = entry.second.mutations;
    return mutations.members.contains(name) || (even_unnamed && mutations.changes_unnamed_members);
  });
}

bool Modules::may_change_any_class() const {
  return std::ranges::any_of(
      loaded_, [](const auto& entry) { return entry.second.mutations.changes_unnamed_class_members; });
}

bool Modules::is_in_import_cycle(const SourceModule& module) const {
  std::set<const SourceModule*> reached;
  for (std::vector waiting{&module}; !waiting.empty();) {
    const auto imported = imports_.find(waiting.back());
    waiting.pop_back();
    if (imported == imports_.end()) continue;
    for (const SourceModule* next : imported->second) {
      if (reached.insert(next).second) waiting.push_back(next);
    }
  }
  return reached.contains(&module);
}

const SourceModule* Modules::find(fs::path folder, std::string_view dotted_name) {
  std::string relative(dotted_name);
  std::ranges::replace(relative, '.', '/');
  if (!relative.empty()) folder /= system::path_of(relative);
  if (is_file(folder / kPackageFile)) return load(folder / kPackageFile, true);
  if (const fs::path file = fs::path(folder).concat(".py"); !relative.empty() && is_file(file))
    return load(file, false);
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) return nullptr;
  return &loaded_.try_emplace(folder, folder, true, syntax::parse_module("", "")).first->second;
}

std::vector<fs::path> Modules::paths() const {
  std::vector<fs::path> all;
  all.reserve(loaded_.size());
  for (const auto& [path, module] : loaded_) all.push_back(path);
  return all;
}

const SourceModule* Modules::load(const fs::path& path, bool is_package) {
  if (const auto found = loaded_.find(path); found != loaded_.end()) return &found->second;
  auto tree = parse(path, path.lexically_relative(folder_).generic_string());
  return &loaded_.try_emplace(path, path.parent_path(), is_package, std::move(tree)).first->second;
}

}  // namespace pyker::aot
