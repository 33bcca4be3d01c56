#include "operators/functions/rowwise.hpp"

#include <algorithm>

namespace codims::functions {
namespace {

CODIMS_VECTOR_LOOP bool holds_nan(std::span<const double> values) noexcept {
  Integer found = 0;
  for (const double value : values) found |= std::isnan(value) ? -1 : 0;
  return found != 0;
}

bool is_nan_at(const Column& column, std::size_t row) {
  if (column.type() == Type::real) return std::isnan(column.values<double>()[row]);
  if (column.type() != Type::vec3) return false;
  const Vec3 vector = column.values<Vec3>()[row];
  return std::isnan(vector.x) || std::isnan(vector.y) || std::isnan(vector.z);
}

}  // namespace

void throw_overflow() {
  throw Error(ErrorKind::query, "integer overflow",
              "an INTEGER has 64 bits; use CAST(... AS REAL) for larger numbers");
}

void mark_undefined(Column& result, const Batch& arguments) {
  const auto values = result.values<double>();
  if (!holds_nan(values)) return;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row]) &&
        std::none_of(arguments.columns.begin(), arguments.columns.end(),
                     [row](const Column& argument) { return is_nan_at(argument, row); })) {
      result.writable_nulls()[row] = true;
    }
  }
}

}  // namespace codims::functions
