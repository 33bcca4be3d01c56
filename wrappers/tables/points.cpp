#include <fmt/core.h>

#include <algorithm>
#include <codims/dataset.hpp>
#include <numeric>

#include "wrappers/programs.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

constexpr std::size_t time_column = 0;
constexpr std::size_t id_column = 1;
constexpr std::size_t point_column = 2;
constexpr std::size_t first_field_column = 3;
constexpr std::size_t points_per_task = 2 * batch_rows;

// A whole scalar or vector field, or one component of any other.
struct FieldColumn {
  const FieldInfo* field;
  std::size_t component;
  Field column;
};

std::vector<FieldColumn> field_columns(const Dataset& dataset) {
  std::vector<FieldColumn> columns;
  for (const FieldInfo& field : dataset.fields()) {
    if (field.location != FieldInfo::Location::points) continue;
    const Type number = field.type >= ScalarType::float32 ? Type::real : Type::integer;
    if (field.components == 1 || field.components == 3) {
      columns.push_back({&field, 0, {field.name, field.components == 3 ? Type::vec3 : number}});
      continue;
    }
    constexpr std::size_t most_components = 4096;
    if (field.components > most_components) {
      bad_file(dataset.path(), fmt::format("the field \"{}\" has more than {} components",
                                           field.name, most_components));
    }
    for (std::size_t i = 0; i < field.components; ++i) {
      columns.push_back({&field, i, {fmt::format("{}_{}", field.name, i), number}});
    }
  }
  return columns;
}

template <class T>
void convert(const T* in, std::size_t stride, Column& column) {
  if (column.type() == Type::vec3) {
    for (Vec3& out : column.writable<Vec3>()) {
      out = {static_cast<double>(in[0]), static_cast<double>(in[1]), static_cast<double>(in[2])};
      in += stride;
    }
    return;
  }
  using Number = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
  for (Number& out : column.writable<Number>()) {
    if constexpr (std::is_same_v<T, std::uint64_t>) {
      if (*in > INT64_MAX) {
        throw Error(ErrorKind::data, fmt::format("{} is too large for an INTEGER", *in));
      }
    }
    out = static_cast<Number>(*in);  // NOLINT(bugprone-signed-char-misuse)
    in += stride;
  }
}

Column part_of(const Array& values, std::size_t component, const Type& type, std::size_t begin,
               std::size_t count) {
  Column column(type, count);
  visit_scalar(values.type, [&]<class T>(std::type_identity<T>) {
    convert(&values.values<T>()[begin * values.components + component], values.components, column);
  });
  return column;
}

// A wave for each snapshot, so that only one is in memory.
class PointSplit final : public Split {
 public:
  PointSplit(std::shared_ptr<const Dataset> dataset, std::vector<std::size_t> snapshots,
             std::vector<std::size_t> needed)
      : dataset_(std::move(dataset)),
        fields_(field_columns(*dataset_)),
        snapshots_(std::move(snapshots)),
        needed_(std::move(needed)) {}

  bool next_wave() override {
    values_.assign(fields_.size(), {});
    geometry_.reset();
    if (waves_ == snapshots_.size()) return false;
    const std::size_t snapshot = snapshots_[waves_++];
    time_ = dataset_->times()[snapshot];
    geometry_ = dataset_->geometry(snapshot);
    const FieldInfo* last = nullptr;
    Array values;
    for (const std::size_t column : needed_) {
      if (column < first_field_column) continue;
      const FieldInfo* field = fields_[column - first_field_column].field;
      if (std::exchange(last, field) != field) values = dataset_->read(*field, snapshot);
      values_[column - first_field_column] = values;
    }
    next_point_ = 0;
    return true;
  }

  OperatorPtr next_task() override {
    const std::size_t count = std::min(points_per_task, geometry_->point_count() - next_point_);
    if (count == 0) return nullptr;
    return task_of([this, begin = std::exchange(next_point_, next_point_ + count), count] {
      Batch batch{std::vector<Column>(first_field_column + fields_.size()), count};
      for (const std::size_t column : needed_) batch.columns[column] = read(column, begin, count);
      return batch;
    });
  }

 private:
  Column read(std::size_t position, std::size_t begin, std::size_t count) const {
    if (position == time_column) return Column::repeat(Type::real, time_, count);
    if (position == id_column) {
      Column ids(Type::integer, count);
      const auto out = ids.writable<std::int64_t>();
      std::iota(out.begin(), out.end(), static_cast<std::int64_t>(begin));
      return ids;
    }
    if (position == point_column) {
      if (const auto* mesh = std::get_if<Mesh>(&geometry_->shape)) {
        return part_of(mesh->points, 0, Type::vec3, begin, count);
      }
      Column points(Type::vec3, count);
      for (Vec3& point : points.writable<Vec3>()) point = geometry_->point(begin++);
      return points;
    }
    const FieldColumn& field = fields_[position - first_field_column];
    return part_of(values_[position - first_field_column], field.component, field.column.type,
                   begin, count);
  }

  std::shared_ptr<const Dataset> dataset_;
  std::vector<FieldColumn> fields_;
  std::vector<std::size_t> snapshots_;
  std::vector<std::size_t> needed_;

  std::size_t waves_ = 0;
  double time_ = 0;
  std::shared_ptr<const Geometry> geometry_;
  std::vector<Array> values_;
  std::size_t next_point_ = 0;
};

std::shared_ptr<const Dataset> dataset_of(const Plan& node, Runtime& runtime) {
  return runtime.open_dataset(node.call.options["path"].text());
}

// Those whose time meets the conditions that were pushed into the node.
std::vector<std::size_t> chosen_snapshots(const Plan& node, Runtime& runtime) {
  const auto dataset = dataset_of(node, runtime);
  Batch times{{Column::of<double>(dataset->times())}, dataset->times().size()};
  std::vector<std::size_t> snapshots(times.rows);
  std::iota(snapshots.begin(), snapshots.end(), 0);
  for (const Expr& condition : node.expressions) {
    if (times.empty()) break;
    const Column met = runtime.compile(condition, {&node.columns[time_column], 1})(times);
    std::vector<Row> kept;
    for (Row row = 0; row < times.rows; ++row) {
      if (met.is_null(row) || !met.values<bool>()[row]) continue;
      snapshots[kept.size()] = snapshots[row];
      kept.push_back(row);
    }
    snapshots.resize(kept.size());
    times.select(kept);
  }
  return snapshots;
}

void estimate(Plan& node, Runtime& runtime) {
  node.estimated_rows = static_cast<double>(dataset_of(node, runtime)->geometry(0)->point_count()) *
                        static_cast<double>(chosen_snapshots(node, runtime).size());
}

void bind(Plan& node, Planner& planner) {
  Schema schema = {
      {"time_instant", Type::real, "time"}, {"id", Type::integer}, {"point", Type::vec3}};
  for (const FieldColumn& field : field_columns(*dataset_of(node, planner.runtime()))) {
    schema.push_back(field.column);
  }
  add_columns(node, std::move(schema), planner);
  node.wave_columns = {node.columns[time_column].id};
  estimate(node, planner.runtime());
}

bool push_condition(Plan& node, const Expr& condition, Planner& planner) {
  if (condition.columns_read() != std::vector{node.columns[time_column].id}) return false;
  node.expressions.push_back(condition);
  estimate(node, planner.runtime());
  return true;
}

SplitPtr open(const Plan& node, const std::vector<SplitPtr>&, Runtime& runtime) {
  return std::make_unique<PointSplit>(dataset_of(node, runtime), chosen_snapshots(node, runtime),
                                      needed_columns(node));
}

}  // namespace

TableProgram points_program() {
  return {{.name = "points",
           .options = {{"path", Type::text, Option::required}},
           .traits = {.summary = "Each point of a mesh or volume at each time, with its fields.",
                      .site = Site::any_node}},
          bind,
          open,
          {},
          push_condition};
}

}  // namespace codims
