// What the array core needs from the program that it runs in: arithmetic with no OpenCL.
#pragma once

#include "array/fusion.h"

namespace pyker::array {

class HostBackend {
 public:
  virtual ~HostBackend() = default;

  /// Works out the program into `out`, which has its shape. No input is pending.
  virtual void store(const Program& program, const Array& out) = 0;
  virtual void note_use(const runtime::Device& /*device*/) {}
};

/// Until one is set, the host refuses all work.
HostBackend& host_backend();
/// `backend` must stay alive.
void set_host_backend(HostBackend* backend);

}  // namespace pyker::array
