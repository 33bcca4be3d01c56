#include "wrappers/reading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/error.hpp>
#include <cstring>

#include "wrappers/exnode/copy_place.hpp"
#include "wrappers/parallel.hpp"

namespace codims {
namespace {

// The size of a huge page, so that two threads seldom fault on the same one.
constexpr std::size_t copy_block = std::size_t{2} << 20;

template <std::size_t Width>
void copy_reversed(std::byte* __restrict out, const std::byte* __restrict in, std::size_t size) {
  for (std::size_t at = 0; at < size; at += Width) {
    for (std::size_t i = 0; i < Width; ++i) out[at + i] = in[at + Width - 1 - i];
  }
}

}  // namespace

void bad_file(const std::string& path, std::string_view problem, std::string hint) {
  throw Error(ErrorKind::data, fmt::format("{}: {}", path, problem), std::move(hint));
}

void cut_short(const std::string& path, std::string_view what) {
  bad_file(path, fmt::format("the file is truncated: it has too few bytes for {}", what),
           "it may be an incomplete copy, or still being written");
}

void changed_while_read(const std::string& path) {
  bad_file(path, "the file changed while it was being read");
}

std::size_t declared_product(const std::string& path, std::size_t a, std::size_t b) {
  constexpr std::size_t limit = std::size_t{1} << 56;
  if (b != 0 && a > limit / b) bad_file(path, "it declares more values than any file can hold");
  return a * b;
}

std::string path_beside(const std::string& index_path, std::string_view name) {
  if (exnode::is_copy(index_path)) {
    bad_file(
        excerpt(index_path.substr(index_path.rfind('/') + 1)),
        fmt::format("a file in an exNode may not name another, as it does \"{}\"", excerpt(name)),
        "upload the data without --as-files");
  }
  if (name.starts_with('/')) return std::string(name);
  std::string path = index_path.substr(0, index_path.rfind('/') + 1);
  // Index files written on Windows divide folders with backslashes.
  std::replace_copy(name.begin(), name.end(), std::back_inserter(path), '\\', '/');
  return path;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(text.substr(0, longest));
  std::replace_if(
      shown.begin(), shown.end(), [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
  return text.size() > longest ? shown + "..." : shown;
}

void copy_bytes(std::byte* out, const std::byte* in, std::size_t size) {
  for_blocks(size, copy_block, [&](std::size_t begin, std::size_t end) {
    std::memcpy(out + begin, in + begin, end - begin);
  });
}

Array adopt_values(Array stored, bool swapped) {
  const std::size_t width = scalar_size(stored.type);
  const std::byte* in = stored.data.get();
  swapped = swapped && width > 1;
  if (!swapped && reinterpret_cast<std::uintptr_t>(in) % width == 0) return stored;

  const Buffer<std::byte> out(stored.size() * width);
  if (swapped) {
    const auto copy = width == 2   ? copy_reversed<2>
                      : width == 4 ? copy_reversed<4>
                                   : copy_reversed<8>;
    for_blocks(out.size(), copy_block, [&](std::size_t begin, std::size_t end) {
      copy(out.data() + begin, in + begin, end - begin);
    });
  } else {
    copy_bytes(out.data(), in, out.size());
  }
  stored.data = out.owner();
  return stored;
}

}  // namespace codims
