#pragma once

#include <coroutine>
#include <utility>

#include "base/recycled.hpp"

namespace mpiemu::engine {

// A coroutine that runs when another awaits it, as a function would, but may wait for simulated time on its way.
class [[nodiscard]] Routine {
 public:
  struct promise_type : Recycled {
    struct Return : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> own) const noexcept {
        return own.promise().caller;
      }
    };

    std::coroutine_handle<> caller = std::noop_coroutine();

    Routine get_return_object() { return Routine(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    Return final_suspend() noexcept { return {}; }
    void return_void() {}
    // Once it has waited, an exception goes to whoever resumed it, and not to its caller.
    void unhandled_exception() { throw; }
  };

  // One with nothing to do.
  Routine() = default;
  Routine(Routine&& other) noexcept
      : coroutine_(std::exchange(other.coroutine_, nullptr)), has_begun_(other.has_begun_) {}
  ~Routine() {
    if (coroutine_) coroutine_.destroy();
  }

  // For the outermost, which nothing awaits.
  std::coroutine_handle<> handle() const { return coroutine_; }

  // Runs it up to its first wait. Awaiting it does that too.
  void begin() {
    if (coroutine_ && !std::exchange(has_begun_, true)) coroutine_.resume();
  }

  bool await_ready() {
    begin();
    return !coroutine_ || coroutine_.done();
  }
  void await_suspend(std::coroutine_handle<> caller) const { coroutine_.promise().caller = caller; }
  void await_resume() const {}

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Routine(Handle coroutine) : coroutine_(coroutine) {}

  Handle coroutine_;
  bool has_begun_ = false;
};

}  // namespace mpiemu::engine
