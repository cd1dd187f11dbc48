// The system*.h headers on Linux and macOS. A call that only one of them has stands behind a test for it.
#ifndef _WIN32

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#include <xlocale.h>
#else
#include <sys/syscall.h>
#endif

#include <array>
#include <atomic>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <optional>

#include "support/system.h"
#include "support/system_files.h"
#include "support/system_process.h"

namespace pyker::system {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> forked{false};

std::optional<void*> open_loader() {
  // Tools such as Oclgrind preload their own version of the API.
  if (dlsym(RTLD_DEFAULT, "clGetPlatformIDs") != nullptr) return RTLD_DEFAULT;
  for (const char* name :
       {"libOpenCL.so.1", "libOpenCL.so", "/System/Library/Frameworks/OpenCL.framework/OpenCL"}) {
    if (void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL)) return library;
  }
  return std::nullopt;
}

File stream_of(int descriptor, const char* mode) {
  if (descriptor < 0) return nullptr;
  File file(fdopen(descriptor, mode));
  if (!file) close(descriptor);
  return file;
}

[[noreturn]] void fail(int error_number) { throw std::system_error(error_number, std::generic_category()); }

/// A file for a program's stream. Unlike a pipe it never fills, so neither side waits for the other.
File nameless_file() {
  File file;
#ifdef MFD_CLOEXEC
  file = stream_of(memfd_create("pyker", MFD_CLOEXEC), "w+b");
#endif
  if (!file) file.reset(std::tmpfile());
  if (!file || fcntl(fileno(file.get()), F_SETFD, FD_CLOEXEC) != 0) fail(errno);
  return file;
}

std::string contents_of(const File& file) {
  std::string text;
  if (std::fseek(file.get(), 0, SEEK_SET) != 0 || !read_rest(file.get(), text)) fail(errno);
  return text;
}

/// A tool such as Oclgrind would bring its own LLVM into the program.
std::vector<char*> environment_without_preloads() {
#ifdef __APPLE__
  char** variable = *_NSGetEnviron();
  constexpr std::string_view kPreload = "DYLD_INSERT_LIBRARIES=";
#else
  char** variable = environ;
  constexpr std::string_view kPreload = "LD_PRELOAD=";
#endif
  std::vector<char*> variables;
  for (; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with(kPreload)) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

/// Returns the status as waitpid gives it.
int run_to_end(std::vector<std::string> command, const std::array<File, 3>& streams) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const File& stream : streams) {
    posix_spawn_file_actions_adddup2(&actions, fileno(stream.get()), number++);
  }
  pid_t child = 0;
  const int error_number =
      posix_spawn(&child, words[0], &actions, nullptr, words.data(), environment_without_preloads().data());
  posix_spawn_file_actions_destroy(&actions);
  if (error_number != 0) fail(error_number);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail(errno);
  }
  return status;
}

const char* file_of_this_code() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&file_of_this_code), &self);
  return self.dli_fname != nullptr ? self.dli_fname : "";
}

}  // namespace

// system.h

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void* opencl_function(const char* name) {
  static const std::optional<void*> loader = [] {
    call_in_each_forked_child([] { forked = true; });
    return open_loader();
  }();
  return loader ? dlsym(*loader, name) : nullptr;
}

void* library_function(std::initializer_list<const char*> libraries, const char* name) {
  for (const char* file : libraries) {
    if (void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL)) return dlsym(library, name);
  }
  return nullptr;
}

void close_descriptor(int descriptor) { close(descriptor); }

bool is_forked_child() { return forked.load(std::memory_order_relaxed); }

std::int64_t process_id() { return getpid(); }

std::int64_t usable_cores() {
#ifdef CPU_COUNT
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return sysconf(_SC_NPROCESSORS_ONLN);
}

std::int64_t physical_memory() { return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::int64_t bytes) {
#ifdef MADV_HUGEPAGE
  const std::uintptr_t into_page = reinterpret_cast<std::uintptr_t>(memory) % getpagesize();
  madvise(static_cast<char*>(memory) - into_page, bytes + into_page, MADV_HUGEPAGE);
#endif
}

void zero_lazily(void* memory, std::int64_t bytes) {
  char* const start = static_cast<char*>(memory);
#ifdef __linux__
  const std::int64_t page = getpagesize();
  const std::int64_t head = page - reinterpret_cast<std::intptr_t>(memory) % page;
  const std::int64_t whole = (bytes - head) / page * page;
  if (whole > 0 && madvise(start + head, whole, MADV_DONTNEED) == 0) {
    std::fill_n(start, head, 0);
    std::fill(start + head + whole, start + bytes, 0);
    return;
  }
#endif
  std::fill_n(start, bytes, 0);
}

std::string cache_home() {
  // The XDG specification says to ignore a relative path.
  if (std::string folder = environment("XDG_CACHE_HOME"); folder.starts_with('/')) return folder;
  const std::string home = environment("HOME");
#ifdef __APPLE__
  return home.empty() ? home : home + "/Library/Caches";
#else
  return home.empty() ? home : home + "/.cache";
#endif
}

// system_files.h

File open_to_read(const fs::path& path) { return stream_of(open(path.c_str(), O_RDONLY | O_CLOEXEC), "rb"); }

File open_to_write(const fs::path& path) {
  return stream_of(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "wb");
}

File open_if_private(const fs::path& path) {
  // Without O_NONBLOCK, a pipe of that name would be waited for.
  File file = stream_of(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK), "rb");
  struct stat facts {};
  const bool is_private = file && fstat(fileno(file.get()), &facts) == 0 && S_ISREG(facts.st_mode) &&
                          facts.st_uid == geteuid() && (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return is_private ? std::move(file) : nullptr;
}

File create_private_file(const fs::path& path, std::size_t bytes) {
  // To write past this limit would end the process, with SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) return nullptr;
  return stream_of(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "wb");
}

bool create_private_folder(const fs::path& path) { return mkdir(path.c_str(), 0700) == 0; }

bool exchange([[maybe_unused]] const fs::path& first, [[maybe_unused]] const fs::path& second) {
#if defined(RENAME_EXCHANGE)
  return renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
#elif defined(RENAME_SWAP)
  return renamex_np(first.c_str(), second.c_str(), RENAME_SWAP) == 0;
#else
  return false;
#endif
}

FolderLock::FolderLock(const fs::path& folder) : handle_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (handle_ >= 0) flock(static_cast<int>(handle_), LOCK_EX);
}

FolderLock::~FolderLock() {
  if (handle_ >= 0) close(static_cast<int>(handle_));
}

// system_process.h

ProgramResult run_program(const fs::path& program, const std::vector<std::string>& arguments,
                          std::string_view input) {
  const std::array streams{nameless_file(), nameless_file(), nameless_file()};
  std::FILE* in = streams[STDIN_FILENO].get();
  if (!input.empty() && (std::fwrite(input.data(), 1, input.size(), in) != input.size() ||
                         std::fflush(in) != 0 || lseek(fileno(in), 0, SEEK_SET) != 0)) {
    fail(errno);
  }
  std::vector<std::string> command = arguments;
  command.insert(command.begin(), program.string());
  int status = run_to_end(std::move(command), streams);
  return {static_cast<std::uint32_t>(WIFSIGNALED(status) ? WTERMSIG(status) : 0), WEXITSTATUS(status),
          contents_of(streams[STDOUT_FILENO]), contents_of(streams[STDERR_FILENO])};
}

fs::path program_beside_this_code(const std::string& name) {
  const fs::path path = fs::path(file_of_this_code()).replace_filename(name);
  std::error_code ignored;
  return path.has_parent_path() && fs::exists(path, ignored) ? path : fs::path();
}

void keep_this_code_loaded() { dlopen(file_of_this_code(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE); }

bool thread_sees_exit() {
#ifdef __APPLE__
  return pthread_main_np() != 0;
#else
  return syscall(SYS_gettid) == getpid();
#endif
}

void call_in_each_forked_child(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

ThreadSlot::ThreadSlot(void (*destroy)(void*)) {
  pthread_key_t key{};
  // With no key, `get` gives null and `set` fails.
  key_ = pthread_key_create(&key, destroy) == 0 ? key : UINTPTR_MAX;
}

void* ThreadSlot::get() const { return key_ == UINTPTR_MAX ? nullptr : pthread_getspecific(key_); }

bool ThreadSlot::set(void* value) const {
  return key_ != UINTPTR_MAX && pthread_setspecific(key_, value) == 0;
}

PlainLocale::PlainLocale() {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  users_ = uselocale(plain);
}

PlainLocale::~PlainLocale() { uselocale(static_cast<locale_t>(users_)); }

}  // namespace pyker::system

#endif
