// The ways to run a program's loops on a device, of which its host code picks one by their sizes.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Gives each loop of small steps a second form, marked kOneKernel, which spares their launches.
/// With `has_parallel_groups`, each nest that has inner ones gets forms for few and for many iterations.
/// Needs the form that `number_values` leaves, and breaks it.
void add_device_forms(Module& module, bool has_parallel_groups);

}  // namespace pyker::ir
