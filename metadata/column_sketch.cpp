#include "metadata/column_sketch.hpp"

#include <algorithm>
#include <bit>
#include <functional>

namespace codims::metadata {
namespace {

// The output function of SplitMix64.
std::uint64_t sketch_hash(std::int64_t value) {
  std::uint64_t word = static_cast<std::uint64_t>(value) + 0x9E3779B97F4A7C15;
  word = (word ^ word >> 30U) * 0xBF58476D1CE4E5B9;
  word = (word ^ word >> 27U) * 0x94D049BB133111EB;
  return word ^ word >> 31U;
}

std::uint64_t sketch_hash(bool value) { return sketch_hash(std::int64_t{value ? 1 : 0}); }

std::uint64_t sketch_hash(double value) {
  return sketch_hash(std::bit_cast<std::int64_t>(value + 0.0));  // -0 is 0
}

std::uint64_t sketch_hash(std::string_view text) { return std::hash<std::string_view>()(text); }

}  // namespace

template <class T>
void ColumnSketch::add(std::span<const T> values, std::span<const bool> nulls) {
  double low = low_;
  double high = high_;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!nulls.empty() && nulls[row]) continue;
    const std::uint64_t hash = sketch_hash(values[row]);
    const auto rank = static_cast<std::uint8_t>(std::countr_zero(hash | 1ULL << 63U) + 1);
    std::uint8_t& highest = ranks_[hash >> (64 - bucket_bits)];
    if (rank > highest) highest = rank;
    if constexpr (std::is_arithmetic_v<T>) {
      // In this order of arguments, NaN changes neither.
      low = std::min(low, static_cast<double>(values[row]));
      high = std::max(high, static_cast<double>(values[row]));
    }
  }
  low_ = low;
  high_ = high;
}

void ColumnSketch::add(const Column& column) {
  const std::span<const bool> nulls = column.nulls();
  rows_ += column.size();
  nulls_ += static_cast<std::size_t>(std::count(nulls.begin(), nulls.end(), true));
  switch (column.type().kind()) {
    case Type::boolean: return add(column.values<bool>(), nulls);
    case Type::integer: return add(column.values<std::int64_t>(), nulls);
    case Type::real: return add(column.values<double>(), nulls);
    default: return add(column.values<std::string_view>(), nulls);
  }
}

void ColumnSketch::merge(const ColumnSketch& other) {
  for (std::size_t i = 0; i < ranks_.size(); ++i) ranks_[i] = std::max(ranks_[i], other.ranks_[i]);
  rows_ += other.rows_;
  nulls_ += other.nulls_;
  low_ = std::min(low_, other.low_);
  high_ = std::max(high_, other.high_);
}

ColumnStatistics ColumnSketch::statistics() const {
  ColumnStatistics column{std::min(std::round(distinct()), static_cast<double>(rows_ - nulls_))};
  if (rows_ > 0) column.null_share = static_cast<double>(nulls_) / static_cast<double>(rows_);
  if (low_ <= high_) {
    column.low = low_;
    column.high = high_;
  }
  return column;
}

double ColumnSketch::distinct() const {
  const auto buckets = static_cast<double>(ranks_.size());
  double sum = 0;
  for (const std::uint8_t rank : ranks_) sum += std::ldexp(1.0, -rank);
  const double estimate = 0.7213 / (1 + 1.079 / buckets) * buckets * buckets / sum;
  // While many buckets are empty, their number says more.
  const auto empty = static_cast<double>(std::count(ranks_.begin(), ranks_.end(), 0));
  return estimate <= 2.5 * buckets && empty > 0 ? buckets * std::log(buckets / empty) : estimate;
}

}  // namespace codims::metadata
