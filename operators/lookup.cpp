#include "operators/lookup.hpp"

#include <algorithm>
#include <codims/program_errors.hpp>
#include <codims/registry.hpp>
#include <optional>
#include <utility>

#include "operators/hash_index.hpp"
#include "operators/merge.hpp"

namespace codims {
namespace {

// Walks each probe's chain of partners, and stops wherever a batch of pairs is full.
template <class First, class Next>
MatchCursor follow_chains(std::size_t probes, First first, Next next) {
  return [=, probe = std::size_t{0}, partner = first(0)](Matches& out) mutable {
    out.probe_rows.resize(batch_rows);
    out.indexed_rows.resize(batch_rows);
    std::size_t count = 0;
    while (probe < probes && count < batch_rows) {
      if (partner != no_row) {
        out.probe_rows[count] = static_cast<Row>(probe);
        out.indexed_rows[count++] = partner;
        partner = next(partner);
      } else if (++probe < probes) {
        partner = first(probe);
      }
    }
    out.probe_rows.resize(count);
    out.indexed_rows.resize(count);
    return count > 0;
  };
}

class CrossLookup final : public Lookup {
 public:
  CrossLookup(const Plan& input, const Context& context) : Lookup(input, context) {}

  bool multiplies() const override { return rows().rows > 1; }

  MatchCursor probe(const Batch& batch) const override {
    const std::size_t count = rows().rows;
    return follow_chains(
        batch.rows, [count](std::size_t) { return count > 0 ? Row{0} : no_row; },
        [count](Row row) { return row + 1 < count ? row + 1 : no_row; });
  }
};

// The arguments of a join's conditions, divided by the side that they read.
struct Sides {
  std::vector<Expr> probing;
  std::vector<Expr> indexed;
};

class HashLookup final : public Lookup {
 public:
  HashLookup(const Plan& input, const Sides& keys, Layout layout, const Context& context)
      : Lookup(input, context),
        probe_keys_(compile_all(keys.probing, layout, context)),
        indexed_keys_(compile_all(keys.indexed, input.columns, context)),
        runtime_(context.runtime) {}

  bool multiplies() const override { return index_->has_repeats(); }

  MatchCursor probe(const Batch& batch) const override {
    const Buffer<Row> found = index_->find(probe_keys_(batch));
    if (multiplies()) {
      return follow_chains(
          batch.rows, [found](std::size_t probe) { return found[probe]; },
          [this](Row row) { return index_->next(row); });
    }
    return [found, given = false](Matches& out) mutable {
      if (std::exchange(given, true)) return false;
      out.probe_rows.resize(found.size());
      out.indexed_rows.resize(found.size());
      std::size_t count = 0;
      for (std::size_t probe = 0; probe < found.size(); ++probe) {
        out.probe_rows[count] = static_cast<Row>(probe);
        out.indexed_rows[count] = found[probe];
        count += found[probe] != no_row ? 1 : 0;
      }
      out.probe_rows.resize(count);
      out.indexed_rows.resize(count);
      return count > 0;
    };
  }

 private:
  void build_index() override { index_.emplace(indexed_keys_(rows()), runtime_); }

  Projection probe_keys_;
  Projection indexed_keys_;
  const Runtime& runtime_;
  std::optional<HashIndex> index_;
};

class ProgramLookup final : public Lookup {
 public:
  ProgramLookup(const Plan& input, const Expr& call, const Sides& arguments, Layout layout,
                const Context& context)
      : Lookup(input, context),
        call_(call),
        program_(context.runtime.registry().scalar(call.call)),
        runtime_(context.runtime),
        probe_arguments_(compile_all(arguments.probing, layout, context)),
        indexed_arguments_(compile_all(arguments.indexed, input.columns, context)) {}

  MatchCursor probe(const Batch& batch) const override {
    Batch arguments = probe_arguments_(batch);
    const Selection complete = Selection::complete_rows(arguments);
    arguments.select(complete);
    const auto all = std::make_shared<Matches>();
    if (!arguments.empty() && index_) {
      run_program(program_, call_.range, [&] {
        index_(arguments, *all);
        check(*all, arguments.rows);
      });
    }
    for (Row& row : all->probe_rows) row = complete[row];
    for (Row& row : all->indexed_rows) row = indexed_rows_[row];
    return [all, begin = std::ptrdiff_t{0}](Matches& out) mutable {
      const std::ptrdiff_t end =
          std::min(begin + std::ptrdiff_t{batch_rows}, std::ssize(all->probe_rows));
      out.probe_rows.assign(all->probe_rows.begin() + begin, all->probe_rows.begin() + end);
      out.indexed_rows.assign(all->indexed_rows.begin() + begin, all->indexed_rows.begin() + end);
      return std::exchange(begin, end) < end;
    };
  }

 private:
  void build_index() override {
    // The index may point into its arguments, so they are kept.
    index_ = nullptr;
    indexed_ = indexed_arguments_(rows());
    indexed_rows_ = Selection::complete_rows(indexed_);
    indexed_.select(indexed_rows_);
    if (indexed_.empty()) return;
    index_ = run_program(program_, call_.range,
                         [&] { return program_.indexing->build(indexed_, call_, runtime_); });
  }

  void check(const Matches& matches, std::size_t probes) const {
    const auto& [probe_rows, indexed_rows] = matches;
    const std::size_t indexed = indexed_.rows;
    if (probe_rows.size() != indexed_rows.size() ||
        !std::is_sorted(probe_rows.begin(), probe_rows.end()) ||
        (!probe_rows.empty() && probe_rows.back() >= probes) ||
        std::any_of(indexed_rows.begin(), indexed_rows.end(),
                    [indexed](Row row) { return row >= indexed; })) {
      throw Error(ErrorKind::internal, "its index must give pairs of existing rows, by probe row");
    }
  }

  const Expr& call_;
  const ScalarProgram& program_;
  Runtime& runtime_;
  Projection probe_arguments_;
  Projection indexed_arguments_;
  Batch indexed_;
  Selection indexed_rows_;
  JoinIndex index_;
};

}  // namespace

std::unique_ptr<Lookup> Lookup::prepare(const Plan& join, const EddyStep& step, Layout layout,
                                        const Context& context) {
  const Plan& input = join.inputs[step.input];
  Sides sides;
  if (step.kind == EddyStep::Kind::hash_join) {
    for (const std::uint32_t condition : step.conditions) {
      sides.probing.push_back(join.expressions[condition].arguments[0]);
      sides.indexed.push_back(join.expressions[condition].arguments[1]);
    }
    return std::make_unique<HashLookup>(input, sides, layout, context);
  }
  if (step.kind == EddyStep::Kind::index_join) {
    const Expr& call = join.expressions[step.conditions[0]];
    const auto& indexed = context.runtime.registry().scalar(call.call).indexing->indexed_arguments;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      const bool is_indexed = std::binary_search(indexed.begin(), indexed.end(), i);
      (is_indexed ? sides.indexed : sides.probing).push_back(call.arguments[i]);
    }
    return std::make_unique<ProgramLookup>(input, call, sides, layout, context);
  }
  return std::make_unique<CrossLookup>(input, context);
}

Lookup::Lookup(const Plan& input, const Context& context)
    : plan_(input), input_(codims::prepare(input, context)) {}

void Lookup::load() {
  if (loaded_ && !plan_.reads_loop_input()) return;
  rows_ = collect(*input_(), plan_.schema());
  build_index();
  loaded_ = true;
}

}  // namespace codims
