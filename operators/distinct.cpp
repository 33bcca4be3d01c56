#include "operators/distinct.hpp"

#include <numeric>

#include "operators/group_table.hpp"

namespace codims {
namespace {

// The distinct arguments that one accumulator has seen. A group's state is its part of this.
struct Seen final : Object {
  std::string type_name() const override { return "DISTINCT"; }

  Batch arguments;
  std::vector<Row> rows;    // by group
  std::vector<Row> starts;  // of each group in `rows`, and then their end
};

std::vector<Type> pair_types(const Expr& call) {
  std::vector<Type> types{Type::integer};
  for (const Expr& argument : call.arguments) types.push_back(argument.type);
  return types;
}

class Distinct final : public Accumulator {
 public:
  Distinct(std::unique_ptr<Accumulator> aggregate, const Expr& call)
      : aggregate_(std::move(aggregate)), pairs_(pair_types(call)) {}

  void grow(std::size_t group_count) override { group_count_ = group_count; }

  void add(std::span<const Row> groups, const Batch& arguments) override {
    Batch pairs = arguments;
    Column numbers(Type::integer, groups.size());
    std::copy(groups.begin(), groups.end(), numbers.writable<std::int64_t>().begin());
    pairs.columns.insert(pairs.columns.begin(), numbers);
    pairs_.add(pairs);
  }

  void merge(std::span<const Row> groups, const Batch& states) override {
    const std::span<const Handle> handles = states[0].values<Handle>();
    for (std::size_t i = 0; i < handles.size();) {
      const Seen& seen = handles[i].as<Seen>();
      std::vector<Row> rows;
      std::vector<Row> targets;
      for (; i < handles.size() && handles[i].object == &seen; ++i) {
        const auto group = static_cast<std::size_t>(handles[i].part);
        rows.insert(rows.end(), seen.rows.begin() + seen.starts[group],
                    seen.rows.begin() + seen.starts[group + 1]);
        targets.resize(rows.size(), groups[i]);
      }
      add(targets, seen.arguments.take(rows));
    }
  }

  Batch states() override {
    const auto seen = std::make_shared<Seen>();
    const std::vector<Row> groups = take_pairs(seen->arguments);
    seen->starts.resize(group_count_ + 1);
    for (const Row group : groups) ++seen->starts[group];
    std::partial_sum(seen->starts.begin(), seen->starts.end(), seen->starts.begin());
    seen->rows.resize(groups.size());
    for (auto row = static_cast<Row>(groups.size()); row-- > 0;) {
      seen->rows[--seen->starts[groups[row]]] = row;
    }
    Column states(Type::handle_to(seen->type_name()), group_count_);
    std::int64_t group = 0;
    for (Handle& state : states.writable<Handle>()) state = {seen.get(), group++};
    states.retain(seen);
    return {{states}, group_count_};
  }

  Batch results() override {
    Batch arguments;
    const std::vector<Row> groups = take_pairs(arguments);
    aggregate_->grow(group_count_);
    if (!groups.empty()) aggregate_->add(groups, arguments);
    return aggregate_->results();
  }

 private:
  // Returns the group of each row that it puts in `arguments`.
  std::vector<Row> take_pairs(Batch& arguments) const {
    arguments = pairs_.keys();
    const std::span<const std::int64_t> numbers = arguments[0].values<std::int64_t>();
    std::vector<Row> groups(numbers.begin(), numbers.end());
    arguments.columns.erase(arguments.columns.begin());
    return groups;
  }

  std::unique_ptr<Accumulator> aggregate_;
  GroupTable pairs_;
  std::size_t group_count_ = 0;
};

}  // namespace

std::unique_ptr<Accumulator> over_distinct_rows(std::unique_ptr<Accumulator> aggregate,
                                                const Expr& call) {
  return std::make_unique<Distinct>(std::move(aggregate), call);
}

}  // namespace codims
