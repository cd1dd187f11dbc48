// pyker-clang. protocol.h says how it is called.

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <span>
#include <sstream>

#include "cli/clang/parse.h"
#include "cli/clang/protocol.h"
#include "cli/clang/python_module.h"

namespace pyker::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words split(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words options_for_check(const std::string& build_options) {
  // These are only warnings to Clang, but C forbids them.
  Words options{"-Werror=incompatible-pointer-types", "-Werror=int-conversion", "-Werror=return-type"};
  for (const std::string& word : split(build_options)) {
    if (word == kWithoutFloat64) options.emplace_back("-Xclang");
    if (word != "-w") options.push_back(word);
  }
  return options;
}

/// Stops at the first options that fail, since the rest would mostly repeat their errors.
bool check(const std::string& path, const std::string& text, std::span<const std::string> pairs) {
  for (; pairs.size() >= 2; pairs = pairs.subspan(2)) {
    const std::optional<Declarations> found = parse_opencl_c(path, text, options_for_check(pairs[0]));
    for (const std::string& name : split(pairs[1])) {
      if (!found) {
        std::cerr << fmt::format("note: while checking the entry point {} of {}\n", name, path);
        return false;
      }
      const auto is_it = [&](const CFunction& function) {
        return function.is_kernel && function.name == name;
      };
      if (std::ranges::none_of(found->functions, is_it)) {
        std::cerr << fmt::format("{}: error: the entry point {} is missing\n", path, name);
        return false;
      }
    }
  }
  return true;
}

/// Relative, so that a project can be moved as a whole, unless the two have only the root in common.
fs::path seen_from(const fs::path& folder, const fs::path& path) {
  const bool are_related = folder.has_relative_path() && path.has_relative_path() &&
                           *folder.relative_path().begin() == *path.relative_path().begin();
  return are_related ? path.lexically_relative(folder) : path;
}

bool import_file(const fs::path& path, const std::string& text, const fs::path& folder,
                 const Words& options) {
  // A link is kept, as quoted includes are looked for beside it.
  Origin origin{seen_from(folder, fs::canonical(fs::absolute(path).parent_path()) / path.filename())};
  for (const std::string& option : options) {
    if (option.starts_with("-D")) {
      origin.macros.push_back(option.substr(2));
    } else {
      origin.include_folders.push_back(seen_from(folder, fs::canonical(option.substr(2))));
    }
  }
  const std::optional<Declarations> found = parse_opencl_c(path, text, options);
  if (!found) return false;
  const PythonModule module = write_python_module(*found, origin);
  for (const std::string& note : module.notes) std::cerr << "note: " << note << "\n";
  if (module.summary.empty()) {
    std::cerr << path.string() << ": error: the file has no kernel, function or type that can be imported\n";
    if (module.notes.empty()) std::cerr << "note: if they stand under #if, define its macros with -D\n";
    return false;
  }
  std::cout << module.summary << '\0' << module.text;
  return true;
}

bool run(const Words& arguments) {
  if (arguments.size() < 3 || (arguments[0] != "check" && arguments[0] != "import")) {
    throw std::runtime_error("this is a part of the `pyker` command, which you should run instead");
  }
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  if (arguments[0] == "check") return check(arguments[1], text, std::span(arguments).subspan(2));
  return import_file(arguments[1], text, arguments[2], {arguments.begin() + 3, arguments.end()});
}

}  // namespace
}  // namespace pyker::cli

int main(int count, char** arguments) {
  using namespace pyker::cli;
  try {
    const bool accepted = run({arguments + 1, arguments + count});
    if (!std::cout.flush()) throw std::runtime_error("its output was cut short");
    return accepted ? kClangAccepted : kClangRefused;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return kClangUnusable;
  }
}
