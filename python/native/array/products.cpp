// The usual cases of `@` and `dot`: vectors or matrices of floats, which have one type and fit.
#include <array>

#include "array/interpreter.h"
#include "array/lazy_graph.h"
#include "array/store.h"
#include "python/native/array/array.h"
#include "python/native/array/expressions.h"
#include "python/native/array/immediates.h"
#include "python/native/array/numpy_calls.h"
#include "python/native/array/tiny_steps.h"
#include "python/native/call/library_call.h"
#include "python/native/numpy_api.h"

namespace pyker::python {
namespace {

using abi::DType;
using runtime::Array;

runtime::Shape product_shape(const abi::Layout& left, const abi::Layout& right) {
  runtime::Shape shape(left.shape.begin(), left.shape.end() - 1);
  shape.insert(shape.end(), right.shape.begin() + 1, right.shape.end());
  return shape;
}

/// By the inner loop of NumPy's `matmul`, which costs next to nothing to call, and keeps the GIL.
nb::object multiply_small(const Array& left, const Array& right, const runtime::Device& device) {
  const abi::Layout& a = left.layout;
  const abi::Layout& b = right.layout;
  const DType dtype = a.dtype;
  const array::InnerLoop loop = array::find_inner_loop("numpy.matmul", std::array{dtype, dtype}, -1, dtype);
  if (loop.function == nullptr) return {};
  const bool has_rows = a.rank() == 2;
  const bool has_columns = b.rank() == 2;
  Array result;
  if (has_rows || has_columns) {
    result = array::allocate({&device}, abi::Layout::contiguous(dtype, product_shape(a, b)));
    result.storage->record_write();
    // Allocation may have let other threads run.
    if (direct_device(left) != &device || direct_device(right) != &device) return {};
  }
  const std::intptr_t columns = has_columns ? b.shape[1] : 1;
  const std::intptr_t bytes = abi::size_of(dtype);
  const std::array<std::intptr_t, 4> lengths{1, has_rows ? a.shape[0] : 1, b.shape[0], columns};
  // For the stack, and then for the two axes of each operand.
  const std::array<std::intptr_t, 9> steps{0,
                                           0,
                                           0,
                                           has_rows ? a.strides[0] : 0,
                                           a.strides.back(),
                                           b.strides[0],
                                           has_columns ? b.strides[1] : 0,
                                           has_rows ? columns * bytes : 0,
                                           has_columns ? bytes : 0};
  runtime::Immediate scalar;
  const auto start = [](const Array& array) {
    return reinterpret_cast<char*>(array.storage->address() + array.layout.offset);
  };
  std::array operands{start(left), start(right),
                      result.storage ? start(result) : reinterpret_cast<char*>(scalar.bytes.data())};
  if (b.shape[0] > 0) loop.function(operands.data(), lengths.data(), steps.data(), loop.data);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  runtime::count(runtime::stats.launches);
  set_last_device(device);
  return result.storage ? to_python(std::move(result)) : make_immediate(device, dtype, scalar.bytes.data());
}

/// Some versions of NumPy keep from BLAS any matrix that has neither whole rows nor whole columns.
bool suits_blas(const abi::Layout& matrix) {
  const int bytes = abi::size_of(matrix.dtype);
  const auto lies_along = [&](int axis) {
    return matrix.strides[axis] == bytes && matrix.strides[1 - axis] >= bytes * matrix.shape[axis];
  };
  return lies_along(0) || lies_along(1);
}

/// As a sum of products, which is one kernel with what the operands are made of.
nb::object multiply_fused(const Array& left, const Array& right) {
  static const KnownTypes& multiply = KnownTypes::of("multiply");
  static const KnownTypes& add = KnownTypes::of("add");
  const int summed = left.layout.rank() - 1;
  Array rows = left;
  if (right.layout.rank() == 2) {
    rows.layout.shape.push_back(1);
    rows.layout.strides.push_back(0);
  }
  const auto operand = [](const Array& array) {
    return Value{.kind = Value::Kind::Array,
                 .type = {array.layout.dtype, array.layout.rank()},
                 .device_array = &array};
  };
  const nb::object products = multiply.apply(std::array{operand(rows), operand(right)});
  return add.reduce(classify_operand(products), nb::int_(summed), nb::none(), false);
}

/// BLAS works in the arrays' own memory.
nb::object multiply_by_numpy(const Array& left, const Array& right, const array::Settings& settings) {
  const runtime::Device& device = settings.device();
  for (const Array* operand : {&left, &right}) {
    const abi::Layout& layout = operand->layout;
    const bool is_quick = layout.rank() == 1 || layout.size() <= kFewElements || suits_blas(layout);
    if (&operand->storage->device() != &device || !is_quick) return {};
  }
  const runtime::Shape shape = product_shape(left.layout, right.layout);
  Array result = array::allocate(
      settings.devices, runtime::layout_for_new_array(device, left.layout.dtype, shape, runtime::Order::C));
  if (&result.storage->device() != &device) return {};
  static const nb::handle matmul = nb::object(nb::module_::import_("numpy").attr("matmul")).release();
  const std::array memory{left.on_host(), right.on_host(), result.on_host()};
  as_launch("matmul", device,
            [&] { return matmul(numpy_view(memory[0]), numpy_view(memory[1]), numpy_view(memory[2])); });
  result.is_scalar = shape.empty();
  return to_python(std::move(result));
}

}  // namespace

nb::object matrix_product(nb::handle first, nb::handle second) {
  if (!is_usual(first) || !is_device_array(second) || is_trapping()) return {};
  const DType dtype = unresolved(first).layout.dtype;
  const auto suits = [&](const abi::Layout& layout) {
    return layout.dtype == dtype && (layout.rank() == 1 || layout.rank() == 2);
  };
  const DType part = abi::part_of(dtype);
  if ((part != DType::Float32 && part != DType::Float64) || !suits(unresolved(first).layout) ||
      !suits(unresolved(second).layout))
    return {};
  const Array& left = resolved(first);
  const Array& right = resolved(second);
  const std::int64_t depth = left.layout.shape.back();
  const bool are_vectors = left.layout.rank() + right.layout.rank() == 2;
  const std::int64_t products = left.layout.size() * (right.layout.rank() == 2 ? right.layout.shape[1] : 1);
  // An outer product is better fused.
  if (depth != right.layout.shape.front() || (!are_vectors && (depth == 1 || products == 0))) return {};
  if (products <= kFewElements && array::may_use_numpy(left.storage->device())) {
    left.storage->materialise();
    right.storage->materialise();
  }
  if (const runtime::Device* device = direct_device(left);
      device != nullptr && device == direct_device(right) && products <= kFewElements &&
      !runtime::is_profiling()) {
    if (nb::object product = multiply_small(left, right, *device); product.is_valid()) {
      TinySteps::note(*device, products);
      return product;
    }
  }
  const std::array operands{classify_quickly(first), classify_quickly(second)};
  const array::Settings settings = settings_for(operands);
  if (depth == 0) {
    const array::Operand zero{
        array::Operand::Kind::Number, dtype, nullptr, {dtype}, abi::Scalar::real(0, part),
        abi::Scalar::real(0, part)};
    Array result = array::defer({.dtype = dtype, .operands = {zero}, .settings = settings}, {dtype});
    result.is_scalar = true;
    return to_python(std::move(result));
  }
  if (array::may_use_numpy(settings.device())) {
    TinySteps::note(settings.device(), products);
    return multiply_by_numpy(left, right, settings);
  }
  // A larger result is for the tiles of the matrix algorithm.
  constexpr std::int64_t kSmallMatrix = 64;
  const bool is_better_fused =
      left.layout.rank() == 1 || right.layout.rank() == 1 || products <= kSmallMatrix * depth;
  return is_better_fused && settings.device().runs_compiled_code ? multiply_fused(left, right) : nb::object();
}

}  // namespace pyker::python
