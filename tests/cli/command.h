// Runs the `pyker` command in a folder of its own.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <sstream>

#include "aot/files.h"
#include "cli/main.h"
#include "support/system_files.h"
#include "tests/temporary_folder.h"

namespace pyker::cli {

inline const std::string kImports = "import numpy as np, pyker as pk\nfrom pyker import kernel, bind, clrt\n";

class Command : public testing::Test {
 protected:
  Command() : previous_folder_(std::filesystem::current_path()) {
    std::filesystem::current_path(folder_.path());
  }
  ~Command() override { std::filesystem::current_path(previous_folder_); }

  int pyker(const std::vector<std::string>& arguments) {
    std::ostringstream out_stream;
    std::ostringstream err_stream;
    const int status = run(arguments, std::identity(), out_stream, err_stream);
    out = out_stream.str();
    err = err_stream.str();
    return status;
  }

  /// Compiles k.py, whose first two lines are kImports.
  int compile(const std::string& text, std::vector<std::string> flags = {}) {
    aot::write_file("k.py", kImports + text);
    flags.insert(flags.begin(), {"compile", "k.py"});
    return pyker(flags);
  }

  /// The contents of every file below the test's folder.
  static std::map<std::string, std::string> snapshot(const std::string& folder = ".") {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      files[entry.path().lexically_relative(folder).generic_string()] =
          entry.is_directory() ? "" : aot::read_file(entry.path());
    }
    return files;
  }

  testing::AssertionResult said(std::string_view words) const {
    if (err.find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no \"" << words << "\" in:\n" << err;
  }

  std::string out;
  std::string err;

 private:
  std::filesystem::path previous_folder_;
  TemporaryFolder folder_;
};

}  // namespace pyker::cli
