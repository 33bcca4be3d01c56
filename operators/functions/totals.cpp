#include <array>
#include <bit>

#include "operators/functions/accumulator.hpp"
#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

// Aggregates whose state is a few numbers.
namespace codims::functions {
namespace {

struct Count {
  Integer count = 0;

  void add() { ++count; }
  void merge(const Count& other) { count += other.count; }
};

template <class T>
struct Sum {
  T sum = {};
  Integer count = 0;

  void add(T value) { merge({value, 1}); }
  void merge(const Sum& other) {
    sum = sum + other.sum;
    count += other.count;
  }
};

// The true sum is sum + wraps * 2^64, so whether it overflows does not depend on the order of rows.
template <>
struct Sum<Integer> {
  Integer sum = 0;
  Integer count = 0;
  Integer wraps = 0;

  void add(Integer value) { merge({value, 1, 0}); }
  void merge(const Sum& other) {
    if (__builtin_add_overflow(sum, other.sum, &sum)) [[unlikely]] {
      wraps += other.sum < 0 ? -1 : 1;
    }
    wraps += other.wraps;
    count += other.count;
  }
};

// Welford's update and Chan's merge, which keep their accuracy when the mean dwarfs the spread.
struct Spread {
  double count = 0;
  double mean = 0;
  double squares = 0;  // of the deviations from the mean

  void add(double value) {
    const double deviation = value - mean;
    count += 1;
    mean += deviation * (1 / count);
    squares += deviation * (value - mean);
  }
  void merge(const Spread& other) {
    if (other.count == 0) return;
    const double deviation = other.mean - mean;
    const double share = other.count / (count + other.count);
    squares += other.squares + deviation * count * share * deviation;
    mean += deviation * share;
    count += other.count;
  }
};

struct JointSpread {
  Spread y;
  Spread x;
  double products = 0;  // of the deviations from the two means

  void add(double y_value, double x_value) { merge({{1, y_value}, {1, x_value}}); }
  void merge(const JointSpread& other) {
    if (other.x.count == 0) return;
    const double weight = x.count * other.x.count / (x.count + other.x.count);
    products += other.products + (other.x.mean - x.mean) * weight * (other.y.mean - y.mean);
    y.merge(other.y);
    x.merge(other.x);
  }
};

// Each word of a state travels as one INTEGER column, bit for bit.
template <class State, class... In>
class Totals : public Accumulator {
 public:
  void grow(std::size_t group_count) final { states_.resize(group_count); }

  void add(std::span<const Row> groups, const Batch& arguments) final {
    add_columns(groups, arguments, std::index_sequence_for<In...>{});
  }

  void merge(std::span<const Row> groups, const Batch& states) final {
    std::array<const Integer*, width> columns{};
    for (std::size_t word = 0; word < width; ++word) {
      columns[word] = states[word].values<Integer>().data();
    }
    for (std::size_t row = 0; row < groups.size(); ++row) {
      Words words{};
      for (std::size_t word = 0; word < width; ++word) words[word] = columns[word][row];
      states_[groups[row]].merge(std::bit_cast<State>(words));
    }
  }

  Batch states() final {
    Batch batch{.rows = states_.size()};
    for (std::size_t word = 0; word < width; ++word) {
      batch.columns.push_back(
          map_states([word](const State& state) { return std::bit_cast<Words>(state)[word]; }));
    }
    return batch;
  }

 protected:
  template <class Function>
  Column map_states(const Function& function) const {
    return map_values(function, Batch{.rows = states_.size()}, states_.data());
  }

 private:
  static constexpr std::size_t width = sizeof(State) / sizeof(Integer);
  using Words = std::array<Integer, width>;

  template <std::size_t... I>
  void add_columns(std::span<const Row> groups, [[maybe_unused]] const Batch& arguments,
                   std::index_sequence<I...> /*positions*/) {
    add_values(groups, arguments[I].template values<In>().data()...);
  }

  void add_values(std::span<const Row> groups, const In*... values) {
    if (states_.size() == 1) {
      State in_registers = states_[0];
      for (std::size_t row = 0; row < groups.size(); ++row) in_registers.add(values[row]...);
      states_[0] = in_registers;
      return;
    }
    State* states = states_.data();
    for (std::size_t row = 0; row < groups.size(); ++row) states[groups[row]].add(values[row]...);
  }

  CountedVector<State> states_;
};

template <class Result, class State, class... In>
class TotalsWithResult final : public Totals<State, In...> {
 public:
  Batch results() override { return batch_of_one(this->map_states(Result{})); }
};

template <class State, class... In, class Result>
void add_total(Registry& registry, const Signature& signature, Kinds kinds, Result result) {
  using Element = typename ElementOf<decltype(result(State{}))>::type;
  add_aggregate(registry, signature, kinds, kind_of<Element>(),
                [](const Expr&) -> std::unique_ptr<Accumulator> {
                  return std::make_unique<TotalsWithResult<Result, State, In...>>();
                });
}

double mean(const Sum<double>& state) { return state.sum / static_cast<double>(state.count); }
double mean(const Sum<Integer>& state) {
  return mean(Sum<double>{
      static_cast<double>(state.wraps) * 0x1p64 + static_cast<double>(state.sum), state.count});
}
Vec3 mean(const Sum<Vec3>& state) {
  const auto count = static_cast<double>(state.count);
  return {state.sum.x / count, state.sum.y / count, state.sum.z / count};
}

template <class T>
void add_sums(Registry& registry) {
  add_total<Sum<T>, T>(registry, {{"sum"}, {"x"}, "The sum. NULL if there are no values."},
                       {kind_of<T>()}, [](const Sum<T>& state) {
                         if constexpr (std::is_same_v<T, Integer>) {
                           if (state.wraps != 0) throw_overflow();
                         }
                         return state.count == 0 ? std::nullopt : std::optional(state.sum);
                       });
  add_total<Sum<T>, T>(registry, {{"avg", "mean"}, {"x"}, "The mean. NULL if there are no values."},
                       {kind_of<T>()}, [](const Sum<T>& state) {
                         return state.count == 0 ? std::nullopt : std::optional(mean(state));
                       });
}

template <bool OfSample, bool Root>
void add_spread(Registry& registry, std::initializer_list<const char*> names, const char* summary) {
  add_total<Spread, double>(registry, {names, {"x"}, summary, 4}, {Type::real},
                            [](const Spread& state) -> std::optional<double> {
                              const double freedom = OfSample ? state.count - 1 : state.count;
                              if (freedom <= 0) return std::nullopt;
                              const double variance = state.squares / freedom;
                              return Root ? std::sqrt(variance) : variance;
                            });
}

std::optional<double> ratio(double a, double b) {
  return b <= 0 ? std::nullopt : std::optional(a / b);
}

void add_relations(Registry& registry) {
  const auto add = [&](const char* name, const char* summary, auto result) {
    add_total<JointSpread, double, double>(registry, {{name}, {"y", "x"}, summary, 8},
                                           {Type::real, Type::real}, result);
  };
  add("covar_samp", "The covariance of a sample.",
      [](const JointSpread& s) { return ratio(s.products, s.x.count - 1); });
  add("covar_pop", "The covariance of a population.",
      [](const JointSpread& s) { return ratio(s.products, s.x.count); });
  add("corr", "Pearson's correlation. NULL if x or y is constant.", [](const JointSpread& s) {
    return ratio(s.products, std::sqrt(s.x.squares) * std::sqrt(s.y.squares));
  });
  add("regr_slope", "The slope of the least-squares line of y over x.",
      [](const JointSpread& s) { return ratio(s.products, s.x.squares); });
  add("regr_intercept", "Where the least-squares line of y over x meets x = 0.",
      [](const JointSpread& s) {
        return ratio(s.y.mean * s.x.squares - s.x.mean * s.products, s.x.squares);
      });
}

}  // namespace

void add_totals(Registry& registry) {
  const auto count = [](const Count& state) { return state.count; };
  add_total<Count>(registry, {{"count"}, {}, "The number of rows, written count(*)."}, {}, count);
  add_total<Count>(registry, {{"count"}, {"x"}, "The number of values that are not NULL."},
                   {Type::any}, count);
  add_sums<Integer>(registry);
  add_sums<double>(registry);
  add_sums<Vec3>(registry);
  add_total<Sum<double>, double>(
      registry, {{"total"}, {"x"}, "The sum as a REAL. Zero if there are no values."}, {Type::real},
      [](const Sum<double>& state) { return std::optional(state.sum); });
  add_relations(registry);
  add_spread<true, true>(registry, {"stddev", "stddev_samp"},
                         "The standard deviation of a sample.");
  add_spread<false, true>(registry, {"stddev_pop"}, "The standard deviation of a population.");
  add_spread<true, false>(registry, {"variance", "var_samp"}, "The variance of a sample.");
  add_spread<false, false>(registry, {"var_pop"}, "The variance of a population.");
}

}  // namespace codims::functions
