#include "wrappers/sinks/spool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <codims/buffer.hpp>
#include <codims/error.hpp>
#include <cstdlib>
#include <cstring>

#include "wrappers/reading.hpp"

namespace codims {
namespace {

constexpr std::size_t block_size = 256 << 10;

}  // namespace

Spool::~Spool() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Spool::append(std::string_view bytes) {
  if (tail_.size() + bytes.size() > block_size) {
    write_to_disk(tail_);
    tail_.clear();
  }
  if (bytes.size() > block_size)
    write_to_disk(bytes);
  else
    tail_ += bytes;
}

void Spool::write_to_disk(std::string_view bytes) {
  if (descriptor_ < 0) {
    std::string name = path_beside(output_path_, ".codims-spool-XXXXXX");
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail();
    unlink(name.c_str());
  }
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) fail();
    bytes.remove_prefix(static_cast<std::size_t>(count));
    on_disk_ += static_cast<std::size_t>(count);
  }
}

void Spool::read(std::size_t offset, void* out, std::size_t size) const {
  auto* to = static_cast<char*>(out);
  while (size > 0 && offset < on_disk_) {
    const ssize_t count =
        pread(descriptor_, to, std::min(size, on_disk_ - offset), static_cast<off_t>(offset));
    if (count <= 0) fail();
    to += count;
    offset += static_cast<std::size_t>(count);
    size -= static_cast<std::size_t>(count);
  }
  if (size > 0) tail_.copy(to, size, offset - on_disk_);
}

void Spool::copy_to(OutputFile& file, std::size_t offset, std::size_t size) const {
  const Buffer<char> block(std::min(size, block_size));
  for (std::size_t done = 0; done < size; done += block.size()) {
    const std::size_t count = std::min(block.size(), size - done);
    read(offset + done, block.data(), count);
    file.write({block.data(), count});
  }
}

void Spool::fail() const {
  throw Error(ErrorKind::resource, fmt::format("cannot use a temporary file beside \"{}\": {}",
                                               output_path_, std::strerror(errno)));
}

}  // namespace codims
