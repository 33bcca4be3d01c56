// The eddy routes each batch of the streaming input through the join node's steps.
//
// Invariants:
// - A batch has a place for every column of every input. Those of an input are filled when its
//   join step is done, and a step is a candidate only once all that it reads is filled.
// - Every row meets every step exactly once, or is dropped by one.
// - The order of the output does not depend on the route. Filters keep order, pieces of a batch
//   finish one after another, and joins that multiply rows keep their planned order.
// - Neither do errors: a step that fails is tried again after the others, so it fails the query
//   only on rows that pass all that can be done without it.
#include <algorithm>
#include <utility>

#include "operators/lookup.hpp"
#include "operators/router.hpp"

namespace codims {
namespace {

struct Step {
  Positions reads;                 // of the probing side, for a join
  std::vector<std::size_t> after;  // the join steps that fill those
  Evaluator condition = {};
  std::unique_ptr<Lookup> lookup = {};
  std::size_t first_filled = 0;  // where a join's columns go
};

// What the tasks of one eddy share.
struct Routes {
  Routes(const Plan& plan, const Context& context);

  std::size_t width = 0;
  std::vector<Step> steps;
  Positions output;
  Router router;
  NodeProfile& profile;
  Runtime& runtime;
  bool adaptive;
};

Routes::Routes(const Plan& plan, const Context& context)
    : router(plan.steps),
      profile(context.profile.node(plan)),
      runtime(context.runtime),
      adaptive(context.adaptive) {
  std::vector<PlanColumn> layout = plan.inputs[0].columns;
  std::vector<std::size_t> filled_by(layout.size(), SIZE_MAX);
  for (const EddyStep& planned : plan.steps) {
    Step step;
    for (const std::uint32_t condition : planned.conditions) {
      for (const ColumnId id : plan.expressions[condition].columns_read()) {
        const bool indexed = planned.kind != EddyStep::Kind::filter &&
                             plan.inputs[planned.input].find_column(id) != nullptr;
        if (indexed) continue;
        step.reads.push_back(position_of(id, layout));
        if (const std::size_t join = filled_by[step.reads.back()]; join != SIZE_MAX) {
          step.after.push_back(join);
        }
      }
    }
    if (planned.kind == EddyStep::Kind::filter) {
      step.condition = compile(plan.expressions[planned.conditions[0]], layout, context);
    } else {
      step.lookup = Lookup::prepare(plan, planned, layout, context);
      step.first_filled = layout.size();
      const std::vector<PlanColumn>& added = plan.inputs[planned.input].columns;
      layout.insert(layout.end(), added.begin(), added.end());
      filled_by.resize(layout.size(), steps.size());
    }
    steps.push_back(std::move(step));
  }
  width = layout.size();
  output = positions_of(plan.columns, layout);
}

// A step that has failed is put off once another is done, as the rows may then be fewer.
enum class Progress : std::uint8_t { to_do, failed, put_off, done };

// Rows that have been through the same steps. Filters only narrow the selection, so a column is
// copied when something reads it and not before.
struct Piece {
  Batch batch;
  std::vector<Progress> progress;
  std::optional<Selection> selection = {};
  std::optional<std::size_t> trial = {};  // the step to take next, whatever its rank
  bool fresh = false;
  std::exception_ptr failure = {};  // of the first step that failed on just these rows

  // While a join is handing out this piece's partners:
  MatchCursor partners = {};
  std::size_t join = 0;
  std::size_t partner_count = 0;
  std::int64_t join_ns = 0;

  std::size_t rows() const { return selection ? selection->size() : batch.rows; }
  Batch read(const Positions& positions) const {
    return selection ? take_columns(batch, positions, *selection) : batch;
  }

  void finish(std::size_t step) {
    progress[step] = Progress::done;
    std::replace(progress.begin(), progress.end(), Progress::failed, Progress::put_off);
    failure = nullptr;
  }
};

class Eddy final : public Operator {
 public:
  Eddy(OperatorPtr input, Routes& routes) : input_(std::move(input)), routes_(routes) {}

  bool next(Batch& out) override {
    for (;;) {
      if (pieces_.empty()) {
        if (!input_->next(out)) return false;
        admit(std::move(out));
      }
      if (pieces_.back().partners) {
        continue_join();
      } else if (find_candidates(pieces_.back()); !candidates_.empty()) {
        take_step();
      } else if (pieces_.back().failure) {
        std::rethrow_exception(pieces_.back().failure);
      } else {
        out = pick_columns(pieces_.back().read(routes_.output), routes_.output);
        pieces_.pop_back();
        return true;
      }
    }
  }

 private:
  void admit(Batch batch) {
    batch.columns.resize(routes_.width);
    Piece piece{std::move(batch), std::vector(routes_.steps.size(), Progress::to_do)};
    piece.fresh = true;
    find_candidates(piece);
    const std::size_t rows = piece.rows();
    const auto trial =
        candidates_.size() > 1 ? routes_.router.explore(candidates_, rows) : std::nullopt;
    if (trial) {
      if (trial->rows < rows) {
        pieces_.push_back({piece.batch.slice(trial->rows, rows - trial->rows), piece.progress});
        piece.batch = piece.batch.slice(0, trial->rows);
      }
      piece.trial = trial->step;
    }
    pieces_.push_back(std::move(piece));
  }

  void find_candidates(const Piece& piece) {
    candidates_.clear();
    const auto done = [&](std::size_t step) { return piece.progress[step] == Progress::done; };
    std::optional<std::size_t> retry;
    bool multiplier_due = false;
    for (std::size_t i = 0; i < routes_.steps.size(); ++i) {
      const Step& step = routes_.steps[i];
      if (done(i)) continue;
      if (step.lookup && step.lookup->multiplies() && std::exchange(multiplier_due, true)) continue;
      if (!std::all_of(step.after.begin(), step.after.end(), done)) continue;
      if (piece.progress[i] == Progress::put_off && !retry) retry = i;
      if (piece.progress[i] != Progress::to_do) continue;
      candidates_.push_back(i);
      if (!routes_.adaptive) return;
    }
    if (candidates_.empty() && retry) candidates_.push_back(*retry);
  }

  void take_step() {
    Piece& piece = pieces_.back();
    std::size_t chosen = candidates_[0];
    if (piece.trial) {
      chosen = *std::exchange(piece.trial, std::nullopt);
    } else if (candidates_.size() > 1) {
      chosen = routes_.router.best(candidates_);
    }
    if (std::exchange(piece.fresh, false)) ++routes_.profile.steps[chosen].times_first;
    const Step& step = routes_.steps[chosen];
    const std::size_t rows = piece.rows();
    const std::int64_t start = now_ns();
    try {
      if (step.lookup) {
        piece.partners = step.lookup->probe(piece.read(step.reads));
      } else {
        const Selection kept = Selection::true_rows(step.condition(piece.read(step.reads)));
        if (kept.size() < rows)
          piece.selection = piece.selection ? piece.selection->subset(kept) : kept;
      }
      piece.finish(chosen);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      piece.progress[chosen] = Progress::failed;
      if (!piece.failure) piece.failure = std::current_exception();
    }
    if (piece.partners) {
      piece.join = chosen;
      piece.join_ns = now_ns() - start;
      return;
    }
    record(chosen, rows, piece.rows(), now_ns() - start);
    if (piece.rows() == 0) pieces_.pop_back();
  }

  void continue_join() {
    routes_.runtime.check_cancelled();
    Piece& piece = pieces_.back();
    const Step& step = routes_.steps[piece.join];
    const std::int64_t start = now_ns();
    if (!piece.partners(matches_)) {
      record(piece.join, piece.rows(), piece.partner_count, piece.join_ns + now_ns() - start);
      pieces_.pop_back();
      return;
    }
    Batch joined = piece.batch;
    if (piece.selection) {
      joined = joined.take(piece.selection->subset(matches_.probe_rows));
    } else if (step.lookup->multiplies() || matches_.probe_rows.size() < joined.rows) {
      joined = joined.take(matches_.probe_rows);
    }
    std::size_t position = step.first_filled;
    for (const Column& column : step.lookup->rows().columns) {
      joined.columns[position++] = column.take(matches_.indexed_rows);
    }
    piece.partner_count += joined.rows;
    piece.join_ns += now_ns() - start;
    pieces_.push_back({std::move(joined), piece.progress});
  }

  void record(std::size_t step, std::size_t rows_in, std::size_t rows_out, std::int64_t ns) {
    routes_.router.record(step, rows_in, rows_out, ns);
    routes_.profile.steps[step].add(rows_in, rows_out, ns);
  }

  OperatorPtr input_;
  Routes& routes_;
  std::vector<Piece> pieces_;  // the last is the earliest in the output
  std::vector<std::size_t> candidates_;
  Matches matches_;
};

}  // namespace

Prepared prepare_eddy(const Plan& plan, const Context& context) {
  return
      [input = prepare(plan.inputs[0], context), routes = std::make_shared<Routes>(plan, context)] {
        for (const Step& step : routes->steps) {
          if (!step.lookup) continue;
          step.lookup->load();
          if (step.lookup->rows().empty()) return split_rows({});
        }
        return wrap_tasks(input(), [routes](OperatorPtr task) {
          return std::make_unique<Eddy>(std::move(task), *routes);
        });
      };
}

}  // namespace codims
