#include "codegen/opencl/quirks/table.h"

namespace pyker::codegen {
namespace {

using abi::Driver;
using ir::Quirk;
using Kind = abi::Target;

constexpr Workaround kWorkarounds[] = {
    {Quirk::DropsNegations, Driver::Nvidia, Kind::Cpu, Stage::BeforeHoisting, "hide_negations",
     hide_negations},
    {Quirk::MisreducesStrides, Driver::Nvidia, Kind::Cpu, Stage::BeforeHoisting, "hide_strides",
     hide_strides},
    {Quirk::MergesKernelExits, Driver::Pocl, std::nullopt, Stage::AfterLoweringChecks, "end_with_barrier",
     end_with_barrier},
    {Quirk::AddsBarriersToLoops, Driver::Pocl, Kind::Gpu, Stage::BeforeHelpers, "hide_uniformity",
     hide_uniformity},
    // A .cl file hides a plain entry point with such a barrier from PoCL.
    {Quirk::MiscompilesConditionalBarriers, Driver::Pocl},
    // Its pow, fmod and remainder are wrong, and fmod may never end. They are called for one lane at a time.
    {Quirk::MiscomputesDoubleVectors, Driver::Pocl},
    // Such lanes of a sine, cosine or tangent are computed apart.
    {Quirk::HugeAngleSpoilsVector, Driver::Pocl},
};

}  // namespace

std::span<const Workaround> workarounds() { return kWorkarounds; }

ir::Target target_for(Kind kind, Driver driver) {
  // A GPU's vectors are only several registers of one work-item.
  ir::Target target{kind, kind == Kind::Gpu ? 8 : 16};
  for (const Workaround& row : kWorkarounds) {
    if ((driver == Driver::Unknown || driver == row.driver) && kind != row.exempt)
      target.quirks.insert(row.quirk);
  }
  target.is_native = driver == Driver::Native;
  return target;
}

ir::Expr opaque_zero(const ir::Target& target) {
  using namespace ir;
  if (target.kind != abi::Target::Any)
    return named(binary(Op::Min, input({abi::Input::Kind::ComputeUnits}), integer(0)), "zero");
  return plain_binary(Op::ShiftRight, cast(DType::Int32, work_item(Query::Dimensions, 0)),
                      integer(2, DType::Int32));
}

}  // namespace pyker::codegen
