// Launching a package's kernels, tasks and functions.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "capi/boundary.h"
#include "capi/handles.h"
#include "capi/logged_values.h"
#include "capi/package.h"
#include "runtime/embedder.h"
#include "runtime/errors.h"
#include "runtime/launch/message_log.h"
#include "runtime/launch/packaged_program.h"

using namespace pyker;
using namespace pyker::capi;

namespace {

using abi::DType;

const LoadedKernel& find_kernel(const pyker_package* package, const char* name) {
  const auto& kernels = required(package, "package").kernels;
  const auto found = kernels.find(&required(name, "the kernel's name"));
  if (found != kernels.end()) return found->second;
  std::string names;
  for (const auto& [known, kernel] : kernels) names += (names.empty() ? "" : ", ") + known;
  throw std::invalid_argument(fmt::format("there is no kernel called '{}': the package has {}", name,
                                          names.empty() ? "none" : names));
}

abi::Scalar read_number(const pyker_value& value) {
  if (value.kind == -1) throw std::invalid_argument("pyker_real_value needs a float dtype");
  if (value.kind != PYKER_VALUE_PYTHON && value.kind != PYKER_VALUE_NUMPY)
    throw std::invalid_argument(fmt::format("{} is not a kind of value", value.kind));
  const DType dtype = read_dtype(value.dtype);
  if (abi::is_complex(dtype)) throw std::invalid_argument("a package takes no complex scalar");
  if (value.kind == PYKER_VALUE_PYTHON && dtype != DType::Bool && dtype != DType::Int64 &&
      dtype != DType::Float64)
    throw std::invalid_argument(fmt::format("no Python number is of type {}", abi::name_of(dtype)));
  if (abi::is_float(dtype)) return abi::Scalar::real(value.as.real, dtype);
  const abi::Scalar number = abi::Scalar::integer(value.as.integer, dtype);
  if (number.as_integer() != value.as.integer)
    throw std::invalid_argument(fmt::format("{} does not fit in {}", value.as.integer, abi::name_of(dtype)));
  return number;
}

struct Arguments {
  std::vector<runtime::LaunchArgument> values;
  std::vector<abi::ArgumentType> types;

  Arguments(const pyker_value* given, std::size_t count, const std::string& kernel) {
    if (count > 0) required(given, "arguments");
    for (std::size_t index = 0; index < count; ++index) {
      try {
        add(given[index]);
      } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(fmt::format("argument {} of {}(): {}", index + 1, kernel, error.what()));
      }
    }
  }

 private:
  void add(const pyker_value& value) {
    if (value.kind == PYKER_VALUE_ARRAY) {
      const runtime::Array& array = required(value.as.array, "the array").array;
      values.push_back({.array = &array});
      types.push_back({array.layout.dtype, array.layout.rank()});
    } else {
      values.push_back({read_number(value)});
      types.push_back({.dtype = values.back().scalar.type(), .weak = value.kind == PYKER_VALUE_PYTHON});
    }
  }
};

runtime::Extents read_work_size(const pyker_work_size& size, std::string_view name) {
  if (size.rank < 0 || size.rank > abi::kMaxLaunchRank) {
    throw std::invalid_argument(
        fmt::format("the rank of {} must be from 0 to {}, not {}", name, abi::kMaxLaunchRank, size.rank));
  }
  runtime::Extents extents{static_cast<int>(size.rank)};
  std::copy_n(size.values, size.rank, extents.values.begin());
  return extents;
}

/// An array never leaves its device, since the caller may hold its buffer.
runtime::DeviceList choose_devices(const pyker_device* named, const Arguments& arguments,
                                   const std::string& kernel) {
  const runtime::Device* chosen = named != nullptr ? &device_of(named) : nullptr;
  for (std::size_t index = 0; index < arguments.values.size(); ++index) {
    const runtime::Array* array = arguments.values[index].array;
    if (array == nullptr || array->storage->device().has_addressable_buffers) continue;
    const runtime::Device& home = array->storage->device();
    if (chosen != nullptr && chosen != &home) {
      throw std::invalid_argument(
          fmt::format("{}() is to run on {}, but its argument {} is on {}: pass a copy", kernel,
                      chosen->label, index + 1, home.label));
    }
    chosen = &home;
  }
  runtime::DeviceList devices = chosen != nullptr ? runtime::DeviceList{chosen} : runtime::default_devices();
  if (std::ranges::any_of(devices, &runtime::Device::runs_compiled_code)) return devices;
  throw runtime::DeviceError(fmt::format(
      "{}() is compiled OpenCL C, and cannot run on the host. {}", kernel,
      runtime::has_opencl() ? "Name an OpenCL device in its options." : runtime::installation_advice()));
}

void check_messages(const Messages& messages, const std::string& kernel, std::size_t result_count) {
  if (!messages.unprintable_part.empty()) {
    throw Failure(PYKER_UNSUPPORTED, fmt::format("{}() prints {}, which only its Python launcher can do",
                                                 kernel, messages.unprintable_part));
  }
  if (result_count == 0) return;
  if (!messages.results.obstacle.empty()) {
    throw Failure(
        PYKER_UNSUPPORTED,
        fmt::format("{}() returns {}, which C cannot take: have it write to an array that is passed in",
                    kernel, messages.results.obstacle));
  }
  if (messages.results.dtypes.size() != result_count) {
    throw runtime::WrongType(fmt::format("result_count is {}, but for {}() it must be {}", result_count,
                                         kernel, messages.results.dtypes.size()));
  }
}

void launch(const LoadedKernel& loaded, Arguments arguments, const pyker_launch_options& options,
            std::span<pyker_value> results) {
  runtime::PackagedKernel& kernel = *loaded.launcher;
  const runtime::WorkSizes sizes{read_work_size(options.global_work_size, "global_work_size"),
                                 read_work_size(options.local_work_size, "local_work_size"),
                                 read_work_size(options.global_work_offset, "global_work_offset")};
  const std::size_t specialisation = kernel.match(arguments.types);
  const Messages& messages = loaded.messages[specialisation];
  check_messages(messages, kernel.name(), results.size());
  const runtime::DeviceList devices = choose_devices(options.device, arguments, kernel.name());
  const abi::Signature& signature = kernel.signature_of(specialisation);
  arguments.values.resize(signature.arguments.size());  // The last may be the log.
  runtime::DecodedLog log;
  runtime::launch_with_log(
      signature, arguments.values, [&] { kernel.launch(specialisation, arguments.values, sizes, devices); },
      [&](runtime::LogWords words) {
        // Standard output may be a pipe that is full.
        const runtime::BlockingSection section;
        log = runtime::decode_log(words, messages.sites, text_of);
        std::fwrite(log.printed.data(), 1, log.printed.size(), stdout);
      });
  if (results.empty()) return;
  if (log.returned) {
    std::ranges::copy(numbers_in(*log.returned), results.begin());
  } else if (log.bytes_wanted > log.bytes_available) {
    throw runtime::KernelError(
        "RuntimeError",
        fmt::format("the task's result was lost: the messages took {} bytes, and there is room for {}",
                    log.bytes_wanted, log.bytes_available));
  } else {
    throw Failure(PYKER_RETURNED_NONE, kernel.name() + "() returned None");
  }
}

pyker_launch_options read_options(const pyker_launch_options* options) {
  return options != nullptr ? read_struct(*options) : pyker_launch_options{};
}

pyker_launch_options read_options_without_sizes(const pyker_launch_options* options, std::string_view kind) {
  const pyker_launch_options given = read_options(options);
  if (given.global_work_size.rank != 0 || given.local_work_size.rank != 0 ||
      given.global_work_offset.rank != 0)
    throw std::invalid_argument(fmt::format("a {} runs once, so it takes no work sizes", kind));
  return given;
}

pyker_value value_of(runtime::ProgramValue result) {
  if (result.type.is_array()) return pyker_array_value(new pyker_array{std::move(result.array)});
  const pyker_value_kind kind = result.type.weak ? PYKER_VALUE_PYTHON : PYKER_VALUE_NUMPY;
  const pyker_dtype dtype = constant_for(result.type.dtype);
  return abi::is_float(result.type.dtype) ? pyker_real_value(kind, dtype, result.number.as_real())
                                          : pyker_integer_value(kind, dtype, result.number.as_integer());
}

void run_function(const pyker_package* package, const abi::PackagedProgram& function,
                  const Arguments& arguments, const pyker_device* named, std::span<pyker_value> results) {
  const abi::ProgramSpecialisation& program = runtime::match(function, arguments.types);
  for (const abi::Step& step : program.steps) {
    if (results.empty() || step.results.empty() || step.results.size() == results.size()) continue;
    throw runtime::WrongType(fmt::format("result_count is {}, but for {}() it must be {}", results.size(),
                                         function.name, step.results.size()));
  }
  const runtime::DeviceList devices = choose_devices(named, arguments, function.name);
  const auto device = std::ranges::find_if(devices, &runtime::Device::runs_opencl);
  if (device == devices.end()) throw runtime::DeviceError(function.name + "() needs an OpenCL device");
  auto returned = runtime::run_program(
      program, arguments.values, **device, [&](const std::string& name) -> auto& {
        return *find_kernel(package, name.c_str()).launcher;
      });
  if (!returned) {
    throw Failure(
        PYKER_UNSUPPORTED,
        fmt::format("{}() was not compiled for arrays that share memory, that are broadcast or transposed, "
                    "or whose shapes do not suit each other",
                    function.name));
  }
  if (results.empty()) return;
  if (returned->empty()) throw Failure(PYKER_RETURNED_NONE, function.name + "() returned None");
  std::ranges::transform(*returned, results.begin(), value_of);
}

}  // namespace

pyker_status pyker_run_function(const pyker_package* package, const char* function,
                                const pyker_value* arguments, size_t argument_count,
                                const pyker_launch_options* options, pyker_value* results,
                                size_t result_count) {
  return guarded(__func__, [&] {
    const auto& programs = required(package, "package").programs;
    const std::string name = &required(function, "the function's name");
    const auto found = std::ranges::find(programs, name, &abi::PackagedProgram::name);
    if (found == programs.end())
      throw std::invalid_argument(fmt::format("the package has no function called '{}' for C", name));
    if (result_count > 0) required(results, "results");
    run_function(package, *found, {arguments, argument_count, name},
                 read_options_without_sizes(options, "function").device, {results, result_count});
  });
}

pyker_status pyker_launch(const pyker_package* package, const char* kernel, const pyker_value* arguments,
                          size_t argument_count, const pyker_launch_options* options) {
  return guarded(__func__, [&] {
    const LoadedKernel& loaded = find_kernel(package, kernel);
    launch(loaded, {arguments, argument_count, loaded.launcher->name()}, read_options(options), {});
  });
}

pyker_status pyker_run_task(const pyker_package* package, const char* task, const pyker_value* arguments,
                            size_t argument_count, const pyker_launch_options* options, pyker_value* results,
                            size_t result_count) {
  return guarded(__func__, [&] {
    const LoadedKernel& loaded = find_kernel(package, task);
    const pyker_launch_options given = read_options_without_sizes(options, "task");
    if (result_count > 0) required(results, "results");
    launch(loaded, {arguments, argument_count, loaded.launcher->name()}, given, {results, result_count});
  });
}
