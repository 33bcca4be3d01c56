#include "wrappers/sinks/flat_columns.hpp"

#include <fmt/core.h>

#include <cmath>
#include <codims/error.hpp>

#include "wrappers/names.hpp"

namespace codims {
namespace {

Type plain_type(const Type& type) {
  if (type.kind() == Type::handle) return Type::text;
  return type.kind() == Type::any ? Type::integer : type;
}

Column described(const Column& handles) {
  ColumnBuilder texts(Type::text);
  for (std::size_t row = 0; row < handles.size(); ++row) {
    const Handle handle = handles.values<Handle>()[row];
    texts.append(handles.is_null(row) ? Value() : Value(handle.object->describe(handle.part)));
  }
  return texts.finish();
}

}  // namespace

Schema plain_schema(const Schema& schema) {
  Schema plain;
  for (const Field& field : schema) plain.push_back({field.name, plain_type(field.type)});
  make_names_distinct(plain);
  return plain;
}

Schema flat_schema(const Schema& schema) {
  Schema flat;
  for (const Field& field : schema) {
    if (field.type != Type::vec3) {
      flat.push_back({field.name, plain_type(field.type)});
      continue;
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      flat.push_back({component_name(field.name, axis), Type::real});
    }
  }
  make_names_distinct(flat);
  return flat;
}

Batch plain_batch(const Batch& rows) {
  Batch plain = rows;
  for (Column& column : plain.columns) {
    if (column.type().kind() == Type::handle) column = described(column);
    if (column.type() == Type::any) column = Column::repeat(Type::integer, {}, rows.rows);
  }
  return plain;
}

double exact_real(std::int64_t value) {
  constexpr std::int64_t largest_exact = std::int64_t{1} << 53;
  if (value >= -largest_exact && value <= largest_exact) return static_cast<double>(value);
  throw Error(ErrorKind::query,
              fmt::format("this format cannot hold both NULL and {} in one column", value),
              "replace NULL with coalesce(), or CAST the column to REAL");
}

double FlatColumn::real_at(std::size_t row) const {
  if (is_null(row)) return NAN;
  if (kind == Type::real) return at<double>(row);
  return exact_real(kind == Type::integer ? at<std::int64_t>(row) : at<bool>(row) ? 1 : 0);
}

std::vector<FlatColumn> flat_columns(const Batch& plain_rows) {
  std::vector<FlatColumn> flat;
  for (const Column& column : plain_rows.columns) {
    const Type::Kind kind = column.type().kind();
    const void* elements = visit_kind(kind, [&]<class T>(std::type_identity<T>) {
      return static_cast<const void*>(column.values<T>().data());
    });
    const bool* nulls = column.nulls().data();
    if (kind != Type::vec3) {
      flat.push_back({kind, elements, 1, nulls});
      continue;
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      flat.push_back({Type::real, static_cast<const double*>(elements) + axis, 3, nulls});
    }
  }
  return flat;
}

}  // namespace codims
