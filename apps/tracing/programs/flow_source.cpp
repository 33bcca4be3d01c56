#include "apps/tracing/programs/flow_source.hpp"

#include <fmt/core.h>

#include <codims/notes.hpp>
#include <codims/warm.hpp>

#include "apps/tracing/programs/flow_data.hpp"
#include "apps/tracing/programs/time_view.hpp"

namespace codims::tracing {
namespace {

// The shared object must keep what is at this address alive.
std::string key_of(std::string_view kind, const void* address) {
  return fmt::format("tracing {} {}", kind, address);
}

Type flow_data_type() { return Type::handle_to(FlowData::handle_name); }

Value flow_in(Plan relation, Planner& planner) {
  const auto refusal = [range = relation.range] {
    return Error(ErrorKind::query, "a flow must be a path in quotes, or the one row of flow(...)",
                 "flow(cells => query, velocities => query) builds one from relations", range);
  };
  if (relation.columns.size() != 1) throw refusal();
  const Type type = relation.columns[0].type;
  if (type != flow_data_type() && type != Type::text) throw refusal();
  const Batch rows = planner.runtime().evaluate(std::move(relation), planner);
  if (rows.rows != 1 || rows[0].is_null(0)) throw refusal();
  return rows[0].get(0);
}

// A file's mesh and the index of its cells outlast the statement, for the next seeds.
std::shared_ptr<const Dataset> open_warm(const std::string& path, Runtime& runtime) {
  Runtime& warm = warm_runtime(runtime, path);
  runtime.open_dataset(path);  // so that the statement counts it among its inputs
  return warm.open_dataset(path);
}

}  // namespace

std::shared_ptr<const Dataset> bind_dataset(Plan& node, Planner& planner) {
  Options& options = node.call.options;
  const bool is_input =
      options["flow"] == Value(0) && node.inputs.size() > (options.has("seeds") ? 1 : 0);
  if (is_input) {
    options.set("flow", flow_in(std::move(node.inputs.front()), planner));
    node.inputs.erase(node.inputs.begin());
  } else if (options["flow"].type() != Type::text && options["flow"].type() != flow_data_type()) {
    throw Error(ErrorKind::query,
                fmt::format("a flow must be a path in quotes or flow(...), but this one is {}",
                            options["flow"].to_sql()));
  }
  std::shared_ptr<const Dataset> dataset = open_dataset(options, planner.runtime());
  for (const std::string& note : check_traceable(*dataset->geometry(0), dataset->path())) {
    planner.runtime().warn(note);
  }
  return dataset;
}

std::shared_ptr<const Dataset> bind_velocity(Plan& node, Planner& planner) {
  std::shared_ptr<const Dataset> dataset = bind_dataset(node, planner);
  Options& options = node.call.options;
  const std::string name = options.has("field") ? options["field"].text() : "";
  const std::string chosen = choose_velocity(*dataset, name).name;
  const auto is_other = [&](const FieldInfo& field) { return field.name != chosen; };
  if (name.empty() && std::any_of(dataset->fields().begin(), dataset->fields().end(), is_other)) {
    Notes::of(planner.runtime()).add(fmt::format("the velocity is the field \"{}\"", chosen));
  }
  options.set("field", chosen);
  return dataset;
}

std::shared_ptr<const Dataset> open_dataset(const Options& options, Runtime& runtime) {
  const Value& flow = options["flow"];
  return view_in_time(flow.type() == Type::text ? open_warm(flow.text(), runtime)
                                                : std::dynamic_pointer_cast<const FlowData>(
                                                      flow.handle().object->shared_from_this()),
                      options, runtime);
}

std::shared_ptr<const CellSet> open_cells(const Options& options, Runtime& runtime) {
  const std::shared_ptr<const Dataset> dataset = open_dataset(options, runtime);
  const std::shared_ptr<const Geometry> geometry = dataset->geometry(0);
  return warm_runtime(runtime, dataset->path())
      .shared<const CellSet>(key_of("cells", geometry.get()),
                             [&] { return std::make_shared<CellSet>(geometry, dataset->path()); });
}

std::shared_ptr<const Domain> open_domain(const CellSet& cells, Runtime& runtime) {
  return warm_runtime(runtime, cells.path()).shared<const Domain>(key_of("domain", &cells), [&] {
    return make_domain(*cells.geometry(), cells.path());
  });
}

std::shared_ptr<const FlowField> open_field(const Options& options, Runtime& runtime) {
  const std::string name = options.has("field") ? options["field"].text() : "";
  return open_field(options, choose_velocity(*open_dataset(options, runtime), name), runtime);
}

std::shared_ptr<const FlowField> open_field(const Options& options, const FieldChoice& field,
                                            Runtime& runtime) {
  const std::shared_ptr<const Dataset> dataset = open_dataset(options, runtime);
  const std::string kind = (field.is_velocity ? "velocity " : "field ") + field.name;
  return runtime.shared<const FlowField>(key_of(kind, field.parts[0]), [&] {
    return std::make_shared<FlowField>(dataset, field,
                                       open_domain(*open_cells(options, runtime), runtime));
  });
}

}  // namespace codims::tracing
