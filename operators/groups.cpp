#include "operators/groups.hpp"

#include <algorithm>
#include <codims/program_errors.hpp>
#include <codims/registry.hpp>

#include "operators/distinct.hpp"

namespace codims {
namespace {

template <class Action>
decltype(auto) run(const Grouping::Aggregate& aggregate, Action action) {
  return run_program(aggregate.program, aggregate.call.range, action);
}

void add_arguments(Accumulator& accumulator, std::span<const Row> groups, const Batch& arguments,
                   bool sees_nulls) {
  if (sees_nulls || !may_hold_nulls(arguments)) return accumulator.add(groups, arguments);
  const Selection complete = Selection::complete_rows(arguments);
  if (complete.empty()) return;
  std::vector<Row> their_groups(complete.size());
  for (std::size_t i = 0; i < complete.size(); ++i) their_groups[i] = groups[complete[i]];
  accumulator.add(their_groups, arguments.take(complete));
}

}  // namespace

Grouping::Grouping(const Plan& plan, const Context& context) : runtime(context.runtime) {
  const Layout layout = plan.inputs[0].columns;
  const auto key_expressions = std::span(plan.expressions).first(plan.count);
  for (const Expr& key : key_expressions) key_types.push_back(key.type);
  keys = compile_all(key_expressions, layout, context);
  for (const Expr& call : std::span(plan.expressions).subspan(plan.count)) {
    aggregates.push_back({call, runtime.registry().aggregate(call.call),
                          compile_all(call.arguments, layout, context)});
  }
}

PartialGroups PartialGroups::take(std::span<const Row> groups) const {
  PartialGroups part{keys.take(groups), first_rows.take(groups), {}};
  for (const Batch& state : states) part.states.push_back(state.take(groups));
  return part;
}

Groups::Groups(const Grouping& grouping) : grouping_(grouping) {
  for (const Grouping::Aggregate& aggregate : grouping.aggregates) {
    auto accumulator =
        run(aggregate, [&] { return aggregate.program.create(aggregate.call, grouping.runtime); });
    accumulators_.push_back(aggregate.call.call.distinct
                                ? over_distinct_rows(std::move(accumulator), aggregate.call)
                                : std::move(accumulator));
  }
  if (grouping.key_types.empty()) {
    first_rows_.push_back(0);
    grow_accumulators();
  } else {
    table_.emplace(grouping.key_types);
  }
}

PartialGroups Groups::shape(const Grouping& grouping) {
  // A program need not give typed states for no groups at all.
  Groups groups(grouping);
  groups.first_rows_.resize(1);
  groups.grow_accumulators();
  return groups.partial();
}

Buffer<Row> Groups::groups_of(const Batch& keys) {
  if (!table_) {
    Buffer<Row> zeros(keys.rows);
    std::fill(zeros.begin(), zeros.end(), 0);
    return zeros;
  }
  Buffer<Row> groups = table_->add(keys);
  if (table_->size() > size()) {
    first_rows_.resize(table_->size(), INT64_MAX);
    grow_accumulators();
  }
  return groups;
}

void Groups::grow_accumulators() {
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    run(grouping_.aggregates[i], [&] { accumulators_[i]->grow(size()); });
  }
}

void Groups::add(const Batch& rows, std::int64_t position) {
  std::size_t next_new = size();
  const Buffer<Row> groups = groups_of(grouping_.keys(rows));
  for (std::size_t row = 0; next_new < size(); ++row) {
    first_rows_[next_new] = position + static_cast<std::int64_t>(row);
    next_new += groups[row] == next_new ? 1 : 0;
  }
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    const Grouping::Aggregate& aggregate = grouping_.aggregates[i];
    const Batch arguments = aggregate.arguments(rows);
    run(aggregate, [&] {
      add_arguments(*accumulators_[i], groups.span(), arguments,
                    aggregate.program.traits.sees_nulls);
    });
  }
}

void Groups::merge(const PartialGroups& partial) {
  if (partial.keys.empty()) return;
  const Buffer<Row> groups = groups_of(partial.keys);
  const std::span<const std::int64_t> first_rows = partial.first_rows.values<std::int64_t>();
  for (std::size_t i = 0; i < groups.size(); ++i) {
    first_rows_[groups[i]] = std::min(first_rows_[groups[i]], first_rows[i]);
  }
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    run(grouping_.aggregates[i],
        [&] { accumulators_[i]->merge(groups.span(), partial.states[i]); });
  }
}

Batch Groups::keys() const { return table_ ? table_->keys() : Batch{{}, 1}; }

PartialGroups Groups::partial() {
  PartialGroups partial{keys(), Column::of<std::int64_t>(first_rows_), {}};
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    run(grouping_.aggregates[i], [&] {
      const Batch& states = partial.states.emplace_back(accumulators_[i]->states());
      for (const Column& column : states.columns) check_result(column, column.type(), size());
    });
  }
  return partial;
}

Batch Groups::results() {
  if (size() == 0) return {};
  Batch results = keys();
  Batch deciding{{}, size()};  // a group is dropped if one of these is NULL
  for (std::size_t i = 0; i < accumulators_.size(); ++i) {
    const Grouping::Aggregate& aggregate = grouping_.aggregates[i];
    run(aggregate, [&] {
      const Batch fields = accumulators_[i]->results();
      const Schema& declared = aggregate.call.call.result;
      for (std::size_t field = 0; field < declared.size(); ++field) {
        check_result(fields.columns.at(field), declared[field].type, size());
        results.columns.push_back(fields[field]);
      }
      if (aggregate.program.drops_null_groups) deciding.columns.push_back(fields[0]);
    });
  }
  results.columns.push_back(Column::of<std::int64_t>(first_rows_));
  if (may_hold_nulls(deciding)) results.select(Selection::complete_rows(deciding));
  return results;
}

}  // namespace codims
