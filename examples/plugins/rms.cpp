// An aggregate:  SELECT probe, rms(u) FROM 'probes.csv' GROUP BY probe
#include <cmath>
#include <codims/plugin.hpp>

using namespace codims;

namespace {

// Each thread or node adds to an accumulator of its own, and their states are then merged.
class RootMeanSquare final : public Accumulator {
 public:
  void grow(std::size_t group_count) override {
    squares_.resize(group_count);
    counts_.resize(group_count);
  }

  void add(std::span<const Row> groups, const Batch& arguments) override {
    const std::span<const double> values = arguments[0].values<double>();
    for (std::size_t row = 0; row < groups.size(); ++row) {
      squares_[groups[row]] += values[row] * values[row];
      counts_[groups[row]] += 1;
    }
  }

  Batch states() override {
    return {{Column::of<double>(squares_), Column::of<std::int64_t>(counts_)}, counts_.size()};
  }

  void merge(std::span<const Row> groups, const Batch& states) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      squares_[groups[row]] += states[0].values<double>()[row];
      counts_[groups[row]] += states[1].values<std::int64_t>()[row];
    }
  }

  Batch results() override {
    ColumnBuilder roots(Type::real);
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      roots.append(counts_[i] == 0 ? Value() : Value(std::sqrt(squares_[i] / counts_[i])));
    }
    return {{roots.finish()}, counts_.size()};
  }

 private:
  std::vector<double> squares_;
  std::vector<std::int64_t> counts_;
};

}  // namespace

CODIMS_PLUGIN(rms, registry) {
  AggregateProgram rms{{.name = "rms",
                        .arguments = {{"x", Type::real}},
                        .traits = {.summary = "The root of the mean square."}}};
  rms.result = {{"rms", Type::real}};
  rms.create = [](const Expr&, Runtime&) { return std::make_unique<RootMeanSquare>(); };
  registry.add(rms);
}
