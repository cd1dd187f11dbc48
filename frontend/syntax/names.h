// Python compares names in Unicode's form NFKC: to it, the micro sign and the Greek mu are one letter.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/source_span.h"

namespace pyker::syntax {

/// Unicode's NFKC, from a host that has its tables.
using Normaliser = std::function<std::string(std::string_view)>;

/// The name as Python stores it. The variant letters that formulas use are folded; rarer ones are refused.
std::string normalise_name(std::string_view written, const SourceSpan& span);

}  // namespace pyker::syntax
