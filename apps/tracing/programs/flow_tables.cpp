#include <numeric>

#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/programs.hpp"

namespace codims::tracing {
namespace {

constexpr std::size_t piece_rows = 8 * batch_rows;

// One wave over `count` rows, which `make` gives a range at a time.
SplitPtr split_ranges(std::size_t count,
                      std::function<Batch(std::size_t first, std::size_t rows)> make) {
  return split_pieces((count + piece_rows - 1) / piece_rows,
                      [count, make = std::move(make)](std::size_t piece) {
                        const std::size_t first = piece * piece_rows;
                        return make(first, std::min(piece_rows, count - first));
                      });
}

void bind_cells(Plan& node, Planner& planner) {
  node.estimated_rows = static_cast<double>(bind_dataset(node, planner)->geometry(0)->cell_count());
  add_columns(node, planner, {{"id", Type::integer}, {"tetrahedron", CellSet::type(), "cell"}});
}

SplitPtr scan_cells(const Plan& node, const std::vector<SplitPtr>& /*inputs*/, Runtime& runtime) {
  const std::shared_ptr<const CellSet> cells = open_cells(node.call.options, runtime);
  return split_ranges(cells->geometry()->cell_count(),
                      [cells](std::size_t first, std::size_t rows) {
                        Column ids(Type::integer, rows);
                        const std::span<std::int64_t> numbers = ids.writable<std::int64_t>();
                        std::iota(numbers.begin(), numbers.end(), first);
                        Column handles(CellSet::type(), rows);
                        std::transform(numbers.begin(), numbers.end(),
                                       handles.writable<Handle>().begin(), [&](std::int64_t id) {
                                         return Handle{cells.get(), id};
                                       });
                        handles.retain(cells);
                        return Batch{{ids, handles}, rows};
                      });
}

void bind_velocities(Plan& node, Planner& planner) {
  const std::shared_ptr<const Dataset> dataset = bind_velocity(node, planner);
  node.estimated_rows =
      static_cast<double>(dataset->geometry(0)->point_count() * dataset->times().size());
  add_columns(node, planner,
              {{"point", Type::vec3}, {"time_instant", Type::real}, {"velocity", Type::vec3}});
}

Column vectors_of(const Array& tuples, std::size_t first, std::size_t rows) {
  Column column(Type::vec3, rows);
  visit_scalar(tuples.type, [&]<class T>(std::type_identity<T>) {
    const T* from = tuples.values<T>().data() + 3 * first;
    for (Vec3& vector : column.writable<Vec3>()) {
      vector = {static_cast<double>(from[0]), static_cast<double>(from[1]),
                static_cast<double>(from[2])};
      from += 3;
    }
  });
  return column;
}

// A wave for each snapshot, so that only one is in memory.
class VelocityScan final : public Split {
 public:
  VelocityScan(const Plan& node, Runtime& runtime)
      : node_(node),
        dataset_(open_dataset(node.call.options, runtime)),
        geometry_(dataset_->geometry(0)),
        values_(*dataset_, choose_velocity(*dataset_, node.call.options["field"].text())) {}

  bool next_wave() override {
    if (next_snapshot_ == dataset_->times().size()) return false;
    time_ = dataset_->times()[next_snapshot_];
    velocities_ = values_.read(next_snapshot_++);
    wave_ = split_ranges(geometry_->point_count(),
                         [this](std::size_t first, std::size_t rows) { return read(first, rows); });
    return wave_->next_wave();
  }

  OperatorPtr next_task() override { return wave_->next_task(); }

 private:
  Batch read(std::size_t first, std::size_t rows) const {
    Batch batch{std::vector<Column>(3), rows};
    if (node_.columns[0].needed) {
      batch.columns[0] = Column(Type::vec3, rows);
      std::size_t index = first;
      for (Vec3& point : batch.columns[0].writable<Vec3>()) point = geometry_->point(index++);
    }
    if (node_.columns[1].needed) batch.columns[1] = Column::repeat(Type::real, time_, rows);
    if (node_.columns[2].needed) batch.columns[2] = vectors_of(velocities_, first, rows);
    return batch;
  }

  const Plan& node_;
  std::shared_ptr<const Dataset> dataset_;
  std::shared_ptr<const Geometry> geometry_;
  PointValues values_;
  std::size_t next_snapshot_ = 0;
  double time_ = 0;
  Array velocities_;
  SplitPtr wave_;
};

Kernel create_sampler(const Expr& call, Runtime& runtime) {
  return [flow = Value(open_field(call.call.options, runtime))](const Batch& in) {
    return Column::repeat(flow.type(), flow, in.rows);
  };
}

}  // namespace

void add_flow_tables(Registry& registry) {
  registry.add(TableProgram{
      {.name = "cells",
       .options = {flow_option()},
       .traits = {.summary = "The cells of a flow: id and tetrahedron.", .site = Site::any_node}},
      bind_cells,
      scan_cells});
  registry.add(
      TableProgram{{.name = "velocities",
                    .options = {flow_option(), {"field", Type::text}},
                    .traits = {.summary = "A flow's velocity at each of its points and snapshots.",
                               .site = Site::any_node}},
                   bind_velocities,
                   [](const Plan& node, const std::vector<SplitPtr>& /*inputs*/, Runtime& runtime) {
                     return std::make_unique<VelocityScan>(node, runtime);
                   }});
  registry.add(ScalarProgram{
      {.name = "flow_sampler",
       .options = {{"flow", Type::text, Option::required}, {"field", Type::text}},
       .traits = {.summary =
                      "A flow as a value that a plug-in can sample, as in codims/flow.hpp."}},
      Type::handle_to("FLOW"),
      {},
      create_sampler});
}

}  // namespace codims::tracing
