#pragma once

#include "engine/jobs/fragment_codec.hpp"
#include "engine/jobs/parcel.hpp"
#include "engine/worker/source_cursor.hpp"
#include "operators/leg.hpp"
#include "operators/merge.hpp"

namespace codims::jobs {

// Runs the tasks of one fragment, one at a time and each on all threads. The indexes of its joins
// last from task to task.
class FragmentRunner {
 public:
  // The Sender.
  using Send = std::function<void(std::string packet, bool is_state)>;

  // The offer's bulks are the fragment and then the rows of each broadcast.
  FragmentRunner(const Parcel& offer, Runtime& runtime, bool adaptive);

  // `rows` is called if the task needs its input.
  TaskReport run(const TaskOrder& order, const std::function<Bytes()>& rows, const Send& send);

 private:
  struct Run {
    std::uint64_t number;
    Merge rows;
    std::uint64_t rows_taken = 0;
    std::vector<Batch> next = {};  // these are not yet counted as taken
  };

  Prepared replacement(const Plan& node);
  Run start(const TaskOrder& order, const std::function<Bytes()>& rows);

  DecodedFragment fragment_;
  bool may_cut_;  // not if a second run might give other rows, among which none can be skipped
  std::vector<Batch> broadcasts_;
  Profile profile_;
  Leg leg_;  // its rows are the input of any task that has some
  Context context_;
  TaskOrder order_;
  std::optional<ScanSketch> sketch_;
  std::optional<SourceCursor> source_;
  Prepared open_;
  std::optional<Run> cut_run_;  // so that going on does not begin again
};

}  // namespace codims::jobs
