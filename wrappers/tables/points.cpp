#include <fmt/core.h>

#include <algorithm>
#include <codims/dataset.hpp>
#include <numeric>
#include <optional>

#include "wrappers/file_dataset.hpp"
#include "wrappers/parallel.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/raw/raw.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

constexpr std::size_t time_column = 0;
constexpr std::size_t id_column = 1;
constexpr std::size_t point_column = 2;
constexpr std::size_t first_field_column = 3;
constexpr std::size_t points_per_batch = 2 * batch_rows;
constexpr std::size_t most_tasks = 1 << 16;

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

std::size_t first_point_count(const Dataset& dataset) {
  const auto* file = dynamic_cast<const FileDataset*>(&dataset);
  return file != nullptr ? file->declared_points() : dataset.geometry(0)->point_count();
}

// The needed columns at one time.
class SnapshotColumns {
 public:
  SnapshotColumns(const Dataset& dataset, std::size_t snapshot, std::span<const std::size_t> needed)
      : fields_(field_columns(dataset)),
        needed_(needed),
        time_(dataset.times()[snapshot]),
        values_(fields_.size()) {
    const FieldInfo* last = nullptr;
    Array values;
    for (const std::size_t column : needed_) {
      if (column < first_field_column) continue;
      const FieldInfo* field = fields_[column - first_field_column].field;
      if (std::exchange(last, field) != field) values = dataset.read(*field, snapshot);
      values_[column - first_field_column] = values;
    }
    const bool needs_points = std::count(needed.begin(), needed.end(), point_column) != 0;
    if (needs_points || last == nullptr) geometry_ = dataset.geometry(snapshot);
    size_ = geometry_ ? geometry_->point_count() : values.tuples;
  }

  std::size_t size() const { return size_; }

  Batch rows(std::size_t begin, std::size_t count) const {
    Batch batch{std::vector<Column>(first_field_column + fields_.size()), count};
    for (const std::size_t column : needed_) batch.columns[column] = read(column, begin, count);
    return batch;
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

  std::vector<FieldColumn> fields_;
  std::span<const std::size_t> needed_;
  double time_;
  std::vector<Array> values_;
  std::shared_ptr<const Geometry> geometry_;
  std::size_t size_ = 0;
};

// A wave for each snapshot, so that only one is in memory. Every wave has as many tasks as the
// first snapshot calls for, so a process reads only the snapshots of the tasks that it runs.
class PointSplit final : public Split {
 public:
  PointSplit(std::shared_ptr<const Dataset> dataset, std::vector<std::size_t> snapshots,
             std::vector<std::size_t> needed)
      : dataset_(std::move(dataset)),
        snapshots_(std::move(snapshots)),
        needed_(std::move(needed)),
        tasks_(std::min(first_point_count(*dataset_) / points_per_batch + 1, most_tasks)) {}

  bool next_wave() override {
    columns_.reset();
    if (waves_ == snapshots_.size()) return false;
    reading_.emplace([this, snapshot = snapshots_[waves_++]] {
      columns_ = std::make_unique<SnapshotColumns>(*dataset_, snapshot, needed_);
    });
    next_task_ = 0;
    return true;
  }

  OperatorPtr next_task() override {
    return next_task_ == tasks_ ? nullptr : std::make_unique<Task>(*this, next_task_++);
  }

 private:
  class Task final : public Operator {
   public:
    Task(PointSplit& split, std::size_t number) : split_(split), number_(number) {}

    bool next(Batch& out) override {
      split_.reading_.value().finish();
      const SnapshotColumns& columns = *split_.columns_;
      const std::size_t begin = columns.size() * number_ / split_.tasks_ + given_;
      const std::size_t end = columns.size() * (number_ + 1) / split_.tasks_;
      if (begin == end) return false;
      out = columns.rows(begin, std::min(points_per_batch, end - begin));
      given_ += out.rows;
      return true;
    }

   private:
    PointSplit& split_;
    std::size_t number_;
    std::size_t given_ = 0;
  };

  std::shared_ptr<const Dataset> dataset_;
  std::vector<std::size_t> snapshots_;
  std::vector<std::size_t> needed_;
  std::size_t tasks_;

  std::size_t waves_ = 0;
  std::size_t next_task_ = 0;
  std::optional<SharedWork> reading_;
  std::unique_ptr<SnapshotColumns> columns_;
};

std::shared_ptr<const Dataset> dataset_of(const Plan& node, Runtime& runtime) {
  return open_called_dataset(node.call.options, runtime);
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
  node.estimated_rows = static_cast<double>(first_point_count(*dataset_of(node, runtime))) *
                        static_cast<double>(chosen_snapshots(node, runtime).size());
}

void bind_points(Plan& node, Planner& planner) {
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

SplitPtr open_points(const Plan& node, const std::vector<SplitPtr>&, Runtime& runtime) {
  return std::make_unique<PointSplit>(dataset_of(node, runtime), chosen_snapshots(node, runtime),
                                      needed_columns(node));
}

}  // namespace

TableProgram points_program() {
  return {{.name = "points",
           .options = with_raw_options({{"path", Type::text, Option::required}}),
           .traits = {.summary = "Each point of a mesh or volume at each time, with its fields.",
                      .site = Site::any_node}},
          bind_points,
          open_points,
          {},
          push_condition};
}

}  // namespace codims
