#include "runtime/opencl/libraries/clblast.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <stdexcept>

#include "runtime/errors.h"
#include "runtime/opencl/library_work.h"
#include "support/system.h"

namespace pyker::runtime::opencl::clblast {
namespace {

// From CLBlast's C interface, which is declared here so that pyker builds without it.
constexpr int kRowMajor = 101;
constexpr int kAsItIs = 111;
constexpr int kTransposed = 112;

using Size = std::size_t;
using ScratchSize = int (*)(int layout, int a_form, int b_form, Size m, Size n, Size k, Size a_offset,
                            Size a_pitch, Size b_offset, Size b_pitch, Size c_offset, Size c_pitch,
                            cl_command_queue* queue, Size* bytes);
template <typename Number>
using Gemm = int (*)(int layout, int a_form, int b_form, Size m, Size n, Size k, Number alpha, BufferHandle a,
                     Size a_offset, Size a_pitch, BufferHandle b, Size b_offset, Size b_pitch, Number beta,
                     BufferHandle c, Size c_offset, Size c_pitch, cl_command_queue* queue, cl_event* event,
                     BufferHandle scratch);

constexpr std::int64_t kMostElements = std::numeric_limits<std::int32_t>::max();

void* find(const std::string& name) {
  return system::library_function(
      {"libclblast.so.1", "libclblast.so", "libclblast.dylib", "clblast.dll", "libclblast.dll"},
      name.c_str());
}

/// A stack of matrices as BLAS describes it, in elements.
struct Stack {
  int form = kAsItIs;
  std::int64_t first = 0;
  std::int64_t step = 0;
  Size pitch = 0;

  Size offset(std::int64_t matrix) const { return static_cast<Size>(first + matrix * step); }
};

std::optional<Stack> as_stack(const abi::Layout& layout) {
  const std::int64_t item = abi::size_of(layout.dtype);
  if (layout.rank() != 3 || layout.size() == 0 || layout.extent().end / item > kMostElements) return {};
  for (const auto& [form, slow, fast] : {std::array{kAsItIs, 1, 2}, std::array{kTransposed, 2, 1}}) {
    const std::int64_t pitch = layout.shape[slow] == 1 ? layout.shape[fast] : layout.strides[slow] / item;
    if ((layout.shape[fast] == 1 || layout.strides[fast] == item) && pitch >= layout.shape[fast])
      return Stack{form, layout.offset / item, layout.strides[0] / item, static_cast<Size>(pitch)};
  }
  return {};
}

void check_status(int status, const Device& device) {
  if (status == CL_SUCCESS) return;
  const std::string text = fmt::format("CLBlast could not multiply on {} (status {})", device.name, status);
  if (is_out_of_memory(status)) throw OutOfMemory(text);
  throw DeviceUnable(text);
}

/// `letter` stands for `Number` in the names of BLAS.
template <typename Number>
void multiply_as(char letter, Number one, const Array& a, const Array& b, const Array& out) {
  static const auto gemm =
      reinterpret_cast<Gemm<Number>>(find(fmt::format("CLBlast{}gemmWithTempBuffer", letter)));
  static const auto scratch_size =
      reinterpret_cast<ScratchSize>(find(fmt::format("CLBlast{}GemmTempBufferSize", letter)));
  if (gemm == nullptr || scratch_size == nullptr) throw DeviceUnable("CLBlast is not installed");

  const Device& device = out.storage->device();
  const Stack x = as_stack(a.layout).value();
  const Stack y = as_stack(b.layout).value();
  const Stack z = as_stack(out.layout).value();
  const std::int64_t count = out.layout.shape[0];
  const auto m = static_cast<Size>(out.layout.shape[1]);
  const auto n = static_cast<Size>(out.layout.shape[2]);
  const auto k = static_cast<Size>(a.layout.shape[2]);

  // Its padded copies go in memory of ours, which is pooled and counted. Their size depends on the offsets.
  Size most_bytes = 1;
  cl_command_queue main_queue = OpenCLBackend::of(device).main_queue();
  for (std::int64_t i = 0; i < count; ++i) {
    Size bytes = 0;
    check_status(scratch_size(kRowMajor, x.form, y.form, m, n, k, x.offset(i), x.pitch, y.offset(i), y.pitch,
                              z.offset(i), z.pitch, &main_queue, &bytes),
                 device);
    most_bytes = std::max(most_bytes, bytes);
  }
  if (most_bytes / sizeof(Number) > kMostElements)
    throw DeviceUnable("the matrices are too large for CLBlast");
  const Array scratch = Array::allocate(device, abi::DType::UInt8, {static_cast<std::int64_t>(most_bytes)});

  const std::array<LibraryOperand, 4> operands{{{&a}, {&b}, {&out, false, true}, {&scratch, false, true}}};
  run_library_work(device, "CLBlast", operands,
                   [&](cl_command_queue queue, std::span<const BufferHandle> buffers) {
                     for (std::int64_t i = 0; i < count; ++i) {
                       check_status(gemm(kRowMajor, x.form, y.form, m, n, k, one, buffers[0], x.offset(i),
                                         x.pitch, buffers[1], y.offset(i), y.pitch, Number{}, buffers[2],
                                         z.offset(i), z.pitch, &queue, nullptr, buffers[3]),
                                    device);
                     }
                     // It does not tell how many kernels a product took.
                     return static_cast<int>(count);
                   });
}

}  // namespace

bool is_installed() {
  static const bool found = find("CLBlastSgemmWithTempBuffer") != nullptr;
  return found;
}

bool takes(const abi::Layout& stack) {
  using enum abi::DType;
  const abi::DType type = stack.dtype;
  return (type == Float32 || type == Float64 || type == Complex64 || type == Complex128) && as_stack(stack);
}

void multiply(const Array& a, const Array& b, const Array& out) {
  const abi::DType type = out.layout.dtype;
  const auto& shape = out.layout.shape;
  const bool is_valid = takes(a.layout) && takes(b.layout) && takes(out.layout) && a.layout.dtype == type &&
                        b.layout.dtype == type && as_stack(out.layout).value().form == kAsItIs &&
                        a.layout.shape == abi::Shape{shape[0], shape[1], b.layout.shape[1]} &&
                        b.layout.shape == abi::Shape{shape[0], a.layout.shape[2], shape[2]};
  const Device& device = out.storage->device();
  if (!is_valid || !device.runs_opencl) throw std::invalid_argument("CLBlast cannot multiply these arrays");
  if (type == abi::DType::Float32) return multiply_as<cl_float>('S', 1, a, b, out);
  if (type == abi::DType::Complex64) return multiply_as<cl_float2>('C', {{1, 0}}, a, b, out);
  if (!device.has_float64) throw DeviceUnable(device.name + " has no float64");
  if (type == abi::DType::Float64) return multiply_as<cl_double>('D', 1, a, b, out);
  multiply_as<cl_double2>('Z', {{1, 0}}, a, b, out);
}

}  // namespace pyker::runtime::opencl::clblast
