// A kernel from a package that `pyker compile` wrote.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "abi/manifest.h"
#include "runtime/launch/launchable.h"

namespace pyker::runtime {

/// The arguments that the caller passes: all but the log.
std::span<const abi::Argument> callers_arguments(const abi::Signature& signature);

/// As in "scale(a: float32[:], x: float)".
std::string describe_call(const std::string& name, const abi::Signature& signature);

/// What a package has of one kernel for the native device.
struct NativeFile {
  /// An abi::NativeCode, which is parsed when it is needed. Empty if there is none that may run.
  std::string json;
  /// Why there is none.
  std::string obstacle;
  /// Then the user is told of the obstacle, even if another device runs the kernel.
  bool is_damaged = false;
};

/// What a kernel's tuned file starts with. It has a checksum of the plain file, whose edits it would lack.
std::string tuned_file_heading(std::string_view plain_source);

struct SourceOnDisk {
  std::string path;
  std::string text;
};

class PackagedKernel {
 public:
  /// If `tuned` is empty, or was not made with `plain`, none of its entry points is used.
  PackagedKernel(abi::PackagedKernel kernel, SourceOnDisk plain, SourceOnDisk tuned, NativeFile native = {});
  ~PackagedKernel();
  PackagedKernel(const PackagedKernel&) = delete;
  PackagedKernel& operator=(const PackagedKernel&) = delete;

  const std::string& name() const { return description_.name; }

  /// The number of the specialisation for exactly these types. Throws WrongType if there is none.
  std::size_t match(std::span<const abi::ArgumentType> types) const;

  const abi::Specialisation& description_of(std::size_t specialisation) const {
    return description_.specialisations.at(specialisation);
  }
  const abi::Signature& signature_of(std::size_t specialisation) const;

  /// `arguments` ends with the log, if there is one. Sizes that are not given are the bound ones.
  const Device& launch(std::size_t specialisation, std::span<LaunchArgument> arguments, WorkSizes sizes,
                       std::span<const Device* const> devices);

 private:
  class Specialisation;

  abi::PackagedKernel description_;
  std::string path_;
  std::shared_ptr<const std::string> source_;
  std::string tuned_path_;
  /// Null if it is not to be used.
  std::shared_ptr<const std::string> tuned_source_;
  NativeFile native_;
  std::vector<std::unique_ptr<Specialisation>> specialisations_;
};

}  // namespace pyker::runtime
