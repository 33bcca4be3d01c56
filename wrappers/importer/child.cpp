#include "wrappers/importer/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <codims/files.hpp>
#include <codims/memory.hpp>
#include <codims/text.hpp>
#include <csignal>
#include <cstring>
#include <optional>

#include "wrappers/exnode/copy_place.hpp"
#include "wrappers/importer/protocol.hpp"
#include "wrappers/late_library.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

// Classic netCDF has no links to other files, unlike the kind that is HDF5.
bool stands_alone(const std::string& path) {
  return lower_case(path).ends_with(".vtk") || InputFile::open(path).text().starts_with("CDF");
}

int rules_for_copy(const std::string& path, const ReadingRules& rules) {
  if (rules.descriptor() >= 0) {
    const int file = open(path.c_str(), O_PATH | O_CLOEXEC);
    rules.allow(file);
    close(file);
  } else if (!stands_alone(path)) {
    bad_file(path, "a file of this format is read from an exNode only on a kernel with Landlock",
             "fetch it with `codims download`, if you trust its sender");
  }
  return rules.descriptor();
}

// VTK opens files by itself, and most of these formats name others. So the kernel has to hold the
// importer to a confinement, or to the one file that came from an exNode.
int confining_rules(const std::string& path, std::optional<ReadingRules>& rules) {
  if (exnode::is_copy(path)) return rules_for_copy(path, rules.emplace());
  if (!files_are_confined()) return -1;
  if (rules.emplace().descriptor() >= 0) {
    rules->allow_confinement();
  } else if (!lower_case(path).ends_with(".vtk")) {
    bad_file(path, "a file of this format can be served only on a kernel with Landlock",
             "convert it to .vtu, .vti or .nrrd");
  }
  return rules->descriptor();
}

}  // namespace

ImporterChild::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

ImporterChild::ImporterChild(const ImportedFormat& format, const std::string& path)
    : format_(format), parent_(getpid()) {
  std::array ends = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  Descriptor far_end;
  far_end.number = ends[1];
  socket_.number = ends[0];
  messages_.number = memfd_create("import", MFD_CLOEXEC);

  std::string program = beside_core_library(fmt::format("codims-importer-{}", format.program));
  std::string memory = std::to_string(memory_limit());
  const std::array<char*, 3> words = {program.data(), memory.data()};
  // On small pages, the faults of VTK's arrays take longer than reading them.
  std::string huge_pages = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1";
  std::vector<char*> variables{huge_pages.data()};
  for (char** given = environ; variables.back() != nullptr; ++given) variables.push_back(*given);
  std::optional<ReadingRules> kept_rules;
  const int rules = confining_rules(path, kept_rules);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, far_end.number, STDIN_FILENO);
  // What the libraries print is a complaint too.
  posix_spawn_file_actions_adddup2(&actions, messages_.number, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages_.number, STDERR_FILENO);
  if (rules >= 0) posix_spawn_file_actions_adddup2(&actions, rules, importer_rules_descriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, importer_rules_descriptor + (rules >= 0));
  const int fault =
      socket_.number < 0 || messages_.number < 0
          ? EMFILE
          : posix_spawn(&pid_, words[0], &actions, nullptr, words.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (fault == 0) return;
  bad_file(path,
           fmt::format("{} files are read by {}, which cannot be run: {}", format.name, program,
                       std::strerror(fault)),
           fault == ENOENT ? "build CoDIMS with VTK 9 (libvtk9-dev) installed" : "");
}

ImporterChild::~ImporterChild() { end(); }

bool ImporterChild::can_read(const ImportedFormat& format) {
  if (pid_ != 0 && waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = 0;
  return pid_ != 0 && format.program == format_.program;
}

void ImporterChild::send(const std::string& path, std::string_view message) {
  if (!send_message(socket_.number, message)) fail(path);
}

InputFile ImporterChild::receive(const std::string& path) {
  std::uint64_t size = 0;
  if (!receive_bytes(socket_.number, &size, sizeof size)) fail(path);
  const Buffer<std::byte> bytes(size);
  if (!receive_bytes(socket_.number, bytes.data(), size) || !complaint().empty()) fail(path);
  return {bytes.owner(), size};
}

// As one short line.
std::string ImporterChild::complaint() const {
  std::string text(300, '\0');
  text.resize(std::max<ssize_t>(pread(messages_.number, text.data(), text.size(), 0), 0));
  std::string line;
  for (const char letter : text) {
    const bool blank = static_cast<unsigned char>(letter) <= ' ';
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : letter;
  }
  return std::string(trim(line));
}

// One that is already on its way out keeps its own status.
int ImporterChild::end() {
  int ending = 0;
  if (pid_ == 0 || parent_ != getpid()) return ending;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &ending, 0) < 0 && errno == EINTR) continue;
  pid_ = 0;
  return ending;
}

void ImporterChild::fail(const std::string& path) {
  const int ending = end();
  if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGINT) {
    throw Error(ErrorKind::cancelled, "cancelled");
  }
  std::string cause = complaint();
  if (cause.empty()) {
    cause = WIFSIGNALED(ending) ? fmt::format("its reader ended ({})", strsignal(WTERMSIG(ending)))
                                : "its reader failed";
  }
  bad_file(path, fmt::format("cannot read it as {}: {}", format_.name, cause),
           "it may be truncated or damaged, or lack a file that belongs to it");
}

}  // namespace codims
