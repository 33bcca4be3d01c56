#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wrappers/reading.hpp"

// Streams of zlib or gzip. Parallel compressors write several gzip members in a row. A stream that
// is much longer than `size` is refused, without being followed to its end.
namespace codims {

// Room for a second header, or for padding.
std::size_t allowed_excess(std::size_t size);
[[noreturn]] void overlong_stream(const std::string& path);

bool is_gzip(const InputFile& in);

// By how much the length at the end of a gzip stream exceeds `size`, if that is within reason.
std::size_t stated_excess(const InputFile& in, std::size_t size);

InputFile inflate_whole(const std::string& path, const InputFile& in, std::size_t size);

// Only the first bytes, unchecked.
std::string inflate_start(const std::string& path, const InputFile& in, std::size_t size);

// A stream that is too long to hold. One pass checks it, and notes the decoder's state where each
// run of bytes begins.
class DeflateRuns {
 public:
  // The runs cover `size` bytes after the first `skip`.
  DeflateRuns(const std::string& path, const InputFile& in, std::size_t skip, std::size_t size,
              std::size_t run_size);
  ~DeflateRuns();

  SharedBytes run(std::size_t index) const;

  class Cursor;

 private:
  std::size_t size_;
  std::size_t run_size_;
  std::vector<std::unique_ptr<const Cursor>> starts_;
};

}  // namespace codims
