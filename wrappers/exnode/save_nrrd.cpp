#include <fmt/format.h>
#include <fmt/ranges.h>

#include "wrappers/exnode/save.hpp"

namespace codims::exnode {
namespace {

std::string nrrd_vector(Vec3 v) { return fmt::format("({},{},{})", v.x, v.y, v.z); }

std::string_view nrrd_type(ScalarType type) {
  if (type < ScalarType::float32) return scalar_name(type);
  return type == ScalarType::float32 ? "float" : "double";
}

struct NrrdAxes {
  void add(std::size_t size, const char* kind, const std::string& direction = "none") {
    sizes += fmt::format(" {}", size);
    kinds += fmt::format(" {}", kind);
    directions += " " + direction;
    ++count;
  }

  // The value of a field for the last axis alone.
  std::string for_last(double value) const {
    return fmt::format("{} {}", fmt::join(std::vector<std::string>(count - 1, "nan"), " "), value);
  }

  std::string sizes;
  std::string kinds;
  std::string directions;
  std::size_t count = 0;
};

}  // namespace

std::string nrrd_header(const ExNode& node, std::span<const StoredSnapshot> snapshots,
                        const std::string& raw_name) {
  const FieldInfo& field = node.fields[0].info;
  const auto& grid = std::get<UniformGrid>(node.shapes[snapshots[0].shape]);
  const Index3 counts = value_counts(grid, field);
  Vec3 origin = grid.origin;
  NrrdAxes axes;
  if (field.components > 1) axes.add(field.components, "vector");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    axes.add(counts[axis], "space", nrrd_vector(grid.axes[axis]));
    if (counts[axis] < grid.size[axis]) origin = origin + 0.5 * grid.axes[axis];
  }
  std::string times;
  if (snapshots.size() > 1) {
    axes.add(snapshots.size(), "time");
    const double step = (snapshots.back().time - snapshots[0].time) / (snapshots.size() - 1.0);
    times = fmt::format("spacings: {}\naxis mins: {}\n", axes.for_last(step),
                        axes.for_last(snapshots[0].time));
  }
  std::string header = fmt::format(
      "NRRD0005\ntype: {}\ndimension: {}\nspace dimension: 3\nsizes:{}\nkinds:{}\n"
      "space directions:{}\nspace origin: {}\n{}endian: little\nencoding: raw\n",
      nrrd_type(field.type), axes.count, axes.sizes, axes.kinds, axes.directions,
      nrrd_vector(origin), times);
  if (!raw_name.empty()) return header + fmt::format("data file: {}\n", raw_name);
  // A comment pads the header, so that a reader can use the values where they lie.
  header += '#';
  header.resize((header.size() + 2 + buffer_slack) / buffer_slack * buffer_slack - 2, '-');
  return header + "\n\n";
}

}  // namespace codims::exnode
