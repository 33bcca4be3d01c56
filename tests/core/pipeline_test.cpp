#include "core/pipeline.hpp"

#include <doctest/doctest.h>

#include <chrono>
#include <numeric>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace codims {
namespace {

TEST_CASE("a pipeline delivers in order up to its first failure, and frees every item") {
  struct Item {
    int number;
    std::shared_ptr<int> held;
  };
  constexpr int items = 20;
  std::mt19937 random(7);
  for (int round = 0; round < 60; ++round) {
    const int failing_stage = round % 3;
    const int first_failing = static_cast<int>(random() % (items + 5));
    const auto pass = [&](int stage, int number) {
      if (stage != failing_stage || number < first_failing) return;
      // Time for later items to queue up behind this one.
      if (number == first_failing) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      throw std::runtime_error(std::to_string(number));
    };
    const auto held = std::make_shared<int>();
    int taken = 0;
    std::vector<int> delivered;
    const auto run = [&] {
      run_pipeline(
          6,
          [&]() -> std::optional<Item> {
            if (taken == items) return std::nullopt;
            pass(0, taken);
            return Item{taken++, held};
          },
          [&](const Item& item) { pass(1, item.number); },
          [&](const Item& item) {
            pass(2, item.number);
            delivered.push_back(item.number);
          });
    };
    if (first_failing < items) {
      CHECK_THROWS_WITH(run(), std::to_string(first_failing).c_str());
    } else {
      run();
    }
    std::vector<int> expected(static_cast<std::size_t>(std::min(first_failing, items)));
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(delivered == expected);
    CHECK(held.use_count() == 1);
  }
}

}  // namespace
}  // namespace codims
