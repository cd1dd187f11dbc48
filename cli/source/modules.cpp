#include "cli/source/modules.h"

#include <algorithm>

#include "cli/files.h"
#include "frontend/syntax/parse.h"

namespace pyker::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPackageFile = "__init__.py";

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

}  // namespace

SourceModule::SourceModule(fs::path folder, bool is_package, std::shared_ptr<const syntax::Module> tree)
    : folder(std::move(folder)), is_package(is_package), tree(std::move(tree)), bindings(this->tree->body) {}

Modules::Modules(const fs::path& input) {
  const std::string name = input.filename().string();
  auto tree = syntax::parse_module(name, syntax::decode_source(name, read_file(input)));
  folder_ = fs::canonical(fs::absolute(input).parent_path());
  input_ = &loaded_.try_emplace(folder_ / input.filename(), folder_, name == kPackageFile, std::move(tree))
                .first->second;
}

const SourceModule* Modules::import(const SourceModule& importer, const std::string& name) {
  const std::size_t dots = std::min(name.find_first_not_of('.'), name.size());
  if (dots > 0) {
    fs::path start = importer.folder;
    for (std::size_t level = 1; level < dots; ++level) start = start.parent_path();
    return find(start, std::string_view(name).substr(dots));
  }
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
    random_.emplace(fs::path(), false,
                    syntax::parse_module("pyker/_philox.py", std::string(random_texts()[0])));
  return *random_;
}

bool Modules::may_be_patched(const SourceModule& holder, const std::string& name) const {
  if (random_ && &holder == &*random_) return false;
  return std::ranges::any_of(loaded_, [&](const auto& entry) {
    return &entry.second != &holder && entry.second.bindings.stores_attribute(name);
  });
}

bool Modules::may_change_member(const std::string& name, bool even_unnamed) const {
  return std::ranges::any_of(loaded_, [&](const auto& entry) {
    const Bindings& bindings = entry.second.bindings;
    return bindings.changes_member(name) || (even_unnamed && bindings.changes_unnamed_members());
  });
}

const SourceModule* Modules::find(fs::path folder, std::string_view dotted_name) {
  std::string relative(dotted_name);
  std::ranges::replace(relative, '.', '/');
  if (!relative.empty()) folder /= path_of(relative);
  if (is_file(folder / kPackageFile)) return load(folder / kPackageFile, true);
  if (const fs::path file = fs::path(folder).concat(".py"); !relative.empty() && is_file(file))
    return load(file, false);
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) return nullptr;
  return &loaded_.try_emplace(folder, folder, true, syntax::parse_module("", "")).first->second;
}

const SourceModule* Modules::load(const fs::path& path, bool is_package) {
  if (const auto found = loaded_.find(path); found != loaded_.end()) return &found->second;
  const std::string name = path.lexically_relative(folder_).generic_string();
  auto tree = syntax::parse_module(name, syntax::decode_source(name, read_file(path)));
  return &loaded_.try_emplace(path, path.parent_path(), is_package, std::move(tree)).first->second;
}

}  // namespace pyker::cli
