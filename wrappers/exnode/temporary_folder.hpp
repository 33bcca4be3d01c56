#pragma once

#include <filesystem>
#include <string>

namespace codims::exnode {

// A new, private folder that is removed with whatever is still in it.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(const std::string& name) const { return path_ + '/' + name; }

  // To a place on the same file system.
  void move_out(const std::string& name, const std::string& target) const;

 private:
  std::string path_;
};

}  // namespace codims::exnode
