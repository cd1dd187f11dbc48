#pragma once

namespace pyker::aot {

/// Runs an action when its scope ends, by an exception too.
template <typename Action>
struct OnExit {
  explicit OnExit(Action action) : action(action) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() { action(); }

  Action action;
};

}  // namespace pyker::aot
