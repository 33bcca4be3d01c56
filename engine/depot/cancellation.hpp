#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace codims {

// Stops one piece of work, whichever of its steps it has reached. Copies are the same signal. Work
// that is cancelled drops its callback, though one may still come just after.
class Cancellation {
 public:
  void cancel() const {
    std::vector<std::function<void()>> notices;
    {
      const std::lock_guard lock(state_->mutex);
      state_->cancelled = true;
      notices.swap(state_->notices);
    }
    for (const std::function<void()>& notice : notices) notice();
  }

  bool cancelled() const {
    const std::lock_guard lock(state_->mutex);
    return state_->cancelled;
  }

  // Runs now if it has happened.
  void on_cancel(std::function<void()> notice) const {
    std::unique_lock lock(state_->mutex);
    if (!state_->cancelled) return state_->notices.push_back(std::move(notice));
    lock.unlock();
    notice();
  }

 private:
  struct State {
    std::mutex mutex;
    bool cancelled = false;
    std::vector<std::function<void()>> notices;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace codims
