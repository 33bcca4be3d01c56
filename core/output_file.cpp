#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <codims/files.hpp>
#include <cstring>
#include <filesystem>
#include <utility>

#include "drafts.hpp"

namespace codims {

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  check_confinement(path_);
  struct stat earlier {};
  const bool exists = stat(path_.c_str(), &earlier) == 0;
  if (path_ == "-" || path_ == "/dev/stdout") {
    descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(earlier.st_mode)) {
    // A confinement allows no pipe or device, so one has taken the place of what was checked.
    errno = S_ISDIR(earlier.st_mode) ? EISDIR : EACCES;
    if (files_are_confined()) fail();
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Renaming would get round the protection of a read-only file.
    if (exists && access(path_.c_str(), W_OK) != 0) fail();
    // A link keeps pointing to the result.
    const std::filesystem::path target =
        exists ? std::filesystem::canonical(path_) : std::filesystem::path(path_);
    final_path_ = target;
    const std::filesystem::path folder = target.has_parent_path() ? target.parent_path() : ".";
    const HeldFolder held(final_path_);
    draft_path_ = new_draft_path(folder);
    const mode_t mode = exists ? earlier.st_mode & 0777 : 0666;
    // A draft with no name goes with a process that is killed. Network file systems have none.
    descriptor_ = ::open(held.to(folder / ".").c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (descriptor_ < 0) {
      descriptor_ =
          ::open(held.to(draft_path_).c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    if (descriptor_ >= 0 && exists) fchmod(descriptor_, mode);
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) fail();
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void OutputFile::close() {
  struct stat status {};
  if (!draft_path_.empty() && fstat(descriptor_, &status) == 0 && status.st_nlink == 0 &&
      linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor_).c_str(), AT_FDCWD,
             HeldFolder(final_path_).to(draft_path_).c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail();
  }
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void OutputFile::commit() {
  close();
  if (draft_path_.empty()) return;
  const HeldFolder held(final_path_);
  if (rename(held.to(draft_path_).c_str(), held.to(final_path_).c_str()) != 0) fail();
  draft_path_.clear();
}

void OutputFile::fail() const {
  throw Error(
      ErrorKind::resource,
      fmt::format("cannot write {}: {}", path_ == "-" ? "to standard output" : '"' + path_ + '"',
                  std::strerror(errno)));
}

}  // namespace codims
