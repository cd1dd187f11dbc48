// `pyker compile`.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "aot/source_decoder.h"

namespace pyker::cli {

struct CompileRequest {
  std::string input;
  std::string output;  // Empty for the folder beside the input.
  std::string depfile;
  std::vector<std::string> dtypes;
  std::vector<std::string> signatures;
  std::vector<std::string> only;
  bool imports = false;
  std::string emit = "cl";
  bool checks = false;
  bool is_plain = false;
  bool only_compares = false;
  bool replaces_edits = false;
};

/// Returns whether the input was free of errors, which go to `err`. Throws UsageError and FileError.
bool compile(const CompileRequest& request, const aot::SourceDecoder& decode, const aot::LiveLoader& load,
             std::ostream& out, std::ostream& err);

}  // namespace pyker::cli
