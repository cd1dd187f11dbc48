#include "runtime/embedder.h"

#include <cstdio>

namespace pyker::runtime {
namespace {

Embedder* current = nullptr;

}  // namespace

void Embedder::warn(Warning /*kind*/, const std::string& message) {
  std::fprintf(stderr, "pyker: warning: %s\n", message.c_str());
}

Embedder& embedder() {
  static Embedder& plain = *new Embedder;
  return current != nullptr ? *current : plain;
}

void set_embedder(Embedder* replacement) { current = replacement; }

}  // namespace pyker::runtime
