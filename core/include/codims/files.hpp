#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace codims {

// A whole input file in memory, followed by buffer_slack readable bytes. A regular file is mapped;
// a pipe is read to its end.
struct InputFile {
  std::shared_ptr<const std::byte> data;
  std::size_t size = 0;
  bool mapped = false;

  // Throws a data error that names the path and the cause.
  static InputFile open(const std::string& path);

  // On a node, files may come from the client. Once set, before any thread reads, `open` calls the
  // source, which may itself call `open_here`.
  static void set_source(std::function<InputFile(const std::string& path)> source);
  static InputFile open_here(const std::string& path);

  std::string_view text() const { return {reinterpret_cast<const char*>(data.get()), size}; }

  // Lets the pages of a part leave this process's memory. They can still be read.
  void release(std::string_view part) const;
};

// A file that appears whole or not at all: it is written beside its path, and takes the place of
// an earlier file only on commit. "-", a pipe or a device is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);

  // Gives back the descriptor, for a job that holds many finished files until it commits them.
  void close();
  void commit();

  // Where the bytes are until commit, for a library that opens files by name. Empty if direct.
  const std::string& draft_path() const { return draft_path_; }
  int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string final_path_;
  std::string draft_path_;
  int descriptor_ = -1;
};

}  // namespace codims
