// The host's random words. Devices run the same rounds from frontend/prelude/philox.py.
#include <Random123/philox.h>

#include <cstdint>
#include <vector>

#include "python/native/bindings.h"

namespace pyker::python {
namespace {

std::uint32_t low(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
std::uint32_t high(std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32); }

/// The blocks whose counters are (start, stream), (start + 1, stream), and so on.
nb::bytes philox(std::uint64_t key, std::uint64_t start, std::uint64_t stream, std::size_t count) {
  std::vector<philox4x32_ctr_t> blocks(count);
  for (std::size_t index = 0; index < count; ++index) {
    const philox4x32_ctr_t counter{{low(start + index), high(start + index), low(stream), high(stream)}};
    blocks[index] = philox4x32(counter, (philox4x32_key_t{{low(key), high(key)}}));
  }
  return nb::bytes(blocks.data(), count * sizeof(philox4x32_ctr_t));
}

}  // namespace

void bind_philox(nb::module_& module) { module.def("philox", philox); }

}  // namespace pyker::python
