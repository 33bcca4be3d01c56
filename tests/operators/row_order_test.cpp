#include "operators/row_order.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace codims {
namespace {

Column random_column(Type::Kind kind, std::size_t rows, std::mt19937& random) {
  const unsigned spread = 2 + random() % 30;
  const bool with_nulls = random() % 2 == 0;
  const auto small = [&] { return static_cast<int>(random() % spread) - 3; };
  ColumnBuilder builder(kind);
  for (std::size_t row = 0; row < rows; ++row) {
    if (with_nulls && random() % 5 == 0) {
      builder.append({});
    } else if (kind == Type::integer) {
      builder.append(small());
    } else if (kind == Type::real) {
      builder.append(random() % 9 == 0 ? NAN : small() * (random() % 2 == 0 ? 0.5 : -0.5));
    } else {
      builder.append((random() % 2 == 0 ? "a long shared start " : "") + std::to_string(small()));
    }
  }
  return builder.finish();
}

bool value_before(const Value& a, const Value& b) {
  if (a.type() == Type::text) return a.text() < b.text();
  return !std::isnan(a.real()) && (std::isnan(b.real()) || a.real() < b.real());
}

std::vector<Row> plainly_sorted(const Batch& keys, const std::vector<SortOrder>& order) {
  std::vector<Row> rows(keys.rows);
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.end(), [&](Row x, Row y) {
    for (std::size_t key = 0; key < order.size(); ++key) {
      const Value a = keys[key].get(x);
      const Value b = keys[key].get(y);
      if (a.is_null() != b.is_null()) return a.is_null() == order[key].nulls_first;
      if (a.is_null()) continue;
      if (value_before(a, b)) return !order[key].descending;
      if (value_before(b, a)) return order[key].descending;
    }
    return false;
  });
  return rows;
}

}  // namespace

TEST_CASE("the first rows of any keys are those of a plain stable sort") {
  std::mt19937 random(3);
  for (int round = 0; round < 150; ++round) {
    Batch keys{{}, random() % 200};
    std::vector<SortOrder> order(1 + random() % 3);
    for (SortOrder& key : order) {
      key = {random() % 2 == 0, random() % 2 == 0};
      const auto kind = static_cast<Type::Kind>(Type::integer + random() % 3);
      keys.columns.push_back(random_column(kind, keys.rows, random));
    }
    const std::size_t count = round % 3 == 0 ? SIZE_MAX : 1 + random() % (round % 2 == 0 ? 2 : 90);
    std::vector<Row> expected = plainly_sorted(keys, order);
    expected.resize(std::min(count, keys.rows));
    const Buffer<Row> rows = sorted_rows(keys, order, count);
    REQUIRE(std::vector(rows.begin(), rows.end()) == expected);
  }
}

TEST_CASE("a sort large enough to be shared among threads keeps ties in order") {
  const std::size_t count = 300'000;
  Column key(Type::integer, count);
  for (std::size_t row = 0; row < count; ++row) {
    key.writable<std::int64_t>()[row] = static_cast<std::int64_t>(row % 1000);
  }
  for (const std::size_t wanted : {count, count / 3, count * 2 / 3}) {
    const Buffer<Row> rows = sorted_rows({{key}, count}, std::vector<SortOrder>(1), wanted);
    std::size_t misplaced = 0;
    for (std::size_t i = 0; i < wanted; ++i) {
      misplaced += rows[i] != i % 300 * 1000 + i / 300 ? 1 : 0;
    }
    CHECK(misplaced == 0);
  }
}

}  // namespace codims
