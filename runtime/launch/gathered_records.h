// A plain entry point takes records as one buffer of structs, and a launch has an array for each field.
#pragma once

#include <span>
#include <vector>

#include "runtime/backend.h"
#include "runtime/host_array.h"

namespace pyker::runtime {

class GatheredRecords {
 public:
  /// `buffers` has those of the arguments. Unless the fields lie in one of them as the struct has them, they
  /// are copied by way of the host. Throws std::invalid_argument if they do not suit the struct.
  GatheredRecords(Backend& backend, const abi::Parameter& parameter, const abi::Signature& signature,
                  const abi::LaunchFacts& facts, std::span<const BufferHandle> buffers);

  BufferHandle buffer() const { return buffer_; }

  /// After the kernel: if the records are a copy, its written fields go back.
  void scatter() const;

 private:
  struct Field {
    BufferHandle buffer = nullptr;
    abi::Layout given;
    abi::Layout in_struct;
    bool is_written = false;
  };

  HostArray fetch(BufferHandle buffer, const abi::Layout& layout) const;

  Backend* backend_;
  std::vector<Field> fields_;
  std::int64_t bytes_ = 0;
  Buffer copy_;
  BufferHandle buffer_ = nullptr;
};

}  // namespace pyker::runtime
