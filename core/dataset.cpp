#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <codims/dataset.hpp>
#include <codims/error.hpp>
#include <codims/text.hpp>
#include <limits>

namespace codims {
namespace {

using Fields = std::vector<const FieldInfo*>;

template <class Test>
Fields where(const Fields& fields, Test test) {
  Fields kept;
  std::copy_if(fields.begin(), fields.end(), std::back_inserter(kept), test);
  return kept;
}

// Narrows the fields only if some would be left.
template <class Test>
void prefer(Fields& fields, Test test) {
  if (Fields kept = where(fields, test); !kept.empty()) fields = std::move(kept);
}

std::vector<std::string> names_of(const Fields& fields) {
  std::vector<std::string> names;
  for (const FieldInfo* field : fields) names.push_back(field->name);
  return names;
}

std::string kind_of_field(std::size_t components) {
  if (components == 1) return "scalar field";
  return components == 3 ? "vector field" : fmt::format("field of {} components", components);
}

void include(std::array<Vec3, 2>& bounds, Vec3 p) {
  auto& [low, high] = bounds;
  low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
  high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
}

Vec3 grid_point(const UniformGrid& grid, std::size_t i, std::size_t j, std::size_t k) {
  return grid.origin + static_cast<double>(i) * grid.axes[0] +
         static_cast<double>(j) * grid.axes[1] + static_cast<double>(k) * grid.axes[2];
}

}  // namespace

std::string cell_type_name(CellType type) {
  switch (type) {
    case CellType::triangle: return "triangle";
    case CellType::quad: return "quad";
    case CellType::tetrahedron: return "tetrahedron";
    case CellType::voxel: return "voxel";
    case CellType::hexahedron: return "hexahedron";
    case CellType::wedge: return "wedge";
    case CellType::pyramid: return "pyramid";
    case CellType::polyhedron: return "polyhedron";
  }
  return fmt::format("VTK cell type {}", static_cast<int>(type));
}

std::size_t Geometry::point_count() const {
  if (const auto* mesh = std::get_if<Mesh>(&shape)) return mesh->points.tuples;
  const auto& size = std::get<UniformGrid>(shape).size;
  return size[0] * size[1] * size[2];
}

std::size_t Geometry::cell_count() const {
  if (const auto* mesh = std::get_if<Mesh>(&shape)) return mesh->cell_types.tuples;
  std::size_t count = 1;
  // A flat axis does not empty the grid: its cells just have fewer dimensions.
  for (const std::size_t points : std::get<UniformGrid>(shape).size) {
    count *= points > 1 ? points - 1 : points;
  }
  return count;
}

Vec3 Geometry::point(std::size_t index) const {
  if (const auto* grid = std::get_if<UniformGrid>(&shape)) {
    const std::size_t row = index / grid->size[0];
    return grid_point(*grid, index % grid->size[0], row % grid->size[1], row / grid->size[1]);
  }
  const auto at = [index](auto values) {
    return Vec3{values[3 * index], values[3 * index + 1], values[3 * index + 2]};
  };
  const Array& points = std::get<Mesh>(shape).points;
  return points.type == ScalarType::float32 ? at(points.values<float>())
                                            : at(points.values<double>());
}

std::array<Vec3, 2> Geometry::bounds() const {
  if (point_count() == 0) return {};
  constexpr double far = std::numeric_limits<double>::infinity();
  std::array<Vec3, 2> bounds{{{far, far, far}, {-far, -far, -far}}};
  if (const auto* grid = std::get_if<UniformGrid>(&shape)) {
    for (std::size_t corner = 0; corner < 8; ++corner) {
      const auto index = [&](std::size_t axis) {
        return (corner >> axis & 1) * (grid->size[axis] - 1);
      };
      include(bounds, grid_point(*grid, index(0), index(1), index(2)));
    }
  } else {
    for (std::size_t i = 0, count = point_count(); i < count; ++i) include(bounds, point(i));
  }
  return bounds;
}

const FieldInfo& Dataset::choose_field(std::string_view name, std::size_t components) const {
  Fields all;
  for (const FieldInfo& field : fields()) all.push_back(&field);
  const auto fits = [&](const FieldInfo* field) { return field->components == components; };
  const Fields fitting = where(all, fits);
  const std::string wanted = kind_of_field(components);
  if (fitting.empty()) {
    throw Error(ErrorKind::data, fmt::format("\"{}\" has no {}", path(), wanted),
                all.empty() ? "it has no fields at all"
                            : fmt::format("its fields are: {}", fmt::join(names_of(all), ", ")));
  }

  Fields chosen = fitting;
  if (name.empty()) {
    prefer(chosen, [](const FieldInfo* field) { return field->preferred; });
  } else {
    chosen = where(all, [&](const FieldInfo* field) { return same_name(field->name, name); });
    prefer(chosen, [&](const FieldInfo* field) { return field->name == name; });
    prefer(chosen, fits);
    if (chosen.empty() || !fits(chosen[0])) {
      throw Error(ErrorKind::query,
                  chosen.empty()
                      ? fmt::format("\"{}\" has no field named \"{}\"", path(), name)
                      : fmt::format("\"{}\" in \"{}\" is not a {}", name, path(), wanted),
                  suggest(name, names_of(fitting)));
    }
  }
  prefer(chosen,
         [](const FieldInfo* field) { return field->location == FieldInfo::Location::points; });
  if (chosen.size() > 1) {
    throw Error(ErrorKind::query, fmt::format("\"{}\" has more than one {}", path(), wanted),
                fmt::format("name the field to use: {}", fmt::join(names_of(chosen), ", ")));
  }
  return *chosen[0];
}

}  // namespace codims
