// The table program `over` adds one window function, as a last column, to rows that are sorted by
// partition and order. Its expressions are the partition's keys, one key for each of Plan::order,
// and the arguments. Its options are:
//   function, overload   the name, and for an aggregate which one of that name
//   partition_keys       how many there are
//   n                    the count that lag, lead, ntile or nth_value takes
//   from, to             the frame's distances from the row, in `rows` or else in the key's values
#include <algorithm>
#include <cmath>

#include "operators/functions/accumulator.hpp"
#include "operators/functions/families.hpp"
#include "operators/functions/frames.hpp"
#include "operators/functions/order.hpp"
#include "operators/functions/rowwise.hpp"
#include "operators/merge.hpp"
#include "operators/staged_split.hpp"

namespace codims::functions {
namespace {

constexpr std::size_t window_stage_rows = 16 * batch_rows;

using Frames = CountedVector<Frame>;

// For each row, the run of rows around it that have its keys.
Frames runs_of(std::span<const Column> keys, std::size_t rows) {
  CountedVector<std::uint8_t> starts(rows + 1);
  starts[rows] = 1;
  for (const Column& key : keys) {
    visit_kind(key.type().kind(), [&]<class T>(std::type_identity<T>) {
      const std::span<const T> values = key.values<T>();
      for (std::size_t row = 1; row < rows; ++row) {
        const bool is_null = key.is_null(row);
        if (is_null != key.is_null(row - 1) || (!is_null && !same(values[row], values[row - 1])))
          starts[row] = 1;
      }
    });
  }
  Frames runs;
  runs.reserve(rows);
  for (Row end = 1; end <= rows; ++end) {
    if (starts[end] != 0) runs.resize(end, {static_cast<Row>(runs.size()), end});
  }
  return runs;
}

// Whole partitions, with the values of the node's expressions.
class Partitions {
 public:
  Partitions(const Plan& node, Batch values)
      : node_(node),
        options_(node.call.options),
        values_(std::move(values)),
        partition_keys_(static_cast<std::size_t>(options_["partition_keys"].integer())),
        keys_(partition_keys_ + node.order.size()),
        partitions_(runs_of(std::span(values_.columns).first(partition_keys_), values_.rows)),
        peers_(runs_of(std::span(values_.columns).first(keys_), values_.rows)) {}

  Column compute(Runtime& runtime) const {
    const std::string& function = options_["function"].text();
    if (options_.has("overload")) return aggregate(runtime);
    if (values_.columns.size() == keys_) return position(function);
    const Integer n = std::min<Integer>(options_["n"].integer(), no_row);
    if (function == "lag" || function == "lead") {
      return pick(partitions_,
                  [step = function == "lag" ? -n : n](Row row, Frame) { return row + step; });
    }
    return pick(frames(), [n, last = function == "last_value"](Row, Frame frame) {
      return last ? Integer{frame.end} - 1 : frame.begin + n - 1;
    });
  }

 private:
  template <class Function>
  Column each_row(Function function) const {
    using T = decltype(function(0, 0, Frame{}));
    Column column(kind_of<T>(), values_.rows);
    const std::span<T> out = column.writable<T>();
    for (Row row = 0; row < values_.rows; ++row) {
      const Frame all = partitions_[row];
      out[row] = function(row - all.begin, all.size(),
                          Frame{peers_[row].begin - all.begin, peers_[row].end - all.begin});
    }
    return column;
  }

  // Each function gets the row and its peers counted from the start of a partition of `size` rows.
  Column position(const std::string& function) const {
    if (function == "row_number")
      return each_row([](Integer row, Integer, Frame) { return row + 1; });
    if (function == "rank")
      return each_row([](Integer, Integer, Frame peers) { return Integer{peers.begin} + 1; });
    if (function == "dense_rank") {
      return each_row([rank = Integer{0}](Integer row, Integer, Frame peers) mutable {
        return rank = row == 0 ? 1 : rank + (row == peers.begin ? 1 : 0);
      });
    }
    if (function == "percent_rank") {
      return each_row([](Integer, Integer size, Frame peers) {
        return peers.begin / static_cast<double>(std::max<Integer>(size - 1, 1));
      });
    }
    if (function == "cume_dist") {
      return each_row(
          [](Integer, Integer size, Frame peers) { return peers.end / static_cast<double>(size); });
    }
    return each_row([n = options_["n"].integer()](Integer row, Integer size, Frame) {
      const Integer small = size / n;
      const Integer in_large_tiles = size % n * (small + 1);
      return 1 +
             (row < in_large_tiles ? row / (small + 1) : size % n + (row - in_large_tiles) / small);
    });
  }

  // The first argument in another row, or the second in this one if the other is out of bounds.
  template <class Choose>
  Column pick(const Frames& bounds, Choose choose) const {
    std::vector<Row> sources(values_.rows, no_row);
    std::vector<Row> outside;
    for (Row row = 0; row < values_.rows; ++row) {
      const Integer source = choose(row, bounds[row]);
      if (source >= bounds[row].begin && source < bounds[row].end) {
        sources[row] = static_cast<Row>(source);
      } else {
        outside.push_back(row);
      }
    }
    Column picked = values_[keys_].take_or_null(sources);
    if (values_.columns.size() > keys_ + 1)
      picked.scatter(outside, values_[keys_ + 1].take(outside));
    return picked;
  }

  Column aggregate(Runtime& runtime) const {
    const auto keys = static_cast<std::ptrdiff_t>(keys_);
    const Expr call{.kind = Expr::Kind::call,
                    .type = node_.columns.back().type,
                    .call = {.program = options_["function"].text(),
                             .overload = static_cast<std::uint32_t>(options_["overload"].integer()),
                             .result = {node_.columns.back()}},
                    .arguments = {node_.expressions.begin() + keys, node_.expressions.end()},
                    .range = node_.range};
    return aggregate_frames(call,
                            {{values_.columns.begin() + keys, values_.columns.end()}, values_.rows},
                            frames(), runtime);
  }

  Frames frames() const {
    const double from = options_["from"].real();
    const double to = options_["to"].real();
    const bool counts_rows = options_["rows"].boolean();
    const auto measures = [&](double offset) {
      return !counts_rows && offset != 0 && std::isfinite(offset);
    };
    const CountedVector<long double> keys =
        measures(from) || measures(to) ? ascending_keys() : CountedVector<long double>();
    const bool keys_are_real = !keys.empty() && values_[partition_keys_].type() == Type::real;

    const auto edge = [&](Row row, double offset, bool is_end) {
      const Frame all = partitions_[row];
      if (counts_rows || std::isinf(offset))
        return static_cast<Row>(
            std::clamp<double>(row + offset + (is_end ? 1 : 0), all.begin, all.end));
      if (offset == 0 || std::isinf(keys[row])) return is_end ? peers_[row].end : peers_[row].begin;
      const long double bound =
          keys_are_real ? static_cast<double>(keys[row]) + offset : keys[row] + offset;
      const auto is_before = [&](long double key) { return is_end ? key <= bound : key < bound; };
      return static_cast<Row>(
          std::partition_point(keys.begin() + all.begin, keys.begin() + all.end, is_before) -
          keys.begin());
    };
    Frames frames(values_.rows);
    for (Row row = 0; row < values_.rows; ++row) {
      const Row begin = edge(row, from, false);
      frames[row] = {begin, std::max(begin, edge(row, to, true))};
    }
    return frames;
  }

  // The one key of the order, wide enough for any INTEGER. NULL and NaN are beyond every distance.
  CountedVector<long double> ascending_keys() const {
    const Column& column = values_[partition_keys_];
    const SortOrder order = node_.order.front();
    CountedVector<long double> keys(values_.rows);
    for (std::size_t row = 0; row < keys.size(); ++row) {
      if (column.is_null(row)) {
        keys[row] = order.nulls_first ? -HUGE_VALL : HUGE_VALL;
        continue;
      }
      long double key = column.type() == Type::real
                            ? column.values<double>()[row]
                            : static_cast<long double>(column.values<Integer>()[row]);
      if (std::isnan(key)) key = HUGE_VALL;
      keys[row] = order.descending ? -key : key;
    }
    return keys;
  }

  const Plan& node_;
  const Options& options_;
  Batch values_;
  std::size_t partition_keys_;
  std::size_t keys_;
  Frames partitions_;
  Frames peers_;
};

// Holds a few partitions at a time.
class Over {
 public:
  Over(const Plan& node, SplitPtr input, Runtime& runtime)
      : node_(node),
        runtime_(runtime),
        input_(std::move(input)),
        types_(types_of(node.inputs[0].schema())) {
    for (const Expr& expression : node.expressions)
      evaluators_.push_back(runtime.compile(expression, node.inputs[0].columns));
  }

  SplitPtr next_stage() {
    Batch rows = whole_partitions();
    if (rows.empty()) return nullptr;
    rows.columns.push_back(Partitions(node_, evaluate(rows, evaluators_.size())).compute(runtime_));
    return split_rows(std::move(rows));
  }

 private:
  Batch evaluate(const Batch& rows, std::size_t count) const {
    Batch values{{}, rows.rows};
    for (std::size_t i = 0; i < count; ++i) values.columns.push_back(evaluators_[i](rows));
    return values;
  }

  Batch whole_partitions() {
    const auto keys = static_cast<std::size_t>(node_.call.options["partition_keys"].integer());
    for (;;) {
      // As much again as is held, so that one long partition is not copied over and over.
      std::vector<Batch> parts = input_.next_rows(std::max(window_stage_rows, held_.rows));
      if (parts.empty()) return std::exchange(held_, {});
      if (!held_.empty()) parts.insert(parts.begin(), std::exchange(held_, {}));
      const Batch rows = Batch::concatenate(types_, parts);
      parts.clear();
      if (rows.rows > no_row / 2)
        throw Error(ErrorKind::resource, "a window's partition may have 2 billion rows");
      const Frame last = runs_of(evaluate(rows, keys).columns, rows.rows).back();
      held_ = rows.slice(last.begin, last.size());
      if (last.begin > 0) return rows.slice(0, last.begin);
    }
  }

  const Plan& node_;
  Runtime& runtime_;
  Merge input_;
  std::vector<Type> types_;
  std::vector<Evaluator> evaluators_;
  Batch held_;  // the start of a partition
};

}  // namespace

void add_window(Registry& registry) {
  TableProgram over;
  over.name = "over";
  over.traits = {
      .division = Division::whole,
      .summary = "What plans call a window function, which is written f(...) OVER (...).",
      .site = Site::client};
  over.bind = [](Plan&, Planner&) {
    throw Error(ErrorKind::query, "OVER is no relation", "write SELECT f(...) OVER (ORDER BY ...)");
  };
  over.open = [](const Plan& node, std::vector<SplitPtr> inputs, Runtime& runtime) {
    return split_stages([state = std::make_shared<Over>(node, std::move(inputs.at(0)), runtime)] {
      return state->next_stage();
    });
  };
  registry.add(std::move(over));
}

}  // namespace codims::functions
