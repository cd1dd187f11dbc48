#include "cli/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "aot/checksums.h"
#include "aot/errors.h"
#include "aot/files.h"
#include "aot/package/folder.h"
#include "cli/clang/protocol.h"
#include "cli/clang_program.h"
#include "frontend/syntax/literals.h"
#include "support/system_files.h"

namespace pyker::cli {
namespace {

namespace fs = std::filesystem;

void check_macro(const std::string& macro) {
  const std::string name = macro.substr(0, macro.find_first_of("=("));
  if (name.empty() || (name[0] >= '0' && name[0] <= '9') ||
      !std::ranges::all_of(name, syntax::is_name_character) || macro.find_first_of("\r\n") != macro.npos) {
    throw aot::UsageError(fmt::format("-D '{}': write NAME or NAME=VALUE, on one line", macro));
  }
}

void check_replaceable(const fs::path& module) {
  if (!fs::exists(fs::symlink_status(module))) return;
  if (fs::is_regular_file(module) && aot::read_file(module).starts_with(kImportMark)) return;
  throw aot::FileError(
      fmt::format("will not replace {}: `pyker import` did not write it\nnote: move it away, or name another "
                  "file with -o",
                  module.string()));
}

/// Throws if the module has been edited. If there is no telling, it makes a copy.
void protect_edits(const fs::path& module, std::ostream& err) {
  const aot::Edits edits = fs::exists(module) ? aot::edits_to(aot::read_file(module)) : aot::Edits::None;
  if (edits == aot::Edits::Some) aot::refuse_edited(module, "it");
  if (edits == aot::Edits::None) return;
  const fs::path backup = aot::backup_path(module);
  fs::copy_file(module, backup);
  err << "note: " << aot::describe_backup(backup) << "\n";
}

/// Others see the old file or the new one, never a part.
void replace_file(const fs::path& path, std::string_view contents) {
  fs::create_directories(path.parent_path());
  const fs::path fresh = path.parent_path() / (".pyker-" + system::random_name());
  try {
    aot::write_file(fresh, contents);
    if (fs::exists(path)) fs::permissions(fresh, fs::status(path).permissions());
    fs::rename(fresh, path);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove(fresh, ignored);
    throw;
  }
}

std::vector<std::string> clang_options(const ImportRequest& request) {
  std::vector<std::string> options;
  for (const std::string& macro : request.macros) {
    check_macro(macro);
    options.push_back("-D" + macro);
  }
  for (const std::string& folder : request.include_folders) {
    if (std::error_code ignored; !fs::is_directory(system::path_of(folder), ignored)) {
      throw aot::FileError(fmt::format("-I {}: there is no such folder", folder));
    }
    options.push_back("-I" + folder);
  }
  return options;
}

}  // namespace

bool import_opencl_c(const ImportRequest& request, std::ostream& out, std::ostream& err) {
  const fs::path input = system::path_of(request.input);
  const fs::path module = request.output.empty() ? aot::default_package_folder(input).concat(".py")
                                                 : system::path_of(request.output);
  if (module.extension() != ".py") {
    throw aot::UsageError(fmt::format("-o {}: name a Python file, which ends in .py", request.output));
  }
  std::vector<std::string> arguments = clang_options(request);
  if (std::error_code ignored; fs::exists(input, ignored) && !fs::is_regular_file(input)) {
    throw aot::FileError(fmt::format("{} is not a file; name a file of OpenCL C", request.input));
  }
  const std::string text = aot::read_file(input);

  try {
    const fs::path target = fs::weakly_canonical(fs::absolute(module));
    arguments.insert(arguments.begin(), {"import", request.input, target.parent_path().string()});
    const ClangReply reply = run_clang_program(arguments, text);
    if (!reply.accepted) {
      err << reply.err;
      return false;
    }
    const std::size_t summary_end = reply.out.find('\0');
    check_replaceable(target);
    if (!request.replaces_edits) protect_edits(target, err);
    replace_file(target, aot::with_own_checksum(reply.out.substr(summary_end + 1) + "\n\n"));
    out << "wrote " << module.string() << "\n" << reply.out.substr(0, summary_end) << std::flush;
    err << reply.err;
    if (const fs::path package = fs::path(module).replace_extension();
        fs::exists(package / aot::kLauncherFile)) {
      err << "note: Python will import the package " << package.string()
          << " instead; name another file with -o\n";
    }
  } catch (const fs::filesystem_error& error) {
    throw aot::FileError(fmt::format("cannot write {}: {}", module.string(), error.code().message()));
  }
  return true;
}

}  // namespace pyker::cli
