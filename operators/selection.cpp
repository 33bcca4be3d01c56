#include "operators/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace codims {

Selection Selection::all(std::size_t count) {
  return where(count, [](std::size_t) { return true; });
}

Selection Selection::true_rows(const Column& condition) {
  const bool* values = condition.values<bool>().data();
  if (condition.nulls().empty()) {
    return where(condition.size(), [values](std::size_t row) { return values[row]; });
  }
  const bool* nulls = condition.nulls().data();
  return where(condition.size(), [=](std::size_t row) { return !nulls[row] && values[row]; });
}

Selection Selection::complete_rows(const Batch& batch) {
  const Buffer<bool> missing(batch.rows);
  std::fill(missing.begin(), missing.end(), false);
  for (const Column& column : batch.columns) {
    const std::span<const bool> nulls = column.nulls();
    std::transform(nulls.begin(), nulls.end(), missing.begin(), missing.begin(), std::bit_or<>());
  }
  return where(batch.rows, [flags = missing.data()](std::size_t row) { return !flags[row]; });
}

Selection Selection::subset(std::span<const Row> positions) const {
  Selection part;
  part.rows_ = Buffer<Row>(positions.size());
  part.size_ = positions.size();
  std::transform(positions.begin(), positions.end(), part.rows_.begin(),
                 [rows = rows_.data()](Row position) { return rows[position]; });
  return part;
}

bool may_hold_nulls(const Batch& batch) {
  return std::any_of(batch.columns.begin(), batch.columns.end(),
                     [](const Column& column) { return !column.nulls().empty(); });
}

std::size_t position_of(ColumnId column, Layout layout) {
  // A table's ids are consecutive, which spares one of 100,000 columns a search for each.
  const std::size_t guess = layout.empty() ? 0 : column - layout[0].id;
  if (guess < layout.size() && layout[guess].id == column) return guess;
  for (std::size_t position = 0; position < layout.size(); ++position) {
    if (layout[position].id == column) return position;
  }
  throw Error(ErrorKind::internal,
              fmt::format("the plan reads column #{} where it does not exist", column));
}

Positions positions_of(Layout columns, Layout layout) {
  Positions positions;
  for (const PlanColumn& column : columns) positions.push_back(position_of(column.id, layout));
  return positions;
}

Positions positions_read(const Expr& expression, Layout layout) {
  Positions positions;
  for (const ColumnId id : expression.columns_read()) positions.push_back(position_of(id, layout));
  return positions;
}

Batch take_columns(const Batch& batch, const Positions& positions, std::span<const Row> rows) {
  Batch taken{std::vector<Column>(batch.columns.size()), rows.size()};
  for (const std::size_t position : positions) taken.columns[position] = batch[position].take(rows);
  return taken;
}

Batch pick_columns(const Batch& batch, const Positions& positions) {
  Batch picked{{}, batch.rows};
  picked.columns.reserve(positions.size());
  for (const std::size_t position : positions) picked.columns.push_back(batch[position]);
  return picked;
}

Batch concatenate_alike(std::span<const Batch> parts) {
  const auto some =
      std::find_if(parts.begin(), parts.end(), [](const Batch& part) { return !part.empty(); });
  if (some == parts.end()) return {};
  std::vector<Type> types;
  for (const Column& column : some->columns) types.push_back(column.type());
  return Batch::concatenate(types, parts);
}

}  // namespace codims
