#include <fmt/format.h>

#include <cmath>
#include <codims/text.hpp>

#include "wrappers/polylines/appended_file.hpp"
#include "wrappers/programs.hpp"
#include "wrappers/sinks/flat_columns.hpp"

namespace codims {
namespace {

// A lattice may have this many points for each row, or the second number, before it is taken for
// scattered points.
constexpr double most_points_per_row = 100;
constexpr double points_of_any_lattice = 1 << 20;

[[noreturn]] void refuse_points(const std::string& fault) {
  throw Error(ErrorKind::data,
              "a .vti file needs one row for each point of an even lattice, but " + fault,
              "a .vtp file takes any points");
}

struct LatticeAxis {
  double origin = 0;
  double spacing = 1;
  double count = 1;

  std::size_t index_of(double coordinate) const {
    const double steps = (coordinate - origin) / spacing;
    if (std::abs(steps - std::round(steps)) > 0.01) refuse_points("the points are unevenly spaced");
    return static_cast<std::size_t>(std::round(steps));
  }
};

LatticeAxis axis_through(std::vector<double> coordinates) {
  std::sort(coordinates.begin(), coordinates.end());
  const double extent = coordinates.back() - coordinates.front();
  const double rounding =
      1e-13 * std::max(std::abs(coordinates.front()), std::abs(coordinates.back()));
  if (extent <= rounding) return {coordinates.front()};
  double gap = extent;
  for (std::size_t i = 1; i < coordinates.size(); ++i) {
    const double step = coordinates[i] - coordinates[i - 1];
    if (step > std::max(rounding, 1e-9 * extent)) gap = std::min(gap, step);
  }
  // Gap by gap, since the rounding of one would add up over a long axis.
  double steps = 0;
  for (std::size_t i = 1; i < coordinates.size(); ++i)
    steps += std::round((coordinates[i] - coordinates[i - 1]) / gap);
  return {coordinates.front(), extent / std::max(steps, 1.0), steps + 1};
}

// Rows come in any order, so the volume is held until the last.
class VolumeWriter final : public Writer {
 public:
  explicit VolumeWriter(const SinkTarget& target)
      : schema_(plain_schema(target.schema)), file_(target.path, "ImageData", xml_room(schema_)) {
    std::size_t first = 0;
    for (const Field& field : schema_) {
      const std::size_t components = field.type == Type::vec3 ? 3 : 1;
      if (field.type == Type::text) {
        throw Error(ErrorKind::query,
                    fmt::format("a .vti file cannot hold the text \"{}\"", field.name),
                    "select only the position and numbers or vectors");
      }
      const std::string name = lower_case(field.name);
      if (components == 3 && name == "point") {
        position_ = {first, first + 1, first + 2};
      } else if (components == 1 && (name == "x" || name == "y" || name == "z")) {
        position_.at(name[0] - 'x') = first;
      } else {
        fields_.push_back({field.name, first, components});
      }
      first += components;
    }
    if (fields_.empty() || std::count(position_.begin(), position_.end(), SIZE_MAX) != 0) {
      throw Error(ErrorKind::query,
                  "a .vti file needs a VEC3 named point, or x, y and z, and a column of values");
    }
  }

  std::function<void()> prepare(const Batch& rows) override {
    return [this, plain = plain_batch(rows)] { batches_.push_back(plain); };
  }

  void finish() override {
    const std::vector<std::size_t> places = place_rows();
    pugi::xml_node image = file_.content();
    const auto each_axis = [&](double LatticeAxis::*member) {
      return fmt::format("{} {} {}", axes_[0].*member, axes_[1].*member, axes_[2].*member);
    };
    const std::string extent = fmt::format("0 {:.0f} 0 {:.0f} 0 {:.0f}", axes_[0].count - 1,
                                           axes_[1].count - 1, axes_[2].count - 1);
    image.append_attribute("WholeExtent") = extent.c_str();
    image.append_attribute("Origin") = each_axis(&LatticeAxis::origin).c_str();
    image.append_attribute("Spacing") = each_axis(&LatticeAxis::spacing).c_str();
    pugi::xml_node piece = image.append_child("Piece");
    piece.append_attribute("Extent") = extent.c_str();
    const pugi::xml_node point_data = piece.append_child("PointData");
    for (const VolumeField& field : fields_) {
      const Buffer<double> values(points_ * field.components);
      std::fill(values.begin(), values.end(), NAN);
      for (std::size_t i = 0; i < field.components; ++i) {
        const std::vector<double> column = reals(field.first + i);
        for (std::size_t row = 0; row < places.size(); ++row)
          values[places[row] * field.components + i] = column[row];
      }
      file_.begin_array(point_data, field.name, "Float64", field.components);
      file_.write(bytes_of(values.span()));
    }
    file_.commit();
  }

 private:
  struct VolumeField {
    std::string name;
    std::size_t first;  // among the flat columns
    std::size_t components;
  };

  static std::size_t xml_room(const Schema& schema) {
    std::size_t room = 2048;
    for (const Field& field : schema) room += 256 + 8 * field.name.size();
    return room;
  }

  std::vector<double> reals(std::size_t flat_column) const {
    std::vector<double> values;
    for (const Batch& batch : batches_) {
      const FlatColumn column = flat_columns(batch)[flat_column];
      for (std::size_t row = 0; row < batch.rows; ++row) values.push_back(column.real_at(row));
    }
    return values;
  }

  // Finds the lattice, and each row's point in it.
  std::vector<std::size_t> place_rows() {
    std::vector<std::size_t> places;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::vector<double> coordinates = reals(position_[axis]);
      if (coordinates.empty()) refuse_points("the result has no rows");
      if (!std::all_of(coordinates.begin(), coordinates.end(),
                       [](double at) { return std::isfinite(at); })) {
        refuse_points("a row has no position");
      }
      axes_[axis] = axis_through(coordinates);
      const double most = std::max(most_points_per_row * static_cast<double>(coordinates.size()),
                                   points_of_any_lattice);
      if (!(static_cast<double>(points_) * axes_[axis].count <= most))
        refuse_points("the points are scattered");
      places.resize(coordinates.size());
      for (std::size_t row = 0; row < places.size(); ++row)
        places[row] += points_ * axes_[axis].index_of(coordinates[row]);
      points_ *= static_cast<std::size_t>(axes_[axis].count);
    }
    std::vector<bool> filled(points_);
    for (std::size_t row = 0; row < places.size(); ++row) {
      if (filled[places[row]])
        refuse_points(fmt::format("row {} repeats an earlier point", row + 1));
      filled[places[row]] = true;
    }
    return places;
  }

  Schema schema_;
  polylines::AppendedFile file_;
  std::array<std::size_t, 3> position_{SIZE_MAX, SIZE_MAX, SIZE_MAX};
  std::vector<VolumeField> fields_;
  std::vector<Batch> batches_;
  std::array<LatticeAxis, 3> axes_;
  std::size_t points_ = 1;
};

}  // namespace

SinkProgram volume_sink() {
  return {
      {.name = "vti", .traits = {.summary = "A volume, from rows at the points of a lattice."}},
      {".vti"},
      [](const SinkTarget& target, Runtime&) { return std::make_unique<VolumeWriter>(target); }};
}

}  // namespace codims
