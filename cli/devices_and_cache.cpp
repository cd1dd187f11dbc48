#include "cli/devices_and_cache.h"

#include <fmt/core.h>

#include <array>
#include <ostream>

#include "aot/errors.h"
#include "runtime/binary_cache.h"
#include "runtime/device.h"

namespace pyker::cli {
namespace {

std::string describe_bytes(std::int64_t bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, kUnits[unit]);
}

runtime::BinaryCache open_cache() {
  runtime::BinaryCache cache;
  if (cache.folder().empty()) throw aot::FileError("there is no cache folder; name one in PYKER_CACHE_DIR");
  return cache;
}

}  // namespace

void list_devices(std::ostream& out, std::ostream& err) {
  for (const runtime::Device* device : runtime::devices()) {
    if (!device->runs_compiled_code) {
      out << fmt::format("{:<8}Python and NumPy, for debugging\n", device->label);
      continue;
    }
    out << fmt::format("{:<7} {}\n        {}; {} compute units, {}{}\n", device->label, device->name,
                       device->platform, device->compute_units, describe_bytes(device->memory_bytes),
                       device->has_float64 ? "" : ", no float64");
  }
  if (!runtime::has_opencl())
    err << "note: there is no OpenCL device, which GPUs and hand-written OpenCL C need. "
        << runtime::installation_advice() << "\n";
}

void show_cache(std::ostream& out) {
  const runtime::BinaryCache cache = open_cache();
  const auto [entries, bytes] = cache.usage();
  out << fmt::format("folder:  {}\nentries: {}\nsize:    {}\nlimit:   {}\n", cache.folder(), entries,
                     describe_bytes(bytes), describe_bytes(cache.limit()));
}

void clear_cache(std::ostream& out) {
  const runtime::BinaryCache cache = open_cache();
  const auto [entries, bytes] = cache.clear();
  out << fmt::format("removed {} {} ({}) from {}\n", entries, entries == 1 ? "entry" : "entries",
                     describe_bytes(bytes), cache.folder());
}

}  // namespace pyker::cli
