// The array through which one launch's `print` and `return` reach C.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/log_sites.h"
#include "pyker.h"
#include "runtime/host_array.h"

namespace pyker::capi {

class MessageLog {
 public:
  MessageLog(const abi::Log& log, const std::vector<abi::LogSite>& sites);

  /// The kernel's last argument.
  const runtime::HostArray& array() const { return array_; }

  /// Starts again, with that many zeros.
  void renew(std::int64_t words);
  std::int64_t words_wanted() const { return words_->front(); }

  /// Writes the messages to standard output, in order of item. Gives the numbers that were returned, unless
  /// the result was None or is lost. Throws abi::ManifestError if the words do not fit the sites.
  std::optional<std::vector<pyker_value>> read() const;

  /// Says by how much the messages were too long; empty if they fitted.
  std::string shortfall() const;

 private:
  const std::vector<abi::LogSite>& sites_;
  std::shared_ptr<std::vector<std::int64_t>> words_;
  runtime::HostArray array_;
};

}  // namespace pyker::capi
