// How the command gets the text of a Python file. The encodings are Python's, so its caller decodes.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace pyker::aot {

/// Gives a file's bytes as UTF-8 text. Throws std::invalid_argument, with the reason, if it cannot.
using SourceDecoder = std::function<std::string(const std::string& bytes)>;

class LiveFile;
struct LiveRequest;

/// Empty where there is no Python. Throws frontend::CompileError.
using LiveLoader = std::function<std::shared_ptr<LiveFile>(const LiveRequest&)>;

}  // namespace pyker::aot
