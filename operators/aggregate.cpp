#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <list>

#include "operators/groups.hpp"
#include "operators/merge.hpp"
#include "operators/row_order.hpp"
#include "operators/staged_split.hpp"

namespace codims {
namespace {

constexpr std::size_t groups_per_partition = std::size_t{1} << 15;  // so that one fits the cache
constexpr std::size_t most_partitions = 256;
constexpr int row_bits = 36;  // of a row's position; the rest number its task

// Each running task adds to groups of its own, which are merged at the end. The groups come out in
// the order of their first rows, however the tasks were shared among threads.
class Aggregation {
 public:
  Aggregation(const Grouping& grouping, const Plan& plan, NodeProfile& profile)
      : grouping_(grouping), types_(types_of(plan.schema())), profile_(profile) {
    types_.emplace_back(Type::integer);
  }

  void add_wave(Split& input) {
    const std::size_t first_task = task_count_;
    run_wave(input, [&](Operator& task, std::size_t position) {
      const NodeTimer timer(profile_);
      std::list<Share> share = borrow(first_task + position);
      auto row = static_cast<std::int64_t>((first_task + position) << row_bits);
      for (Batch batch; pull(task, batch); row += static_cast<std::int64_t>(batch.rows)) {
        share.front().groups.add(batch, row);
      }
      const std::lock_guard lock(mutex_);
      idle_.splice(idle_.begin(), share);
    });
  }

  SplitPtr finish() {
    idle_.remove_if([](const Share& share) { return share.groups.size() == 0; });
    if (idle_.empty()) idle_.push_back({Groups(grouping_), 0});
    const bool in_order = idle_.size() == 1;
    Batch rows = in_order ? idle_.front().groups.results() : merged();
    if (rows.empty()) return split_rows({});
    const Batch first_rows{{rows.columns.back()}, rows.rows};
    rows.columns.pop_back();
    if (in_order) return split_rows(std::move(rows));
    return split_in_order(std::move(rows), sorted_rows(first_rows, std::array{SortOrder{}},
                                                       SIZE_MAX, &grouping_.runtime));
  }

 private:
  struct Share {
    Groups groups;
    std::size_t last_task;
  };

  std::list<Share> borrow(std::size_t task) {
    const std::lock_guard lock(mutex_);
    task_count_ = std::max(task_count_, task + 1);
    std::list<Share> share;
    const auto earlier = std::find_if(idle_.begin(), idle_.end(),
                                      [task](const Share& idle) { return idle.last_task < task; });
    if (earlier == idle_.end()) {
      share.push_back({Groups(grouping_), task});
    } else {
      share.splice(share.begin(), idle_, earlier);
      share.front().last_task = task;
    }
    return share;
  }

  struct Partitioned {
    PartialGroups partial;
    std::vector<std::vector<Row>> groups;  // of each partition; unused if there is only one
  };

  static Partitioned partitioned(Groups groups, std::size_t partitions) {
    std::vector<std::vector<Row>> members(partitions);
    if (partitions > 1) {
      Row group = 0;
      for (const std::uint64_t hash : groups.hashes()) {
        members[partition_of(hash, partitions)].push_back(group++);
      }
    }
    return {groups.partial(), std::move(members)};
  }

  Batch merged() {
    std::vector<Groups*> shares;
    std::size_t most_groups = 0;
    for (Share& share : idle_) {
      shares.push_back(&share.groups);
      most_groups = std::max(most_groups, share.groups.size());
    }
    const std::size_t partitions =
        std::min(most_groups / groups_per_partition + 1, most_partitions);
    std::vector<Partitioned> parts(shares.size());
    tbb::parallel_for(std::size_t{0}, shares.size(), [&](std::size_t i) {
      parts[i] = partitioned(std::move(*shares[i]), partitions);
    });
    std::vector<Batch> results(partitions);
    tbb::parallel_for(std::size_t{0}, partitions, [&](std::size_t partition) {
      grouping_.runtime.check_cancelled();
      Groups groups(grouping_);
      for (const Partitioned& part : parts) {
        groups.merge(partitions == 1 ? part.partial : part.partial.take(part.groups[partition]));
      }
      results[partition] = groups.results();
    });
    parts.clear();
    return Batch::concatenate(types_, results);
  }

  const Grouping& grouping_;
  std::vector<Type> types_;  // of Groups::results
  NodeProfile& profile_;
  std::mutex mutex_;
  std::list<Share> idle_;
  std::size_t task_count_ = 0;
};

}  // namespace

Prepared prepare_aggregate(const Plan& plan, const Context& context) {
  return [&plan, open_input = prepare(plan.inputs[0], context), grouping = Grouping(plan, context),
          &profile = context.profile.node(plan)] {
    const std::shared_ptr<Split> input = open_input();
    if (plan.wave_columns.empty()) {
      Aggregation aggregation(grouping, plan, profile);
      while (input->next_wave()) aggregation.add_wave(*input);
      return aggregation.finish();
    }
    return split_stages([&, input]() -> SplitPtr {
      if (!input->next_wave()) return nullptr;
      Aggregation aggregation(grouping, plan, profile);
      aggregation.add_wave(*input);
      return aggregation.finish();
    });
  };
}

}  // namespace codims
