// A plain entry point takes records as one buffer of structs, and a launch has an array for each field.
#pragma once

#include <span>
#include <vector>

#include "runtime/backend.h"
#include "runtime/host_array.h"

namespace pyker::runtime {

class GatheredRecords {
 public:
  /// Copies the fields, by way of the host. `buffers` has those of the arguments. Throws
  /// std::invalid_argument if they do not suit the struct.
  GatheredRecords(Backend& backend, const abi::Parameter& parameter, const abi::Signature& signature,
                  const abi::LaunchFacts& facts, std::span<const BufferHandle> buffers);

  BufferHandle buffer() const { return copy_.get(); }

  /// After the kernel: the written fields go back.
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
};

}  // namespace pyker::runtime
