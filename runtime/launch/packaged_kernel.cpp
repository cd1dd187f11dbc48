#include "runtime/launch/packaged_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/errors.h"

namespace pyker::runtime {
namespace {

void bind_unless_given(Extents& extents, const std::vector<abi::Formula>& bound,
                       const abi::LaunchFacts& facts, const std::string& kernel, const char* name) {
  if (extents.given()) return;
  for (const abi::Formula& formula : bound) {
    const std::int64_t size = abi::evaluate(formula, facts).as_integer();
    if (size < 0) {
      throw std::invalid_argument(fmt::format(
          "{}(): for these arguments, the bound {} is negative or raises an exception", kernel, name));
    }
    extents.values.at(extents.rank++) = size;
  }
}

}  // namespace

std::span<const abi::Argument> callers_arguments(const abi::Signature& signature) {
  return {signature.arguments.data(), signature.arguments.size() - (signature.log.argument >= 0 ? 1 : 0)};
}

std::string describe_call(const std::string& name, const abi::Signature& signature) {
  std::string list;
  for (const abi::Argument& argument : callers_arguments(signature))
    list += fmt::format("{}{}: {}", list.empty() ? "" : ", ", argument.name, abi::to_string(argument.type));
  return fmt::format("{}({})", name, list);
}

class PackagedKernel::Specialisation final : public Launchable {
 public:
  Specialisation(const PackagedKernel& kernel, abi::Specialisation description)
      : kernel_(kernel), description_(std::move(description)) {}

  const std::string& name() const override { return kernel_.name_; }
  const abi::Signature& signature() const override { return description_.signature; }

  void bind_sizes(WorkSizes& sizes, std::span<const LaunchArgument> arguments) const {
    abi::LaunchFacts facts;
    facts.arguments.reserve(arguments.size());
    for (const auto& [scalar, array, host_array] : arguments) {
      facts.arguments.push_back({scalar, array != nullptr        ? &array->layout
                                         : host_array != nullptr ? &host_array->layout
                                                                 : nullptr});
    }
    bind_unless_given(sizes.global, description_.global_work_size, facts, name(), "global_work_size");
    bind_unless_given(sizes.local, description_.local_work_size, facts, name(), "local_work_size");
    bind_unless_given(sizes.offset, description_.global_work_offset, facts, name(), "global_work_offset");
  }

 private:
  Launchable& form_for(const abi::LaunchFacts& facts) override {
    if (std::ranges::max(facts.global_size) == 1) return *this;
    if (description_.needs_single_item) {
      throw std::invalid_argument(
          fmt::format("{}(): the items of this launch would race: launch one item, or call the kernel by "
                      "import to see where",
                      name()));
    }
    for (const auto& [first, second] : description_.distinct_arrays) {
      const abi::ArgumentFacts& one = facts.arguments[first];
      const abi::ArgumentFacts& other = facts.arguments[second];
      if (one.buffer != other.buffer || one.layout->offset != other.layout->offset ||
          one.layout->strides != other.layout->strides)
        continue;
      throw std::invalid_argument(fmt::format(
          "{}(): '{}' and '{}' are one array, so its items would race: pass a copy of one of them", name(),
          signature().arguments[first].name, signature().arguments[second].name));
    }
    return *this;
  }

  Implementation& choose(Implementations& known, const Device& device,
                         const abi::LaunchFacts& facts) override {
    const abi::Target target = target_for(device);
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

std::size_t PackagedKernel::match(std::span<const abi::ArgumentType> types) const {
  // No number is converted: with another type, the Python function would give another answer.
  for (std::size_t index = 0; index < specialisations_.size(); ++index) {
    const auto wanted = callers_arguments(specialisations_[index]->signature());
    if (std::ranges::equal(types, wanted, {}, {}, &abi::Argument::type)) return index;
  }

  std::string given;
  for (const abi::ArgumentType& type : types) given += (given.empty() ? "" : ", ") + abi::to_string(type);
  std::string compiled;
  for (const auto& candidate : specialisations_)
    compiled += fmt::format("  {}\n", describe_call(name_, candidate->signature()));
  throw WrongType(
      fmt::format("{}() was not compiled for ({}). It was compiled for:\n{}Convert the arguments, or run "
                  "`pyker compile` again with annotations, --dtype or --signature",
                  name_, given, compiled));
}

const abi::Signature& PackagedKernel::signature_of(std::size_t specialisation) const {
  return specialisations_.at(specialisation)->signature();
}

const Device& PackagedKernel::launch(std::size_t specialisation, std::span<LaunchArgument> arguments,
                                     WorkSizes sizes, std::span<const Device* const> devices) {
  Specialisation& chosen = *specialisations_.at(specialisation);
  chosen.bind_sizes(sizes, arguments);

  // A package holds no Python to run on the host.
  DeviceList able(devices.begin(), devices.end());
  std::erase_if(able, [](const Device* device) { return !device->runs_compiled_code; });
  if (able.empty()) {
    throw DeviceError(
        fmt::format("{}() is compiled OpenCL C, and cannot run on the host. {}", name_,
                    has_opencl() ? "Name an OpenCL device with device= or pk.use." : installation_advice()));
  }
  return chosen.launch({arguments, sizes, able});
}

}  // namespace pyker::runtime
