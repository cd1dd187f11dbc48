#include "array/host_backend.h"

#include "runtime/errors.h"

namespace pyker::array {
namespace {

class NoBackend final : public HostBackend {
 public:
  void store(const Program& /*program*/, const Array& /*out*/) override {
    throw runtime::DeviceError("array expressions need an OpenCL device here");
  }
};

HostBackend* current = nullptr;

}  // namespace

HostBackend& host_backend() {
  static NoBackend none;
  return current != nullptr ? *current : none;
}

void set_host_backend(HostBackend* backend) { current = backend; }

}  // namespace pyker::array
