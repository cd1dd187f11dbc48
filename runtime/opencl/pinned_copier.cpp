#include "runtime/opencl/pinned_copier.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>

namespace pyker::runtime::opencl {
namespace {

constexpr std::int64_t kAreaBytes = std::int64_t{4} << 20;
constexpr std::int64_t kFewestChunks = 4;
constexpr std::int64_t kMostThreads = 8;

}  // namespace

PinnedArea pin_area(cl_context context, cl_command_queue queue, std::size_t bytes, cl_int& status) {
  PinnedArea area{Owned<cl_mem>(cl().CreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status))};
  if (status != CL_SUCCESS) return area;
  area.memory = static_cast<std::byte*>(cl().EnqueueMapBuffer(
      queue, area.buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, &status));
  return area;
}

cl_int enqueue_copy(cl_command_queue queue, CopyDirection direction, BufferHandle buffer, std::int64_t offset,
                    void* memory, std::int64_t bytes, bool blocks) {
  const auto handle = static_cast<cl_mem>(buffer);
  const cl_bool blocking = blocks ? CL_TRUE : CL_FALSE;
  return direction == CopyDirection::ToDevice
             ? cl().EnqueueWriteBuffer(queue, handle, blocking, offset, bytes, memory, 0, nullptr, nullptr)
             : cl().EnqueueReadBuffer(queue, handle, blocking, offset, bytes, memory, 0, nullptr, nullptr);
}

cl_int PinnedCopier::copy(cl_context context, cl_command_queue queue, CopyDirection direction,
                          BufferHandle buffer, std::int64_t offset, std::byte* memory, std::int64_t bytes) {
  // Some drivers crash if two threads copy on one queue at once.
  std::mutex driver;
  const auto transfer = [&](std::int64_t start, std::int64_t length, std::byte* host) {
    const std::lock_guard lock(driver);
    return enqueue_copy(queue, direction, buffer, offset + start, host, length, true);
  };
  const std::int64_t chunks = bytes / kAreaBytes;
  if (chunks < kFewestChunks) return transfer(0, bytes, memory);
  const std::int64_t threads =
      std::min({chunks, kMostThreads, std::int64_t{std::thread::hardware_concurrency()}});
  for (cl_int status = CL_SUCCESS; status == CL_SUCCESS && std::ssize(areas_) < threads;) {
    PinnedArea area = pin_area(context, queue, kAreaBytes, status);
    if (status == CL_SUCCESS) areas_.push_back(std::move(area));
  }
  if (areas_.size() < 2) return transfer(0, bytes, memory);

  std::atomic<std::int64_t> next{0};
  std::atomic<cl_int> failure{CL_SUCCESS};
  const auto work = [&](std::byte* pinned) {
    for (std::int64_t start = next.fetch_add(kAreaBytes); start < bytes && failure == CL_SUCCESS;
         start = next.fetch_add(kAreaBytes)) {
      const std::int64_t length = std::min(kAreaBytes, bytes - start);
      if (direction == CopyDirection::ToDevice) std::memcpy(pinned, memory + start, length);
      if (const cl_int status = transfer(start, length, pinned); status != CL_SUCCESS) {
        failure = status;
      } else if (direction == CopyDirection::ToHost) {
        std::memcpy(memory + start, pinned, length);
      }
    }
  };
  std::vector<std::thread> helpers;
  helpers.reserve(areas_.size());
  try {
    for (std::size_t index = 1; index < areas_.size(); ++index)
      helpers.emplace_back(work, areas_[index].memory);
  } catch (const std::system_error&) {
    // Those that did start take all the chunks between them.
  }
  work(areas_[0].memory);
  for (std::thread& helper : helpers) helper.join();
  return failure;
}

}  // namespace pyker::runtime::opencl
