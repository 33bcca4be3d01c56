#include "wrappers/volumes/payload.hpp"

#include <bzlib.h>
#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>

#include "wrappers/ascii_values.hpp"
#include "wrappers/volumes/deflate.hpp"

namespace codims {
namespace {

using Encoding = VolumeLayout::Encoding;

// The first `size` bytes. The rest is decoded too, as the checksum comes last. Parallel compressors
// write several streams.
InputFile bunzip(const std::string& path, std::string_view in, std::size_t size) {
  const Buffer<char> out(size);
  const Buffer<char> excess(1 << 16);
  constexpr std::size_t most_at_once = std::size_t{1} << 30;
  const std::size_t most = size + allowed_excess(size);
  std::size_t written = 0;
  while (written < size || in.starts_with("BZh")) {
    bz_stream stream{};
    int state = BZ2_bzDecompressInit(&stream, 0, 0);
    while (state == BZ_OK && written <= most) {
      const std::span<char> room = written < size ? out.span().subspan(written) : excess.span();
      stream.next_in = const_cast<char*>(in.data());
      stream.avail_in = static_cast<unsigned>(std::min(in.size(), most_at_once));
      stream.next_out = room.data();
      stream.avail_out = static_cast<unsigned>(std::min(room.size(), most_at_once));
      state = BZ2_bzDecompress(&stream);
      in.remove_prefix(static_cast<std::size_t>(stream.next_in - in.data()));
      written += static_cast<std::size_t>(stream.next_out - room.data());
      if (state == BZ_OK && in.empty() && stream.avail_out > 0) state = BZ_UNEXPECTED_EOF;
    }
    BZ2_bzDecompressEnd(&stream);
    if (state < 0) bad_file(path, "its bzip2 data is truncated or damaged");
    if (written > most) overlong_stream(path);
  }
  return {out.owner(), size};
}

SharedBytes decode_hex(const std::string& path, std::string_view text, std::size_t size) {
  const Buffer<unsigned char> out(text.size() / 2);
  std::size_t written = 0;
  if (sodium_hex2bin(out.data(), out.size(), text.data(), text.size(), " \t\r\n", &written,
                     nullptr) != 0) {
    bad_file(path, "its values are not pairs of hexadecimal digits");
  }
  if (written < size) cut_short(path, "its values");
  return out.owner();
}

SharedBytes decode_text(const VolumeLayout& layout, const std::string& path, std::string_view text,
                        std::size_t size) {
  const std::size_t count = size / scalar_size(layout.type);
  if (text.size() < count) cut_short(path, "its values");
  if (layout.encoding == Encoding::hex) return decode_hex(path, text, size);
  const Array values = parse_ascii_values(path, "it", layout.type, text);
  if (values.size() != count) {
    bad_file(path,
             fmt::format("it has {} values where its sizes call for {}", values.size(), count));
  }
  return values.data;
}

// Where `size` bytes of values begin within `present` bytes.
std::size_t values_start(const DataFile& file, std::size_t present, std::size_t size) {
  const auto skip =
      static_cast<std::size_t>(file.byte_skip < 0 ? -(file.byte_skip + 1) : file.byte_skip);
  if (size > present || skip > present - size) {
    cut_short(file.path, fmt::format("its values ({} of {})", present, size + skip));
  }
  return file.byte_skip < 0 ? present - size - skip : skip;
}

}  // namespace

InputFile open_payload(const VolumeLayout& layout, const DataFile& file) {
  const InputFile input = InputFile::open(file.path);
  std::size_t start = std::min(file.start, input.size);
  for (std::size_t line = 0; line < layout.line_skip && start < input.size; ++line) {
    start = std::min(input.text().find('\n', start), input.size - 1) + 1;
  }
  return {bytes_at(input.data, start), input.size - start};
}

std::size_t bytes_after_values(const VolumeLayout& layout, const DataFile& file, std::size_t size) {
  const InputFile payload = open_payload(layout, file);
  if (layout.encoding == Encoding::raw) {
    return payload.size - values_start(file, payload.size, size) - size;
  }
  if (layout.encoding != Encoding::deflate) return 0;
  if (size > payload.size * max_deflate_ratio) cut_short(file.path, "its compressed values");
  return stated_excess(payload, std::max<std::int64_t>(file.byte_skip, 0) + size);
}

SharedBytes load_share(const VolumeLayout& layout, const DataFile& file, std::size_t size) {
  InputFile payload = open_payload(layout, file);
  if (file.byte_skip < 0 && layout.encoding != Encoding::raw &&
      layout.encoding != Encoding::deflate) {
    bad_file(layout.path, "a negative \"byte skip\" needs the encoding raw or gzip");
  }
  const auto skip = static_cast<std::size_t>(std::max<std::int64_t>(file.byte_skip, 0));
  if (layout.encoding == Encoding::deflate) {
    payload = inflate_whole(file.path, payload, skip + size);
  } else if (layout.encoding == Encoding::bzip2) {
    payload = bunzip(file.path, payload.text(), skip + size);
  } else if (layout.encoding != Encoding::raw) {
    return decode_text(layout, file.path, payload.text().substr(std::min(skip, payload.size)),
                       size);
  }
  return bytes_at(payload.data, values_start(file, payload.size, size));
}

}  // namespace codims
