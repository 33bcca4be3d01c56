#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>

namespace codims {

// Tells whether a path still leads to the bytes that it once did. A file that only grew does.
class FileVersion {
 public:
  enum class Fate : std::uint8_t { same, replaced, overwritten };

  // That of no regular file, which never changes.
  FileVersion() = default;
  explicit FileVersion(const struct stat& status);
  static FileVersion of(const std::string& path);

  std::size_t size() const { return static_cast<std::size_t>(size_); }

  // A file that is cut counts as overwritten, and one that is gone as the same.
  Fate fate_at(const std::string& path) const;

 private:
  dev_t device_ = 0;
  ino_t inode_ = 0;
  off_t size_ = -1;
  timespec written_ = {};
};

}  // namespace codims
