// Devices, descriptors, views and copies.
#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "tests/capi/handles.h"

namespace pyker::capi {
namespace {

// What programs were compiled against. None of these may ever change.
static_assert(sizeof(pyker_value) == 16 && sizeof(pyker_work_size) == 32);
static_assert(offsetof(pyker_descriptor, opencl_queue) == 72 && offsetof(pyker_descriptor, shape) == 32);
static_assert(offsetof(pyker_launch_options, global_work_offset) == 80);
static_assert(offsetof(pyker_device_info, memory_bytes) == 40);

TEST(Devices, EachIsFoundByItsLabelAndTheHostIsLast) {
  EXPECT_EQ(pyker_api_version(), PYKER_API_VERSION);
  EXPECT_STREQ(pyker_version(), PYKER_VERSION);
  std::size_t count = 0;
  ok(pyker_device_count(&count));
  ASSERT_GE(count, 2U);
  const pyker_device* device = nullptr;
  for (std::size_t index = 0; index < count; ++index) {
    const pyker_device* found = nullptr;
    pyker_device_info info = PYKER_DEVICE_INFO_INIT;
    ok(pyker_device_at(index, &device));
    ok(pyker_device_describe(device, &info));
    ok(pyker_device_find(info.label, &found));
    EXPECT_EQ(found, device);
    EXPECT_EQ(info.kind == PYKER_DEVICE_HOST, index + 1 == count);
  }
  EXPECT_TRUE(refused(pyker_device_at(count, &device), "pyker_device_at: there is no device"));
  EXPECT_EQ(device, nullptr);
  EXPECT_TRUE(refused(pyker_device_find("abacus", &device), "this machine has"));
}

TEST(Structs, ALongerOneServesUnlessItsNewFieldsAreSet) {
  struct {
    pyker_descriptor known = PYKER_DESCRIPTOR_INIT;
    std::int64_t added = 7;
  } newer;
  newer.known.struct_size = sizeof newer;
  const Handle array = upload({4, 5}, host());
  ok(pyker_array_describe(array.get(), &newer.known));
  EXPECT_EQ(newer.known.struct_size, sizeof newer);
  EXPECT_EQ(newer.added, 0);
  EXPECT_EQ(download(make(pyker_array_wrap, &newer.known)), (Ints{4, 5}));

  pyker_array* made = nullptr;
  newer.added = 1;
  EXPECT_TRUE(failed(pyker_array_wrap(&newer.known, &made), PYKER_UNSUPPORTED, "newer pyker"));
  newer.known.struct_size = 0;
  EXPECT_TRUE(refused(pyker_array_wrap(&newer.known, &made), "_INIT"));
  EXPECT_TRUE(refused(pyker_array_describe(array.get(), &newer.known), "_INIT"));
}

TEST(Arrays, EveryDtypeHasItsSizeInBothOrders) {
  const std::int64_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16};
  const std::int64_t shape[] = {2, 3};
  for (pyker_dtype dtype = PYKER_BOOL; dtype <= PYKER_COMPLEX128; ++dtype) {
    const std::int64_t size = sizes[dtype - PYKER_BOOL];
    const Handle by_rows = make(pyker_array_allocate, nullptr, dtype, 2, shape, 0);
    const Handle by_columns = make(pyker_array_allocate, host(), dtype, 2, shape, PYKER_FORTRAN_ORDER);
    const pyker_descriptor first = describe(by_rows);
    const pyker_descriptor second = describe(by_columns);
    EXPECT_EQ(first.dtype, dtype);
    EXPECT_EQ(Shape(first.strides, first.strides + 2), (Shape{3 * size, size}));
    EXPECT_EQ(Shape(second.strides, second.strides + 2), (Shape{size, 2 * size}));
    EXPECT_EQ(first.context, PYKER_CONTEXT_OPENCL);
    EXPECT_EQ(first.device, test_device());
    EXPECT_EQ(second.context, PYKER_CONTEXT_HOST);
    EXPECT_EQ(second.opencl_queue, nullptr);
  }
}

TEST(Arrays, HostMemoryIsWrappedWhereItLies) {
  Ints values = count_to(6);
  const std::int64_t length = 3, stride = -8;
  pyker_descriptor given = PYKER_DESCRIPTOR_INIT;
  given.data = &values[5];
  given.rank = 1;
  given.dtype = PYKER_INT32;
  given.shape = &length;
  given.strides = &stride;
  given.context = PYKER_CONTEXT_HOST;
  given.is_read_only = 1;
  const Handle array = make(pyker_array_wrap, &given);
  values[3] = 30;
  EXPECT_EQ(download(array), (Ints{5, 30, 1}));
  const pyker_descriptor seen = describe(array);
  EXPECT_EQ(static_cast<char*>(seen.data) + seen.offset, given.data);
  EXPECT_TRUE(refused(pyker_array_copy(slice(array, 0, 3).get(), zeros({3}).get()), "read-only"));
  EXPECT_TRUE(refused(launch("add", {value(array), value(1), value(array)}), "read-only"));

  pyker_array* made = nullptr;
  given.context = PYKER_CONTEXT_CUDA;
  EXPECT_TRUE(failed(pyker_array_wrap(&given, &made), PYKER_UNSUPPORTED, "PYKER_SHARED_WITH_CUDA"));
  given.context = 0;
  EXPECT_TRUE(refused(pyker_array_wrap(&given, &made), "not a kind of context"));
}

TEST(Arrays, OnlyNvidiasMemoryIsSharedWithCuda) {
  const std::int64_t length = 4;
  pyker_device_info info = PYKER_DEVICE_INFO_INIT;
  ok(pyker_device_describe(test_device(), &info));
  pyker_array* made = nullptr;
  const pyker_status status =
      pyker_array_allocate(nullptr, PYKER_INT32, 1, &length, PYKER_SHARED_WITH_CUDA | PYKER_ZEROED, &made);
  const Handle array(made, pyker_array_release);
  if (!std::string_view(info.name).starts_with("NVIDIA")) {
    EXPECT_TRUE(failed(status, PYKER_DEVICE_ERROR, "NVIDIA"));
    return;
  }
  ok(status);
  const pyker_descriptor descriptor = describe(array);
  EXPECT_EQ(descriptor.context, PYKER_CONTEXT_CUDA);
  ok(launch("add", {value(array), value(3), value(make(pyker_array_wrap, &descriptor))}));
  EXPECT_EQ(download(array), Ints(4, 3));
}

TEST(Arrays, BadArgumentsAreErrors) {
  const Handle array = zeros({2, 3});
  pyker_array* made = array.get();
  const std::int64_t negative = -1, huge[] = {1LL << 40, 1LL << 40}, one = 1, none = 0;
  EXPECT_TRUE(refused(pyker_array_allocate(nullptr, 0, 0, nullptr, 0, &made), "not a dtype"));
  EXPECT_EQ(made, nullptr);
  EXPECT_TRUE(refused(pyker_array_allocate(nullptr, 15, 0, nullptr, 0, &made), "not a dtype"));
  EXPECT_TRUE(refused(pyker_array_allocate(nullptr, PYKER_INT8, 1, nullptr, 0, &made), "shape is NULL"));
  EXPECT_TRUE(refused(pyker_array_allocate(nullptr, PYKER_INT8, -1, &one, 0, &made), "rank"));
  EXPECT_TRUE(refused(pyker_array_allocate(nullptr, PYKER_INT8, 65, &one, 0, &made), "rank"));
  EXPECT_TRUE(refused(pyker_array_allocate(nullptr, PYKER_INT8, 1, &negative, 0, &made), "negative"));
  EXPECT_TRUE(refused(pyker_array_allocate(nullptr, PYKER_INT8, 1, &one, 8, &made), "flags 0x8"));
  EXPECT_TRUE(refused(pyker_array_allocate(nullptr, PYKER_INT8, 1, &one, 0, nullptr), "NULL"));
  EXPECT_EQ(pyker_array_allocate(nullptr, PYKER_INT8, 2, huge, 0, &made), PYKER_OUT_OF_MEMORY);
  EXPECT_EQ(pyker_array_allocate(nullptr, PYKER_INT64, 1, huge, 0, &made), PYKER_OUT_OF_MEMORY);
  EXPECT_TRUE(refused(pyker_array_wrap_host(&made, PYKER_INT8, 2, huge, &made), "2**48"));
  EXPECT_TRUE(refused(pyker_array_wrap_host(nullptr, PYKER_INT8, 1, &one, &made), "data is NULL"));
  EXPECT_EQ(download(make(pyker_array_wrap_host, nullptr, PYKER_INT32, 1, &none)), Ints{});
  EXPECT_TRUE(refused(pyker_array_wrap(nullptr, &made), "NULL"));
  EXPECT_TRUE(refused(pyker_array_describe(array.get(), nullptr), "NULL"));
  EXPECT_TRUE(refused(pyker_array_transpose(nullptr, nullptr, &made), "array is NULL"));
  EXPECT_TRUE(refused(pyker_array_copy(array.get(), nullptr), "source is NULL"));
  EXPECT_TRUE(refused(pyker_array_copy(array.get(), zeros({3, 2}).get()), "int32 of shape (3, 2)"));
  EXPECT_TRUE(refused(pyker_device_count(nullptr), "NULL"));
  EXPECT_TRUE(refused(pyker_device_describe(nullptr, nullptr), "device is NULL"));
  pyker_array_release(nullptr);
  pyker_package_release(nullptr);
}

TEST(Views, FollowNumPyAndOutliveTheirArray) {
  for (const pyker_device* device : {test_device(), host()}) {
    const std::int64_t shape[] = {3, 4}, rows[] = {2, 4}, repeat[] = {0, 4};
    const Handle matrix = make(pyker_array_reshape, upload(count_to(12), device).get(), 2, shape);
    EXPECT_EQ(download(make(pyker_array_index, matrix.get(), 1, -1)), (Ints{3, 7, 11}));
    EXPECT_EQ(download(slice(matrix, INT64_MAX, INT64_MIN, -3, 1)), (Ints{3, 0, 7, 4, 11, 8}));
    EXPECT_EQ(download(slice(matrix, INT64_MAX, INT64_MIN, INT64_MIN)), (Ints{8, 9, 10, 11}));
    EXPECT_EQ(download(slice(matrix, 2, 1)), Ints{});
    EXPECT_EQ(download(make(pyker_array_transpose, slice(matrix, 1, 3).get(), nullptr)),
              (Ints{4, 8, 5, 9, 6, 10, 7, 11}));
    EXPECT_EQ(download(make(pyker_array_view, slice(matrix, 1, 3).get(), -4, 2, rows, repeat)),
              (Ints{3, 4, 5, 6, 3, 4, 5, 6}));
  }
}

TEST(Views, StayInsideTheMemory) {
  const Handle matrix = zeros({3, 4});
  const pyker_array* array = matrix.get();
  pyker_array* made = nullptr;
  const std::int64_t twelve = 12, two = 2, odd = 6, back = -4, vast = INT64_MAX, still = 0;
  const std::int32_t twice[] = {1, 1};
  EXPECT_TRUE(refused(pyker_array_index(array, 0, 3, &made), "out of bounds"));
  EXPECT_TRUE(refused(pyker_array_index(array, 2, 0, &made), "no axis 2"));
  EXPECT_TRUE(refused(pyker_array_slice(array, 0, 0, 1, 0, &made), "zero"));
  EXPECT_TRUE(refused(pyker_array_transpose(array, twice, &made), "once"));
  EXPECT_TRUE(refused(pyker_array_reshape(array, 1, &two, &made), "sizes differ"));
  EXPECT_TRUE(
      refused(pyker_array_reshape(make(pyker_array_transpose, array, nullptr).get(), 1, &twelve, &made),
              "need a copy"));
  EXPECT_TRUE(refused(pyker_array_view(array, 4, 1, &twelve, nullptr, &made), "from 4 to 52"));
  EXPECT_TRUE(refused(pyker_array_view(array, 0, 1, &two, &back, &made), "from -4"));
  EXPECT_TRUE(refused(pyker_array_view(array, 0, 1, &two, &odd, &made), "multiples of 4"));
  EXPECT_TRUE(refused(pyker_array_view(array, 0, 1, &twelve, &vast, &made), "2**48"));
  EXPECT_TRUE(refused(pyker_array_view(array, vast, 1, &two, nullptr, &made), "2**48"));
  EXPECT_TRUE(
      refused(pyker_array_copy(make(pyker_array_view, array, 0, 1, &two, &still).get(), zeros({2}).get()),
              "overlap"));
}

/// A view of `memory` with its axes in any order, direction and spacing.
Handle random_view(const Handle& memory, const Shape& shape, bool may_repeat, std::mt19937& random) {
  Ints order = count_to(std::ssize(shape));
  if (random() % 2 == 0) std::ranges::shuffle(order, random);
  Shape strides(shape.size());
  std::int64_t offset = 4 * (random() % 5), stride = 4;
  for (const int axis : order) {
    stride *= random() % 3 == 0 ? 2 : 1;
    strides[axis] = may_repeat && random() % 8 == 0 ? 0 : random() % 4 == 0 ? -stride : stride;
    if (strides[axis] < 0) offset += (shape[axis] - 1) * stride;
    stride *= shape[axis] + (random() % 3 == 0 ? 1 : 0);
  }
  return make(pyker_array_view, memory.get(), offset, shape.size(), shape.data(), strides.data());
}

/// Where each element is in the memory, in C order.
Shape places_of(const Handle& view) {
  const pyker_descriptor descriptor = describe(view);
  Shape places{descriptor.offset / 4};
  for (int axis = 0; axis < descriptor.rank; ++axis) {
    Shape longer;
    for (const std::int64_t place : places) {
      for (int index = 0; index < descriptor.shape[axis]; ++index)
        longer.push_back(place + index * descriptor.strides[axis] / 4);
    }
    places = longer;
  }
  return places;
}

TEST(Copies, MoveEachElementAndTouchNothingElse) {
  constexpr std::int64_t kMemory = 20'000;
  const std::array devices{test_device(), host()};
  std::mt19937 random(1);
  for (int trial = 0; trial < 600; ++trial) {
    Shape shape(random() % 4);
    for (std::int64_t& length : shape)
      length = 1 + random() % (shape.size() == 3 ? 12 : shape.size() == 2 ? 69 : 300);
    const bool is_within_one = random() % 3 == 0;
    Ints expected = is_within_one ? count_to(kMemory) : Ints(kMemory, -1);
    const Handle written = upload(expected, devices[random() % 2]);
    const Handle read = is_within_one ? written : upload(count_to(kMemory), devices[random() % 2]);
    const Handle source = random_view(read, shape, true, random);
    const Handle destination = random_view(written, shape, false, random);
    const Shape from = places_of(source), to = places_of(destination);
    for (std::size_t index = 0; index < from.size(); ++index) expected[to[index]] = from[index];
    ok(pyker_array_copy(destination.get(), source.get()));
    ASSERT_TRUE(download(written) == expected) << "trial " << trial;
  }
}

TEST(Copies, GatherAColumnOfALargeMatrix) {
  const std::int64_t shape[] = {300, 1000};
  const Handle matrix = make(pyker_array_reshape, upload(count_to(300'000)).get(), 2, shape);
  Ints expected;
  for (int row = 299; row >= 0; --row) expected.push_back(1000 * row + 7);
  EXPECT_EQ(download(slice(make(pyker_array_index, matrix.get(), 1, 7), INT64_MAX, INT64_MIN, -1)), expected);
}

TEST(Copies, TakeHostMemoryThatIsNotAligned) {
  char records[16] = {};
  const std::int64_t bytes = 4, length = 3, stride = 5;
  const Handle all = make(pyker_array_wrap_host, records, PYKER_INT32, 1, &bytes);
  const Handle field = make(pyker_array_view, all.get(), 1, 1, &length, &stride);
  ok(pyker_array_copy(field.get(), upload({1, 2, 3}).get()));
  ok(launch("add", {value(field), value(10), value(field)}));
  const char expected[16] = {0, 11, 0, 0, 0, 0, 12, 0, 0, 0, 0, 13};
  EXPECT_EQ(std::memcmp(records, expected, sizeof records), 0);
}

}  // namespace
}  // namespace pyker::capi
