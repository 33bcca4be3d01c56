#include "wrappers/volumes/deflate.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <codims/mapped.hpp>
#include <cstring>
#include <optional>

namespace codims {
namespace {

constexpr std::string_view gzip_mark = "\x1f\x8b";

[[noreturn]] void damaged_stream(const std::string& path) {
  bad_file(path, "its compressed data is truncated or damaged");
}

// Nothing if the values need more room than `capacity`.
std::optional<InputFile> inflate_within(const std::string& path, const InputFile& in,
                                        std::size_t capacity) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto decompress =
      is_gzip(in) ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
  const Buffer<std::byte> out(capacity);
  std::size_t read = 0;
  std::size_t written = 0;
  do {
    std::size_t member_read = 0;
    std::size_t member_written = 0;
    const libdeflate_result result =
        decompress(state.get(), in.data.get() + read, in.size - read, out.data() + written,
                   capacity - written, &member_read, &member_written);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
    if (result != LIBDEFLATE_SUCCESS) damaged_stream(path);
    read += member_read;
    written += member_written;
  } while (in.text().substr(read).starts_with(gzip_mark));
  return InputFile{out.owner(), written};
}

}  // namespace

// libdeflate is faster, but cannot pause.
class DeflateRuns::Cursor {
 public:
  Cursor(std::string path, InputFile in) : path_(std::move(path)), in_(std::move(in)) {
    constexpr int either_wrapping = 32;
    if (inflateInit2(&stream_, MAX_WBITS + either_wrapping) != Z_OK) throw std::bad_alloc();
  }
  Cursor(const Cursor& other)
      : path_(other.path_), in_(other.in_), read_(other.read_), ended_(other.ended_) {
    if (inflateCopy(&stream_, const_cast<z_stream*>(&other.stream_)) != Z_OK)
      throw std::bad_alloc();
  }
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { inflateEnd(&stream_); }

  // Fewer than `size` only where the stream ends.
  std::size_t read(void* out, std::size_t size) {
    constexpr std::size_t most_at_once = std::size_t{1} << 30;
    const std::size_t first = read_;
    std::size_t written = 0;
    while (written < size && !ended_) {
      const auto* const next = reinterpret_cast<const Bytef*>(in_.data.get()) + read_;
      stream_.next_in = const_cast<Bytef*>(next);
      stream_.avail_in = static_cast<uInt>(std::min(in_.size - read_, most_at_once));
      stream_.next_out = static_cast<Bytef*>(out) + written;
      stream_.avail_out = static_cast<uInt>(std::min(size - written, most_at_once));
      const int state = inflate(&stream_, Z_NO_FLUSH);
      if (state != Z_OK && state != Z_STREAM_END) damaged_stream(path_);
      read_ += static_cast<std::size_t>(stream_.next_in - next);
      written = static_cast<std::size_t>(stream_.next_out - static_cast<Bytef*>(out));
      if (state == Z_OK) continue;
      ended_ = !in_.text().substr(read_).starts_with(gzip_mark);
      inflateReset(&stream_);
    }
    release_mapped({.tuples = in_.size, .data = in_.data}, first, read_);
    return written;
  }

  // As read, without keeping the bytes.
  std::size_t pass(std::size_t size) {
    std::vector<char> bytes(1 << 18);
    std::size_t passed = 0;
    while (passed < size && !ended_)
      passed += read(bytes.data(), std::min(size - passed, bytes.size()));
    return passed;
  }

 private:
  std::string path_;
  InputFile in_;
  std::size_t read_ = 0;
  bool ended_ = false;
  z_stream stream_{};
};

void overlong_stream(const std::string& path) {
  bad_file(path, "its compressed data is far longer than its header declares");
}

std::size_t allowed_excess(std::size_t size) { return size + (std::size_t{1} << 20); }

bool is_gzip(const InputFile& in) { return in.text().starts_with(gzip_mark); }

std::size_t stated_excess(const InputFile& in, std::size_t size) {
  std::uint32_t length = 0;
  if (!is_gzip(in) || in.size < sizeof length) return 0;
  std::memcpy(&length, in.data.get() + in.size - sizeof length, sizeof length);
  return length > size && length - size <= allowed_excess(size) ? length - size : 0;
}

InputFile inflate_whole(const std::string& path, const InputFile& in, std::size_t size) {
  if (size > in.size * max_deflate_ratio) cut_short(path, "its compressed values");
  for (const std::size_t capacity : {size, size + allowed_excess(size)}) {
    if (std::optional<InputFile> plain = inflate_within(path, in, capacity)) return *plain;
  }
  overlong_stream(path);
}

std::string inflate_start(const std::string& path, const InputFile& in, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(DeflateRuns::Cursor(path, in).read(bytes.data(), size));
  return bytes;
}

DeflateRuns::DeflateRuns(const std::string& path, const InputFile& in, std::size_t skip,
                         std::size_t size, std::size_t run_size)
    : size_(size), run_size_(run_size) {
  Cursor cursor(path, in);
  cursor.pass(skip);
  for (std::size_t begin = 0; begin < size; begin += run_size) {
    starts_.push_back(std::make_unique<Cursor>(cursor));
    const std::size_t wanted = std::min(run_size, size - begin);
    if (cursor.pass(wanted) < wanted) cut_short(path, "its compressed values");
  }
  // The checksum comes last.
  if (cursor.pass(allowed_excess(size)) == allowed_excess(size)) overlong_stream(path);
}

DeflateRuns::~DeflateRuns() = default;

SharedBytes DeflateRuns::run(std::size_t index) const {
  const Buffer<std::byte> out(std::min(run_size_, size_ - index * run_size_));
  Cursor(*starts_.at(index)).read(out.data(), out.size());
  return out.owner();
}

}  // namespace codims
