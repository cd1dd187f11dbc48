// Takes any bytes as a manifest. It is either refused, or safe to use in every way that a launcher does.
#include "abi/manifest.h"

#include <cstdint>
#include <cstdlib>
#include <deque>

#include "abi/log_sites.h"

namespace pyker::abi {
namespace {

/// A call whose sizes and numbers are all `number`, as far as a launcher would allow.
struct Call {
  Call(const Signature& signature, std::int64_t number) {
    const std::int64_t length = number < 0 ? kSizeLimit / 16 - 1 : number;
    facts.global_size.fill(length);
    for (const Argument& argument : signature.arguments) {
      ArgumentFacts& given = facts.arguments.emplace_back();
      if (argument.type.is_array()) {
        abi::Shape shape(argument.type.rank, 1);
        if (!shape.empty()) shape.back() = length;
        given.layout = &layouts.emplace_back(Layout::contiguous(argument.type.dtype, std::move(shape)));
      } else {
        given.scalar = Scalar::integer(number).cast(argument.type.dtype);
      }
    }
  }

  void evaluate_all(const std::vector<Formula>& formulas) const {
    for (const Formula& formula : formulas) {
      if (evaluate(formula, facts).type() != formula.type) std::abort();
    }
  }

  std::deque<Layout> layouts;
  LaunchFacts facts;
};

void launch(const Specialisation& version, std::int64_t number) {
  const Call call(version.signature, number);
  for (const auto* sizes : {&version.global_work_size, &version.local_work_size, &version.global_work_offset})
    call.evaluate_all(*sizes);
  for (const EntryPoint& entry : version.entry_points) {
    for (const auto* formulas : {&entry.guards, &entry.global_size, &entry.local_size})
      call.evaluate_all(*formulas);
    for (const Parameter& parameter : entry.parameters) evaluate(parameter.value, call.facts);
    for (const ErrorSite& site : entry.error_sites) describe(site, {.values = {number, ~number}});
  }
}

void use(const Manifest& manifest) {
  // What was accepted must be accepted again.
  try {
    read_manifest(write_manifest(manifest));
  } catch (const ManifestError&) {
    std::abort();
  }
  for (const auto* kernels : {&manifest.kernels, &manifest.loops}) {
    for (const PackagedKernel& kernel : *kernels) {
      for (const Specialisation& version : kernel.specialisations) {
        for (const std::int64_t number : std::initializer_list<std::int64_t>{0, 100, -1, INT64_MIN})
          launch(version, number);
        const std::vector<LogSite> sites = read_log_sites(version.signature.log);
        unprintable_part(sites);
        flatten_results(sites);
      }
    }
  }
}

}  // namespace
}  // namespace pyker::abi

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    pyker::abi::use(pyker::abi::read_manifest({reinterpret_cast<const char*>(data), size}));
  } catch (const pyker::abi::ManifestError&) {
    return 0;
  }
  return 0;
}
