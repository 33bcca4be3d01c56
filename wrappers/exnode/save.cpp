#include "wrappers/exnode/save.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <codims/files.hpp>
#include <codims/text.hpp>

#include "wrappers/exnode/temporary_folder.hpp"
#include "wrappers/png/path_pattern.hpp"

namespace codims::exnode {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_output(const Download& source, std::string_view holding,
                                const std::string& output, std::string hint) {
  throw Error(ErrorKind::usage,
              fmt::format("\"{}\" holds {}, which \"{}\" cannot take", source.data().path(),
                          holding, output),
              std::move(hint));
}

// Older bytes set off for the disk, and give up their memory once they are there. Reusing it costs
// less than fresh memory, and a large download does not push all else out of the system's cache.
void write_bulk(OutputFile& file, std::string_view bytes) {
  file.write(bytes);
  constexpr off_t most_cached = 64 << 20;
  const off_t older = lseek(file.descriptor(), 0, SEEK_CUR) - most_cached;
  if (older > 0) posix_fadvise(file.descriptor(), 0, older, POSIX_FADV_DONTNEED);
}

void write_file_out(Download& source, std::size_t index, const std::string& path) {
  OutputFile file(path);
  source.stream(Part::Of::file, index, 0, [&](std::string_view bytes) { write_bulk(file, bytes); });
  file.commit();
}

// The names are a stranger's, so they go only into a folder in which they can replace nothing.
void save_files(Download& source, const std::string& output) {
  const std::vector<StoredFile>& files = source.node().files;
  std::error_code absent;
  if (files.size() == 1 && !fs::is_directory(output, absent) && !output.ends_with('/')) {
    return write_file_out(source, 0, output);
  }
  if (fs::exists(output, absent) && !(fs::is_directory(output) && fs::is_empty(output))) {
    throw Error(ErrorKind::usage, fmt::format("\"{}\" is not a new or empty folder", output),
                files.size() == 1 ? "name the file itself" : "the exNode holds several files");
  }
  fs::path target = fs::weakly_canonical(fs::absolute(output));
  if (!target.has_filename()) target = target.parent_path();
  const TemporaryFolder draft(target.parent_path());
  fs::create_directory(draft.path("files"));
  for (std::size_t i = 0; i < files.size(); ++i) {
    write_file_out(source, i, draft.path("files/" + files[i].name));
  }
  draft.move_out("files", target);
}

bool fits_one_nrrd(std::span<const StoredSnapshot> snapshots) {
  const double span = snapshots.back().time - snapshots[0].time;
  for (std::size_t i = 1; i < snapshots.size(); ++i) {
    const double even = snapshots[0].time + span * i / (snapshots.size() - 1.0);
    constexpr double rounding = 1e-12;
    if (snapshots[i].shape != snapshots[0].shape ||
        std::abs(snapshots[i].time - even) > rounding * span) {
      return false;
    }
  }
  return true;
}

// Writes snapshots in the format of a path's extension.
class SnapshotSaver {
 public:
  SnapshotSaver(Download& source, std::string output)
      : source_(source), node_(source.node()), output_(std::move(output)) {}

  void save(const fs::path& path, std::size_t first, std::size_t count) {
    const std::string extension = lower_case(path.extension().string());
    if (extension == vtk_extension()) {
      if (count > 1) refuse_series();
      return save_vtk(source_, first, geometry(first), path);
    }
    const bool has_header = extension == ".nhdr" || extension == ".nrrd";
    if (!node_.holds_volume()) refuse_output(source_, "a mesh", output_, "use .vtu or .pvd");
    if (!has_header && extension != ".raw" && path != "-") {
      refuse_output(source_, "a volume", output_, "use .nhdr, .nrrd, .raw, .vti or .pvd");
    }
    if (node_.fields.size() != 1) {
      refuse_output(source_, fmt::format("{} fields", node_.fields.size()), output_,
                    "use .vti or .pvd");
    }
    const auto snapshots = std::span(node_.snapshots).subspan(first, count);
    if (has_header && !fits_one_nrrd(snapshots)) refuse_series();

    const bool detached = extension == ".nhdr";
    const fs::path raw = detached ? fs::path(path).replace_extension(".raw") : path;
    OutputFile values(raw);
    std::optional<OutputFile> header;
    if (detached) header.emplace(path).write(nrrd_header(node_, snapshots, raw.filename()));
    if (extension == ".nrrd") values.write(nrrd_header(node_, snapshots, ""));
    for (std::size_t i = first; i < first + count; ++i) {
      source_.stream(Part::Of::field, i, 0,
                     [&](std::string_view bytes) { write_bulk(values, bytes); });
    }
    values.commit();
    if (header) header->commit();
  }

  // One file for each snapshot. None appears until all are written.
  void save_each(const std::vector<std::string>& names) {
    const fs::path folder = fs::path(output_).parent_path();
    const TemporaryFolder draft(folder);
    for (std::size_t i = 0; i < names.size(); ++i) save(draft.path(names[i]), i, 1);
    const std::vector<fs::path> written(fs::directory_iterator(draft.path("")), {});
    for (const fs::path& file : written) draft.move_out(file.filename(), folder / file.filename());
  }

  std::string vtk_extension() const { return node_.holds_volume() ? ".vti" : ".vtu"; }

 private:
  [[noreturn]] void refuse_series() const {
    refuse_output(source_, fmt::format("a series of {} snapshots", node_.snapshots.size()), output_,
                  "use .pvd, or put {frame} or {time} in the name");
  }

  const Geometry& geometry(std::size_t snapshot) {
    if (const std::size_t shape = node_.snapshots[snapshot].shape; shape != held_shape_) {
      held_ = source_.data().read_geometry(shape);
      held_shape_ = shape;
    }
    return held_;
  }

  Download& source_;
  const ExNode& node_;
  std::string output_;
  std::size_t held_shape_ = SIZE_MAX;
  Geometry held_;
};

void save_snapshots(Download& source, const std::string& output) {
  const std::vector<StoredSnapshot>& snapshots = source.node().snapshots;
  SnapshotSaver saver(source, output);
  const fs::path name = fs::path(output).filename();
  const Schema slots = {{"frame", Type::integer}, {"time", Type::real}};
  const PathPattern pattern(name.string(), slots);
  const bool is_collection = same_name(name.extension().string(), ".pvd");
  if (!is_collection && !pattern.varies()) return saver.save(output, 0, snapshots.size());

  std::vector<std::string> names;
  for (std::size_t i = 0; i < snapshots.size(); ++i) {
    names.push_back(is_collection
                        ? fmt::format("{}_{:04}{}", name.stem().string(), i, saver.vtk_extension())
                        : pattern.expand(batch_of(slots, {{i, snapshots[i].time}}), 0));
  }
  std::optional<OutputFile> collection;
  if (is_collection) collection.emplace(output).write(vtk_collection(source.node(), names));
  saver.save_each(names);
  if (collection) collection->commit();
}

}  // namespace

Download::Download(const StoredData& data, Runtime& runtime) : data_(data), runtime_(runtime) {
  for (const Part& part : node().parts) {
    if (part.of == Part::Of::file || part.of == Part::Of::field)
      total_ += static_cast<double>(part.size());
  }
}

void Download::stream(Part::Of of, std::size_t owner, std::size_t index, const ByteSink& sink) {
  data_.stream_whole(node().parts_of(of, owner, index), [&](std::string_view bytes) {
    sink(bytes);
    done_ += static_cast<double>(bytes.size());
    runtime_.report_progress(done_ / total_);
  });
}

void download(const std::string& path, const std::string& output, Runtime& runtime) {
  if (std::error_code absent; fs::equivalent(path, output, absent)) {
    throw Error(ErrorKind::usage, fmt::format("the output \"{}\" is the exNode itself", output));
  }
  const StoredData data(path, runtime);
  Download source(data, runtime);
  if (data.node().holds_files()) return save_files(source, output);
  save_snapshots(source, output);
}

}  // namespace codims::exnode
