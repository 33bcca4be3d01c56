#include "apps/tracing/seeds/generators.hpp"

#include <fmt/core.h>

#include "apps/tracing/field/vectors.hpp"
#include "apps/tracing/programs/programs.hpp"

namespace codims::tracing {
namespace {

constexpr std::int64_t default_seed_count = 100;
constexpr std::int64_t default_seeds_per_side = 10;

struct Pattern {
  std::int64_t rows;
  SeedPlacer place;
};

// Both ends are met exactly, so that a seed typed on a wall is on it. One alone is in the middle.
double spread(double first, double last, std::size_t index, std::size_t count) {
  const double share =
      count == 1 ? 0.5 : static_cast<double>(index) / static_cast<double>(count - 1);
  return std::lerp(first, last, share);
}

Vec3 spread(Vec3 first, Vec3 last, std::size_t index, std::size_t count) {
  return {spread(first.x, last.x, index, count), spread(first.y, last.y, index, count),
          spread(first.z, last.z, index, count)};
}

Pattern line_pattern(const Options& options) {
  const std::int64_t count = seed_count(options);
  return {count, [count, start = options["start"].vec3(), stop = options["stop"].vec3()](
                     std::size_t row, SeedRandom&) { return spread(start, stop, row, count); }};
}

Pattern plane_pattern(const Options& options) {
  const auto side = [&](const char* name, std::int64_t fallback) {
    return options.has(name) ? checked_count(name, options[name].real()) : fallback;
  };
  const std::int64_t along = side("count1", default_seeds_per_side);
  const std::int64_t across = side("count2", along);
  const Vec3 origin = options["origin"].vec3();
  const Vec3 corner = options["corner1"].vec3();
  const Vec3 width = options["corner2"].vec3() - origin;
  return {checked_count("count1 times count2", static_cast<double>(along * across)),
          [=](std::size_t row, SeedRandom&) {
            return spread(origin, corner, row % along, along) +
                   spread(Vec3{}, width, row / along, across);
          }};
}

Pattern lattice_pattern(const Options& options) {
  const Vec3 counts = options["counts"].vec3();
  const std::int64_t nx = checked_count("counts.x", counts.x);
  const std::int64_t ny = checked_count("counts.y", counts.y);
  const std::int64_t nz = checked_count("counts.z", counts.z);
  const Vec3 low = options["low"].vec3();
  const Vec3 high = options["high"].vec3();
  return {checked_count("the product of counts", counts.x * counts.y * counts.z),
          [=](std::size_t row, SeedRandom&) {
            return Vec3{spread(low.x, high.x, row % nx, nx),
                        spread(low.y, high.y, row / nx % ny, ny),
                        spread(low.z, high.z, row / nx / ny, nz)};
          }};
}

Pattern box_pattern(const Options& options) {
  const Vec3 low = options["low"].vec3();
  const Vec3 high = options["high"].vec3();
  return {seed_count(options), [=](std::size_t, SeedRandom& random) {
            return Vec3{std::lerp(low.x, high.x, random.next()),
                        std::lerp(low.y, high.y, random.next()),
                        std::lerp(low.z, high.z, random.next())};
          }};
}

Pattern sphere_pattern(const Options& options) {
  const Vec3 center = options["center"].vec3();
  const double radius = options["radius"].real();
  if (!(radius >= 0) || !std::isfinite(radius)) {
    throw Error(ErrorKind::query, fmt::format("radius must be 0 or more, but it is {}", radius));
  }
  return {
      seed_count(options), [=](std::size_t, SeedRandom& random) {
        for (;;) {
          const Vec3 offset = 2 * Vec3{random.next(), random.next(), random.next()} - Vec3{1, 1, 1};
          if (dot(offset, offset) <= 1) return center + radius * offset;
        }
      }};
}

void add_shape(Registry& registry, std::string name, std::vector<Option> options,
               std::string summary, Pattern (*pattern_of)(const Options&)) {
  registry.add(TableProgram{{.name = std::move(name),
                             .options = std::move(options),
                             .traits = {.summary = std::move(summary)}},
                            [pattern_of](Plan& node, Planner& planner) {
                              bind_generator(node, planner, pattern_of(node.call.options).rows);
                            },
                            [pattern_of](const Plan& node, const std::vector<SplitPtr>&, Runtime&) {
                              return split_seeds(node.call.options,
                                                 pattern_of(node.call.options).place);
                            }});
}

}  // namespace

std::int64_t checked_count(std::string_view name, double count) {
  if (!(count >= 1 && count <= most_seeds) || count != std::trunc(count)) {
    throw Error(ErrorKind::query,
                fmt::format("{} must be a whole number from 1 to {}, but it is {}", name,
                            most_seeds, count));
  }
  return static_cast<std::int64_t>(count);
}

std::int64_t seed_count(const Options& options) {
  return options.has("count") ? checked_count("count", options["count"].real())
                              : default_seed_count;
}

void bind_generator(Plan& node, Planner& planner, std::int64_t rows) {
  add_columns(node, planner, {{"part_id", Type::integer}, {"point", Type::vec3}});
  node.call.options.set("rows", rows);
  node.estimated_rows = static_cast<double>(rows);
}

SplitPtr split_seeds(const Options& options, SeedPlacer place) {
  const auto rows = static_cast<std::size_t>(options["rows"].integer());
  const std::int64_t random_seed =
      options.has("random_seed") ? options["random_seed"].integer() : 0;
  const auto make = [rows, random_seed, place = std::move(place)](std::size_t piece) {
    const std::size_t first = piece * batch_rows;
    const std::size_t count = std::min(batch_rows, rows - first);
    Batch seeds{{Column(Type::integer, count), Column(Type::vec3, count)}, count};
    const std::span<std::int64_t> ids = seeds.columns[0].writable<std::int64_t>();
    const std::span<Vec3> points = seeds.columns[1].writable<Vec3>();
    for (std::size_t i = 0; i < count; ++i) {
      SeedRandom random(random_seed, first + i);
      ids[i] = static_cast<std::int64_t>(first + i);
      points[i] = place(first + i, random);
    }
    return seeds;
  };
  return split_pieces((rows + batch_rows - 1) / batch_rows, make);
}

void add_seed_shapes(Registry& registry) {
  const auto place = [](const char* name) { return Option{name, Type::vec3, Option::required}; };
  const Option count{"count", Type::integer};
  const Option random_seed{"random_seed", Type::integer};
  add_shape(registry, "seed_line", {place("start"), place("stop"), count},
            "Evenly spaced seeds on a line, with both ends.", line_pattern);
  add_shape(registry, "seed_plane",
            {place("origin"),
             place("corner1"),
             place("corner2"),
             {"count1", Type::integer},
             {"count2", Type::integer}},
            "Rows of seeds on the parallelogram between a corner and its two neighbours.",
            plane_pattern);
  add_shape(registry, "seed_lattice", {place("low"), place("high"), place("counts")},
            "Evenly spaced seeds that fill a box, with x varying fastest.", lattice_pattern);
  add_shape(registry, "seed_box", {place("low"), place("high"), count, random_seed},
            "Random seeds in a box, the same in every run.", box_pattern);
  add_shape(registry, "seed_sphere",
            {place("center"), {"radius", Type::real, Option::required}, count, random_seed},
            "Random seeds in a ball, the same in every run.", sphere_pattern);
}

}  // namespace codims::tracing
