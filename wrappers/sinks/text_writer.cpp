#include "wrappers/sinks/text_writer.hpp"

#include <fmt/compile.h>

#include <utility>

#include "wrappers/sinks/flat_columns.hpp"

namespace codims {

TextWriter::TextWriter(const std::string& path, std::string heading, std::size_t line_room,
                       std::size_t text_growth)
    : file_(path), heading_(std::move(heading)), line_room_(line_room), text_growth_(text_growth) {}

std::function<void()> TextWriter::prepare(const Batch& rows) {
  // Slices keep the buffer, which must allow for the longest lines, small and in the cache.
  std::vector<std::string> texts;
  Buffer<char> buffer;
  const std::size_t slice_rows = std::max<std::size_t>(1, (512 << 10) / line_room_);
  for (std::size_t begin = 0; begin < rows.rows; begin += slice_rows) {
    const Batch slice = plain_batch(rows.slice(begin, std::min(slice_rows, rows.rows - begin)));
    std::size_t room = slice.rows * line_room_;
    for (const Column& column : slice.columns) {
      if (column.type() != Type::text) continue;
      for (const std::string_view text : column.values<std::string_view>()) {
        room += text_growth_ * text.size();
      }
    }
    if (room > buffer.size()) buffer = Buffer<char>(room + room / 8);
    texts.emplace_back(buffer.data(), write_lines(slice, buffer.data()));
  }
  return [this, texts = std::move(texts)] {
    for (const std::string& text : texts) write(text);
  };
}

void TextWriter::finish() {
  write({});
  file_.commit();
}

void TextWriter::write(std::string_view lines) {
  file_.write(std::exchange(heading_, {}));
  file_.write(lines);
}

char* TextWriter::write_integer(char* out, std::int64_t value) {
  return fmt::format_to(out, FMT_COMPILE("{}"), value);
}

}  // namespace codims
