#include "cli/clang_program.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "cli/clang/protocol.h"
#include "cli/errors.h"

namespace pyker::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void ask_to_install(std::string_view problem) {
  throw FileError(fmt::format(
      "{}\nnote: install the development files of Clang 14 to 22, and then build and install pyker again\n"
      "note: on Debian or Ubuntu: apt-get install libclang-dev libclang-cpp-dev llvm-dev",
      problem));
}

[[noreturn]] void fail(int error_number) {
  throw FileError("cannot run pyker-clang: " + std::generic_category().message(error_number));
}

/// One of the program's streams. Unlike a pipe it never fills, so neither side waits for the other.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("pyker-clang", MFD_CLOEXEC)) {
    if (descriptor_ < 0) fail(errno);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  void fill(std::string_view text) const {
    for (std::size_t done = 0; done < text.size();) {
      const ssize_t count = pwrite(descriptor_, text.data() + done, text.size() - done, done);
      if (count < 0) fail(errno);
      done += count;
    }
  }

  std::string contents() const {
    std::string text;
    std::array<char, 16384> chunk{};
    while (const ssize_t count = pread(descriptor_, chunk.data(), chunk.size(), text.size())) {
      if (count < 0) fail(errno);
      text.append(chunk.data(), count);
    }
    return text;
  }

 private:
  int descriptor_;
};

/// Beside the file that holds this code.
fs::path program_path() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&program_path), &self);
  fs::path path = fs::path(self.dli_fname == nullptr ? "" : self.dli_fname).replace_filename("pyker-clang");
  if (std::error_code ignored; !path.has_parent_path() || !fs::exists(path, ignored)) {
    ask_to_install("this command needs Clang, and pyker was built without it");
  }
  return path;
}

/// Without LD_PRELOAD, through which a tool such as Oclgrind would bring in its own LLVM.
std::vector<char*> clean_environment() {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("LD_PRELOAD=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

/// Returns the status as waitpid gives it.
int run_to_end(std::vector<std::string> command, const std::array<MemoryFile, 3>& streams) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const MemoryFile& stream : streams) {
    posix_spawn_file_actions_adddup2(&actions, stream.descriptor(), number++);
  }
  pid_t child = 0;
  const int error_number =
      posix_spawn(&child, words[0], &actions, nullptr, words.data(), clean_environment().data());
  posix_spawn_file_actions_destroy(&actions);
  if (error_number != 0) fail(error_number);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail(errno);
  }
  return status;
}

}  // namespace

ClangReply run_clang_program(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), program_path().string());
  const std::array<MemoryFile, 3> streams;
  streams[STDIN_FILENO].fill(input);
  const int status = run_to_end(std::move(arguments), streams);
  std::string err = streams[STDERR_FILENO].contents();
  if (WIFSIGNALED(status)) {
    throw FileError(
        fmt::format("Clang was stopped by signal {} while it read the OpenCL C", WTERMSIG(status)));
  }
  const int code = WEXITSTATUS(status);
  if (code != kClangAccepted && code != kClangRefused) {
    // The system's loader ends here too, when Clang's libraries have been removed.
    ask_to_install("pyker-clang cannot run: " + err.substr(0, err.find('\n')));
  }
  return {code == kClangAccepted, streams[STDOUT_FILENO].contents(), std::move(err)};
}

}  // namespace pyker::cli
