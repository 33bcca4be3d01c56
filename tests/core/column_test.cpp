#include <doctest/doctest.h>

#include <codims/batch.hpp>
#include <random>

namespace codims {
namespace {

Column text_column(const std::vector<Value>& values) {
  ColumnBuilder builder(Type::text);
  for (const Value& value : values) builder.append(value);
  return builder.finish();
}

std::vector<Value> values_of(const Column& column) {
  std::vector<Value> values(column.size());
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = column.get(row);
  return values;
}

}  // namespace

TEST_CASE("text and NULLs survive any series of slices, takes and concatenations") {
  std::mt19937 random(2);
  std::vector<Value> expected{Value()};
  Column column = text_column(expected);
  for (int round = 0; round < 300; ++round) {
    const Value added = "text too long to be stored inline " + std::to_string(round);
    column = Column::concatenate(Type::text, std::vector{column, text_column({added, added})});
    expected.insert(expected.end(), 2, added);

    std::vector<Row> rows(2 + random() % 20);
    std::vector<Value> taken;
    for (Row& row : rows) {
      row = random() % 8 == 0 ? no_row : static_cast<Row>(random() % expected.size());
      taken.push_back(row == no_row ? Value() : expected[row]);
    }
    column = column.take_or_null(rows).slice(1, rows.size() - 1);
    expected.assign(taken.begin() + 1, taken.end());
    REQUIRE(values_of(column) == expected);
  }
}

TEST_CASE("scatter overwrites NULLs") {
  Column column = Column::repeat(Type::text, {}, 3);
  column.scatter(std::vector<Row>{2, 0}, text_column({"c", "a"}));
  CHECK(values_of(column) == std::vector<Value>{"a", Value(), "c"});
}

}  // namespace codims
