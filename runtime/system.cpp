#include "runtime/system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <optional>

namespace pyker::runtime::system {
namespace {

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

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void* opencl_function(const char* name) {
  static const std::optional<void*> loader = [] {
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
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

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::int64_t bytes) {
#ifdef MADV_HUGEPAGE
  const std::uintptr_t into_page = reinterpret_cast<std::uintptr_t>(memory) % getpagesize();
  madvise(static_cast<char*>(memory) - into_page, bytes + into_page, MADV_HUGEPAGE);
#endif
}

std::string cache_home() {
  // The XDG specification says to ignore a relative path.
  if (std::string folder = environment("XDG_CACHE_HOME"); folder.starts_with('/')) return folder;
  const std::string home = environment("HOME");
  return home.empty() ? home : home + "/.cache";
}

}  // namespace pyker::runtime::system
