#include "operators/aggregate.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <list>
#include <numeric>

#include "operators/groups.hpp"
#include "operators/merge.hpp"
#include "operators/row_order.hpp"
#include "operators/staged_split.hpp"

namespace codims {
namespace {

constexpr std::size_t groups_per_partition = std::size_t{1} << 15;  // so that one fits the cache
constexpr std::size_t most_partitions = 256;
constexpr int row_bits = 36;  // of a row's position; the rest number its task

enum class Half : std::uint8_t { both, partial, final };

// The columns of partial groups, with each group's first row last.
Batch flattened(const PartialGroups& partial) {
  Batch rows = partial.keys;
  for (const Batch& state : partial.states) {
    rows.columns.insert(rows.columns.end(), state.columns.begin(), state.columns.end());
  }
  rows.columns.push_back(partial.first_rows);
  return rows;
}

// `shape` shows how many columns each part has.
PartialGroups unflattened(const Batch& rows, PartialGroups shape, std::int64_t first_row) {
  auto column = rows.columns.begin();
  const auto fill = [&](Batch& part) {
    part.rows = rows.rows;
    for (Column& place : part.columns) place = *column++;
  };
  fill(shape.keys);
  for (Batch& state : shape.states) fill(state);
  shape.first_rows = Column(Type::integer, rows.rows);
  const std::span<std::int64_t> first_rows = shape.first_rows.writable<std::int64_t>();
  std::iota(first_rows.begin(), first_rows.end(), first_row);
  return shape;
}

// Each running task adds to groups of its own, which are merged at the end. The groups come out in
// the order of their first rows, however the tasks were shared among threads.
class Aggregation {
 public:
  Aggregation(const Grouping& grouping, Half half, NodeProfile& profile)
      : grouping_(grouping), half_(half), profile_(profile) {
    if (half == Half::final) shape_ = Groups::shape(grouping);
  }

  void add_wave(Split& input) {
    const std::size_t first_task = task_count_;
    run_wave(input, [&](Operator& task, std::size_t position) {
      const NodeTimer timer(profile_);
      std::list<Share> share = borrow(first_task + position);
      auto row = static_cast<std::int64_t>((first_task + position) << row_bits);
      for (Batch batch; task.next(batch); row += static_cast<std::int64_t>(batch.rows)) {
        if (half_ == Half::final) {
          share.front().groups.merge(unflattened(batch, shape_, row));
        } else {
          share.front().groups.add(batch, row);
        }
      }
      const std::lock_guard lock(mutex_);
      idle_.splice(idle_.begin(), share);
    });
  }

  SplitPtr finish() {
    idle_.remove_if([](const Share& share) { return share.groups.size() == 0; });
    if (idle_.empty()) idle_.push_back({Groups(grouping_), 0});
    const bool in_order = idle_.size() == 1;
    Batch rows = in_order ? output(idle_.front().groups) : merged();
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

  Batch output(Groups& groups) const {
    if (half_ != Half::partial) return groups.results();
    return groups.size() == 0 ? Batch() : flattened(groups.partial());
  }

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
    std::size_t all_groups = 0;
    for (Share& share : idle_) {
      shares.push_back(&share.groups);
      all_groups += share.groups.size();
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
      if (partitions > 1) groups.reserve(std::min(all_groups, 2 * most_groups) / partitions);
      for (const Partitioned& part : parts) {
        groups.merge(partitions == 1 ? part.partial : part.partial.take(part.groups[partition]));
      }
      results[partition] = output(groups);
    });
    parts.clear();
    return concatenate_alike(results);
  }

  const Grouping& grouping_;
  Half half_;
  PartialGroups shape_;
  NodeProfile& profile_;
  std::mutex mutex_;
  std::list<Share> idle_;
  std::size_t task_count_ = 0;
};

Prepared prepare_half(const Plan& plan, const Context& context, Half half, Prepared open_input) {
  return [&plan, half, open_input = std::move(open_input), grouping = Grouping(plan, context),
          &profile = context.profile.node(plan)] {
    const std::shared_ptr<Split> input = open_input();
    if (plan.wave_columns.empty()) {
      Aggregation aggregation(grouping, half, profile);
      while (input->next_wave()) aggregation.add_wave(*input);
      return aggregation.finish();
    }
    return split_stages([&, input]() -> SplitPtr {
      if (!input->next_wave()) return nullptr;
      Aggregation aggregation(grouping, half, profile);
      aggregation.add_wave(*input);
      return aggregation.finish();
    });
  };
}

}  // namespace

Prepared prepare_aggregate(const Plan& plan, const Context& context) {
  return prepare_half(plan, context, Half::both, prepare(plan.inputs[0], context));
}

Prepared prepare_partial_aggregate(const Plan& plan, const Context& context) {
  return prepare_half(plan, context, Half::partial, prepare(plan.inputs[0], context));
}

Prepared prepare_final_aggregate(const Plan& plan, const Context& context,
                                 Prepared partial_groups) {
  return prepare_half(plan, context, Half::final, std::move(partial_groups));
}

std::vector<Type> partial_group_types(const Plan& plan, const Context& context) {
  std::vector<Type> types;
  for (const Column& column : flattened(Groups::shape(Grouping(plan, context))).columns) {
    types.push_back(column.type());
  }
  types.pop_back();
  return types;
}

}  // namespace codims
