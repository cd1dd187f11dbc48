// Other programs, and this process's threads and code.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace pyker::system {

struct ProgramResult {
  /// The signal, or on Windows the exception, that stopped it; 0 if it ended by itself.
  std::uint32_t signal = 0;
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a program to its end, without any library that was preloaded into this one. Throws std::system_error.
ProgramResult run_program(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                          std::string_view input);

/// The program of that name that lies beside the file which holds this code. Empty if there is none.
std::filesystem::path program_beside_this_code(const std::string& name);

/// Keeps the library that holds this code from being unloaded.
void keep_this_code_loaded();

/// Whether this thread's thread_local objects are destroyed as the process ends, while other threads still
/// run. That is so of the main thread, except on Windows, which stops the others first.
bool thread_sees_exit();

void call_in_each_forked_child(void (*function)());

/// A pointer for each thread. Unlike a thread_local object, it can be used in an exit handler.
class ThreadSlot {
 public:
  /// `destroy` is given a thread's pointer when the thread ends.
  explicit ThreadSlot(void (*destroy)(void*));

  void* get() const;
  bool set(void* value) const;

 private:
  std::uintptr_t key_;
};

/// While it lasts, this thread's C library reads and prints numbers with a point.
class PlainLocale {
 public:
  PlainLocale();
  ~PlainLocale();
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;

 private:
  void* users_;
};

}  // namespace pyker::system
