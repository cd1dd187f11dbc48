// Handles that release themselves, and one package for all the tests.
#pragma once

#include <gtest/gtest.h>
#include <pyker.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace pyker::capi {

using Shape = std::vector<std::int64_t>;
using Ints = std::vector<std::int32_t>;
using Handle = std::shared_ptr<pyker_array>;

/// Throws unless the call succeeded.
void ok(pyker_status status);

/// Whether the call gave `wanted`, with these words in its message.
testing::AssertionResult failed(pyker_status status, pyker_status wanted, std::string_view words);
testing::AssertionResult refused(pyker_status status, std::string_view words);

/// The array that `function` makes of the arguments.
template <typename Function, typename... Arguments>
Handle make(Function function, Arguments... arguments) {
  pyker_array* array = nullptr;
  ok(function(arguments..., &array));
  return {array, pyker_array_release};
}

/// The one that PYKER_DEVICE names, or else the CPU device. Throws if there is none.
const pyker_device* test_device();
const pyker_device* host();

/// The arrays below are of int32.
Handle zeros(const Shape& shape, const pyker_device* device = test_device());
Handle wrap(Ints& values, const Shape& shape);
Handle upload(Ints values, const pyker_device* device = test_device());
Ints download(const Handle& array);
Handle slice(const Handle& array, std::int64_t start, std::int64_t stop, std::int64_t step = 1, int axis = 0);
pyker_descriptor describe(const Handle& array);

/// 0, 1, ...
Ints count_to(std::int64_t count);

const std::filesystem::path& package_folder();
const pyker_package* package();

pyker_status launch(const char* kernel, const std::vector<pyker_value>& arguments,
                    const pyker_launch_options* options = nullptr);
inline pyker_value value(const Handle& array) { return pyker_array_value(array.get()); }
inline pyker_value value(std::int64_t number) {
  return pyker_integer_value(PYKER_VALUE_PYTHON, PYKER_INT64, number);
}

}  // namespace pyker::capi
