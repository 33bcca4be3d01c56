#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wrappers/reading.hpp"

// Streams of zlib or gzip. Parallel compressors write several gzip members in a row. A stream that
// is much longer than `size` is refused, without being followed to its end.
namespace codims {

bool is_gzip(const InputFile& in);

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
