#include "engine/worker/source_cursor.hpp"

#include <algorithm>
#include <codims/error.hpp>
#include <utility>

namespace codims::jobs {
namespace {

// The tasks of one wave may still come after those of the next have begun.
constexpr std::size_t most_places = 2;
constexpr std::size_t most_passed_tasks = 4096;

[[noreturn]] void refuse_missing_task() {
  throw Error(ErrorKind::data, "a source has fewer rows on the node than on the client",
              "a file may have changed while the query ran");
}

}  // namespace

class SourceCursor::Tasks final : public Split {
 public:
  Tasks(Place& place, std::uint64_t first, std::uint64_t count)
      : place_(place), next_(first), end_(first + count) {}

  bool next_wave() override { return !std::exchange(started_, true); }
  OperatorPtr next_task() override { return next_ < end_ ? place_.task(next_++) : nullptr; }

 private:
  Place& place_;
  std::uint64_t next_;
  std::uint64_t end_;
  bool started_ = false;
};

bool SourceCursor::Place::can_reach(std::uint64_t wave, std::uint64_t first,
                                    std::uint64_t count) const {
  if (spoiled) return false;
  if (waves_begun != wave + 1) return waves_begun <= wave;
  for (std::uint64_t number = first; number < std::min(first + count, next_task); ++number) {
    if (!passed.contains(number)) return false;
  }
  return true;
}

OperatorPtr SourceCursor::Place::task(std::uint64_t number) {
  if (number < next_task) return std::move(passed.extract(number).mapped());
  for (;;) {
    spoiled = true;
    OperatorPtr task = split->next_task();
    if (!task) refuse_missing_task();
    spoiled = false;
    if (next_task++ == number) return task;
    passed.emplace(next_task - 1, std::move(task));
    if (passed.size() > most_passed_tasks) passed.erase(passed.begin());
  }
}

SplitPtr SourceCursor::take(std::uint64_t wave, std::uint64_t first, std::uint64_t count) {
  // A place that fails on its way is not kept.
  std::list<Place> chosen;
  auto best = places_.end();
  for (auto place = places_.begin(); place != places_.end(); ++place) {
    if (!place->can_reach(wave, first, count)) continue;
    if (best == places_.end() || place->waves_begun > best->waves_begun) best = place;
  }
  if (best != places_.end()) {
    chosen.splice(chosen.begin(), places_, best);
  } else {
    if (places_.size() == most_places) places_.pop_back();
    chosen.push_back({open_()});
  }
  Place& place = chosen.front();
  for (; place.waves_begun <= wave; ++place.waves_begun) {
    place.passed.clear();
    place.next_task = 0;
    if (!place.split->next_wave()) refuse_missing_task();
  }
  places_.splice(places_.begin(), chosen);
  return std::make_unique<Tasks>(place, first, count);
}

}  // namespace codims::jobs
