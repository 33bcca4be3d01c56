#pragma once

#include <codims/runtime.hpp>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace codims {

// Lines that the user is shown once a statement has succeeded, such as a value that a program
// chose. Only those added where the query was typed arrive. Repeats are dropped.
class Notes {
 public:
  static Notes& of(Runtime& runtime) {
    return *runtime.shared<Notes>("notes", [] { return std::make_shared<Notes>(); });
  }

  void add(std::string line) {
    const std::lock_guard lock(mutex_);
    if (std::find(lines_.begin(), lines_.end(), line) == lines_.end()) {
      lines_.push_back(std::move(line));
    }
  }

  std::vector<std::string> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(lines_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

}  // namespace codims
