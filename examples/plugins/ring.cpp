// A source:  SELECT * FROM trace('flow.vtu', seeds => ring(1000, radius => 0.5))
#include <cmath>
#include <codims/plugin.hpp>
#include <numbers>

using namespace codims;

// Binding checks the call and writes all that opening needs into the plan node.
static void bind_ring(Plan& node, Planner& planner) {
  Options& options = node.call.options;
  if (options["count"].integer() < 0) throw Error(ErrorKind::query, "count cannot be negative");
  if (!options.has("radius")) options.set("radius", 1.0);
  node.columns = {planner.new_column({"part_id", Type::integer}),
                  planner.new_column({"point", Type::vec3})};
  node.estimated_rows = options["count"].real();
}

// The pieces are made on all threads, and only as they are needed.
static SplitPtr open_ring(const Plan& node, const std::vector<SplitPtr>& /*inputs*/, Runtime&) {
  const auto count = static_cast<std::size_t>(node.call.options["count"].integer());
  const double radius = node.call.options["radius"].real();
  return split_pieces((count + batch_rows - 1) / batch_rows, [=](std::size_t piece) {
    const std::size_t first = piece * batch_rows;
    const std::size_t rows = std::min(batch_rows, count - first);
    Column ids(Type::integer, rows);
    Column points(Type::vec3, rows);
    for (std::size_t row = 0; row < rows; ++row) {
      const double angle = 2 * std::numbers::pi * (first + row) / count;
      ids.writable<std::int64_t>()[row] = static_cast<std::int64_t>(first + row);
      points.writable<Vec3>()[row] = radius * Vec3{std::cos(angle), std::sin(angle), 0};
    }
    return Batch{{ids, points}, rows};
  });
}

CODIMS_PLUGIN(ring, registry) {
  registry.add(TableProgram{
      {.name = "ring",
       .options = {{"count", Type::integer, Option::required}, {"radius", Type::real}},
       .traits = {.summary = "Points on a circle around the z axis: part_id and point."}},
      bind_ring,
      open_ring});
}
