// Chooses the kernels that materialise lazy arrays. Those of one shape are the results of one kernel, so the
// work that they share is done once.
#pragma once

#include <span>

#include "array/expression.h"

namespace pyker::array {

/// Any of the storages may have its contents already, or come twice.
void materialise(std::span<const StoragePtr> storages);

/// The same kernels also store the other arrays that the program holds, and that share work with these.
void materialise_with_siblings(std::span<const StoragePtr> storages);

}  // namespace pyker::array
