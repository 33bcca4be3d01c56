#pragma once

#include <codims/registry.hpp>

#include "apps/tracing/field/scramble.hpp"

// Table programs that make seeds. Each has the columns part_id and point.
namespace codims::tracing {

inline constexpr std::int64_t most_seeds = 1'000'000'000;

void add_seed_shapes(Registry& registry);
void add_seed_patch(Registry& registry);

// Throws unless it is a whole number from 1 to most_seeds.
std::int64_t checked_count(std::string_view name, double count);

// The same numbers for a seed on every machine, whichever task makes it.
class SeedRandom {
 public:
  SeedRandom(std::int64_t random_seed, std::size_t row)
      : state_(scrambled(scrambled(random_seed) + row)) {}

  // From 0 up to 1.
  double next() { return static_cast<double>((state_ = scrambled(state_)) >> 11) * 0x1p-53; }

 private:
  std::uint64_t state_;
};

// Gives the node its columns, and the option "rows".
void bind_generator(Plan& node, Planner& planner, std::int64_t rows);

using SeedPlacer = std::function<Vec3(std::size_t row, SeedRandom& random)>;
SplitPtr split_seeds(const Options& options, SeedPlacer place);

// The option "count", or its default.
std::int64_t seed_count(const Options& options);

}  // namespace codims::tracing
