#include "cli/clang_program.h"

#include <fmt/core.h>

#include <system_error>

#include "aot/errors.h"
#include "cli/clang/protocol.h"
#include "support/system_process.h"

namespace pyker::cli {
namespace {

[[noreturn]] void ask_to_install(std::string_view problem) {
  throw aot::FileError(fmt::format(
      "{}\nnote: install the development files of Clang 14 to 22, and then build and install pyker again\n"
      "note: on Debian or Ubuntu: apt-get install libclang-dev libclang-cpp-dev llvm-dev",
      problem));
}

system::ProgramResult run(const std::vector<std::string>& arguments, std::string_view input) {
  const std::filesystem::path program = system::program_beside_this_code("pyker-clang");
  if (program.empty()) ask_to_install("this command needs Clang, and pyker was built without it");
  try {
    return system::run_program(program, arguments, input);
  } catch (const std::system_error& error) {
    throw aot::FileError("cannot run pyker-clang: " + error.code().message());
  }
}

}  // namespace

ClangReply run_clang_program(const std::vector<std::string>& arguments, std::string_view input) {
  auto [signal, status, out, err] = run(arguments, input);
  if (signal != 0) {
    throw aot::FileError(fmt::format("Clang was stopped by signal {} while it read the OpenCL C", signal));
  }
  if (status != kClangAccepted && status != kClangRefused) {
    // The system's loader ends here too, when Clang's libraries have been removed.
    ask_to_install("pyker-clang cannot run: " + err.substr(0, err.find('\n')));
  }
  return {status == kClangAccepted, std::move(out), std::move(err)};
}

}  // namespace pyker::cli
