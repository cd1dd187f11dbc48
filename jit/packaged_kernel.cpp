#include "jit/packaged_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/errors.h"

namespace pyker::jit {
namespace {

void bind_unless_given(runtime::Extents& extents, const std::vector<abi::Formula>& bound,
                       const abi::LaunchFacts& facts) {
  if (extents.given()) return;
  for (const abi::Formula& formula : bound) {
    extents.values.at(extents.rank++) = abi::evaluate(formula, facts).as_integer();
  }
}

}  // namespace

class PackagedKernel::Specialisation final : public Launchable {
 public:
  Specialisation(const PackagedKernel& kernel, abi::Specialisation description)
      : kernel_(kernel), description_(std::move(description)) {}

  const std::string& name() const override { return kernel_.name_; }
  const abi::Signature& signature() const override { return description_.signature; }

  void bind_sizes(runtime::WorkSizes& sizes, std::span<const runtime::LaunchArgument> arguments) const {
    abi::LaunchFacts facts;
    facts.arguments.reserve(arguments.size());
    for (const auto& [scalar, array, host_array] : arguments) {
      facts.arguments.push_back({scalar, array != nullptr        ? &array->layout
                                         : host_array != nullptr ? &host_array->layout
                                                                 : nullptr});
    }
    bind_unless_given(sizes.global, description_.global_work_size, facts);
    bind_unless_given(sizes.local, description_.local_work_size, facts);
    bind_unless_given(sizes.offset, description_.global_work_offset, facts);
  }

 private:
  Implementation& choose(Implementations& known, abi::Target target, const abi::LaunchFacts& facts) override {
    if (known.empty()) {
      for (const abi::EntryPoint& entry_point : description_.entry_points) {
        if (entry_point.target != abi::Target::Any && entry_point.target != target) continue;
        if (entry_point.launch_rank != 0 && entry_point.launch_rank != facts.rank) continue;
        Implementation& added = *known.emplace_back(std::make_unique<Implementation>());
        added.entry_point = std::make_shared<const abi::EntryPoint>(entry_point);
        added.source = kernel_.source_;
        added.file = kernel_.path_;
      }
    }
    for (auto it = known.rbegin(); it != known.rend(); ++it) {
      if (all_hold((*it)->entry_point->guards, facts)) return **it;
    }
    throw std::invalid_argument(
        fmt::format("{} has no entry point for this launch of {} dimensions", kernel_.path_, facts.rank));
  }

  const PackagedKernel& kernel_;
  abi::Specialisation description_;
};

PackagedKernel::PackagedKernel(abi::PackagedKernel kernel, std::string path, std::string source)
    : name_(std::move(kernel.name)),
      path_(std::move(path)),
      source_(std::make_shared<const std::string>(std::move(source))) {
  for (abi::Specialisation& description : kernel.specialisations) {
    specialisations_.push_back(std::make_unique<Specialisation>(*this, std::move(description)));
  }
}

PackagedKernel::~PackagedKernel() = default;

PackagedKernel::Specialisation& PackagedKernel::match(std::span<const abi::ArgumentType> types) {
  // No number is converted: with another type, the Python function would give another answer.
  for (const auto& candidate : specialisations_) {
    if (std::ranges::equal(types, candidate->signature().arguments, {}, {}, &abi::Argument::type))
      return *candidate;
  }

  std::string given;
  for (const abi::ArgumentType& type : types) given += (given.empty() ? "" : ", ") + abi::to_string(type);
  std::string compiled;
  for (const auto& candidate : specialisations_) {
    std::string line;
    for (const abi::Argument& argument : candidate->signature().arguments) {
      line += fmt::format("{}{}: {}", line.empty() ? "" : ", ", argument.name, abi::to_string(argument.type));
    }
    compiled += fmt::format("  {}({})\n", name_, line);
  }
  throw runtime::WrongType(
      fmt::format("{}() was not compiled for ({}). It was compiled for:\n{}Convert the arguments, or run "
                  "`pyker compile` again with --dtype or --signature",
                  name_, given, compiled));
}

const runtime::Device& PackagedKernel::launch(std::span<const abi::ArgumentType> types,
                                              std::span<runtime::LaunchArgument> arguments,
                                              runtime::WorkSizes sizes,
                                              std::span<const runtime::Device* const> devices) {
  Specialisation& chosen = match(types);
  chosen.bind_sizes(sizes, arguments);

  // A package holds no Python to run on the host.
  runtime::DeviceList able(devices.begin(), devices.end());
  std::erase(able, &runtime::host_device());
  if (able.empty()) {
    throw runtime::DeviceError(fmt::format("{}() is compiled OpenCL C, and cannot run on the host. {}", name_,
                                           runtime::has_opencl()
                                               ? "Name an OpenCL device with device= or pk.use."
                                               : runtime::installation_advice()));
  }
  return chosen.launch({arguments, sizes, able});
}

}  // namespace pyker::jit
