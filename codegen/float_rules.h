#pragma once

namespace pyker::codegen {

/// What `fastmath` lets the compiler that reads our output do.
struct FloatRules {
  bool contract = false;
  bool reassociate = false;
};

}  // namespace pyker::codegen
