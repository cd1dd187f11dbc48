#include "runtime/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

#include "runtime/binary_cache.h"
#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/opencl/program.h"
#include "runtime/opencl/backend.h"
#include "runtime/profiling.h"
#include "runtime/stats.h"

namespace pyker::runtime {
namespace {

struct Program {
  Queue* queue = nullptr;
  std::string key;
  /// Held during the build, so that threads which want one program build it once.
  std::mutex mutex;
  Owned<cl_program> handle;
  std::map<std::string, KernelFunction> functions;
};

/// How many unused programs stay built, for functions that are defined again and again.
constexpr std::ptrdiff_t kMostUnusedPrograms = 16;

struct Library {
  struct Entry {
    std::shared_ptr<Program> program;
    std::uint64_t last_load = 0;
  };

  std::mutex mutex;
  std::map<std::pair<int, std::string>, Entry> programs;  // By device and key.
  std::uint64_t loads = 0;
  std::vector<std::weak_ptr<Program>> unsaved;
  std::atomic<bool> has_unsaved{false};
  std::atomic<bool> may_have_unused{false};
};

Library& library() {
  static Library& instance = *new Library;
  return instance;
}

std::shared_ptr<Program> find_program(Queue& queue, const std::string& key) {
  const std::lock_guard lock(library().mutex);
  Library::Entry& entry = library().programs[{queue.device().index, key}];
  if (!entry.program) {
    entry.program = std::make_shared<Program>();
    entry.program->queue = &queue;
    entry.program->key = key;
  }
  entry.last_load = ++library().loads;
  return entry.program;
}

/// Not left to a destructor, which could run at exit or under a lock: a driver may wait for the device here.
void free_unused_programs() {
  Library& all = library();
  if (!all.may_have_unused.exchange(false)) return;
  const BlockingSection section;
  std::vector<Library::Entry> unused;  // Destroyed after the lock.
  const std::lock_guard lock(all.mutex);
  for (const auto& [key, entry] : all.programs) {
    if (entry.program.use_count() == 1) unused.push_back(entry);
  }
  std::ranges::sort(unused, std::greater(), &Library::Entry::last_load);
  for (std::ptrdiff_t index = kMostUnusedPrograms; index < std::ssize(unused); ++index) {
    const Program& program = *unused[index].program;
    all.programs.erase({program.queue->device().index, program.key});
  }
}

/// Null if the cache has no binary that the driver accepts.
Owned<cl_program> build_from_cache(Queue& queue, const std::string& key, const std::string& options) {
  const std::optional<std::string> binary = BinaryCache().load(key);
  if (!binary) return nullptr;
  cl_device_id id = queue.device_id();
  const std::size_t size = binary->size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary->data());
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(
      cl().CreateProgramWithBinary(queue.context(), 1, &id, &size, &bytes, nullptr, &status));
  if (status != CL_SUCCESS || build_program(program.get(), queue, options) != CL_SUCCESS) return nullptr;
  return program;
}

Owned<cl_program> build_from_source(Queue& queue, const std::string& key, std::string_view source,
                                    const abi::EntryPoint& entry_point, const std::string& file) {
  const std::string text(source);
  auto [program, status, log] = build_source(queue, text, entry_point.build_options);
  if (status == CL_SUCCESS) return std::move(program);

  const std::string& device = queue.device().name;
  if (!file.empty()) {
    throw DeviceError(fmt::format("{} does not build on {} (OpenCL error {}):\n{}", file, device, status,
                                  with_lines_as_directed(log, text)));
  }
  const std::string saved = BinaryCache().keep_source(key, source);
  throw DeviceUnable(
      fmt::format("the driver of {} refused the OpenCL C generated for {} (OpenCL error {}). Unless the "
                  "driver's own cache is at fault, this is a bug in pyker: "
                  "please report it with {} and this log:\n{}",
                  device, entry_point.name, status, saved.empty() ? "the kernel" : saved, log));
}

KernelFunction create_function(const Program& program, const abi::EntryPoint& entry_point,
                               const std::string& file) {
  cl_int status = CL_SUCCESS;
  Owned<cl_kernel> kernel(cl().CreateKernel(program.handle.get(), entry_point.name.c_str(), &status));
  const std::string place = file.empty() ? "the generated program" : file;
  check(status, fmt::format("find the kernel {} in {}", entry_point.name, place));
  const auto count = query_value<cl_uint>(cl().GetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
  if (count != entry_point.parameters.size()) {
    throw DeviceError(fmt::format("the kernel {} in {} has {} parameters, but {} were expected",
                                  entry_point.name, place, count, entry_point.parameters.size()));
  }
  const auto limit = query_value<std::size_t>(cl().GetKernelWorkGroupInfo, kernel.get(),
                                              program.queue->device_id(), CL_KERNEL_WORK_GROUP_SIZE);
  return {std::move(kernel), count, std::max<std::int64_t>(static_cast<std::int64_t>(limit), 1)};
}

/// In an adopted context of several devices the first query fails, so nothing is saved.
void save(const Program& program) {
  const auto size =
      query_value<std::size_t>(cl().GetProgramInfo, program.handle.get(), CL_PROGRAM_BINARY_SIZES);
  if (size == 0) return;
  std::string binary(size, '\0');
  char* destination = binary.data();
  if (cl().GetProgramInfo(program.handle.get(), CL_PROGRAM_BINARIES, sizeof destination, &destination,
                          nullptr) == CL_SUCCESS) {
    BinaryCache().store(program.key, binary);
  }
}

/// The function, and whether its program had to be built or loaded.
std::pair<const KernelFunction*, bool> function_in(const std::shared_ptr<Program>& shared,
                                                   std::string_view source,
                                                   const abi::EntryPoint& entry_point,
                                                   const std::string& file) {
  Program& program = *shared;
  Queue& queue = *program.queue;
  const std::string& key = program.key;
  const BlockingSection section;
  const std::lock_guard lock(program.mutex);
  const bool is_new = !program.handle;
  if (!program.handle) program.handle = build_from_cache(queue, key, entry_point.build_options);
  if (!program.handle) {
    program.handle = build_from_source(queue, key, source, entry_point, file);
    count(stats.compiles);
    const std::lock_guard library_lock(library().mutex);
    library().unsaved.push_back(shared);
    library().has_unsaved = true;
  }
  auto found = program.functions.find(entry_point.name);
  if (found == program.functions.end()) {
    found = program.functions.emplace(entry_point.name, create_function(program, entry_point, file)).first;
  }
  return {&found->second, is_new};
}

void save_programs_of_idle_devices() {
  Library& all = library();
  std::vector<std::shared_ptr<Program>> ready;
  {
    const std::lock_guard lock(all.mutex);
    std::erase_if(all.unsaved, [&](const std::weak_ptr<Program>& unsaved) {
      const std::shared_ptr<Program> program = unsaved.lock();
      if (program && !program->queue->is_idle()) return false;
      if (program) ready.push_back(program);
      return true;
    });
    all.has_unsaved = !all.unsaved.empty();
  }
  const BlockingSection section;
  for (const std::shared_ptr<Program>& program : ready) {
    const std::lock_guard lock(program->mutex);
    save(*program);
  }
}

}  // namespace

cl_int KernelFunction::set(cl_uint index, std::size_t bytes, const void* value,
                           std::uint64_t releases) const {
  Argument wanted{bytes, 0, releases};
  const bool is_kept = bytes <= sizeof wanted.bits || value == nullptr;
  if (is_kept && value != nullptr) std::memcpy(&wanted.bits, value, bytes);
  if (is_kept && arguments_[index] == wanted && bytes > 0) return CL_SUCCESS;
  const cl_int status = cl().SetKernelArg(handle(), index, bytes, value);
  arguments_[index] = is_kept && status == CL_SUCCESS ? wanted : Argument{};
  return status;
}

cl_int KernelFunction::set_value(cl_uint index, std::size_t bytes, const void* value) const {
  return set(index, bytes, value, 0);
}

cl_int KernelFunction::set_buffer(cl_uint index, cl_mem buffer) const {
  return set(index, sizeof(cl_mem), &buffer, buffers_released());
}

std::shared_ptr<const KernelFunction> load_kernel(const Device& device, std::string_view source,
                                                  const abi::EntryPoint& entry_point,
                                                  const std::string& file) {
  const std::string key =
      cache_key({source, entry_point.build_options, device.platform, device.name, device.driver});
  std::shared_ptr<Program> program = find_program(Queue::of(device), key);
  free_unused_programs();
  const Stopwatch stopwatch;
  const auto [function, is_new] = function_in(program, source, entry_point, file);
  if (is_new) stopwatch.report(Activity::Build, entry_point.name, device, 0);
  // A build cannot be stopped, but what was to follow it can.
  if (is_new) embedder().check_interrupt();
  return {function, [program = std::move(program)](const KernelFunction* /*unused*/) mutable {
            program.reset();
            library().may_have_unused = true;
          }};
}

void save_new_programs() {
  if (library().has_unsaved) save_programs_of_idle_devices();
  if (library().may_have_unused) free_unused_programs();
}

}  // namespace pyker::runtime
