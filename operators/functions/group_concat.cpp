#include <algorithm>
#include <codims/text.hpp>
#include <codims/wire.hpp>

#include "operators/functions/accumulator.hpp"
#include "operators/functions/families.hpp"
#include "operators/functions/order.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

// Rows arrive in no fixed order, so the values are sorted to give the same text in every run. The
// state of a group is its values, encoded in a TEXT column.
class GroupConcat final : public Accumulator {
 public:
  GroupConcat(Type::Kind kind, std::string separator)
      : kind_(kind), separator_(std::move(separator)) {}

  void grow(std::size_t group_count) override { values_.resize(group_count); }

  void add(std::span<const Row> groups, const Batch& arguments) override {
    for (std::size_t row = 0; row < groups.size(); ++row)
      values_[groups[row]].push_back(arguments[0].get(row));
  }

  void merge(std::span<const Row> groups, const Batch& states) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      WireReader wire(states[0].values<Text>()[row]);
      for (auto count = wire.read<std::uint64_t>(); count > 0; --count)
        values_[groups[row]].push_back(wire.read<Value>());
    }
  }

  Batch states() override {
    ColumnBuilder states(Type::text);
    for (const std::vector<Value>& values : values_) {
      WireWriter wire;
      wire.field(std::uint64_t{values.size()});
      for (const Value& value : values) wire.field(value);
      states.append(wire.take());
    }
    return batch_of_one(states.finish());
  }

  Batch results() override {
    ColumnBuilder results(Type::text);
    for (std::vector<Value>& values : values_) {
      std::sort(values.begin(), values.end(),
                [this](const Value& a, const Value& b) { return in_order(a, b); });
      std::string text;
      for (const Value& value : values)
        text.append(&value == values.data() ? "" : separator_).append(value.to_string());
      results.append(values.empty() ? Value() : Value(std::move(text)));
    }
    return batch_of_one(results.finish());
  }

 private:
  bool in_order(const Value& a, const Value& b) const {
    if (kind_ == Type::integer) return a.integer() < b.integer();
    return kind_ == Type::real ? before(a.real(), b.real()) : a.text() < b.text();
  }

  Type::Kind kind_;
  std::string separator_;
  std::vector<std::vector<Value>> values_;
};

std::unique_ptr<Accumulator> make_group_concat(const Expr& call) {
  const Type::Kind kind = call.arguments[0].type.kind();
  if (call.arguments.size() == 1) return std::make_unique<GroupConcat>(kind, ",");
  const Expr& separator = call.arguments[1];
  if (separator.value.is_null())
    throw Error(ErrorKind::query, "the separator must be constant text", {}, separator.range);
  return std::make_unique<GroupConcat>(kind, separator.value.text());
}

}  // namespace

void add_group_concat(Registry& registry) {
  const Signature signature{
      {"group_concat", "string_agg"},
      {"x", "separator"},
      "The values in ascending order as one text, with commas or the separator between.",
      50};
  for (const Type::Kind kind : {Type::text, Type::integer, Type::real}) {
    add_aggregate(registry, signature, {kind}, Type::text, make_group_concat);
    add_aggregate(registry, signature, {kind, Type::text}, Type::text, make_group_concat);
  }
}

}  // namespace codims::functions
