#include "wrappers/importer/importer.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <codims/bytes.hpp>
#include <codims/confinement.hpp>
#include <codims/read_log.hpp>
#include <codims/text.hpp>
#include <cstring>
#include <filesystem>
#include <optional>

#include "wrappers/importer/protocol.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

constexpr std::array<ImportedFormat, 13> formats = {{{".vtk", "legacy VTK"},
                                                     {".foam", "OpenFOAM"},
                                                     {".openfoam", "OpenFOAM"},
                                                     {".case", "EnSight"},
                                                     {".encas", "EnSight"},
                                                     {".e", "Exodus"},
                                                     {".ex2", "Exodus"},
                                                     {".exo", "Exodus"},
                                                     {".exii", "Exodus"},
                                                     {".mhd", "MetaImage"},
                                                     {".mha", "MetaImage"},
                                                     {".nii", "NIfTI"},
                                                     {".nii.gz", "NIfTI"}}};

const char* format_of(const std::string& path) {
  const std::string name = lower_case(path);
  for (const ImportedFormat& format : formats) {
    if (name.ends_with(format.extension)) return format.name;
  }
  return nullptr;
}

std::string importer_path() {
  Dl_info core_library{};
  dladdr(reinterpret_cast<const void*>(&allocate), &core_library);
  return path_beside(core_library.dli_fname, "codims-importer");
}

// Unlike a pipe it never fills, and its bytes can be mapped.
struct MemoryFile {
  int number = memfd_create("import", MFD_CLOEXEC);

  MemoryFile() = default;
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(number); }

  InputFile map() const { return InputFile::open_here(fmt::format("/proc/self/fd/{}", number)); }
};

std::string one_line(std::string_view messages) {
  constexpr std::size_t longest = 300;
  std::string line;
  for (const char letter : trim(messages.substr(0, longest))) {
    const bool blank = static_cast<unsigned char>(letter) <= ' ';
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : letter;
  }
  return std::string(trim(line));
}

// VTK opens files by itself, and most of these formats name others. So under a confinement the
// kernel has to hold the importer to it.
int confining_rules(const std::string& path, std::optional<ReadingRules>& rules) {
  if (!files_are_confined()) return -1;
  if (rules.emplace().descriptor() >= 0) {
    rules->allow_confinement();
  } else if (!lower_case(path).ends_with(".vtk")) {
    bad_file(path, "a file of this format can be served only on a kernel with Landlock",
             "convert it to .vtu, .vti or .nrrd");
  }
  return rules->descriptor();
}

InputFile output_of_importer(const std::string& path, std::size_t step) {
  const char* format = format_of(path);
  std::array<std::string, 4> words = {importer_path(), format, path, std::to_string(step)};
  const std::array<char*, 5> pointers = {words[0].data(), words[1].data(), words[2].data(),
                                         words[3].data()};
  const MemoryFile out;
  const MemoryFile messages;
  std::optional<ReadingRules> kept_rules;
  const int rules = confining_rules(path, kept_rules);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.number, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages.number, STDERR_FILENO);
  if (rules >= 0) posix_spawn_file_actions_adddup2(&actions, rules, importer_rules_descriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, importer_rules_descriptor + (rules >= 0));
  pid_t child = 0;
  const int fault =
      out.number < 0 || messages.number < 0
          ? EMFILE
          : posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (fault != 0) {
    bad_file(path,
             fmt::format("{} files are read by {}, which cannot be run: {}", format, words[0],
                         std::strerror(fault)),
             fault == ENOENT ? "build CoDIMS with libvtk9-dev and libnifti2-dev installed" : "");
  }
  int ending = 0;
  while (waitpid(child, &ending, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGINT)
    throw Error(ErrorKind::cancelled, "cancelled");
  std::string complaint = one_line(messages.map().text());
  if (complaint.empty() && ending == 0) return out.map();
  if (complaint.empty()) {
    complaint = WIFSIGNALED(ending)
                    ? fmt::format("its reader ended ({})", strsignal(WTERMSIG(ending)))
                    : "its reader failed";
  }
  bad_file(path, fmt::format("cannot read it as {}: {}", format, complaint),
           "it may be truncated or damaged, or lack a file that belongs to it");
}

// Which other files the child reads is not known, so all count that its format may name.
void note_companions(const std::string& path) {
  const std::string_view format = format_of(path);
  if (format == "legacy VTK" || format == "NIfTI" || format == "Exodus") return;
  constexpr int case_depth = 4;  // as in processor0/constant/polyMesh/points
  ReadLog::note(
      {std::filesystem::absolute(path).parent_path(), format == "OpenFOAM" ? case_depth : 1});
}

}  // namespace

std::span<const ImportedFormat> imported_formats() { return formats; }

bool is_imported(const std::string& path) { return format_of(path) != nullptr; }

Import run_importer(const std::string& path, std::size_t step) {
  // A file that is absent gets the message that it would get in any format.
  InputFile::open(path);
  note_companions(path);
  const InputFile output = output_of_importer(path, step);
  ByteReader reader(output.text(), "import of " + path, importer_version);
  Import import;
  for (auto left = reader.get<std::uint64_t>(); left > 0; --left) {
    import.times.push_back(reader.get<double>());
  }
  for (auto left = reader.get<std::uint64_t>(); left > 0; --left) {
    import.warnings.emplace_back(reader.get_text());
  }
  for (auto left = reader.get<std::uint64_t>(); left > 0; --left) {
    const std::string name(trim(reader.get_text()));
    const std::string_view xml = reader.get_text();
    const auto offset = static_cast<std::size_t>(xml.data() - output.text().data());
    import.blocks.push_back({name, { bytes_at(output.data, offset), xml.size() }});
  }
  reader.finish();
  return import;
}

}  // namespace codims
