#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "tests/fuzz/targets.hpp"

namespace codims::testing {

TEST_CASE("each parser takes its seeds, and takes or refuses them when they are damaged") {
  std::mt19937 random(3);
  for (const auto& entry : fuzz_targets()) {
    INFO(entry.first);
    const FuzzTarget& target = entry.second;
    REQUIRE(std::any_of(target.seeds.begin(), target.seeds.end(), target.reads));
    int refused = 0;
    for (int trial = 0; trial < 300; ++trial) {
      std::string input = target.seeds[random() % target.seeds.size()];
      const std::size_t at = random() % input.size();
      const std::string stretch = input.substr(random() % input.size(), random() % 9);
      input.replace(at, random() % 9, trial % 2 == 0 ? stretch : std::string(1, char(random())));
      refused += target.reads(input) ? 0 : 1;
    }
    CHECK(refused > 0);
  }
}

}  // namespace codims::testing
