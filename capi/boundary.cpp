#include "capi/boundary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include "abi/manifest.h"
#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/launch.h"
#include "support/system.h"
#include "support/system_process.h"

namespace pyker::capi {
namespace {

thread_local bool is_inside = false;

/// One mutex does the job of an interpreter's lock.
class EmbedderLock final : public runtime::Embedder {
 public:
  /// Never destroyed: the caller's static objects may release arrays after ours have gone.
  static EmbedderLock& instance() {
    static EmbedderLock& lock = *new EmbedderLock;
    return lock;
  }

  void* suspend() override {
    mutex.unlock();
    return nullptr;
  }
  void resume(void* /*state*/) override { mutex.lock(); }

  std::mutex mutex;

 private:
  EmbedderLock() {
    runtime::current_embedder = this;
    system::keep_this_code_loaded();  // Drivers keep callbacks into it.
    // A child may inherit it from a thread that it lacks. To take it before the fork could deadlock, since
    // drivers fork too.
    system::call_in_each_forked_child([] {
      if (!is_inside) std::construct_at(&instance().mutex);
    });
  }
};

/// Waits for the devices when the process ends. The main thread's objects are destroyed before any static
/// one, so the drivers are still whole then, which `atexit` would not ensure.
struct ExitGuard {
  ~ExitGuard() {
    if (is_inside || system::is_forked_child()) return;
    if (guarded("exit", runtime::shut_down) != PYKER_OK)
      std::fprintf(stderr, "pyker: %s\n", pyker_error_message());
  }
};

struct LastError {
  std::string message;
  std::string exception;
};

/// Set if there was no memory to keep the last error in.
thread_local bool is_error_lost = false;

/// Not a thread_local, which an exit handler would find destroyed.
const system::ThreadSlot& error_slot() {
  static const system::ThreadSlot slot([](void* error) { delete static_cast<LastError*>(error); });
  return slot;
}

LastError* last_error() { return static_cast<LastError*>(error_slot().get()); }

pyker_status keep(pyker_status status, const char* message, const char* function = nullptr,
                  const char* exception = "") noexcept {
  try {
    auto error = std::make_unique<LastError>(
        LastError{function != nullptr ? fmt::format("{}: {}", function, message) : message, exception});
    LastError* earlier = last_error();
    is_error_lost = !error_slot().set(error.get());
    if (!is_error_lost) {
      delete earlier;
      static_cast<void>(error.release());
    }
  } catch (const std::bad_alloc&) {
    is_error_lost = true;
  }
  return status;
}

std::size_t size_given(const void* theirs, std::size_t first_size) {
  constexpr std::size_t kLargest = 4096;
  std::size_t size = 0;
  std::memcpy(&size, theirs, sizeof size);
  if (size < first_size || size > kLargest) {
    throw std::invalid_argument(
        fmt::format("struct_size cannot be {}: start the struct from its _INIT macro", size));
  }
  return size;
}

}  // namespace

ApiScope::ApiScope() {
  thread_local bool is_first_call = true;
  if (std::exchange(is_first_call, false) && system::thread_sees_exit()) {
    thread_local const ExitGuard exit_guard;
  }
  EmbedderLock::instance().mutex.lock();
  is_inside = true;
}

ApiScope::~ApiScope() {
  is_inside = false;
  EmbedderLock::instance().mutex.unlock();
}

pyker_status record_failure(const char* function) noexcept {
  try {
    throw;
  } catch (const Failure& error) {
    return keep(error.status, error.what());
  } catch (const runtime::KernelError& error) {
    return keep(PYKER_KERNEL_ERROR, error.what(), nullptr, error.exception().c_str());
  } catch (const runtime::OutOfMemory& error) {
    return keep(PYKER_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return keep(PYKER_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const runtime::DeviceError& error) {
    return keep(PYKER_DEVICE_ERROR, error.what());
  } catch (const runtime::WrongType& error) {
    return keep(PYKER_WRONG_TYPE, error.what());
  } catch (const abi::ManifestError& error) {
    return keep(PYKER_PACKAGE_ERROR, error.what());
  } catch (const std::invalid_argument& error) {
    return keep(PYKER_INVALID_ARGUMENT, error.what(), function);
  } catch (const std::exception& error) {
    return keep(PYKER_INTERNAL_ERROR, error.what(), function);
  } catch (...) {
    return keep(PYKER_INTERNAL_ERROR, "an unknown exception was thrown", function);
  }
}

void refuse_null(std::string_view name) { throw std::invalid_argument(fmt::format("{} is NULL", name)); }

void read_struct(const void* theirs, void* ours, std::size_t our_size, std::size_t first_size) {
  const std::size_t size = size_given(theirs, first_size);
  const std::size_t common = std::min(size, our_size);
  const auto* bytes = static_cast<const char*>(theirs);
  if (std::any_of(bytes + common, bytes + size, [](char byte) { return byte != 0; })) {
    throw Failure(PYKER_UNSUPPORTED,
                  fmt::format("a field is set that version {} of pyker's C API lacks: install a newer pyker",
                              PYKER_API_VERSION));
  }
  std::memcpy(ours, theirs, common);
}

void write_struct(void* theirs, const void* ours, std::size_t our_size, std::size_t first_size) {
  const std::size_t size = size_given(theirs, first_size);
  std::memset(theirs, 0, size);
  std::memcpy(theirs, ours, std::min(size, our_size));
  std::memcpy(theirs, &size, sizeof size);
}

}  // namespace pyker::capi

using namespace pyker::capi;

int32_t pyker_api_version() { return PYKER_API_VERSION; }

const char* pyker_version() { return PYKER_VERSION; }

const char* pyker_error_message() {
  if (is_error_lost) return "there was no memory left to describe the error";
  return last_error() != nullptr ? last_error()->message.c_str() : "";
}

const char* pyker_error_exception() {
  return !is_error_lost && last_error() != nullptr ? last_error()->exception.c_str() : "";
}
