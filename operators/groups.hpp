#pragma once

#include <codims/program.hpp>
#include <optional>

#include "operators/evaluator.hpp"
#include "operators/group_table.hpp"

namespace codims {

// An aggregate node with its expressions compiled.
struct Grouping {
  struct Aggregate {
    const Expr& call;
    const AggregateProgram& program;
    Projection arguments;
  };

  Grouping(const Plan& plan, const Context& context);

  std::vector<Type> key_types;
  Projection keys;
  std::vector<Aggregate> aggregates;
  Runtime& runtime;
};

// Groups that have seen some of the rows, in a form that merges with others.
struct PartialGroups {
  Batch keys;
  Column first_rows;          // where each group's first row stands in the input
  std::vector<Batch> states;  // of each aggregate

  PartialGroups take(std::span<const Row> groups) const;
};

// The groups of some rows, with the states of their aggregates. For one thread at a time. With no
// keys there is one group, even of no rows.
class Groups {
 public:
  explicit Groups(const Grouping& grouping);

  // Has the columns that partial groups have, and no meaningful rows.
  static PartialGroups shape(const Grouping& grouping);

  // `position` is that of the batch's first row, and must be past those of the rows before.
  void add(const Batch& rows, std::int64_t position);
  void merge(const PartialGroups& partial);
  void reserve(std::size_t groups) { table_->reserve(groups); }

  std::size_t size() const { return first_rows_.size(); }
  Buffer<std::uint64_t> hashes() const { return table_->hashes(); }

  // Either is the last call. The results have the node's columns and then each group's first row.
  PartialGroups partial();
  Batch results();

 private:
  Buffer<Row> groups_of(const Batch& keys);
  void grow_accumulators();
  Batch keys() const;

  const Grouping& grouping_;
  std::optional<GroupTable> table_;
  std::vector<std::int64_t> first_rows_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
};

}  // namespace codims
