// An indexed join predicate:
//   SELECT * FROM 'events.csv' e, 'samples.csv' s WHERE close_to(e.time, s.time, 0.01)
#include <algorithm>
#include <cmath>
#include <codims/plugin.hpp>

using namespace codims;

// The kernel serves wherever the index cannot, so the two must agree on every row.
static Column compare_rows(const Batch& in) {
  const std::span<const double> a = in[0].values<double>();
  const std::span<const double> b = in[1].values<double>();
  const std::span<const double> gap = in[2].values<double>();
  Column close(Type::boolean, in.rows);
  for (std::size_t i = 0; i < in.rows; ++i) {
    close.writable<bool>()[i] = b[i] >= a[i] - gap[i] && b[i] <= a[i] + gap[i];
  }
  return close;
}

// Gets the indexed argument, b. The index then gets the others, a and gap.
static JoinIndex build_index(const Batch& indexed, const Expr& /*call*/, Runtime&) {
  std::vector<std::pair<double, Row>> sorted;
  for (Row row = 0; row < indexed.rows; ++row) {
    const double b = indexed[0].values<double>()[row];
    if (!std::isnan(b)) sorted.emplace_back(b, row);
  }
  std::sort(sorted.begin(), sorted.end());

  return [sorted = std::move(sorted)](const Batch& probe, Matches& out) {
    for (Row row = 0; row < probe.rows; ++row) {
      const double a = probe[0].values<double>()[row];
      const double gap = probe[1].values<double>()[row];
      auto match = std::partition_point(sorted.begin(), sorted.end(),
                                        [&](const auto& b) { return !(b.first >= a - gap); });
      for (; match != sorted.end() && match->first <= a + gap; ++match) {
        out.probe_rows.push_back(row);
        out.indexed_rows.push_back(match->second);
      }
    }
  };
}

CODIMS_PLUGIN(close_to, registry) {
  ScalarProgram close_to{{.name = "close_to",
                          .arguments = {{"a", Type::real}, {"b", Type::real}, {"gap", Type::real}},
                          .traits = {.summary = "Whether b is within gap of a."}}};
  close_to.result = Type::boolean;
  close_to.create = [](const Expr&, Runtime&) { return compare_rows; };
  close_to.indexing = {.indexed_arguments = {1}, .matches_per_probe = 2, .build = build_index};
  registry.add(close_to);
}
