#include <algorithm>
#include <cstring>
#include <numeric>

#include "operators/functions/accumulator.hpp"
#include "operators/functions/families.hpp"
#include "operators/functions/order.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

constexpr std::size_t values_between_checks = 1 << 20;

// Interpolates between the two nearest values, and reorders them all.
double quantile_of(std::span<double> values, double fraction) {
  const auto in_order = [](double a, double b) { return before(a, b); };
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto low = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), low, values.end(), in_order);
  const double weight = position - std::floor(position);
  if (weight == 0) return *low;
  const double high = *std::min_element(low + 1, values.end(), in_order);
  return high == *low ? high : (1 - weight) * *low + weight * high;
}

// Keeps every value. The state of a group is the bytes of its values, in a TEXT column.
class Quantile final : public Accumulator {
 public:
  Quantile(double fraction, const Runtime& runtime) : fraction_(fraction), runtime_(runtime) {}

  void grow(std::size_t group_count) override { group_count_ = group_count; }

  void add(std::span<const Row> groups, const Batch& arguments) override {
    const auto values = arguments[0].values<double>();
    groups_.insert(groups_.end(), groups.begin(), groups.end());
    values_.insert(values_.end(), values.begin(), values.end());
  }

  void merge(std::span<const Row> groups, const Batch& states) override {
    const auto packed = states[0].values<Text>();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const std::size_t first = values_.size();
      const std::size_t count = packed[row].size() / sizeof(double);
      if (count == 0) continue;
      groups_.resize(first + count, groups[row]);
      values_.resize(first + count);
      std::memcpy(&values_[first], packed[row].data(), count * sizeof(double));
    }
  }

  Batch states() override {
    Column column(Type::text, group_count_);
    const auto out = column.writable<Text>();
    column.retain(for_each_group([&](std::size_t group, std::span<double> values) {
      out[group] = {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
    }));
    return batch_of_one(std::move(column));
  }

  Batch results() override {
    Column column(Type::real, group_count_);
    const auto out = column.writable<double>();
    for_each_group([&](std::size_t group, std::span<double> values) {
      out[group] = values.empty() ? 0 : quantile_of(values, fraction_);
      if (values.empty()) column.writable_nulls()[group] = true;
    });
    return batch_of_one(std::move(column));
  }

 private:
  // Sorts the values by group, and returns the storage that the visited spans lie in.
  template <class Visitor>
  std::shared_ptr<std::byte> for_each_group(const Visitor& visit) {
    CountedVector<std::size_t> ends(group_count_);
    for (const Row group : groups_) ++ends[group];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
    const Buffer<double> sorted(values_.size());
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (i % values_between_checks == 0) runtime_.check_cancelled();
      sorted[ends[groups_[i]]++] = values_[i];
    }
    groups_ = CountedVector<Row>();
    values_ = CountedVector<double>();
    for (std::size_t group = 0, begin = 0; group < group_count_; begin = ends[group++]) {
      if (begin / values_between_checks != ends[group] / values_between_checks) {
        runtime_.check_cancelled();
      }
      visit(group, sorted.span().subspan(begin, ends[group] - begin));
    }
    return sorted.owner();
  }

  double fraction_;
  const Runtime& runtime_;
  std::size_t group_count_ = 0;
  CountedVector<Row> groups_;
  CountedVector<double> values_;
};

std::unique_ptr<Accumulator> make_quantile(const Expr& call, Runtime& runtime) {
  const Expr& argument = call.arguments[1];
  const Value& fraction = argument.value;
  if (fraction.is_null() || !(fraction.real() >= 0 && fraction.real() <= 1)) {
    throw Error(ErrorKind::query, "the fraction of a quantile must be a constant from 0 to 1",
                "quantile(x, 0.95) is the 95th percentile", argument.range);
  }
  return std::make_unique<Quantile>(fraction.real(), runtime);
}

}  // namespace

void add_quantiles(Registry& registry) {
  AggregateProgram median;
  median.result = {{"median", Type::real}};
  median.create = [](const Expr&, Runtime& runtime) {
    return std::make_unique<Quantile>(0.5, runtime);
  };
  declare(registry, {{"median"}, {"x"}, "The middle value, or the mean of the middle two.", 20},
          {Type::real}, std::move(median));
  AggregateProgram quantile;
  quantile.result = {{"quantile", Type::real}};
  quantile.create = make_quantile;
  declare(registry,
          {{"quantile", "quantile_cont"},
           {"x", "fraction"},
           "The value at that fraction of the sorted values, interpolated linearly.",
           20},
          {Type::real, Type::real}, std::move(quantile));
}

}  // namespace codims::functions
