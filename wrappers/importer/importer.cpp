#include "wrappers/importer/importer.hpp"

#include <array>
#include <codims/bytes.hpp>
#include <codims/confinement.hpp>
#include <codims/read_log.hpp>
#include <codims/text.hpp>
#include <filesystem>

#include "wrappers/importer/child.hpp"
#include "wrappers/importer/protocol.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

constexpr std::array<ImportedFormat, 11> formats = {{{".vtk", "legacy VTK", "legacy"},
                                                     {".foam", "OpenFOAM", "openfoam"},
                                                     {".openfoam", "OpenFOAM", "openfoam"},
                                                     {"controldict", "OpenFOAM", "openfoam"},
                                                     {"/", "OpenFOAM", "openfoam"},
                                                     {".case", "EnSight", "ensight"},
                                                     {".encas", "EnSight", "ensight"},
                                                     {".e", "Exodus", "exodus"},
                                                     {".ex2", "Exodus", "exodus"},
                                                     {".exo", "Exodus", "exodus"},
                                                     {".exii", "Exodus", "exodus"}}};

const ImportedFormat* format_of(const std::string& path) {
  std::error_code absent;
  const std::string name = within_confinement(path) && std::filesystem::is_directory(path, absent)
                               ? "/"
                               : lower_case(path);
  for (const ImportedFormat& format : formats) {
    if (name.ends_with(format.extension)) return &format;
  }
  return nullptr;
}

// Which other files the child reads is not known, so all count that its format may name.
void note_companions(const ImportedFormat& format, const std::string& path) {
  if (format.program != "openfoam" && format.program != "ensight") return;
  std::filesystem::path folder = std::filesystem::absolute(path);
  if (format.extension != "/") folder = folder.parent_path();
  if (format.extension == "controldict") folder = folder.parent_path();
  constexpr int case_depth = 4;  // as in processor0/constant/polyMesh/points
  ReadLog::note({folder, format.program == "openfoam" ? case_depth : 1});
}

Import ask(ImporterChild& child, const std::string& path, std::size_t step) {
  child.send(path, std::to_string(step) + ' ' + std::filesystem::absolute(path).string());

  const InputFile answer = child.receive(path);
  ByteReader reader(answer.text(), "import of " + path, importer_version);
  Import import;
  for (auto left = reader.get<std::uint64_t>(); left > 0; --left) {
    import.times.push_back(reader.get<double>());
  }
  for (auto left = reader.get<std::uint64_t>(); left > 0; --left) {
    import.warnings.emplace_back(reader.get_text());
  }
  for (auto left = reader.get<std::uint64_t>(); left > 0; --left) {
    import.blocks.push_back({std::string(trim(reader.get_text())), child.receive(path)});
  }
  reader.finish();
  return import;
}

}  // namespace

std::span<const ImportedFormat> imported_formats() { return formats; }

bool is_imported(const std::string& path) { return format_of(path) != nullptr; }

Importer::Importer() = default;
Importer::~Importer() = default;

Import Importer::read(const std::string& path, std::size_t step) {
  const ImportedFormat& format = *format_of(path);
  if (std::error_code absent; format.extension != "/") {
    // A file that is absent gets the message that it would get in any format.
    InputFile::open(path);
  } else if (!std::filesystem::exists(path + "/constant", absent)) {
    bad_file(path, "this is a folder, and no OpenFOAM case",
             "for a series of the files in it, give a pattern such as 'folder/*.vtu', in quotes");
  }
  note_companions(format, path);
  // The first that is free, so that reading in turn needs only one.
  Place* place = places_.data();
  while (place != &places_.back() && !place->mutex.try_lock()) ++place;
  if (place == &places_.back()) place->mutex.lock();
  const std::lock_guard lock(place->mutex, std::adopt_lock);

  std::unique_ptr<ImporterChild> child = std::move(place->child);
  if (!child || !child->can_read(format)) child = std::make_unique<ImporterChild>(format, path);
  Import import = ask(*child, path, step);
  place->child = std::move(child);
  return import;
}

}  // namespace codims
