// Frames overlap, so their rows are not added one by one. Level k of a tree holds the aggregate's
// state for every 4^k rows, and a frame merges a few states of each level.
#include "operators/functions/frames.hpp"

#include <algorithm>
#include <codims/program_errors.hpp>
#include <codims/registry.hpp>

namespace codims::functions {
namespace {

constexpr Row fan_out = 4;
constexpr std::size_t frames_at_once = 1024;
constexpr std::size_t overlap_worth_ranking = 16;

class StateTree {
 public:
  StateTree(const Expr& call, const Batch& arguments, Runtime& runtime)
      : call_(call),
        program_(runtime.registry().aggregate(call.call)),
        runtime_(runtime),
        levels_{arguments} {}

  void add_level() {
    const auto count = static_cast<Row>(levels_.back().rows);
    const std::unique_ptr<Accumulator> parents = accumulator(count / fan_out);
    for (Row parent = 0; parent < count / fan_out; ++parent) {
      note(*parents, levels_.size() - 1, parent, {parent * fan_out, (parent + 1) * fan_out});
    }
    flush(*parents, levels_.size() - 1);
    levels_.push_back(parents->states());
  }

  std::size_t top_size() const { return levels_.back().rows; }

  Column results(std::vector<Frame> frames) {
    const std::unique_ptr<Accumulator> totals = accumulator(frames.size());
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      for (Row group = 0; group < frames.size(); ++group) {
        const Frame whole = frames[group];
        const Frame above{(whole.begin + fan_out - 1) / fan_out, whole.end / fan_out};
        if (level + 1 == levels_.size() || above.begin >= above.end) {
          note(*totals, level, group, whole);
          frames[group] = {0, 0};
        } else {
          note(*totals, level, group, {whole.begin, above.begin * fan_out});
          note(*totals, level, group, {above.end * fan_out, whole.end});
          frames[group] = above;
        }
      }
      flush(*totals, level);
    }
    Column column = totals->results().columns.at(0);
    check_result(column, call_.type, frames.size());
    return column;
  }

 private:
  std::unique_ptr<Accumulator> accumulator(std::size_t groups) const {
    std::unique_ptr<Accumulator> made = program_.create(call_, runtime_);
    made->grow(groups);
    return made;
  }

  bool is_skipped(Row row) const {
    const std::vector<Column>& arguments = levels_.front().columns;
    return !program_.traits.sees_nulls &&
           std::any_of(arguments.begin(), arguments.end(),
                       [row](const Column& column) { return column.is_null(row); });
  }

  void note(Accumulator& target, std::size_t level, Row group, Frame nodes) {
    for (Row node = nodes.begin; node < nodes.end; ++node) {
      if (level == 0 && is_skipped(node)) continue;
      groups_.push_back(group);
      nodes_.push_back(node);
      if (nodes_.size() == batch_rows) flush(target, level);
    }
  }

  void flush(Accumulator& target, std::size_t level) {
    if (nodes_.empty()) return;
    runtime_.check_cancelled();
    if (level == 0) {
      target.add(groups_, levels_[level].take(nodes_));
    } else {
      target.merge(groups_, levels_[level].take(nodes_));
    }
    groups_.clear();
    nodes_.clear();
  }

  const Expr& call_;
  const AggregateProgram& program_;
  Runtime& runtime_;
  std::vector<Batch> levels_;  // the arguments, and then states
  std::vector<Row> groups_;    // where each of `nodes_` is to be added
  std::vector<Row> nodes_;
};

}  // namespace

Column aggregate_frames(const Expr& call, const Batch& arguments, std::span<const Frame> frames,
                        Runtime& runtime) {
  std::vector<Frame> distinct;
  std::vector<Row> chosen;
  std::size_t work = 0;
  for (const Frame frame : frames) {
    if (distinct.empty() || distinct.back() != frame) work += distinct.emplace_back(frame).size();
    chosen.push_back(static_cast<Row>(distinct.size() - 1));
  }
  const AggregateProgram& program = runtime.registry().aggregate(call.call);
  return run_program(program, call.range, [&] {
    if (is_quantile(program) && work > overlap_worth_ranking * arguments.rows) {
      return quantile_frames(call, arguments[0], distinct, runtime).take(chosen);
    }
    StateTree tree(call, arguments, runtime);
    for (; work > arguments.rows * 2 * fan_out && tree.top_size() >= fan_out; work /= fan_out)
      tree.add_level();
    std::vector<Column> parts;
    for (auto first = distinct.begin(); first != distinct.end();) {
      const auto last = first + std::min<std::ptrdiff_t>(frames_at_once, distinct.end() - first);
      parts.push_back(tree.results({first, last}));
      first = last;
    }
    return Column::concatenate(call.type, parts).take(chosen);
  });
}

}  // namespace codims::functions
