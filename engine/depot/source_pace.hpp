#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace codims {

// How fast one depot has been sending blocks, and how many it owes.
class SourcePace {
 public:
  using Clock = std::chrono::steady_clock;

  void begin(std::uint64_t size, Clock::time_point now) {
    if (owed_ == 0) busy_since_ = now;
    owed_ += weight(size);
  }

  // Returns the seconds that a byte took.
  double deliver(std::uint64_t size, Clock::time_point now) {
    const double sample = seconds(now - busy_since_) / static_cast<double>(weight(size));
    pace_ = measured(now) ? 0.7 * pace_ + 0.3 * sample : sample;
    measured_at_ = now;
    refuse(size, now);
    return sample;
  }

  void refuse(std::uint64_t size, Clock::time_point now) {
    owed_ -= weight(size);
    busy_since_ = now;
  }

  // Another depot sent the block first, so this one is at least as slow as its silence shows.
  void lose(std::uint64_t size, Clock::time_point now, double typical_pace) {
    pace_ = std::max(measured(now) ? pace_ : typical_pace,
                     seconds(now - busy_since_) / static_cast<double>(weight(size)));
    measured_at_ = now;
    owed_ -= weight(size);
  }

  // Seconds until one more block would be here.
  double wait_for(std::uint64_t size, Clock::time_point now, double typical_pace) const {
    const double silence = owed_ > 0 ? seconds(now - busy_since_) : 0;
    return silence +
           static_cast<double>(owed_ + weight(size)) * (measured(now) ? pace_ : typical_pace);
  }

  void mark_dead(Clock::time_point now) { dead_until_ = now + memory; }
  bool dead(Clock::time_point now) const { return now < dead_until_; }

  static double seconds(Clock::duration time) {
    return std::chrono::duration<double>(time).count();
  }

 private:
  // After this, a slow or dead depot gets another chance.
  static constexpr std::chrono::seconds memory{30};

  // A request costs something even for no bytes.
  static std::uint64_t weight(std::uint64_t size) { return size + (64 << 10); }

  bool measured(Clock::time_point now) const { return pace_ > 0 && now < measured_at_ + memory; }

  std::uint64_t owed_ = 0;
  double pace_ = 0;
  Clock::time_point busy_since_;
  Clock::time_point measured_at_;
  Clock::time_point dead_until_;
};

}  // namespace codims
