#pragma once

#include <codims/batch.hpp>
#include <codims/buffer.hpp>
#include <codims/plan.hpp>
#include <span>
#include <vector>

namespace codims {

// Row numbers in memory that is not cleared first, as they are made for every batch.
class Selection {
 public:
  Selection() = default;

  // The rows below `count` for which `keep` is true, found without a branch.
  template <class Keep>
  static Selection where(std::size_t count, Keep keep) {
    Selection selection;
    selection.rows_ = Buffer<Row>(count);
    Row* rows = selection.rows_.data();
    std::size_t size = 0;
    for (std::size_t row = 0; row < count; ++row) {
      rows[size] = static_cast<Row>(row);
      size += keep(row) ? 1 : 0;
    }
    selection.size_ = size;
    return selection;
  }

  static Selection all(std::size_t count);
  static Selection true_rows(const Column& condition);

  // The rows in which no column is NULL.
  static Selection complete_rows(const Batch& batch);

  // The rows of this selection at the given positions in it.
  Selection subset(std::span<const Row> positions) const;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Row operator[](std::size_t i) const { return rows_[i]; }
  operator std::span<const Row>() const {  // NOLINT(google-explicit-constructor)
    return {rows_.data(), size_};
  }

 private:
  Buffer<Row> rows_;
  std::size_t size_ = 0;
};

bool may_hold_nulls(const Batch& batch);

// Takes the types from the parts. Those with no rows may lack columns.
Batch concatenate_alike(std::span<const Batch> parts);

using Layout = std::span<const PlanColumn>;
using Positions = std::vector<std::size_t>;

std::size_t position_of(ColumnId column, Layout layout);
Positions positions_of(Layout columns, Layout layout);
Positions positions_read(const Expr& expression, Layout layout);

// The same columns in the same places, but only those at `positions` are filled.
Batch take_columns(const Batch& batch, const Positions& positions, std::span<const Row> rows);

// Just the columns at `positions`, in that order.
Batch pick_columns(const Batch& batch, const Positions& positions);

}  // namespace codims
