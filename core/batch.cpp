#include <codims/batch.hpp>

namespace codims {

Batch Batch::slice(std::size_t begin, std::size_t count) const {
  Batch part{{}, count};
  part.columns.reserve(columns.size());
  for (const Column& column : columns) part.columns.push_back(column.slice(begin, count));
  return part;
}

Batch Batch::take(std::span<const Row> selection) const {
  Batch taken{{}, selection.size()};
  taken.columns.reserve(columns.size());
  for (const Column& column : columns) taken.columns.push_back(column.take(selection));
  return taken;
}

void Batch::select(std::span<const Row> selection) {
  if (selection.size() != rows) *this = take(selection);
}

Batch Batch::concatenate(std::span<const Type> types, std::span<const Batch> parts) {
  Batch whole;
  for (const Batch& part : parts) whole.rows += part.rows;
  std::vector<Column> pieces;
  for (std::size_t column = 0; column < types.size(); ++column) {
    pieces.clear();
    for (const Batch& part : parts) {
      if (!part.empty()) pieces.push_back(part[column]);
    }
    whole.columns.push_back(Column::concatenate(types[column], pieces));
  }
  return whole;
}

std::vector<Type> types_of(const Schema& schema) {
  std::vector<Type> types;
  types.reserve(schema.size());
  for (const Field& field : schema) types.push_back(field.type);
  return types;
}

Batch batch_of(const Schema& schema, const std::vector<std::vector<Value>>& rows) {
  Batch batch{{}, rows.size()};
  for (std::size_t column = 0; column < schema.size(); ++column) {
    ColumnBuilder builder(schema[column].type);
    for (const std::vector<Value>& row : rows) builder.append(row.at(column));
    batch.columns.push_back(builder.finish());
  }
  return batch;
}

}  // namespace codims
