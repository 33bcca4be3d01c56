#pragma once

#include <codims/column.hpp>
#include <cstddef>
#include <span>
#include <vector>

namespace codims {

// A few columns of this many rows stay in a core's cache. Operators accept any size.
inline constexpr std::size_t batch_rows = 4096;

// Columns of equal length. The count of rows stands apart because a batch may have no columns.
struct Batch {
  std::vector<Column> columns;
  std::size_t rows = 0;

  bool empty() const { return rows == 0; }
  const Column& operator[](std::size_t column) const { return columns[column]; }

  Batch slice(std::size_t begin, std::size_t count) const;
  Batch take(std::span<const Row> selection) const;

  // Keeps the rows of an ascending selection.
  void select(std::span<const Row> selection);

  static Batch concatenate(std::span<const Type> types, std::span<const Batch> parts);
};

std::vector<Type> types_of(const Schema& schema);

// For small tables made a row at a time.
Batch batch_of(const Schema& schema, const std::vector<std::vector<Value>>& rows);

}  // namespace codims
