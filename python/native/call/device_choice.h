// Which devices a call or an allocation may use.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "python/native/reflect/value.h"
#include "runtime/device.h"
#include "runtime/work_sizes.h"

namespace pyker::python {

struct DeviceChoice {
  enum class Reason : std::uint8_t { Keyword, Use, Operands, Variable, Default };

  /// To try in order; never empty.
  runtime::DeviceList devices;
  Reason reason = Reason::Default;
};

/// First to last: `keyword` unless it is null or None, `pk.use`, the operands' device, PYKER_DEVICE, the
/// default.
DeviceChoice choose_devices(nb::handle keyword, std::span<const Value> operands);

/// What the first two of those give, if anything.
std::optional<DeviceChoice> named_devices(nb::handle keyword);

/// Completes "chosen because ...".
std::string_view explain(DeviceChoice::Reason reason);

/// Notes for `pk.last_device` that a kernel runs on `device`.
void set_last_device(const runtime::Device& device);

/// The same for the host, which also warns if much work comes there only because its arrays are.
void record_use_of_host(const DeviceChoice& choice, const runtime::Extents& items);

nb::object to_python(const runtime::Device& device);
nb::list to_list(const runtime::DeviceList& devices);
/// The other way.
runtime::DeviceList to_devices(nb::handle list);

}  // namespace pyker::python
