// An operator with two inputs:
//   SELECT site, count(*) FROM nearest(particles('ends.csv'), sites => particles('outlets.csv'))
#include <cmath>
#include <codims/plugin.hpp>

using namespace codims;

static void bind_nearest(Plan& node, Planner& planner) {
  for (const Plan& input : node.inputs) {
    const PlanColumn* point = input.find_column("point");
    if (point == nullptr || point->type != Type::vec3) {
      throw Error(ErrorKind::query, "both inputs of nearest need a VEC3 column named point");
    }
    node.expressions.push_back(Expr::reference(*point));
  }
  for (const PlanColumn& column : node.inputs[0].columns) {
    node.columns.push_back(planner.new_column(column));
  }
  node.columns.push_back(planner.new_column({"site", Type::integer}));
  node.columns.push_back(planner.new_column({"distance", Type::real}));
  node.estimated_rows = node.inputs[0].estimated_rows;
}

static Batch with_nearest(Batch rows, const Column& points, const Column& sites) {
  ColumnBuilder numbers(Type::integer);
  ColumnBuilder distances(Type::real);
  const std::span<const Vec3> places = sites.values<Vec3>();
  for (std::size_t row = 0; row < rows.rows; ++row) {
    const Vec3 point = points.values<Vec3>()[row];
    Value nearest;
    double least = INFINITY;
    for (std::size_t site = 0; site < places.size() && !points.is_null(row); ++site) {
      if (sites.is_null(site)) continue;
      const Vec3 gap = places[site] - point;
      const double distance = std::hypot(gap.x, gap.y, gap.z);
      if (distance < least) {
        least = distance;
        nearest = site;
      }
    }
    numbers.append(nearest);
    distances.append(nearest.is_null() ? Value() : Value(least));
  }
  rows.columns.push_back(numbers.finish());
  rows.columns.push_back(distances.finish());
  return rows;
}

// The sites are read whole when the first row is wanted. The other input then streams past them.
static SplitPtr open_nearest(const Plan& node, std::vector<SplitPtr> inputs, Runtime& runtime) {
  return split_later([&, splits = std::make_shared<std::vector<SplitPtr>>(std::move(inputs))] {
    const auto points_of = [&](std::size_t input) {
      return runtime.compile(node.expressions[input], node.inputs[input].columns);
    };
    const Column sites = points_of(1)(runtime.collect(*splits->at(1), node.inputs[1].schema()));
    return transform_batches(std::move(splits->at(0)),
                             [sites, points = points_of(0)](const Batch& rows) {
                               return with_nearest(rows, points(rows), sites);
                             });
  });
}

CODIMS_PLUGIN(nearest, registry) {
  registry.add(TableProgram{
      {.name = "nearest",
       .options = {{"rows", Type::any, Option::required, Option::table},
                   {"sites", Type::any, Option::required, Option::table}},
       .traits = {.cost_per_row_ns = 200,
                  .summary = "Each row with its nearest site, counted from 0, and the distance."}},
      bind_nearest,
      open_nearest});
}
