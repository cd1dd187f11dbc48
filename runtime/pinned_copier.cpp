#include "runtime/pinned_copier.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <system_error>
#include <thread>

namespace pyker::runtime {
namespace {

constexpr std::int64_t kAreaBytes = std::int64_t{4} << 20;
constexpr std::int64_t kFewestPieces = 4;
constexpr std::int64_t kMostThreads = 8;

}  // namespace

void PinnedCopier::pin_areas(std::size_t count) {
  while (areas_.size() < count) {
    cl_int status = CL_SUCCESS;
    Area area{
        Owned<cl_mem>(cl().CreateBuffer(context_, CL_MEM_ALLOC_HOST_PTR, kAreaBytes, nullptr, &status))};
    if (status != CL_SUCCESS) return;
    area.memory = static_cast<std::byte*>(cl().EnqueueMapBuffer(queue_, area.buffer.get(), CL_TRUE,
                                                                CL_MAP_READ | CL_MAP_WRITE, 0, kAreaBytes, 0,
                                                                nullptr, nullptr, &status));
    if (status != CL_SUCCESS) return;
    areas_.push_back(std::move(area));
  }
}

cl_int PinnedCopier::copy(Direction direction, cl_mem buffer, std::int64_t offset, std::byte* memory,
                          std::int64_t bytes) {
  // Some drivers crash if two threads copy on one queue at once.
  std::mutex driver;
  const auto transfer = [&](std::int64_t start, std::int64_t length, std::byte* host) {
    const std::lock_guard lock(driver);
    return direction == Direction::ToDevice ? cl().EnqueueWriteBuffer(queue_, buffer, CL_TRUE, offset + start,
                                                                      length, host, 0, nullptr, nullptr)
                                            : cl().EnqueueReadBuffer(queue_, buffer, CL_TRUE, offset + start,
                                                                     length, host, 0, nullptr, nullptr);
  };
  const std::int64_t pieces = bytes / kAreaBytes;
  if (!is_remote_ || pieces < kFewestPieces) return transfer(0, bytes, memory);
  pin_areas(std::min({pieces, kMostThreads, std::int64_t{std::thread::hardware_concurrency()}}));
  if (areas_.size() < 2) return transfer(0, bytes, memory);

  std::atomic<std::int64_t> next{0};
  std::atomic<cl_int> failure{CL_SUCCESS};
  const auto work = [&](std::byte* pinned) {
    for (std::int64_t start = next.fetch_add(kAreaBytes); start < bytes && failure == CL_SUCCESS;
         start = next.fetch_add(kAreaBytes)) {
      const std::int64_t length = std::min(kAreaBytes, bytes - start);
      if (direction == Direction::ToDevice) std::memcpy(pinned, memory + start, length);
      if (const cl_int status = transfer(start, length, pinned); status != CL_SUCCESS) {
        failure = status;
      } else if (direction == Direction::ToHost) {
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
    // Those that did start take all the pieces between them.
  }
  work(areas_[0].memory);
  for (std::thread& helper : helpers) helper.join();
  return failure;
}

}  // namespace pyker::runtime
