// A kernel from a package that `pyker compile` wrote.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "abi/manifest.h"
#include "jit/launchable.h"

namespace pyker::jit {

class PackagedKernel {
 public:
  /// `source` is the text of the kernel's .cl file, which is at `path`.
  PackagedKernel(abi::PackagedKernel kernel, std::string path, std::string source);
  ~PackagedKernel();
  PackagedKernel(const PackagedKernel&) = delete;
  PackagedKernel& operator=(const PackagedKernel&) = delete;

  const std::string& name() const { return name_; }

  /// Converts the scalars among `arguments` to the types of the specialisation that suits `types`, and
  /// launches it. Sizes that are not given are the bound ones. Throws runtime::WrongType if none suits.
  const runtime::Device& launch(std::span<const abi::ArgumentType> types,
                                std::span<runtime::LaunchArgument> arguments, runtime::WorkSizes sizes,
                                std::span<const runtime::Device* const> devices);

 private:
  class Specialisation;

  Specialisation& match(std::span<const abi::ArgumentType> types);

  std::string name_;
  std::string path_;
  std::shared_ptr<const std::string> source_;
  std::vector<std::unique_ptr<Specialisation>> specialisations_;
};

}  // namespace pyker::jit
