// Values that go to the host, which Python then prints or returns. abi::Log describes how.
#pragma once

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// As `print(*values, sep=separator, end=ending)`.
void send_print(Code& code, const std::vector<Value>& values, const std::string& separator,
                const std::string& ending);

/// What a task returns.
void send_result(Code& code, const Value& value);

}  // namespace pyker::frontend
