#pragma once

#include <codims/files.hpp>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace codims {

template <class T>
std::string_view bytes_of(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// Bytes that wait for the end of a result. All but the last few are in a nameless file beside the
// output, since a folder for temporary files is often small or held in memory.
class Spool {
 public:
  explicit Spool(std::string output_path) : output_path_(std::move(output_path)) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  std::size_t size() const { return on_disk_ + tail_.size(); }

  void append(std::string_view bytes);
  template <class T>
  void append_value(const T& value) {
    append(bytes_of(std::span(&value, 1)));
  }

  void read(std::size_t offset, void* out, std::size_t size) const;
  void copy_to(OutputFile& file, std::size_t offset, std::size_t size) const;

 private:
  void write_to_disk(std::string_view bytes);
  [[noreturn]] void fail() const;

  std::string output_path_;
  int descriptor_ = -1;
  std::size_t on_disk_ = 0;
  std::string tail_;
};

}  // namespace codims
