#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "operators/functions/accumulator.hpp"
#include "operators/functions/families.hpp"
#include "operators/functions/frames.hpp"
#include "operators/functions/order.hpp"
#include "operators/functions/rowwise.hpp"
#include "operators/row_order.hpp"

namespace codims::functions {
namespace {

constexpr std::size_t values_between_checks = 1 << 20;

// Interpolates between the two nearest of `count` values. `after(i)` is called after `nth(i)`.
template <class Nth, class After>
double interpolated_rank(std::size_t count, double fraction, Nth nth, After after) {
  const double position = fraction * static_cast<double>(count - 1);
  const double low = nth(static_cast<std::size_t>(position));
  const double weight = position - std::floor(position);
  if (weight == 0) return low;
  const double high = after(static_cast<std::size_t>(position));
  return high == low ? high : (1 - weight) * low + weight * high;
}

// Reorders the values.
double quantile_of(std::span<double> values, double fraction) {
  const auto in_order = [](double a, double b) { return before(a, b); };
  double* const end = values.data() + values.size();
  const auto nth = [&](std::size_t i) {
    std::nth_element(values.data(), &values[i], end, in_order);
    return values[i];
  };
  return interpolated_rank(values.size(), fraction, nth, [&](std::size_t i) {
    return *std::min_element(&values[i + 1], end, in_order);
  });
}

// The values of a frame that moves, as a Fenwick tree of counts over their ranks.
class RankedFrame {
 public:
  RankedFrame(const Column& column, const Runtime& runtime)
      : column_(column),
        by_rank_(
            sorted_rows({{column}, column.size()}, std::array{SortOrder{}}, SIZE_MAX, &runtime)),
        ranks_(column.size()),
        counts_(column.size() + 1) {
    for (Row rank = 0; rank < by_rank_.size(); ++rank) ranks_[by_rank_[rank]] = rank;
  }

  void move_to(Frame frame) {
    while (frame_.end < frame.end) change(frame_.end++, 1);
    while (frame_.begin > frame.begin) change(--frame_.begin, 1);
    while (frame_.begin < frame.begin) change(frame_.begin++, -1);
    while (frame_.end > frame.end) change(--frame_.end, -1);
  }

  std::size_t size() const { return static_cast<std::size_t>(size_); }

  double nth(std::size_t n) const {
    std::size_t rank = 0;
    for (std::size_t step = std::bit_floor(counts_.size()); step > 0; step /= 2) {
      if (rank + step >= counts_.size() || counts_[rank + step] > n) continue;
      rank += step;
      n -= counts_[rank];
    }
    return column_.values<double>()[by_rank_[rank]];
  }

 private:
  void change(Row row, int by) {
    if (column_.is_null(row)) return;
    size_ += by;
    for (std::size_t i = ranks_[row] + std::size_t{1}; i < counts_.size(); i += i & -i)
      counts_[i] += static_cast<Row>(by);
  }

  const Column& column_;
  Buffer<Row> by_rank_;
  Buffer<Row> ranks_;
  CountedVector<Row> counts_;
  Frame frame_{0, 0};
  std::int64_t size_ = 0;
};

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

double fraction_of(const Expr& call) {
  if (call.arguments.size() == 1) return 0.5;
  const Expr& argument = call.arguments[1];
  const Value& fraction = argument.value;
  if (fraction.is_null() || !(fraction.real() >= 0 && fraction.real() <= 1)) {
    throw Error(ErrorKind::query, "the fraction of a quantile must be a constant from 0 to 1",
                "quantile(x, 0.95) is the 95th percentile", argument.range);
  }
  return fraction.real();
}

std::unique_ptr<Accumulator> make_quantile(const Expr& call, Runtime& runtime) {
  return std::make_unique<Quantile>(fraction_of(call), runtime);
}

}  // namespace

bool is_quantile(const AggregateProgram& program) {
  const auto* make = program.create.target<decltype(&make_quantile)>();
  return make != nullptr && *make == make_quantile;
}

Column quantile_frames(const Expr& call, const Column& values, std::span<const Frame> frames,
                       const Runtime& runtime) {
  const double fraction = fraction_of(call);
  RankedFrame ranked(values, runtime);
  const auto nth = [&](std::size_t i) { return ranked.nth(i); };
  const auto after = [&](std::size_t i) { return ranked.nth(i + 1); };
  Column column(Type::real, frames.size());
  const auto out = column.writable<double>();
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (i % batch_rows == 0) runtime.check_cancelled();
    ranked.move_to(frames[i]);
    out[i] = ranked.size() == 0 ? 0 : interpolated_rank(ranked.size(), fraction, nth, after);
    if (ranked.size() == 0) column.writable_nulls()[i] = true;
  }
  return column;
}

void add_quantiles(Registry& registry) {
  AggregateProgram median;
  median.result = {{"median", Type::real}};
  median.create = make_quantile;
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
