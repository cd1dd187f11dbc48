#include "tests/capi/handles.h"

#include <cstdlib>
#include <numeric>
#include <sstream>

#include "aot/files.h"
#include "cli/main.h"

namespace pyker::capi {
namespace {

namespace fs = std::filesystem;

constexpr const char* kKernels = R"(import pyker as pk
from pyker import bind, clrt, kernel, task

@kernel
@bind('global_work_size', 'out.size')
def add(a: pk.int32[:], n: int, out: pk.int32[:]):
    i = clrt.get_global_id(0)
    out[i] = a[i] + n

@kernel
def groups(out: pk.int32[:]):
    out[clrt.get_global_id(0)] = 100 + clrt.get_local_id(0)

@task
def find(a: pk.int32[:], wanted: pk.uint8):
    for i in range(len(a)):
        if a[i] == wanted:
            return i, complex(a[i], 0.5)

@task
def spin(n: int, out: pk.int32[:]):
    x = out[0]
    for _ in range(n):
        x = x * x + 1
    out[0] = x

@task
def chatter(n: int):
    for i in range(n):
        print('.', end='')
    return n

@task
def last_words(a: pk.int32[:]):
    print('before')
    print(a[len(a)])

@task
def show(a: pk.int32[:]):
    a[0] = 1
    print(a)

@task
def clone(a: pk.int32[:]):
    a[0] = 1
    return a.copy()
)";

/// The package and the cache are in a folder of their own.
class Folder final : public testing::Environment {
 public:
  void SetUp() override {
    std::string name = testing::TempDir() + "pyker-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root = name;
    setenv("PYKER_CACHE_DIR", (root / "cache").c_str(), 1);
    setenv("PYKER_DEVICE", "cpu", 0);
  }
  void TearDown() override {
    EXPECT_EQ(pyker_synchronize(), PYKER_OK) << pyker_error_message();
    fs::remove_all(root);
  }

  fs::path root;
};

Folder* const folder = static_cast<Folder*>(testing::AddGlobalTestEnvironment(new Folder));

const pyker_device* find(const char* name) {
  const pyker_device* device = nullptr;
  ok(pyker_device_find(name, &device));
  return device;
}

}  // namespace

void ok(pyker_status status) {
  if (status != PYKER_OK) throw std::runtime_error(pyker_error_message());
}

testing::AssertionResult failed(pyker_status status, pyker_status wanted, std::string_view words) {
  const std::string_view message = pyker_error_message();
  if (status == wanted && message.find(words) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << "; last message: " << message;
}

testing::AssertionResult refused(pyker_status status, std::string_view words) {
  return failed(status, PYKER_INVALID_ARGUMENT, words);
}

const pyker_device* test_device() { return find(nullptr); }
const pyker_device* host() { return find("host"); }

Handle zeros(const Shape& shape, const pyker_device* device) {
  return make(pyker_array_allocate, device, PYKER_INT32, shape.size(), shape.data(), PYKER_ZEROED);
}

Handle wrap(Ints& values, const Shape& shape) {
  return make(pyker_array_wrap_host, values.data(), PYKER_INT32, shape.size(), shape.data());
}

Handle upload(Ints values, const pyker_device* device) {
  Handle array = zeros({std::ssize(values)}, device);
  ok(pyker_array_copy(array.get(), wrap(values, {std::ssize(values)}).get()));
  return array;
}

Ints download(const Handle& array) {
  const pyker_descriptor descriptor = describe(array);
  const Shape shape(descriptor.shape, descriptor.shape + descriptor.rank);
  Ints values(std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  ok(pyker_array_copy(wrap(values, shape).get(), array.get()));
  return values;
}

Handle slice(const Handle& array, std::int64_t start, std::int64_t stop, std::int64_t step, int axis) {
  return make(pyker_array_slice, array.get(), axis, start, stop, step);
}

pyker_descriptor describe(const Handle& array) {
  pyker_descriptor descriptor = PYKER_DESCRIPTOR_INIT;
  ok(pyker_array_describe(array.get(), &descriptor));
  return descriptor;
}

Ints count_to(std::int64_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

const fs::path& package_folder() {
  static const fs::path path = [] {
    aot::write_file(folder->root / "k.py", kKernels);
    std::ostringstream said;
    if (cli::run({"compile", folder->root / "k.py"}, std::identity(), said, said) != 0)
      throw std::runtime_error(said.str());
    return folder->root / "k_cl";
  }();
  return path;
}

const pyker_package* package() {
  // Released after main has returned, as a user's static object would be.
  static const std::shared_ptr<pyker_package> loaded = [] {
    pyker_package* made = nullptr;
    ok(pyker_package_load(package_folder().c_str(), &made));
    return std::shared_ptr<pyker_package>(made, pyker_package_release);
  }();
  return loaded.get();
}

pyker_status launch(const char* kernel, const std::vector<pyker_value>& arguments,
                    const pyker_launch_options* options) {
  return pyker_launch(package(), kernel, arguments.data(), arguments.size(), options);
}

}  // namespace pyker::capi
