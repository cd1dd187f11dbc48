#include "runtime/launch/packaged_kernel.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "abi/native_code.h"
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

std::string tuned_file_heading(std::string_view plain_source) {
  // Git may change line ends.
  std::string text(plain_source);
  std::erase(text, '\r');
  return fmt::format("// Tuned from the plain file with the checksum {:016x}.",
                     XXH64(text.data(), text.size(), 0));
}

class PackagedKernel::Specialisation final : public Launchable {
 public:
  Specialisation(const PackagedKernel& kernel, std::size_t number)
      : kernel_(kernel), number_(number), description_(kernel.description_.specialisations[number]) {}

  const std::string& name() const override { return kernel_.name(); }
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

  std::vector<abi::NativeEntryPoint> read_native_entry_points() const {
    if (kernel_.native_.json.empty()) throw DeviceUnable(kernel_.native_.obstacle);
    try {
      return std::move(abi::read_native_code(kernel_.native_.json, kernel_.description_)[number_]);
    } catch (const abi::ManifestError& error) {
      throw DeviceUnable(
          fmt::format("its native code cannot be read ({}): run `pyker compile` again", error.what()));
    }
  }

  Implementation& choose(Implementations& known, const Device& device,
                         const abi::LaunchFacts& facts) override {
    const abi::Target target = target_for(device);
    const auto add = [&](const abi::EntryPoint& entry_point, std::shared_ptr<const std::string> llvm_ir) {
      if (entry_point.target != abi::Target::Any && entry_point.target != target) return;
      if (entry_point.launch_rank != 0 && entry_point.launch_rank != facts.rank) return;
      const bool is_apart = !llvm_ir && !kernel_.description_.tuned_file.empty() &&
                            &entry_point != description_.entry_points.data();
      if (is_apart && !kernel_.tuned_source_) return;
      Implementation& added = *known.emplace_back(std::make_unique<Implementation>());
      added.entry_point = std::make_shared<const abi::EntryPoint>(entry_point);
      added.source = is_apart ? kernel_.tuned_source_ : kernel_.source_;
      added.llvm_ir = std::move(llvm_ir);
      added.file = is_apart ? kernel_.tuned_path_ : kernel_.path_;
    };
    if (known.empty() && device.runs_opencl) {
      for (const abi::EntryPoint& entry_point : description_.entry_points) add(entry_point, nullptr);
    } else if (known.empty()) {
      for (auto& [entry_point, llvm_ir] : read_native_entry_points())
        add(entry_point, std::make_shared<const std::string>(std::move(llvm_ir)));
    }
    for (auto it = known.rbegin(); it != known.rend(); ++it) {
      if (all_hold((*it)->entry_point->guards, facts)) return **it;
    }
    throw std::invalid_argument(
        fmt::format("{} has no entry point for this launch of {} dimensions", kernel_.path_, facts.rank));
  }

  const PackagedKernel& kernel_;
  std::size_t number_;
  const abi::Specialisation& description_;
};

PackagedKernel::PackagedKernel(abi::PackagedKernel kernel, SourceOnDisk plain, SourceOnDisk tuned,
                               NativeFile native)
    : description_(std::move(kernel)),
      path_(std::move(plain.path)),
      source_(std::make_shared<const std::string>(std::move(plain.text))),
      tuned_path_(std::move(tuned.path)),
      native_(std::move(native)) {
  if (tuned.text.find(tuned_file_heading(*source_)) != std::string::npos)
    tuned_source_ = std::make_shared<const std::string>(std::move(tuned.text));
  for (std::size_t number = 0; number < description_.specialisations.size(); ++number)
    specialisations_.push_back(std::make_unique<Specialisation>(*this, number));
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
    compiled += fmt::format("  {}\n", describe_call(name(), candidate->signature()));
  throw WrongType(
      fmt::format("{}() was not compiled for ({}). It was compiled for:\n{}Convert the arguments, or run "
                  "`pyker compile` again with annotations, --dtype or --signature",
                  name(), given, compiled));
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
  erase_if(able, [](const Device* device) { return !device->runs_compiled_code; });
  if (able.empty()) {
    throw DeviceError(fmt::format("{}() is compiled, and cannot run on the host. {}", name(),
                                  has_opencl() || !native_.json.empty()
                                      ? "Name another device with device= or pk.use."
                                      : installation_advice()));
  }
  // A kernel that is only OpenCL C goes to OpenCL with no warning.
  if (native_.json.empty() && !native_.is_damaged) {
    DeviceList with_opencl;
    for (const Device* device : able) {
      const Device* other = opencl_device_for(*device);
      if (other != nullptr && std::ranges::count(with_opencl, other) == 0) with_opencl.push_back(other);
    }
    if (!with_opencl.empty()) able = std::move(with_opencl);
  }
  return chosen.launch({arguments, sizes, able});
}

}  // namespace pyker::runtime
