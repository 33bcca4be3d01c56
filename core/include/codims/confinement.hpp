#pragma once

#include <string>
#include <vector>

// Keeps the queries of a process that serves other people within some folders. InputFile::open
// and OutputFile ask here, so only code that opens a user's path in another way has to.
namespace codims {

// Lasts for good, and must come before any query runs. `allowed` may also name single files.
// Nothing under `secret` is allowed, wherever it lies.
void confine_files(const std::vector<std::string>& allowed, const std::string& secret);
bool files_are_confined();

// Whether the path, once its links are followed, is allowed and is no pipe or device. The answer
// for a path outside does not tell whether it exists.
bool within_confinement(const std::string& path);
void check_confinement(const std::string& path);  // throws if it is not

// The folder of a file that is about to be made, opened or replaced. Under a confinement it is held
// open and checked, so a link that is swapped afterwards cannot lead elsewhere.
class HeldFolder {
 public:
  explicit HeldFolder(const std::string& file);  // throws if the file is not allowed
  HeldFolder(const HeldFolder&) = delete;
  HeldFolder& operator=(const HeldFolder&) = delete;
  ~HeldFolder();

  // The path to use for a file of this folder, for as long as this lives.
  std::string to(const std::string& file) const;

 private:
  int descriptor_ = -1;
};

// Landlock's rules for a process that may then read what is listed, and open nothing else.
class ReadingRules {
 public:
  ReadingRules();
  ReadingRules(const ReadingRules&) = delete;
  ReadingRules& operator=(const ReadingRules&) = delete;
  ~ReadingRules();

  int descriptor() const { return descriptor_; }  // negative on a kernel without Landlock

  // Takes a descriptor of a file or folder. Returns false, with errno set, if it fails.
  bool allow(int file) const;
  void allow_confinement() const;

 private:
  int descriptor_;
};

}  // namespace codims
