// Takes any bytes as a Python file, through to OpenCL C and launchers. All that may come of them is a
// package or a report of errors: an exception is a finding.
#include <array>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "aot/files.h"
#include "cli/compile.h"
#include "tests/temporary_folder.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const pyker::TemporaryFolder folder;
  const std::filesystem::path input = folder.path() / "k.py";
  pyker::aot::write_file(input, {reinterpret_cast<const char*>(data), size});

  // One type for each input keeps a run short. The length chooses it, so that the input stays plain Python.
  constexpr std::array kDtypes = {"float32", "float64", "int32",   "float32",   "uint8",
                                  "int64",   "float32", "float16", "complex64", "bool"};
  std::ostringstream ignored;
  try {
    pyker::cli::compile({.input = input, .dtypes = {kDtypes[size % kDtypes.size()]}, .emit = "c"},
                        std::identity(), {}, ignored, ignored);
  } catch (const std::length_error& error) {
    if (std::string_view(error.what()).find("drivers refuse") == std::string_view::npos) throw;
  }
  return 0;
}
