// The host as a device. It holds arrays, and runs nothing: only the embedder has the Python function.
#include <cstring>

#include "runtime/backend.h"
#include "runtime/errors.h"
#include "runtime/host_array.h"

namespace pyker::runtime {
namespace {

class HostBackend final : public Backend {
 public:
  explicit HostBackend(Device& device) : Backend(device) {}

  Buffer allocate(std::int64_t bytes) override { return allocate_host_memory(bytes); }

  void copy(CopyDirection direction, BufferHandle buffer, std::int64_t offset, void* memory,
            std::int64_t bytes) override {
    std::byte* ours = static_cast<std::byte*>(buffer) + offset;
    direction == CopyDirection::ToDevice ? std::memcpy(ours, memory, bytes)
                                         : std::memcpy(memory, ours, bytes);
  }

  void fill_with_zeros(BufferHandle buffer, std::int64_t bytes) override { std::memset(buffer, 0, bytes); }

  std::int64_t limit_memory(std::int64_t) override { refuse(); }
  Buffer wrap(std::byte*, std::int64_t, bool) override { refuse(); }
  std::unique_ptr<CompiledProgram> build(std::string_view, const abi::EntryPoint&,
                                         const std::string&) override {
    refuse();
  }
  void launch(const KernelFunction&, const abi::EntryPoint&, const abi::LaunchFacts&,
              std::span<const BufferHandle>, const WorkSizes&) override {
    refuse();
  }

 private:
  [[noreturn]] static void refuse() { throw DeviceUnable("the host cannot do that: it only holds arrays"); }
};

}  // namespace

const Device& host_device() {
  static const Backend& host = *new HostBackend(*new Device{.name = "host",
                                                            .label = "host",
                                                            .platform = "Python",
                                                            .has_addressable_buffers = true,
                                                            .shares_host_memory = true});
  return host.device();
}

}  // namespace pyker::runtime
