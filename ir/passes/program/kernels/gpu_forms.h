// The ways to run a program's loops on a device, of which its host code picks one by their sizes.
#pragma once

#include "ir/analysis/program/definitions.h"
#include "ir/passes/program/kernels/device_traits.h"

namespace pyker::ir {

/// Gives each loop of small steps a second form, marked kOneKernel, which spares their launches.
/// Where work-groups gain, each nest that has inner ones gets forms for few and for many iterations.
/// Needs the form that `number_values` leaves, and breaks it.
void add_device_forms(Module& module, const DeviceTraits& device);

/// Whether several work-groups may share a kOneKernel loop. One that failed a check would leave the others
/// waiting.
bool can_share_between_groups(const Stmt& loop, const DeviceTraits& device);

/// The simple operations of the Parallels in one iteration of a loop, on average.
Expr work_of_one_step(const Stmt& loop, Definitions& definitions, int first);

/// One work-group does so many in the time that several take to meet.
inline constexpr double kWorkWorthMeeting = 25'000;

}  // namespace pyker::ir
