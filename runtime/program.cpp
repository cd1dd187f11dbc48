#include "runtime/program.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "runtime/binary_cache.h"
#include "runtime/embedder.h"
#include "runtime/profiling.h"
#include "runtime/stats.h"
#include "support/system_process.h"

namespace pyker::runtime {
namespace {

struct Program {
  Backend* backend = nullptr;
  std::string key;
  /// Held during the build, so that threads which want one program build it once.
  std::mutex mutex;
  std::unique_ptr<CompiledProgram> compiled;
  std::map<std::string, std::unique_ptr<KernelFunction>> functions;
};

/// How many unused programs stay built, for functions that are defined again and again.
constexpr std::ptrdiff_t kMostUnusedPrograms = 16;

struct ProgramCache {
  struct Entry {
    std::shared_ptr<Program> program;
    std::uint64_t last_load = 0;
  };

  std::mutex mutex;
  std::map<std::pair<Backend*, std::string>, Entry> programs;  // By device and key.
  std::uint64_t loads = 0;
  std::vector<std::weak_ptr<Program>> unsaved;
  std::atomic<bool> has_unsaved{false};
  std::atomic<bool> may_have_unused{false};
};

ProgramCache& program_cache() {
  static ProgramCache& instance = []() -> ProgramCache& {
    // A child starts with none: it cannot ask a driver for a binary, and a thread that it lacks may be
    // building.
    system::call_in_each_forked_child([] { std::construct_at(&program_cache()); });
    return *new ProgramCache;
  }();
  return instance;
}

std::shared_ptr<Program> find_program(Backend& backend, const std::string& key) {
  const std::lock_guard lock(program_cache().mutex);
  ProgramCache::Entry& entry = program_cache().programs[{&backend, key}];
  if (!entry.program) {
    entry.program = std::make_shared<Program>();
    entry.program->backend = &backend;
    entry.program->key = key;
  }
  entry.last_load = ++program_cache().loads;
  return entry.program;
}

/// Not left to a destructor, which could run at exit or under a lock: a driver may wait for the device here.
void free_unused_programs() {
  ProgramCache& all = program_cache();
  if (!all.may_have_unused.exchange(false)) return;
  const BlockingSection section;
  std::vector<ProgramCache::Entry> unused;  // Destroyed after the lock.
  const std::lock_guard lock(all.mutex);
  for (const auto& [key, entry] : all.programs) {
    if (entry.program.use_count() == 1) unused.push_back(entry);
  }
  std::ranges::sort(unused, std::greater(), &ProgramCache::Entry::last_load);
  for (std::ptrdiff_t index = kMostUnusedPrograms; index < std::ssize(unused); ++index) {
    const Program& program = *unused[index].program;
    all.programs.erase({program.backend, program.key});
  }
}

/// The function, and whether its program had to be built or loaded.
std::pair<const KernelFunction*, bool> function_in(const std::shared_ptr<Program>& shared,
                                                   std::string_view source,
                                                   const abi::EntryPoint& entry_point,
                                                   const std::string& file) {
  Program& program = *shared;
  const BlockingSection section;
  const std::lock_guard lock(program.mutex);
  const bool is_new = !program.compiled;
  if (const auto binary = is_new ? BinaryCache().load(program.key) : std::nullopt)
    program.compiled = program.backend->load(*binary, entry_point.build_options);
  if (!program.compiled) {
    program.compiled = program.backend->build(source, entry_point, file);
    count(stats.compiles);
    const std::lock_guard cache_lock(program_cache().mutex);
    program_cache().unsaved.push_back(shared);
    program_cache().has_unsaved = true;
  }
  std::unique_ptr<KernelFunction>& function = program.functions[entry_point.name];
  if (!function)
    function = program.compiled->function(entry_point, file.empty() ? "the generated program" : file);
  return {function.get(), is_new};
}

void save_programs_of_idle_devices() {
  ProgramCache& all = program_cache();
  std::vector<std::shared_ptr<Program>> ready;
  {
    const std::lock_guard lock(all.mutex);
    std::erase_if(all.unsaved, [&](const std::weak_ptr<Program>& unsaved) {
      const std::shared_ptr<Program> program = unsaved.lock();
      if (program && !program->backend->is_idle()) return false;
      if (program) ready.push_back(program);
      return true;
    });
    all.has_unsaved = !all.unsaved.empty();
  }
  const BlockingSection section;
  for (const std::shared_ptr<Program>& program : ready) {
    const std::lock_guard lock(program->mutex);
    if (const std::string binary = program->compiled->binary(); !binary.empty())
      BinaryCache().store(program->key, binary);
  }
}

}  // namespace

std::shared_ptr<const KernelFunction> load_kernel(const Device& device, std::string_view source,
                                                  const abi::EntryPoint& entry_point,
                                                  const std::string& file) {
  const std::string key = cache_key(
      {source, entry_point.build_options, device.platform, device.name, device.backend->compiler_identity()});
  std::shared_ptr<Program> program = find_program(backend_of(device), key);
  free_unused_programs();
  const Stopwatch stopwatch;
  const auto [function, is_new] = function_in(program, source, entry_point, file);
  if (is_new) stopwatch.report(Activity::Build, entry_point.name, device, 0);
  // A build cannot be stopped, but what was to follow it can.
  if (is_new) embedder().check_interrupt();
  return {function, [program = std::move(program)](const KernelFunction* /*unused*/) mutable {
            program.reset();
            program_cache().may_have_unused = true;
          }};
}

void save_new_programs() {
  if (program_cache().has_unsaved) save_programs_of_idle_devices();
  if (program_cache().may_have_unused) free_unused_programs();
}

}  // namespace pyker::runtime
