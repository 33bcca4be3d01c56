#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>

#include "engine/grid/private_files.hpp"

namespace codims {

// A descriptor that is readable once it has been rung.
class Bell {
 public:
  Bell();

  // Safe in a signal handler.
  void ring() const;
  void silence() const;
  void wait(std::chrono::milliseconds longest) const;
  int descriptor() const { return counter_.number(); }

 private:
  FileHandle counter_;
};

// Hands work from any thread to the one that owns some state, which then needs no lock.
class Mailbox {
 public:
  using Letter = std::function<void()>;

  // Dropped if the mailbox is closed.
  void post(Letter letter);

  // Runs what has come, in order. If a letter throws, the others stay for the next call.
  void deliver();

  // Delivers until `done`, and calls `check_cancelled`, if there is one, ten times a second.
  void deliver_until(const std::function<bool()>& done,
                     const std::function<void()>& check_cancelled);

  void close();
  int descriptor() const { return bell_.descriptor(); }

 private:
  Bell bell_;
  std::mutex mutex_;
  std::deque<Letter> letters_;
  bool closed_ = false;
};

}  // namespace codims
