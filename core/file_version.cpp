#include <codims/file_version.hpp>

namespace codims {

FileVersion::FileVersion(const struct stat& status)
    : device_(status.st_dev),
      inode_(status.st_ino),
      size_(status.st_size),
      written_(status.st_mtim) {}

FileVersion FileVersion::of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return FileVersion(status);
}

FileVersion::Fate FileVersion::fate_at(const std::string& path) const {
  const FileVersion now = of(path);
  if (size_ < 0 || now.size_ < 0) return Fate::same;
  if (now.device_ != device_ || now.inode_ != inode_) return Fate::replaced;
  const bool written =
      now.written_.tv_sec != written_.tv_sec || now.written_.tv_nsec != written_.tv_nsec;
  return now.size_ < size_ || (now.size_ == size_ && written) ? Fate::overwritten : Fate::same;
}

}  // namespace codims
