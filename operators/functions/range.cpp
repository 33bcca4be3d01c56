#include <algorithm>
#include <utility>

#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

constexpr std::uint64_t rows_per_task = 16 * batch_rows;

// Unsigned, so that stepping past the last value wraps instead of overflowing.
struct Sequence {
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 0;

  Sequence take(std::uint64_t most) {
    const Sequence head{first, step, std::min(most, count)};
    first += head.count * step;
    count -= head.count;
    return head;
  }
};

Sequence sequence_of(const Options& options) {
  if (!options.has("start") && !options.has("stop")) {
    throw Error(ErrorKind::query, "range needs the number at which to stop",
                "write range(stop) or range(start, stop, step)");
  }
  // A lone number is the stop, although by position it fills the first option.
  const Integer stop = options[options.has("stop") ? "stop" : "start"].integer();
  const Integer start =
      options.has("start") && options.has("stop") ? options["start"].integer() : 0;
  const Integer step = options.has("step") ? options["step"].integer() : 1;
  if (step == 0) throw Error(ErrorKind::query, "the step of range must not be zero");

  Sequence sequence{static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(step)};
  const std::uint64_t distance = static_cast<std::uint64_t>(stop) - sequence.first;
  if (step > 0 && start < stop) sequence.count = (distance - 1) / sequence.step + 1;
  if (step < 0 && start > stop) sequence.count = (-distance - 1) / -sequence.step + 1;
  return sequence;
}

CODIMS_VECTOR_LOOP void fill(std::span<Integer> out, Sequence sequence) noexcept {
  for (Integer& value : out) {
    value = static_cast<Integer>(sequence.first);
    sequence.first += sequence.step;
  }
}

class RangeTask final : public Operator {
 public:
  explicit RangeTask(Sequence rest) : rest_(rest) {}

  bool next(Batch& out) override {
    if (rest_.count == 0) return false;
    const Sequence part = rest_.take(batch_rows);
    Column column(Type::integer, part.count);
    fill(column.writable<Integer>(), part);
    out = {{std::move(column)}, part.count};
    return true;
  }

 private:
  Sequence rest_;
};

class RangeSplit final : public Split {
 public:
  explicit RangeSplit(Sequence rest) : rest_(rest) {}

  bool next_wave() override { return !std::exchange(started_, true); }
  OperatorPtr next_task() override {
    if (rest_.count == 0) return nullptr;
    return std::make_unique<RangeTask>(rest_.take(rows_per_task));
  }

 private:
  Sequence rest_;
  bool started_ = false;
};

}  // namespace

void add_range(Registry& registry) {
  TableProgram range;
  range.name = "range";
  range.options = {{"start", Type::integer}, {"stop", Type::integer}, {"step", Type::integer}};
  range.traits.cost_per_row_ns = 0.2;
  range.traits.site = Site::any_node;
  range.traits.summary =
      "The integers i from start up to, but without, stop. range(n) counts from 0 to n - 1.";
  range.bind = [](Plan& node, Planner& planner) {
    node.columns = {planner.new_column({"i", Type::integer, "range"})};
    node.estimated_rows = static_cast<double>(sequence_of(node.call.options).count);
  };
  range.open = [](const Plan& node, const std::vector<SplitPtr>&, Runtime&) -> SplitPtr {
    return std::make_unique<RangeSplit>(sequence_of(node.call.options));
  };
  TableProgram series = range;
  registry.add(std::move(range));

  series.name = "generate_series";
  series.options[0].need = series.options[1].need = Option::required;
  series.traits.summary = "The integers `value` from start up to and with stop.";
  series.bind = [](Plan& node, Planner& planner) {
    Options options = node.call.options;
    const Integer last_step = options.has("step") && options["step"].integer() < 0 ? -1 : 1;
    Integer stop = 0;
    if (__builtin_add_overflow(options["stop"].integer(), last_step, &stop)) throw_overflow();
    options.set("stop", stop);
    node = planner.bind_table("range", std::move(options));
    node.columns.front().name = "value";
    node.columns.front().alias = "generate_series";
  };
  registry.add(std::move(series));
}

}  // namespace codims::functions
