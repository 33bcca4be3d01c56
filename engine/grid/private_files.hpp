#pragma once

#include <string>
#include <string_view>
#include <utility>

// Files that only their owner may read, and that must survive a crash. Failures are resource
// errors that name the path.
namespace codims {

class FileHandle {
 public:
  explicit FileHandle(int number = -1) : number_(number) {}
  FileHandle(FileHandle&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileHandle& operator=(FileHandle&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileHandle();

  // Takes the flags of open(2).
  static FileHandle open(const std::string& path, int flags);

  // The path is for the message.
  void write(std::string_view bytes, const std::string& path) const;

  int number() const { return number_; }

 private:
  int number_;
};

// Reports errno, as in `cannot write "a": No space left on device`.
[[noreturn]] void throw_file_error(std::string_view verb, const std::string& path);

bool file_exists(const std::string& path);

// Makes missing parents too.
void make_private_folder(const std::string& path);
void sync_folder(const std::string& path);

enum class IfPresent : bool { keep, replace };

// The file appears whole, and is on the disk when this returns.
void save_private_file(const std::string& path, std::string_view text, IfPresent if_present);

}  // namespace codims
