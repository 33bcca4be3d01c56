#pragma once

#include <codims/buffer.hpp>
#include <codims/files.hpp>
#include <codims/program.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace codims {

// A format of one line for each row. Lines are made on all threads, and only written in order.
class TextWriter : public Writer {
 public:
  std::function<void()> prepare(const Batch& rows) final;
  void finish() final;

 protected:
  // Room for a number or a boolean, with the punctuation that follows it.
  static constexpr std::size_t number_room = 36;

  // A line takes at most `line_room` bytes, and `text_growth` for each byte of its text. The
  // heading is held back until there are rows or the end, so a query that fails prints nothing.
  TextWriter(const std::string& path, std::string heading, std::size_t line_room,
             std::size_t text_growth);

  // Returns the end of what it wrote. The batch is plain.
  virtual char* write_lines(const Batch& rows, char* out) const = 0;

  static char* write_integer(char* out, std::int64_t value);
  static char* write_bytes(char* out, std::string_view bytes) {
    return std::copy(bytes.begin(), bytes.end(), out);
  }

 private:
  void write(std::string_view lines);

  OutputFile file_;
  std::string heading_;
  std::size_t line_room_;
  std::size_t text_growth_;
};

}  // namespace codims
