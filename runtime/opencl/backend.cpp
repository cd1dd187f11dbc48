#include "runtime/opencl/backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "runtime/binary_cache.h"
#include "runtime/errors.h"
#include "runtime/host_array.h"
#include "runtime/opencl/program.h"
#include "runtime/profiling.h"

namespace pyker::runtime::opencl {
namespace {

constexpr std::int64_t kBytesBetweenInterrupts = std::int64_t{1} << 30;
constexpr std::int64_t kBounceBufferBytes = std::int64_t{128} << 20;
constexpr std::size_t kPinnedRecordBytes = std::size_t{64} << 10;

const char* action_of(CopyDirection direction) {
  return direction == CopyDirection::ToDevice ? "copy to the device" : "copy from the device";
}

cl_int set_arguments(const OpenCLKernel& kernel, const abi::EntryPoint& entry_point,
                     const abi::LaunchFacts& facts, std::span<const BufferHandle> buffers) {
  using Kind = abi::Parameter::Kind;
  cl_uint index = 0;
  std::size_t next_scratch = facts.arguments.size();
  for (const abi::Parameter& parameter : entry_point.parameters) {
    cl_int status = CL_SUCCESS;
    if (parameter.kind == Kind::Value) {
      alignas(8) std::byte bytes[8];
      const abi::Scalar value = abi::evaluate(parameter.value, facts);
      value.store(bytes);
      status = kernel.set_value(index++, abi::size_of(value.type()), bytes);
    } else if (parameter.kind == Kind::Struct) {
      std::vector<std::byte> bytes(parameter.layout.bytes);
      for (const abi::Parameter::Member& member : parameter.layout.members)
        abi::evaluate(member.value, facts).store(&bytes[member.offset]);
      status = kernel.set_value(index++, bytes.size(), bytes.data());
    } else if (parameter.kind == Kind::Local) {
      status = kernel.set_value(index++, abi::evaluate(parameter.value, facts).as_integer(), nullptr);
    } else if (parameter.kind == Kind::ErrorSlot) {
      status = kernel.set_buffer(index++, buffers.back());
    } else {
      status = kernel.set_buffer(
          index++, buffers[parameter.kind == Kind::Buffer ? parameter.argument : next_scratch++]);
    }
    if (status != CL_SUCCESS) return status;
  }
  return CL_SUCCESS;
}

}  // namespace

Device& OpenCLBackend::create_device(const Device& model, cl_context context) {
  Device& device = *new Device(model);
  new OpenCLBackend(device, context);
  return device;
}

OpenCLBackend& OpenCLBackend::of(const Device& device) {
  if (!device.runs_opencl) throw std::invalid_argument(fmt::format("{} is no OpenCL device", device.name));
  return static_cast<OpenCLBackend&>(backend_of(device));
}

void OpenCLBackend::open() {
  refuse_forked_child();
  if (is_open_) return;
  const std::lock_guard lock(mutex_);
  if (is_open_) return;
  cl_device_id id = device_id();
  const auto platform = query_value<cl_platform_id>(cl().GetDeviceInfo, id, CL_DEVICE_PLATFORM);
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(platform), 0};
  cl_int status = CL_SUCCESS;
  if (context_ == nullptr) context_ = cl().CreateContext(properties, 1, &id, nullptr, nullptr, &status);
  check(status, "open " + device().name);
  if (queue_ == nullptr) queue_ = cl().CreateCommandQueue(context_, id, 0, &status);
  check(status, "make a queue on " + device().name);

  // Mapped now, while the queue is empty and mapping waits for nothing.
  PinnedArea area = pin_area(context_, queue_, kPinnedRecordBytes, status);
  check(status, "pin memory");
  static_cast<void>(area.buffer.release());
  pinned_records_ = {reinterpret_cast<abi::ErrorRecord*>(area.memory),
                     kPinnedRecordBytes / sizeof(abi::ErrorRecord)};
  is_open_ = true;
}

Device* OpenCLBackend::partition(std::int64_t cores) const {
  const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, cores,
                                                 CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  cl_device_id id = nullptr;
  if (cl().CreateSubDevices(device_id(), counts, 1, &id, nullptr) != CL_SUCCESS) return nullptr;
  Device& part = create_device(device());
  part.handle = id;
  return &part;
}

Buffer OpenCLBackend::allocate(std::int64_t bytes) {
  Buffer buffer = pool_.allocate(bytes);
  limit_backlog();
  return buffer;
}

Buffer OpenCLBackend::create_buffer(std::int64_t size) {
  // Drivers allocate at first use unless pressed. This flag presses a CPU driver, and a migration the others.
  const bool in_host_memory = device().shares_host_memory;
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (in_host_memory ? CL_MEM_ALLOC_HOST_PTR : 0);
  cl_int status = CL_SUCCESS;
  Owned<cl_mem> memory(cl().CreateBuffer(context_, flags, size, nullptr, &status));
  if (status == CL_SUCCESS && !in_host_memory) {
    status =
        submit(std::array<BufferHandle, 1>{memory.get()}, [handle = memory.get()](cl_command_queue queue) {
          return cl().EnqueueMigrateMemObjects(queue, 1, &handle, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                               nullptr, nullptr);
        });
  } else if (status == CL_SUCCESS && size >= system::kHugePageThreshold) {
    // Mapping is how to learn where a CPU driver has put a buffer.
    void* address = nullptr;
    status = map_and_unmap(memory.get(), CL_MAP_WRITE_INVALIDATE_REGION, size, address);
    if (status == CL_SUCCESS) system::prefer_huge_pages(address, size);
  }
  if (is_out_of_memory(status) || status == CL_OUT_OF_RESOURCES) return nullptr;
  check(status, "allocate a buffer");
  return {memory.release(), Release()};
}

Buffer OpenCLBackend::wrap(std::byte* memory, std::int64_t bytes, bool is_written) {
  const cl_mem_flags flags = CL_MEM_USE_HOST_PTR | (is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY);
  cl_int status = CL_SUCCESS;
  cl_mem buffer =
      cl().CreateBuffer(context_, flags, is_written ? in_whole_words(bytes) : bytes, memory, &status);
  check(status, "share an array with the device");
  return {buffer, Release()};
}

cl_int OpenCLBackend::map_and_unmap(BufferHandle buffer, cl_map_flags flags, std::int64_t bytes,
                                    void*& address) {
  return submit({&buffer, 1}, [&, memory = static_cast<cl_mem>(buffer)](cl_command_queue queue) {
    cl_int status = CL_SUCCESS;
    address = cl().EnqueueMapBuffer(queue, memory, CL_FALSE, flags, 0, bytes, 0, nullptr, nullptr, &status);
    if (status != CL_SUCCESS) return status;
    return cl().EnqueueUnmapMemObject(queue, memory, address, 0, nullptr, nullptr);
  });
}

void OpenCLBackend::write_back(BufferHandle wrapped, std::int64_t bytes) {
  if (void* address = nullptr; device().quirks.may_copy_host_memory)
    check(map_and_unmap(wrapped, CL_MAP_READ, bytes, address), "map a shared array");
}

ErrorSlot OpenCLBackend::new_error_slot() {
  cl_int status = CL_SUCCESS;
  abi::ErrorRecord zeroed;
  cl_mem buffer =
      cl().CreateBuffer(context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof zeroed, &zeroed, &status);
  check(status, "allocate an error slot");
  if (pinned_records_.empty()) return {buffer, new abi::ErrorRecord};
  abi::ErrorRecord* copy = std::construct_at(pinned_records_.data());
  pinned_records_ = pinned_records_.subspan(1);
  return {buffer, copy};
}

void OpenCLBackend::start_copy_on(cl_command_queue queue, CopyDirection direction, BufferHandle buffer,
                                  std::int64_t offset, void* memory, std::int64_t bytes) {
  const auto enqueue = [&](cl_command_queue) {
    return enqueue_copy(queue, direction, buffer, offset, memory, bytes, false);
  };
  check(submit_to(queue, {&buffer, 1}, enqueue), action_of(direction));
}

bool OpenCLBackend::copy_if_idle(CopyDirection direction, BufferHandle buffer, std::int64_t offset,
                                 std::byte* memory, std::int64_t bytes) {
  const BlockingSection section;
  const std::lock_guard lock(mutex_);
  if (!is_idle()) return false;
  const bool pins = !device().shares_host_memory && !device().quirks.gains_nothing_from_pinning;
  check(pins ? copier_.copy(context_, queue_, direction, buffer, offset, memory, bytes)
             : enqueue_copy(queue_, direction, buffer, offset, memory, bytes, true),
        action_of(direction));
  return true;
}

// A blocking copy behind a long kernel would shut out all threads, and Ctrl-C. This one may outlast an
// interrupted wait, so it cannot use the caller's memory.
void OpenCLBackend::copy_via_bounce_buffer(CopyDirection direction, BufferHandle buffer, std::int64_t offset,
                                           std::byte* memory, std::int64_t bytes) {
  const std::shared_ptr<std::byte> own = allocate_host_memory(bytes);
  {
    const BlockingSection section;
    if (direction == CopyDirection::ToDevice) std::memcpy(own.get(), memory, bytes);
    start_copy_on(queue_, direction, buffer, offset, own.get(), bytes);
    keep_until_done(own);
  }
  finish();
  const BlockingSection section;
  if (direction == CopyDirection::ToHost) std::memcpy(memory, own.get(), bytes);
}

void OpenCLBackend::copy(CopyDirection direction, BufferHandle buffer, std::int64_t offset, void* memory,
                         std::int64_t bytes) {
  if (bytes == 0) return;
  finish();
  const bool sends = direction == CopyDirection::ToDevice;
  const Stopwatch stopwatch;
  for (std::int64_t done = 0, length = 0; done < bytes; done += length) {
    if (done > 0) embedder().check_interrupt();
    std::byte* rest = static_cast<std::byte*>(memory) + done;
    length = std::min(bytes - done, kBytesBetweenInterrupts);
    if (copy_if_idle(direction, buffer, offset + done, rest, length)) continue;
    length = std::min(length, kBounceBufferBytes);
    copy_via_bounce_buffer(direction, buffer, offset + done, rest, length);
  }
  count(sends ? stats.bytes_to_device : stats.bytes_to_host, bytes);
  stopwatch.report(sends ? Activity::ToDevice : Activity::ToHost, "", device(), bytes);
}

// A driver's fill may count in 32 bits: NVIDIA's loses the device if it is too long or starts too far in. So
// only the start of a buffer is filled, and that is copied to the rest.
void OpenCLBackend::fill_with_zeros(BufferHandle buffer, std::int64_t bytes) {
  if (device().quirks.overlooks_fills)
    return copy(CopyDirection::ToDevice, buffer, 0, std::vector<std::byte>(bytes).data(), bytes);
  constexpr std::int64_t kLongestChunk = std::int64_t{1} << 30;
  // A wide pattern is faster, but a short chunk is not worth a second command for its odd end.
  constexpr std::int64_t kShortChunk = std::int64_t{1} << 20;
  constexpr std::int64_t kWidestPattern = 16;
  static constexpr std::byte kZeros[kWidestPattern] = {};
  if (is_profiling()) finish();
  const Stopwatch stopwatch;
  for (std::int64_t done = 0, length = 0; done < bytes; done += length) {
    length = std::min(bytes - done, kLongestChunk);
    if (length > kShortChunk) length -= length % kWidestPattern;
    const std::size_t width = std::min(length & -length, kWidestPattern);
    const auto enqueue = [&, memory = static_cast<cl_mem>(buffer)](cl_command_queue queue) {
      if (done >= kLongestChunk)
        return cl().EnqueueCopyBuffer(queue, memory, memory, 0, done, length, 0, nullptr, nullptr);
      return cl().EnqueueFillBuffer(queue, memory, kZeros, width, done, length, 0, nullptr, nullptr);
    };
    check(submit({&buffer, 1}, enqueue), "fill a buffer");
  }
  if (is_profiling()) finish();
  stopwatch.report(Activity::Kernel, "zeros", device(), bytes);
}

std::unique_ptr<CompiledProgram> OpenCLBackend::build(std::string_view source,
                                                      const abi::EntryPoint& entry_point,
                                                      const std::string& file) {
  const std::string text(source);
  auto program = OpenCLProgram::from_source(*this, text, entry_point.build_options);
  if (program->status == CL_SUCCESS) return program;
  if (!file.empty()) {
    throw DeviceError(fmt::format("{} does not build on {} (OpenCL error {}):\n{}", file, device().name,
                                  program->status, with_lines_as_directed(program->log, text)));
  }
  const std::string saved = BinaryCache().keep_source(source);
  throw DeviceUnable(fmt::format(
      "the driver of {} refused the OpenCL C generated for {} (OpenCL error {}). Unless the driver's own "
      "cache is at fault, this is a bug in pyker: please report it with {} and this log:\n{}",
      device().name, entry_point.name, program->status, saved.empty() ? "the kernel" : saved, program->log));
}

void OpenCLBackend::launch(const KernelFunction& function, const abi::EntryPoint& entry_point,
                           const abi::LaunchFacts& facts, std::span<const BufferHandle> buffers,
                           const WorkSizes& sizes) {
  const auto& kernel = static_cast<const OpenCLKernel&>(function);
  const auto enqueue = [&](cl_command_queue queue) {
    const cl_int status = set_arguments(kernel, entry_point, facts, buffers);
    return status == CL_SUCCESS ? kernel.enqueue(queue, sizes) : status;
  };
  cl_int status = submit(buffers, enqueue);
  if (is_out_of_memory(status)) {
    pool_.trim();
    status = submit(buffers, enqueue);
  }
  if (status == CL_SUCCESS) return;
  // Not checked beforehand: NVIDIA's driver runs larger groups than it promises to.
  if (sizes.local.product() > kernel.max_group_size) {
    throw std::invalid_argument(
        fmt::format("local_work_size {} is too large for the kernel {} on {}, which allows it {} work-items",
                    to_string(sizes.local), entry_point.name, device().name, kernel.max_group_size));
  }
  check(status, fmt::format("launch {} with the global size {} on {}", entry_point.name,
                            to_string(sizes.global), device().name));
}

}  // namespace pyker::runtime::opencl
