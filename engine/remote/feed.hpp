#pragma once

#include "engine/remote/forecast.hpp"
#include "engine/remote/work.hpp"
#include "operators/context.hpp"

namespace codims::jobs {

// Where a task's rows stand in the fragment's.
struct Position {
  std::uint64_t wave = 0;        // of the split that the client sees
  std::uint64_t generation = 0;  // how many legs with rows came before, in a loop
  std::uint64_t task = 0;
  std::uint64_t piece = 0;  // of a task that was cut

  auto operator<=>(const Position&) const = default;
};

struct PlacedWork {
  Position position;
  Work work;
};

// What finished tasks took, to size the next ones by.
class Pace {
 public:
  void learn(double units, const TaskResult& result);

  // The units of a task that is long enough to hide its messages, and short enough to lose.
  // `guess` stands until a task has finished.
  double units_per_task(double guess, bool gives_rows, double least_seconds = 0) const;
  double bytes_per_task() const { return bytes_per_task_; }

 private:
  double seconds_per_unit_ = 0;
  double bytes_per_unit_ = 0;
  double bytes_per_task_ = 0;
  double largest_units_ = 0;
  double started_at_ = 0;
};

// Divides a fragment's input into tasks, in their order.
class Feed {
 public:
  virtual ~Feed() = default;

  // `idle` says that all earlier tasks have been used up. Giving none then is the end.
  virtual std::vector<PlacedWork> more(const Pace& pace, bool idle) = 0;

  // The task that goes on from the state that a leg left.
  virtual PlacedWork next_leg(const PlacedWork& done, const TaskResult& result, const Pace& pace);

  // Hears of each task that has run to its end, in order to report progress.
  virtual void note_done(const PlacedWork& /*done*/, const TaskResult& /*result*/) {}

  // Whether its tasks should all run by turns, as they are few and long.
  virtual bool takes_turns() const { return false; }
};

// `fed_rows` is null for a scan.
std::unique_ptr<Feed> make_feed(const Fragment& fragment, SplitPtr fed_rows, Runtime& runtime,
                                const Forecast& forecast);

}  // namespace codims::jobs
