#include "wrappers/png/encoder.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <new>

namespace codims {
namespace {

void put_number(std::string& out, std::size_t number) {
  for (const int shift : {24, 16, 8, 0}) out += static_cast<char>(number >> shift);
}

void put_chunk(std::string& out, std::string_view type, std::string_view data) {
  put_number(out, data.size());
  const std::size_t start = out.size();
  out.append(type).append(data);
  put_number(out, libdeflate_crc32(0, &out[start], out.size() - start));
}

// Each row as its difference from the one above, which suits smooth pictures and is cheap.
Buffer<std::uint8_t> filtered_rows(const Image& image) {
  constexpr std::uint8_t up_filter = 2;
  const std::size_t length = 1 + image.row(0).size();
  Buffer<std::uint8_t> rows(length * image.height());
  for (std::size_t y = 0; y < image.height(); ++y) {
    const std::span<const std::uint8_t> row = image.row(y);
    std::uint8_t* const out = &rows[y * length];
    out[0] = up_filter;
    if (y == 0) {
      std::copy(row.begin(), row.end(), out + 1);
    } else {
      std::transform(row.begin(), row.end(), image.row(y - 1).begin(), out + 1, std::minus<>());
    }
  }
  return rows;
}

}  // namespace

std::string encode_png(const Image& image) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const Buffer<std::uint8_t> rows = filtered_rows(image);
  const Buffer<char> packed(libdeflate_zlib_compress_bound(compressor.get(), rows.size()));
  const std::size_t size = libdeflate_zlib_compress(compressor.get(), rows.data(), rows.size(),
                                                    packed.data(), packed.size());
  std::string header;
  put_number(header, image.width());
  put_number(header, image.height());
  header += {8, 2, 0, 0, 0};  // eight bits each of red, green and blue, not interlaced

  std::string file = "\x89PNG\r\n\x1a\n";
  file.reserve(size + 64);
  put_chunk(file, "IHDR", header);
  put_chunk(file, "IDAT", {packed.data(), size});
  put_chunk(file, "IEND", {});
  return file;
}

}  // namespace codims
