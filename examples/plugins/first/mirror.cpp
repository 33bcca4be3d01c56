#include <codims/plugin.hpp>
using namespace codims;

static void bind_mirror(Plan& node, Planner& planner) {
  if (!node.inputs[0].find_column("point")) throw std::runtime_error("it needs a column point");
  for (const PlanColumn& c : node.inputs[0].columns) node.columns.push_back(planner.new_column(c));
}

static SplitPtr open_mirror(const Plan& node, std::vector<SplitPtr> inputs, Runtime&) {
  return transform_batches(std::move(inputs[0]), [schema = node.schema()](const Batch& rows) {
    Batch both = Batch::concatenate(types_of(schema), std::vector{rows, rows});
    Column& points = both.columns[find_field(schema, "point").value()];
    for (Vec3& point : points.writable<Vec3>().subspan(rows.rows)) point.z = 0 - point.z;
    return both;
  });
}

CODIMS_PLUGIN(mirror, registry) {
  const Option input{"rows", Type::any, Option::required, Option::table};
  registry.add(TableProgram{{.name = "mirror", .options = {input}}, bind_mirror, open_mirror});
}
