#include "tests/runtime/support.h"

#include <cstdlib>

namespace pyker::runtime::testing {
namespace {

constexpr const char* kSource = R"(
kernel void increment(global const int* in, long in_offset, long in_stride,
                      global int* out, long out_offset, long out_stride, global int* error) {
  const long i = get_global_id(0);
  const int value = in[in_offset + i * in_stride];
  if (value >= 0) {
    out[out_offset + i * out_stride] = value + 1;
  } else if (atomic_cmpxchg(error, 0, 1) == 0) {
    ((global long*)error)[1] = value;
  }
})";

std::shared_ptr<const abi::EntryPoint> describe_increment() {
  using Kind = abi::Parameter::Kind;
  abi::EntryPoint entry_point{.name = "increment"};
  for (const int argument : {0, 1}) {
    entry_point.parameters.push_back({.kind = Kind::Buffer, .argument = argument});
    for (const auto input : {abi::Input::Kind::Offset, abi::Input::Kind::Stride}) {
      entry_point.parameters.push_back(
          {.kind = Kind::Value, .value = {.kind = abi::Formula::Kind::Input, .input = {input, argument}}});
    }
  }
  entry_point.parameters.push_back({.kind = Kind::ErrorSlot});
  entry_point.error_sites.push_back({"ValueError", "{0} is negative"});
  return std::make_shared<const abi::EntryPoint>(std::move(entry_point));
}

/// Keeps the tests out of the user's own cache.
const TemporaryFolder cache;
#ifdef _WIN32
const int cache_is_set = _wputenv_s(L"PYKER_CACHE_DIR", cache.path().c_str());
#else
const int cache_is_set = setenv("PYKER_CACHE_DIR", cache.path().c_str(), 1);
#endif

}  // namespace

const Device& test_device() {
  return *(default_devices_are_named() ? default_devices() : find_devices({"cpu"})).front();
}

HostArray view_of(std::vector<std::int32_t>& memory, std::int64_t first, std::int64_t count,
                  std::int64_t step) {
  return {.data = reinterpret_cast<std::byte*>(memory.data() + first),
          .layout = {abi::DType::Int32, 0, {count}, {4 * step}}};
}

Array upload(std::vector<std::int32_t> values) {
  const auto count = static_cast<std::int64_t>(values.size());
  Array array = Array::allocate(test_device(), abi::DType::Int32, {count});
  array.copy_from(view_of(values, 0, count));
  return array;
}

std::vector<std::int32_t> download(const Array& array) {
  std::vector<std::int32_t> values(array.layout.size());
  array.copy_to(view_of(values, 0, array.layout.size()));
  return values;
}

void increment(const Device& device, const LaunchArgument& in, const LaunchArgument& out,
               std::int64_t count) {
  static const auto entry_point = describe_increment();
  const abi::ArgumentType type{abi::DType::Int32, 1};
  const abi::Signature signature{{{"in", type, true, false}, {"out", type, false, true}}};
  const LaunchArgument arguments[] = {in, out};
  const WorkSizes sizes{.global = {1, {count}}};
  Launch(device, signature, arguments, sizes)
      .run(*load_kernel(device, kSource, *entry_point, ""), entry_point);
}

void increment(const Array& in, const Array& out) {
  increment(test_device(), {.array = &in}, {.array = &out}, out.layout.size());
}

}  // namespace pyker::runtime::testing
