#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <codims/buffer.hpp>
#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <codims/files.hpp>
#include <codims/mapped.hpp>
#include <codims/read_log.hpp>
#include <cstring>
#include <utility>

#include "mappings.hpp"

namespace codims {
namespace {

struct Descriptor {
  int number;
  ~Descriptor() { ::close(number); }
};

[[noreturn]] void fail_to_read(const std::string& path) {
  throw Error(ErrorKind::data, fmt::format("cannot read \"{}\": {}", path, std::strerror(errno)));
}

// The deleter of a mapped file, by which any pointer into one can be told.
struct Unmap {
  void* start;
  std::size_t length;
  void operator()(const std::byte*) const {
    forget_mapping(start);
    munmap(start, length);
  }
};

void release_pages(const void* first, std::size_t size) {
  const std::size_t lead =
      reinterpret_cast<std::uintptr_t>(first) % static_cast<std::size_t>(getpagesize());
  madvise(const_cast<char*>(static_cast<const char*>(first)) - lead, lead + size, MADV_DONTNEED);
}

// The file goes over the start of a longer run of zero pages, which provides the slack.
InputFile map_file(int descriptor, const struct stat& status, const std::string& path) {
  const auto size = static_cast<std::size_t>(status.st_size);
  const std::size_t length = size + buffer_slack;
  void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) fail_to_read(path);  // NOLINT(performance-no-int-to-ptr)
  InputFile file{{static_cast<const std::byte*>(start), Unmap{start, length}}, size, true};
  if (mmap(start, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) != start) {
    fail_to_read(path);
  }
  note_mapping(start, path, FileVersion(status));
  return file;
}

InputFile read_stream(int descriptor, const std::string& path) {
  Buffer<std::byte> bytes(1 << 16);
  std::size_t size = 0;
  while (const ssize_t count = read(descriptor, bytes.data() + size, bytes.size() - size)) {
    if (count < 0) fail_to_read(path);
    size += static_cast<std::size_t>(count);
    if (size == bytes.size()) {
      const Buffer<std::byte> larger(2 * size);
      std::memcpy(larger.data(), bytes.data(), size);
      bytes = larger;
    }
  }
  return {bytes.owner(), size};
}

InputFile open_checked(const std::string& path, bool confined) {
  if (confined) check_confinement(path);
  ReadLog::note({path});
  const int number = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number < 0) fail_to_read(path);
  const Descriptor descriptor{number};
  // A link may have changed since the check.
  if (confined) check_confinement(fmt::format("/proc/self/fd/{}", number));
  struct stat status {};
  if (fstat(number, &status) != 0) fail_to_read(path);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return read_stream(number, path);
  return map_file(number, status, path);
}

std::function<InputFile(const std::string&)> input_source = [](const std::string& path) {
  return open_checked(path, files_are_confined());
};

}  // namespace

InputFile InputFile::open(const std::string& path) { return input_source(path); }

void InputFile::set_source(std::function<InputFile(const std::string&)> source) {
  input_source = std::move(source);
}

// For the program's own files, such as keys, which no confinement hides.
InputFile InputFile::open_here(const std::string& path) { return open_checked(path, false); }

void InputFile::release(std::string_view part) const {
  if (mapped) release_pages(part.data(), part.size());
}

void release_mapped(const Array& array, std::size_t begin, std::size_t end) {
  const Unmap* mapping = std::get_deleter<Unmap>(array.data);
  if (mapping == nullptr) return;
  // One fault maps the pages around it too, as far as a huge page reaches.
  constexpr std::size_t reach = 2 << 20;
  const auto* start = static_cast<const std::byte*>(mapping->start);
  const auto offset = static_cast<std::size_t>(array.data.get() - start);
  const std::size_t first = offset + begin - std::min(offset + begin, reach);
  release_pages(start + first, std::min(offset + end + reach, mapping->length) - first);
}

}  // namespace codims
