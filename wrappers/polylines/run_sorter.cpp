#include "wrappers/polylines/run_sorter.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace codims::polylines {

void RunSorter::add(const Run& run) {
  runs_.push_back(run);
  if (runs_.size() == runs_in_memory_) spill();
}

void RunSorter::spill() {
  std::stable_sort(runs_.begin(), runs_.end(),
                   [](const Run& a, const Run& b) { return a.path < b.path; });
  spool_.append(bytes_of(std::span(runs_)));
  runs_.clear();
}

void RunSorter::for_each(const std::function<void(const Run&)>& visit) {
  spill();
  const std::size_t total = spool_.size() / sizeof(Run);
  if (total == 0) return;
  const std::size_t stretches = (total + runs_in_memory_ - 1) / runs_in_memory_;

  // Each stretch is read through its own window of the memory that sorted them.
  constexpr std::size_t smallest_window = 64;
  const std::size_t window =
      std::max(smallest_window, std::min(total, runs_in_memory_) / stretches);
  runs_.resize(window * stretches);
  std::vector<std::size_t> taken(stretches);
  const auto head = [&](std::size_t stretch) -> const Run* {
    const std::size_t position = stretch * runs_in_memory_ + taken[stretch];
    const std::size_t end = std::min(total, (stretch + 1) * runs_in_memory_);
    if (position == end) return nullptr;
    Run* run = &runs_[stretch * window + taken[stretch] % window];
    if (taken[stretch] % window == 0) {
      spool_.read(position * sizeof(Run), run, std::min(window, end - position) * sizeof(Run));
    }
    return run;
  };

  // Earlier stretches have earlier rows and lie earlier in memory, so addresses break ties.
  using Head = std::pair<std::int64_t, const Run*>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    const Run* run = head(stretch);
    heads.emplace(run->path, run);
  }
  while (!heads.empty()) {
    auto [path, run] = heads.top();
    heads.pop();
    const std::size_t stretch = static_cast<std::size_t>(run - runs_.data()) / window;
    for (; run != nullptr && run->path == path; run = head(stretch)) {
      visit(*run);
      ++taken[stretch];
    }
    if (run != nullptr) heads.emplace(run->path, run);
  }
}

}  // namespace codims::polylines
