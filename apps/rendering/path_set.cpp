#include "apps/rendering/path_set.hpp"

#include <fmt/format.h>
#include <tbb/parallel_sort.h>

#include <cmath>
#include <codims/bytes.hpp>
#include <codims/dataset.hpp>
#include <tuple>

#include "apps/rendering/programs.hpp"

namespace codims {
namespace {

constexpr std::uint32_t path_set_version = 1;

std::int64_t path_number(const Column& ids, std::size_t row) {
  if (ids.type() == Type::integer) return ids.values<std::int64_t>()[row];
  return static_cast<std::int64_t>(std::hash<std::string>()(ids.get(row).to_string()));
}

class PathCollector final : public Accumulator {
 public:
  void grow(std::size_t group_count) override {
    while (sets_.size() < group_count) sets_.push_back(std::make_shared<PathSet>());
  }

  void add(std::span<const Row> groups, const Batch& in) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (in[0].is_null(row) || in[1].is_null(row) || in[2].is_null(row)) continue;
      const bool has_value = in.columns.size() > 3 && !in[3].is_null(row);
      const PathSet::Point point = {path_number(in[0], row), in[1].values<double>()[row],
                                    in[2].values<Vec3>()[row],
                                    has_value ? in[3].values<double>()[row] : NAN};
      if (std::isfinite(point.order + point.place.x + point.place.y + point.place.z)) {
        sets_[groups[row]]->points.push_back(point);
      }
    }
  }

  void merge(std::span<const Row> groups, const Batch& states) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const std::vector<PathSet::Point>& more = object_at<PathSet>(states[0], row).points;
      std::vector<PathSet::Point>& points = sets_[groups[row]]->points;
      points.insert(points.end(), more.begin(), more.end());
    }
  }

  Batch states() override {
    ColumnBuilder column(handle_to<PathSet>());
    for (const std::shared_ptr<PathSet>& set : sets_) column.append(set);
    return {{column.finish()}, sets_.size()};
  }

  Batch results() override {
    const auto key = [](const PathSet::Point& point) {
      return std::tie(point.path, point.order, point.place.x, point.place.y, point.place.z);
    };
    for (const std::shared_ptr<PathSet>& set : sets_) {
      tbb::parallel_sort(set->points,
                         [&](const auto& a, const auto& b) { return key(a) < key(b); });
    }
    return states();
  }

 private:
  std::vector<std::shared_ptr<PathSet>> sets_;
};

std::shared_ptr<PathSet> lines_of(const Dataset& dataset) {
  constexpr std::uint8_t first_kind = 1;  // VTK's vertex, poly-vertex, line and polyline
  constexpr std::uint8_t last_kind = 4;
  const std::shared_ptr<const Geometry> geometry = dataset.geometry(0);
  const auto* const mesh = std::get_if<Mesh>(&geometry->shape);
  auto set = std::make_shared<PathSet>();
  for (std::size_t cell = 0, item = 0; cell < geometry->cell_count(); ++cell) {
    const std::uint8_t kind = mesh == nullptr ? 0 : mesh->cell_types.values<std::uint8_t>()[cell];
    if (kind < first_kind || kind > last_kind) {
      throw Error(ErrorKind::data,
                  fmt::format("\"{}\" has cells that are not lines", dataset.path()),
                  "paths are what `codims trace` writes to .vtp or .csv");
    }
    const std::size_t first = item;
    for (; item < mesh->cell_points.ends.values<std::uint32_t>()[cell]; ++item) {
      const bool joined = kind > 2;
      set->points.push_back(
          {static_cast<std::int64_t>(joined ? first : item), static_cast<double>(item),
           geometry->point(mesh->cell_points.items.values<std::uint32_t>()[item]), NAN});
    }
  }
  return set;
}

ScalarProgram read_path_set_program() {
  ScalarProgram program{{.name = "read_path_set",
                         .arguments = {{"path", Type::text}},
                         .traits = {.summary = "The lines in a VTK file, for raycast to draw.",
                                    .site = Site::client}},
                        handle_to<PathSet>()};
  program.create = [](const Expr& call, Runtime& runtime) {
    return row_by_row(call.type, [&runtime](const Batch& in, std::size_t row) {
      return lines_of(*runtime.open_dataset(in[0].get(row).text()));
    });
  };
  return program;
}

}  // namespace

std::string PathSet::describe(std::int64_t /*part*/) const {
  return fmt::format("paths of {} points", points.size());
}

std::string PathSet::encode() const {
  ByteWriter out(path_set_version);
  out.put(points.size());
  for (const Point& point : points) out.put(point);
  return out.finish();
}

std::shared_ptr<const PathSet> PathSet::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, path_set_version);
  auto set = std::make_shared<PathSet>();
  for (auto left = in.get<std::size_t>(); left > 0; --left) set->points.push_back(in.get<Point>());
  in.finish();
  return set;
}

void install_path_sets(Registry& registry) {
  for (const std::size_t count : {3, 4}) {
    AggregateProgram program{
        {.name = "path_set",
         .arguments = {{"id", Type::any},
                       {"step", Type::real},
                       {"point", Type::vec3},
                       {"value", Type::real}},
         .traits = {.sees_nulls = true,
                    .summary = "Lines through the points of each id, for raycast to draw."}},
        {{"path_set", handle_to<PathSet>()}}};
    program.arguments.resize(count);
    program.create = [](const Expr&, Runtime&) { return std::make_unique<PathCollector>(); };
    registry.add(std::move(program));
  }
  registry.add(read_path_set_program());
  registry.add(handle_type<PathSet>());
}

}  // namespace codims
