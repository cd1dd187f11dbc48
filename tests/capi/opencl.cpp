// A host program's own contexts, queues and buffers.
#include <CL/cl.h>

#include <thread>
#include <utility>

#include "tests/capi/handles.h"

namespace pyker::capi {
namespace {

cl_device_id device_id() {
  cl_device_id id = nullptr;
  clGetCommandQueueInfo(describe(zeros({})).opencl_queue, CL_QUEUE_DEVICE, sizeof(void*), &id, nullptr);
  return id;
}

class OwnContext : public testing::Test {
 protected:
  OwnContext() {
    cl_device_id id = device_id();
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, id, 0, nullptr);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 16, count_to(4).data(), nullptr);
    given.data = buffer;
    given.rank = 1;
    given.dtype = PYKER_INT32;
    given.shape = &length;
    given.context = PYKER_CONTEXT_OPENCL;
    given.opencl_queue = queue;
  }
  ~OwnContext() override {
    if (buffer != nullptr) clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
  }

  const std::int64_t length = 4;
  cl_context context;
  cl_command_queue queue;
  cl_mem buffer;
  pyker_descriptor given = PYKER_DESCRIPTOR_INIT;
};

TEST_F(OwnContext, ABufferIsUsedInPlaceAfterItsQueuesWork) {
  const Handle array = make(pyker_array_wrap, &given);
  EXPECT_EQ(describe(array).data, buffer);
  EXPECT_EQ(describe(array).opencl_context, context);
  ok(launch("add", {value(array), value(1), value(array)}));

  Ints values{10, 20, 30, 40};
  cl_event gate = clCreateUserEvent(context, nullptr);
  ASSERT_EQ(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 16, values.data(), 1, &gate, nullptr),
            CL_SUCCESS);
  // It can allocate only if the launch lets go of the lock while it waits.
  std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_EQ(download(zeros({1}, host())), Ints{0});
    clSetUserEventStatus(gate, CL_COMPLETE);
  });
  ok(launch("add", {value(array), value(1), value(array)}));
  opener.join();
  clReleaseEvent(gate);
  ASSERT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 16, values.data(), 0, nullptr, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(values, (Ints{11, 21, 31, 41}));
}

TEST_F(OwnContext, IsADeviceThatArraysReachOnlyByCopies) {
  const Handle theirs = make(pyker_array_wrap, &given);
  clReleaseMemObject(std::exchange(buffer, nullptr));
  const Handle beside = zeros({4}, describe(theirs).device);
  const Handle elsewhere = zeros({8});
  ok(launch("add", {value(theirs), value(5), value(beside)}));
  EXPECT_TRUE(refused(launch("add", {value(theirs), value(5), value(elsewhere)}), "argument 3 is on"));
  ok(pyker_array_copy(slice(elsewhere, 7, 0, -2).get(), beside.get()));
  EXPECT_EQ(download(elsewhere), (Ints{0, 8, 0, 7, 0, 6, 0, 5}));
}

TEST_F(OwnContext, AViewMustFitItsBuffer) {
  pyker_array* made = nullptr;
  given.offset = 4;
  EXPECT_TRUE(refused(pyker_array_wrap(&given, &made), "within"));
  given.offset = 0;
  given.opencl_queue = describe(zeros({})).opencl_queue;
  EXPECT_TRUE(refused(pyker_array_wrap(&given, &made), "different contexts"));
  given.data = nullptr;
  EXPECT_TRUE(refused(pyker_array_wrap(&given, &made), "data is NULL"));
}

TEST(OurBuffers, TakeCommandsInOrderOnOurQueue) {
  const Handle array = upload(count_to(4));
  const pyker_descriptor ours = describe(array);
  const auto buffer = static_cast<cl_mem>(ours.data);
  const std::int32_t seven = 7;
  ok(launch("add", {value(array), value(10), value(array)}));
  ASSERT_EQ(clEnqueueFillBuffer(ours.opencl_queue, buffer, &seven, 4, 4, 8, 0, nullptr, nullptr), CL_SUCCESS);
  ok(launch("add", {value(array), value(100), value(array)}));
  EXPECT_EQ(download(array), (Ints{110, 107, 107, 113}));
  EXPECT_EQ(describe(array).data, buffer);
}

TEST(OurBuffers, AreStillOneMemoryWhenWrappedAgain) {
  Handle array = upload(count_to(4));
  pyker_descriptor ours = describe(array);
  ours.opencl_queue = clCreateCommandQueue(ours.opencl_context, device_id(), 0, nullptr);
  const Handle again = slice(make(pyker_array_wrap, &ours), 1, 4);
  clReleaseCommandQueue(ours.opencl_queue);
  ok(pyker_array_copy(again.get(), slice(array, 0, 3).get()));
  array.reset();
  EXPECT_NE(describe(zeros({4})).data, ours.data);
  EXPECT_EQ(download(again), (Ints{0, 1, 2}));
}

}  // namespace
}  // namespace pyker::capi
