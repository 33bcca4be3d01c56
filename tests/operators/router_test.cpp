// The router is given made-up times, so nothing here depends on the clock.
#include "operators/router.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

namespace codims {
namespace {

struct Filter {
  double cost_ns;
  double pass_rate;
};

// Routes batches through independent filters, and returns the time for each row.
double route(Router& router, const std::vector<Filter>& filters, int batches) {
  constexpr std::size_t batch_rows = 4096;
  double total_ns = 0;
  const auto run = [&](std::size_t rows, std::optional<std::size_t> first) {
    std::vector<std::size_t> left(filters.size());
    std::iota(left.begin(), left.end(), 0);
    for (; rows > 0 && !left.empty(); first.reset()) {
      const std::size_t step = first.value_or(router.best(left));
      const double ns = 500 + filters[step].cost_ns * static_cast<double>(rows);
      const auto kept =
          static_cast<std::size_t>(filters[step].pass_rate * static_cast<double>(rows));
      router.record(step, rows, kept, static_cast<std::int64_t>(ns));
      total_ns += ns;
      rows = kept;
      std::erase(left, step);
    }
  };
  std::vector<std::size_t> all(filters.size());
  std::iota(all.begin(), all.end(), 0);
  for (int batch = 0; batch < batches; ++batch) {
    const auto trial = router.explore(all, batch_rows);
    if (trial) run(trial->rows, trial->step);
    run(batch_rows - (trial ? trial->rows : 0), std::nullopt);
  }
  return total_ns / batches / batch_rows;
}

Router uninformed(std::size_t steps) {
  return Router(std::vector<EddyStep>(steps, {.rows_out = 0.5}));
}

}  // namespace

TEST_CASE("any written order costs nearly as little as the best") {
  const std::vector<Filter> filters{{2, 0.5}, {10, 0.1}, {5, 0.9}, {300, 0.5}};
  const double best = 2 + 0.5 * (10 + 0.1 * (5 + 0.9 * 300));
  std::vector<std::size_t> order{0, 1, 2, 3};
  do {
    std::vector<Filter> written;
    written.reserve(order.size());
    for (const std::size_t i : order) written.push_back(filters[i]);
    Router router = uninformed(4);
    CHECK(route(router, written, 2000) < 1.12 * best);
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE("the router follows selectivities that flip") {
  Router router = uninformed(2);
  CHECK(route(router, {{20, 0.02}, {20, 0.98}}, 500) < 22);
  CHECK(route(router, {{20, 0.98}, {20, 0.02}}, 500) < 22);
}

TEST_CASE("a step that sees no rows is tried again, and found to have become the best") {
  Router router = uninformed(2);
  route(router, {{50, 0}, {5, 1}}, 200);
  CHECK(route(router, {{50, 0}, {5, 0}}, 1000) < 12);
}

TEST_CASE("exploring a very costly step takes only a small share of the time") {
  Router router = uninformed(2);
  const std::vector<Filter> filters{{2, 0}, {100'000, 0.5}};
  route(router, filters, 300);
  CHECK(route(router, filters, 20'000) < 2.3);
}

}  // namespace codims
