#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <mutex>

#include "wrappers/file_dataset.hpp"
#include "wrappers/parallel.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/same_geometry.hpp"
#include "wrappers/vtk/ghosts.hpp"
#include "wrappers/vtk/patches.hpp"
#include "wrappers/vtk/snapshot.hpp"

namespace codims::vtk {
namespace {

Geometry read_geometry(std::span<const Piece> pieces) {
  if (form_one_image(pieces)) return {read_grid(pieces)};
  return {read_mesh(pieces)};
}

bool stored_alike(const Piece& a, const Piece& b) {
  const auto alike = [](const auto& of_a, const auto& of_b) {
    return std::equal(
        of_a.begin(), of_a.end(), of_b.begin(), of_b.end(),
        [](const StoredArray& x, const StoredArray& y) { return stored_alike(x, y); });
  };
  return !a.image && a.kind == b.kind && a.point_count == b.point_count &&
         a.cell_count == b.cell_count && a.lattice == b.lattice && a.shown_cells == b.shown_cells &&
         alike(a.coordinates, b.coordinates) && alike(a.cell_arrays, b.cell_arrays);
}

Array not_numbers(const Piece& piece, const FieldInfo& field) {
  const std::size_t tuples =
      field.location == FieldInfo::Location::cells ? piece.shown_cell_count() : piece.point_count;
  const Buffer<float> values(declared_product(field.name, tuples, field.components));
  std::fill(values.begin(), values.end(), NAN);
  return Array::of(values, field.components).as(field.type);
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
  return shown_values(piece, field.location,
                      own.type == field.type ? stored->values.read(tuples, alignment)
                                             : stored->values.read(tuples).as(field.type));
}

class PieceDataset final : public FileDataset, public Boundary, public UnalignedSource {
 public:
  PieceDataset(std::string path, const Series& series, Snapshot first,
               std::unique_ptr<Importer> importer, std::vector<std::string> warnings = {})
      : path_(std::move(path)),
        warnings_(std::move(warnings)),
        first_(std::make_shared<const Snapshot>(std::move(first))) {
    for (const auto& [time, files] : series) {
      times_.push_back(time);
      files_.push_back(files);
    }
    if (times_.size() > 1) importer_ = std::move(importer);
    gather_fields();
    unchanged_ = std::vector<std::atomic<bool>>(times_.size());
    unchanged_[0] = true;
  }

  const std::string& path() const override { return path_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }

  std::size_t declared_points() const override {
    if (form_one_image(first_->domain)) return first_geometry()->point_count();
    std::size_t count = 0;
    for (const Piece& piece : first_->domain) count += piece.point_count;
    return count;
  }

  std::vector<std::string> warnings() const override {
    std::vector<std::string> all = warnings_about(*first_);
    std::set<std::string> left_out = first_->left_out;
    for (const Piece& piece : first_->sides) left_out.insert(piece.block);
    for (const Patch& patch : patches(0)) left_out.erase(patch.name);
    if (!left_out.empty()) {
      all.push_back(
          fmt::format("these blocks are left out, as their cells neither fill the domain "
                      "nor are sides of its cells: {}",
                      fmt::join(left_out, ", ")));
    }
    for (const auto& [field, blocks] : gaps_) {
      all.push_back(fmt::format("the field \"{}\" is NaN in the blocks that lack it: {}",
                                field.first, fmt::join(blocks, ", ")));
    }
    for (std::string& warning : all) warning.insert(0, path_ + ": ");
    all.insert(all.end(), warnings_.begin(), warnings_.end());
    return all;
  }

  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    if (!unchanged_.at(snapshot)) {
      const auto held = read_at(snapshot);
      const std::vector<Piece>& pieces = held->domain;
      if (!std::equal(pieces.begin(), pieces.end(), first_->domain.begin(), first_->domain.end(),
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
    const auto held = read_at(snapshot);
    const std::vector<Piece>& pieces = held->domain;
    const auto gap = gaps_.find({field.name, field.location});
    std::vector<Array> parts(pieces.size());
    for_each_index(pieces.size(), [&](std::size_t i) {
      parts[i] = gap != gaps_.end() && gap->second.contains(pieces[i].block) &&
                         pieces[i].find_field(field) == nullptr
                     ? not_numbers(pieces[i], field)
                     : read_field(pieces[i], field, alignment);
    });
    return form_one_image(pieces) ? join_image_values(pieces, parts, field.location)
                                  : concatenate(parts);
  }

  std::vector<Patch> patches(std::size_t snapshot) const override {
    if (first_->sides.empty()) return {};
    const std::shared_ptr<const Geometry> own = geometry(snapshot);
    if (own != first_geometry()) return find_patches(*own, read_at(snapshot)->sides);
    const std::lock_guard lock(patches_mutex_);
    if (!patches_) patches_ = find_patches(*own, first_->sides);
    return *patches_;
  }

  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                    std::size_t snapshot) const override {
    std::vector<std::optional<Array>> values;
    for (const Patch& patch : patches(snapshot)) {
      const auto held = read_at(snapshot);
      const std::optional<Array>& own = values.emplace_back(read_on(patch, held->sides, field));
      if (!own || own->tuples == patch.faces.ends.tuples) continue;
      bad_file(files_[snapshot][0].path,
               fmt::format("the patch \"{}\" has {} faces, but {} values of \"{}\"", patch.name,
                           patch.faces.ends.tuples, own->tuples, field.name));
    }
    return values;
  }

 private:
  // A patch may run along a fluid and a solid, of which only one has the field.
  std::optional<Array> read_on(const Patch& patch, std::span<const Piece> sides,
                               const FieldInfo& field) const {
    std::vector<Array> parts;
    bool stated = false;
    for (const Piece& piece : sides) {
      if (piece.block != patch.name) continue;
      const bool has_field = piece.find_field(field) != nullptr;
      if (!has_field && !gaps_.contains({field.name, field.location})) return std::nullopt;
      stated = stated || has_field;
      parts.push_back(has_field ? read_field(piece, field, Alignment::natural)
                                : not_numbers(piece, field));
    }
    return stated ? std::optional(concatenate(parts)) : std::nullopt;
  }

  // Blocks may have different fields, as a fluid and a solid do, even if they have one name. The
  // pieces of one block may not.
  void gather_fields() {
    std::set<FieldKey> known;
    for (const Piece& piece : first_->domain) {
      for (const StoredField& field : piece.fields) {
        if (known.emplace(field.info.name, field.info.location).second) {
          fields_.push_back(field.info);
        }
      }
    }
    for (FieldInfo& field : fields_) {
      std::set<std::size_t> having;
      bool has_nan = false;
      for (const Piece& piece : first_->domain) {
        if (piece.find_field(field) != nullptr) having.insert(piece.leaf);
        has_nan = has_nan || has_blanks(piece, field.location);
      }
      for (const Piece& piece : first_->domain) {
        if (having.contains(piece.leaf) || piece.tuples(field.location) == 0) continue;
        gaps_[{field.name, field.location}].insert(piece.block);
        has_nan = true;
      }
      if (!has_nan || field.type >= ScalarType::float32) continue;
      field.type = scalar_size(field.type) <= 2 ? ScalarType::float32 : ScalarType::float64;
    }
  }

  // Its mesh, its fields and its patches are asked for in turn, and an import is slow.
  std::shared_ptr<const Snapshot> read_at(std::size_t snapshot) const {
    constexpr std::size_t most_kept = 3;
    if (snapshot == 0) return first_;
    std::unique_lock lock(recent_mutex_);
    for (const auto& [number, kept] : recent_) {
      if (number == snapshot) return kept;
    }
    lock.unlock();
    auto own = std::make_shared<const Snapshot>(read_snapshot(files_.at(snapshot), *importer_));
    lock.lock();
    if (recent_.size() == most_kept) recent_.erase(recent_.begin());
    recent_.emplace_back(snapshot, own);
    return own;
  }

  std::shared_ptr<const Geometry> first_geometry() const {
    const std::lock_guard lock(mutex_);
    if (!geometry_) geometry_ = std::make_shared<const Geometry>(read_geometry(first_->domain));
    return geometry_;
  }

  using FieldKey = std::pair<std::string, FieldInfo::Location>;

  std::string path_;
  std::vector<std::string> warnings_;
  std::vector<double> times_;
  std::vector<std::vector<BlockFile>> files_;  // of each snapshot
  std::shared_ptr<const Snapshot> first_;
  std::unique_ptr<Importer> importer_;
  std::vector<FieldInfo> fields_;
  std::map<FieldKey, std::set<std::string>> gaps_;  // the blocks that lack a field

  mutable std::vector<std::atomic<bool>> unchanged_;  // known to have the first geometry
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Geometry> geometry_;
  mutable std::mutex patches_mutex_;
  mutable std::optional<std::vector<Patch>> patches_;
  mutable std::mutex recent_mutex_;
  mutable std::vector<std::pair<std::size_t, std::shared_ptr<const Snapshot>>> recent_;
};

}  // namespace

std::shared_ptr<const FileDataset> open_series(const std::string& name, const Series& series,
                                               const std::vector<std::string>& warnings) {
  auto importer = std::make_unique<Importer>();
  Snapshot first = read_snapshot(series.begin()->second, *importer);
  return std::make_shared<PieceDataset>(name, series, std::move(first), std::move(importer),
                                        warnings);
}

std::shared_ptr<const FileDataset> open_file(const std::string& path) {
  auto importer = std::make_unique<Importer>();
  Snapshot first = read_first_snapshot(path, *importer);
  if (!first.collection.empty()) return open_series(path, first.collection);
  Series series;
  for (const double time : first.times) {
    if (!std::isfinite(time) || (!series.empty() && time <= series.rbegin()->first)) {
      bad_file(path, fmt::format("its times do not ascend at {}", time));
    }
    series.emplace(time, std::vector{BlockFile{path, "", series.size()}});
  }
  if (series.empty()) series[0] = {{path}};
  return std::make_shared<PieceDataset>(path, series, std::move(first), std::move(importer));
}

}  // namespace codims::vtk
