#pragma once

#include <array>
#include <cmath>
#include <codims/column.hpp>

#include "metadata/statistics.hpp"

namespace codims::metadata {

// Sums up a column in one pass and a kilobyte. Distinct values are counted by HyperLogLog, with a
// standard error of 3%. The result is the same for any order and division of the rows.
class ColumnSketch {
 public:
  static bool takes(const Type& type) {
    return type.is_number() || type == Type::text || type == Type::boolean;
  }

  void add(const Column& column);
  void merge(const ColumnSketch& other);
  ColumnStatistics statistics() const;

  // Lists its fields for a WireWriter or a WireReader.
  template <class Wire, class Sketch>
  static void transfer(Wire& wire, Sketch& sketch) {
    for (auto& rank : sketch.ranks_) wire.field(rank);
    wire.field(sketch.rows_);
    wire.field(sketch.nulls_);
    wire.field(sketch.low_);
    wire.field(sketch.high_);
  }

 private:
  static constexpr unsigned bucket_bits = 10;

  template <class T>
  void add(std::span<const T> values, std::span<const bool> nulls);
  double distinct() const;

  // For the hashes of each bucket, the highest place of a first set bit.
  std::array<std::uint8_t, 1U << bucket_bits> ranks_ = {};
  std::size_t rows_ = 0;
  std::size_t nulls_ = 0;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

}  // namespace codims::metadata
