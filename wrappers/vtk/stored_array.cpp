#include "wrappers/vtk/stored_array.hpp"

#include <fmt/core.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstring>
#include <vector>

#include "wrappers/ascii_values.hpp"
#include "wrappers/parallel.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/vtk/base64.hpp"

namespace codims::vtk {
namespace {

using Format = StoredArray::Format;

[[noreturn]] void damaged(const StoredArray& array, std::string_view problem) {
  bad_file(array.storage->path, fmt::format("the array \"{}\" {}", array.name, problem));
}

[[noreturn]] void wrong_count(const StoredArray& array, std::size_t count, std::size_t needed) {
  damaged(array, fmt::format("has {} values where {} are needed", count, needed));
}

// The bytes of a binary array, raw or in base64, readable from any position.
class ByteStream {
 public:
  ByteStream(const StoredArray& array, const InputFile& file)
      : array_(array), file_(file), text_(file.text().substr(0, array.end).substr(array.begin)) {}

  void require(std::size_t size) const {
    const std::size_t present = array_.format == Format::raw ? text_.size() : text_.size() / 4 * 3;
    if (size <= present && skipped_ <= present - size) return;
    if (array_.end < file_.size) damaged(array_, "is shorter than it declares");
    cut_short(array_.storage->path, fmt::format("the array \"{}\"", array_.name));
  }

  SharedBytes bytes(std::size_t offset, std::size_t size) const {
    require(offset + size);
    offset += skipped_;
    if (array_.format == Format::raw) {
      return bytes_at(file_.data, static_cast<std::size_t>(&text_[offset] - file_.text().data()));
    }
    // Whole groups are decoded, after a gap that leaves the first wanted byte aligned.
    constexpr std::size_t alignment = 8;
    const std::size_t lead = offset % 3;
    const Buffer<char> out(alignment + size);
    const char* in = text_.data() + offset / 3 * 4;
    for_blocks(lead + size, std::size_t{3} << 18, [&](std::size_t begin, std::size_t end) {
      if (!decode_base64(in + begin / 3 * 4, {&out[alignment - lead + begin], end - begin})) {
        damaged(array_, "is not valid base64");
      }
    });
    return bytes_at(out.owner(), alignment);
  }

  // The first numbers of the header.
  std::vector<std::size_t> header(std::size_t count) const {
    const Storage& storage = *array_.storage;
    const bool wide = storage.header_width == 8;
    const Array words =
        adopt_values({wide ? ScalarType::uint64 : ScalarType::uint32, 1, count,
                      bytes(0, declared_product(storage.path, count, storage.header_width))},
                     storage.swapped);
    const auto widen = [](auto span) { return std::vector<std::size_t>(span.begin(), span.end()); };
    return wide ? widen(words.values<std::uint64_t>()) : widen(words.values<std::uint32_t>());
  }

  // Some writers end the base64 text after the header and start anew, and others run on.
  void skip_header(std::size_t count) {
    skipped_ = count * array_.storage->header_width;
    const std::size_t characters = (skipped_ + 2) / 3 * 4;
    if (array_.format == Format::base64 && text_[characters - 1] == '=') {
      text_.remove_prefix(characters);
      skipped_ = 0;
    }
  }

 private:
  const StoredArray& array_;
  const InputFile& file_;
  std::string_view text_;
  std::size_t skipped_ = 0;
};

// What the header of a binary array says, once it is known to fit the file.
struct Layout {
  std::size_t size = 0;
  std::size_t block_size = 0;
  std::vector<std::size_t> block_starts = {};  // of compressed blocks, and then their end
};

Layout read_layout(const StoredArray& array, ByteStream& stream) {
  const Storage& storage = *array.storage;
  const std::size_t first = stream.header(1)[0];
  if (storage.compressor == Compressor::none) {
    stream.skip_header(1);
    stream.require(first);
    return {first};
  }
  if (first == 0) return {};
  stream.require(first);
  const std::vector<std::size_t> header = stream.header(3 + first);
  stream.skip_header(header.size());

  constexpr std::size_t max_lzma_ratio = 8192;
  const std::size_t ratio =
      storage.compressor == Compressor::lzma ? max_lzma_ratio : max_deflate_ratio;
  const std::size_t last_size = header[2] == 0 ? header[1] : header[2];
  Layout layout{declared_product(storage.path, first - 1, header[1]) + last_size, header[1], {0}};
  for (std::size_t block = 0; block < first; ++block) {
    const std::size_t stored = header[3 + block];
    stream.require(stored);
    layout.block_starts.push_back(layout.block_starts.back() + stored);
    stream.require(layout.block_starts.back());
    const std::size_t size = block + 1 == first ? last_size : layout.block_size;
    if (size > layout.block_size || size > stored * ratio) damaged(array, "has a damaged header");
  }
  return layout;
}

bool decompress(Compressor compressor, std::span<const std::byte> in, std::span<std::byte> out) {
  if (compressor == Compressor::zlib) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    return libdeflate_zlib_decompress(state.get(), in.data(), in.size(), out.data(), out.size(),
                                      nullptr) == LIBDEFLATE_SUCCESS;
  }
  if (compressor == Compressor::lz4) {
    const auto size = static_cast<int>(out.size());
    return std::max(in.size(), out.size()) <= INT_MAX &&
           LZ4_decompress_safe(reinterpret_cast<const char*>(in.data()),
                               reinterpret_cast<char*>(out.data()), static_cast<int>(in.size()),
                               size) == size;
  }
  std::uint64_t memory_limit = std::uint64_t{1} << 30;
  std::size_t read = 0;
  std::size_t written = 0;
  return lzma_stream_buffer_decode(&memory_limit, 0, nullptr,
                                   reinterpret_cast<const std::uint8_t*>(in.data()), &read,
                                   in.size(), reinterpret_cast<std::uint8_t*>(out.data()), &written,
                                   out.size()) == LZMA_OK &&
         written == out.size();
}

SharedBytes decompress_blocks(const StoredArray& array, const ByteStream& stream,
                              const Layout& layout) {
  const Buffer<std::byte> out(layout.size);
  const std::vector<std::size_t>& starts = layout.block_starts;
  for_each_index(starts.size() - 1, [&](std::size_t block) {
    const std::size_t stored = starts[block + 1] - starts[block];
    const std::size_t begin = block * layout.block_size;
    if (!decompress(array.storage->compressor, {stream.bytes(starts[block], stored).get(), stored},
                    out.span().subspan(begin, std::min(layout.block_size, out.size() - begin)))) {
      damaged(array, "has damaged compressed data");
    }
  });
  return out.owner();
}

}  // namespace

InputFile Storage::map() const {
  if (imported.data) return imported;
  InputFile file = InputFile::open(path);
  if (file.size != file_size || version.fate_at(path) != FileVersion::Fate::same) {
    changed_while_read(path);
  }
  return file;
}

Array StoredArray::read_all(Alignment alignment, std::size_t most) const {
  const InputFile file = storage->map();
  if (format == Format::ascii) {
    return parse_ascii_values(storage->path, fmt::format("the array \"{}\"", name), type,
                              file.text().substr(begin, end - begin));
  }
  if (begin == end) return {type, 1, 0, allocate(0, 1)};
  if (format == Format::bare) {
    return {type, 1, (end - begin) / scalar_size(type), bytes_at(file.data, begin)};
  }
  ByteStream stream(*this, file);
  const Layout layout = read_layout(*this, stream);
  const std::size_t width = scalar_size(type);
  if (layout.size == 0) return {type, 1, 0, allocate(0, 1)};
  if (layout.size % width != 0) damaged(*this, "ends in the middle of a value");
  if (layout.size / width > most) wrong_count(*this, layout.size / width, most);
  const Array stored{type, 1, layout.size / width,
                     layout.block_starts.empty() ? stream.bytes(0, layout.size)
                                                 : decompress_blocks(*this, stream, layout)};
  const bool usable = alignment == Alignment::any && !storage->swapped;
  return usable ? stored : adopt_values(stored, storage->swapped);
}

Array StoredArray::read(std::size_t tuples, Alignment alignment) const {
  const std::size_t expected = declared_product(storage->path, tuples, components);
  const Array values = read_all(alignment, expected);
  if (values.size() != expected) wrong_count(*this, values.size(), expected);
  return {type, components, tuples, values.data};
}

void StoredArray::check_complete() const {
  const InputFile file = storage->map();
  ByteStream stream(*this, file);
  read_layout(*this, stream);
}

bool stored_alike(const StoredArray& a, const StoredArray& b) {
  const auto encoding = [](const StoredArray& array) {
    return std::tuple(array.type, array.components, array.format, array.end - array.begin,
                      array.storage->swapped, array.storage->header_width,
                      array.storage->compressor);
  };
  if (encoding(a) != encoding(b)) return false;

  const InputFile file_a = a.storage->map();
  const InputFile file_b = b.storage->map();
  std::atomic<bool> alike = true;
  const auto compare = [&](std::size_t begin, std::size_t end) {
    if (alike && std::memcmp(file_a.data.get() + a.begin + begin,
                             file_b.data.get() + b.begin + begin, end - begin) != 0) {
      alike = false;
    }
  };
  for_blocks(a.end - a.begin, std::size_t{4} << 20, compare);
  return alike;
}

}  // namespace codims::vtk
