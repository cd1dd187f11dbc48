// The runtime on a back end that has no OpenCL, and runs its one kernel at once in the caller's memory.
#include "runtime/backend.h"

#include <gtest/gtest.h>

#include <deque>

#include "runtime/errors.h"
#include "runtime/stats.h"
#include "tests/runtime/support.h"

namespace pyker::runtime::testing {
namespace {

struct OneKernel final : CompiledProgram {
  std::unique_ptr<KernelFunction> function(const abi::EntryPoint&, const std::string&) const override {
    return std::make_unique<KernelFunction>();
  }
  std::string binary() const override { return ""; }
};

class InlineBackend final : public Backend {
 public:
  explicit InlineBackend(Device& device) : Backend(device) {}

  Buffer allocate(std::int64_t bytes) override { return host_.allocate(bytes); }
  std::int64_t limit_memory(std::int64_t bytes) override { return host_.limit_memory(bytes); }
  Buffer wrap(std::byte* memory, std::int64_t, bool) override { return {Buffer(), memory}; }
  ErrorSlot new_error_slot() override { return {&records_.emplace_back(), &records_.emplace_back()}; }
  void copy(CopyDirection direction, BufferHandle buffer, std::int64_t offset, void* memory,
            std::int64_t bytes) override {
    host_.copy(direction, buffer, offset, memory, bytes);
  }
  void fill_with_zeros(BufferHandle buffer, std::int64_t bytes) override {
    host_.fill_with_zeros(buffer, bytes);
  }
  std::unique_ptr<CompiledProgram> build(std::string_view, const abi::EntryPoint&,
                                         const std::string&) override {
    return std::make_unique<OneKernel>();
  }

  void launch(const KernelFunction&, const abi::EntryPoint&, const abi::LaunchFacts& facts,
              std::span<const BufferHandle> buffers, const WorkSizes& sizes) override {
    const auto element = [&](int argument, std::int64_t index) -> std::int32_t& {
      const abi::Layout& layout = *facts.arguments[argument].layout;
      return static_cast<std::int32_t*>(buffers[argument])[(layout.offset + index * layout.strides[0]) / 4];
    };
    auto& error = *static_cast<abi::ErrorRecord*>(buffers.back());
    for (std::int64_t index = 0; index < sizes.global.product(); ++index) {
      if (element(0, index) >= 0) {
        element(1, index) = element(0, index) + 1;
      } else if (error.site == 0) {
        error = {.site = 1, .values = {element(0, index)}};
      }
    }
  }

 private:
  Backend& host_ = backend_of(host_device());
  std::deque<abi::ErrorRecord> records_;
};

const Device& inline_device() {
  static const Backend& backend = *new InlineBackend(*new Device{.name = "inline",
                                                                 .max_buffer_bytes = 1 << 20,
                                                                 .runs_compiled_code = true,
                                                                 .has_addressable_buffers = true,
                                                                 .shares_host_memory = true});
  return backend.device();
}

void increment_inline(const Array& array) {
  increment(inline_device(), {.array = &array}, {.array = &array}, array.layout.size());
}

TEST(Backend, WorksInTheCallersMemory) {
  std::vector<std::int32_t> memory{0, 1, 2, 3, 4, 5};
  const HostArray in = view_of(memory, 4, 3, -2);
  const HostArray out = view_of(memory, 1, 3, 2);
  const std::int64_t launches = stats.launches;
  increment(inline_device(), {.host_array = &in}, {.host_array = &out}, 3);
  EXPECT_EQ(memory, (std::vector{0, 5, 2, 3, 4, 1}));
  EXPECT_EQ(stats.launches, launches + 1);
}

TEST(Backend, TakesArraysFromAnotherAndGivesThemBack) {
  const Array array = upload({1, 2, 3});
  increment_inline(array);
  EXPECT_EQ(&array.storage->device(), &inline_device());
  increment(array, array);
  EXPECT_EQ(download(array), (std::vector{3, 4, 5}));
}

TEST(Backend, LendsAnAddressableBufferWhereItLies) {
  const Array array = Array::allocate(inline_device(), abi::DType::Int32, {2});
  array.clear_storage();
  const HostArray lent = array.lend();
  increment_inline(array);
  EXPECT_EQ(&array.storage->device(), &inline_device());
  EXPECT_EQ(abi::Scalar::load(lent.data + 4, abi::DType::Int32).as_integer(), 1);
}

TEST(Backend, ReportsAKernelsErrorOnce) {
  const Array bad = upload({1, -7});
  increment_inline(bad);
  EXPECT_THROW(download(bad), KernelError);
  const Array good = upload({1});
  increment_inline(good);
  EXPECT_EQ(download(good), std::vector{2});
  EXPECT_NO_THROW(synchronize());
}

TEST(Backend, OfTheHostRefusesToBuild) {
  EXPECT_THROW(load_kernel(host_device(), "kernel void idle() {}", {.name = "idle"}, ""), DeviceUnable);
}

}  // namespace
}  // namespace pyker::runtime::testing
