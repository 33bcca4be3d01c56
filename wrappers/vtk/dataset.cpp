#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <codims/text.hpp>
#include <map>
#include <mutex>

#include "wrappers/file_dataset.hpp"
#include "wrappers/install.hpp"
#include "wrappers/parallel.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/same_geometry.hpp"
#include "wrappers/vtk/piece.hpp"
#include "wrappers/vtk/xml_document.hpp"

namespace codims::vtk {
namespace {

// The files of each time, by the part that they are.
using Series = std::map<double, std::map<std::string, std::string>>;

// A slip in a typed collection must not drop a snapshot, or move it to time 0.
void check_entries(const XmlDocument& document) {
  const auto has_time = [](pugi::xml_node entry) {
    return *entry.attribute("timestep").value() != 0;
  };
  const bool timed = !document.content().find_child(has_time).empty();
  for (const pugi::xml_node entry : document.content().children()) {
    const std::string file = excerpt(entry.attribute("file").value());
    if (file.empty()) continue;
    if (std::string_view(entry.name()) != "DataSet") {
      bad_file(document.path(),
               fmt::format("{} is listed in <{}>, not in <DataSet>", file, entry.name()));
    }
    if (timed && !has_time(entry)) {
      bad_file(document.path(), fmt::format("{} has no \"timestep\", but other files do", file));
    }
  }
}

Series read_collection(const XmlDocument& document) {
  check_entries(document);
  Series series;
  for (const pugi::xml_node entry : document.content().children("DataSet")) {
    double time = 0;
    document.read_numbers(entry, "timestep", {&time, 1});
    const std::string_view name = entry.attribute("file").value();
    if (name.empty()) bad_file(document.path(), "a <DataSet> names no file");
    const std::string file = path_beside(document.path(), name);
    const std::string part =
        fmt::format("{}/{:010}/{}", entry.attribute("group").value(),
                    entry.attribute("part").as_uint(), entry.attribute("name").value());
    if (const std::string& listed = series[time].emplace(part, file).first->second;
        listed != file) {
      bad_file(document.path(),
               fmt::format("both {} and {} are listed for time {}", listed, file, time),
               "remove one, or give them different \"part\" numbers if they form one mesh");
    }
  }
  if (series.empty()) bad_file(document.path(), "the collection lists no <DataSet>");
  return series;
}

Geometry read_geometry(std::span<const Piece> pieces) {
  if (pieces[0].image) return {read_grid(pieces)};
  return {read_mesh(pieces)};
}

// A mesh that moves, or is made anew, has other points. Cells are several times larger, so they are
// only sampled, and a long series costs little more than its fields. But a field on cells would be
// misplaced by any change to them.
bool stored_alike(const Piece& a, const Piece& b) {
  const bool has_cell_fields = std::any_of(
      a.fields.begin(), a.fields.end(),
      [](const StoredField& field) { return field.info.location == FieldInfo::Location::cells; });
  const Comparison of_cells = has_cell_fields ? Comparison::whole : Comparison::sampled;
  return !a.image && !b.image && a.point_count == b.point_count && a.cell_count == b.cell_count &&
         stored_alike(a.points, b.points, Comparison::whole) &&
         std::equal(a.cell_arrays.begin(), a.cell_arrays.end(), b.cell_arrays.begin(),
                    b.cell_arrays.end(), [&](const StoredArray& x, const StoredArray& y) {
                      return stored_alike(x, y, of_cells);
                    });
}

Array read_field(const Piece& piece, const FieldInfo& field, Alignment alignment) {
  const std::size_t tuples = piece.tuples(field.location);
  if (tuples == 0) return {field.type, field.components, 0, allocate(0, 1)};
  const StoredField* stored = piece.find_field(field);
  if (stored == nullptr) {
    bad_file(piece.path, fmt::format("it lacks the field \"{}\", which the first piece of the data "
                                     "set has",
                                     field.name));
  }
  const FieldInfo& own = stored->info;
  if (own.components != field.components ||
      (own.type != field.type && field.type < ScalarType::float32)) {
    bad_file(piece.path, fmt::format("the field \"{}\" is {} x {} here, but {} x {} in the first "
                                     "piece of the data set",
                                     field.name, own.components, scalar_name(own.type),
                                     field.components, scalar_name(field.type)));
  }
  return own.type == field.type ? stored->values.read(tuples, alignment)
                                : stored->values.read(tuples).as(field.type);
}

class XmlDataset final : public FileDataset, public UnalignedSource {
 public:
  explicit XmlDataset(std::string path) : path_(std::move(path)) {
    const XmlDocument document(path_);
    if (std::string_view(document.content().name()) == "Collection") {
      for (auto& [time, parts] : read_collection(document)) {
        times_.push_back(time);
        files_.emplace_back();
        for (auto& part : parts) files_.back().push_back(std::move(part.second));
      }
      first_ = read_pieces(0);
    } else {
      times_ = {0};
      add_pieces(document, first_);
      if (first_.empty()) bad_file(path_, "it has no points");
    }
    for (const StoredField& field : first_[0].fields) fields_.push_back(field.info);
    unchanged_ = std::vector<std::atomic<bool>>(times_.size());
    unchanged_[0] = true;
  }

  const std::string& path() const override { return path_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }

  std::size_t declared_points() const override {
    if (first_[0].image) return first_geometry()->point_count();
    std::size_t count = 0;
    for (const Piece& piece : first_) count += piece.point_count;
    return count;
  }

  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    if (!unchanged_.at(snapshot)) {
      const std::vector<Piece> pieces = read_pieces(snapshot);
      if (!std::equal(pieces.begin(), pieces.end(), first_.begin(), first_.end(),
                      [](const Piece& a, const Piece& b) { return stored_alike(a, b); })) {
        auto own = std::make_shared<const Geometry>(read_geometry(pieces));
        if (!is_same_geometry(*own, *first_geometry())) return own;
      }
      unchanged_[snapshot] = true;
    }
    return first_geometry();
  }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    return read(field, snapshot, Alignment::natural);
  }

  Array read(const FieldInfo& field, std::size_t snapshot, Alignment alignment) const override {
    const std::vector<Piece> pieces = snapshot == 0 ? first_ : read_pieces(snapshot);
    std::vector<Array> parts(pieces.size());
    for_each_index(pieces.size(),
                   [&](std::size_t i) { parts[i] = read_field(pieces[i], field, alignment); });
    return pieces[0].image ? join_image_values(pieces, parts, field.location) : concatenate(parts);
  }

 private:
  std::vector<Piece> read_pieces(std::size_t snapshot) const {
    std::vector<Piece> pieces;
    for (const std::string& file : files_.at(snapshot)) add_pieces(XmlDocument(file), pieces);
    if (pieces.empty()) bad_file(files_[snapshot][0], "it has no points");
    return pieces;
  }

  std::shared_ptr<const Geometry> first_geometry() const {
    const std::lock_guard lock(mutex_);
    if (!geometry_) geometry_ = std::make_shared<const Geometry>(read_geometry(first_));
    return geometry_;
  }

  std::string path_;
  std::vector<double> times_;
  std::vector<std::vector<std::string>> files_;  // of each snapshot of a collection
  std::vector<Piece> first_;
  std::vector<FieldInfo> fields_;

  mutable std::vector<std::atomic<bool>> unchanged_;  // known to have the first geometry
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Geometry> geometry_;
};

}  // namespace
}  // namespace codims::vtk

std::shared_ptr<const codims::Dataset> codims::open_vtk_xml(const std::string& path) {
  return std::make_shared<vtk::XmlDataset>(path);
}
