#pragma once

#include <codims/stored_task.hpp>

#include "engine/remote/supplier.hpp"

namespace codims::jobs {

// A task as the client holds it, until its result has come.
struct Work {
  TaskOrder order = {};
  double cost = 1;  // in a unit that the tasks of one fragment share
  Bytes rows = {};  // a packet
  Supplier::Offer rows_offer = {};
  std::optional<StoredReads> reads = {};
  std::optional<std::size_t> last_member = {};  // that it should run on, as the one before did
  double move_seconds = 0;                      // what it takes longer on any other
};

// A leg may end early, and then costs only the waves that it ran.
inline double units_done(const Work& work, const TaskReport& report) {
  return report.waves > 0 ? work.cost * static_cast<double>(report.waves) / work.order.count
                          : work.cost;
}

struct TaskResult {
  std::uint64_t number = 0;  // of its order
  std::size_t member = 0;
  TaskReport report = {};
  std::vector<Bytes> packets = {};
  Bytes state = {};
  std::size_t bytes = 0;
};

}  // namespace codims::jobs
