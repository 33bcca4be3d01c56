#pragma once

#include <algorithm>
#include <codims/array.hpp>
#include <codims/files.hpp>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What the readers of all formats share.
namespace codims {

// Throws a data error that begins with the path.
[[noreturn]] void bad_file(const std::string& path, std::string_view problem,
                           std::string hint = {});

// For a file that ends before `what` does.
[[noreturn]] void cut_short(const std::string& path, std::string_view what);

[[noreturn]] void changed_while_read(const std::string& path);

// The product of counts that a file declares, which is refused if no file could be that large.
std::size_t declared_product(const std::string& path, std::size_t a, std::size_t b);

// The path of a file that `index_path` names, usually relative to its own folder.
std::string path_beside(const std::string& index_path, std::string_view name);

// Text from a file, short and printable enough for a message.
std::string excerpt(std::string_view text);

// Bytes that are followed by buffer_slack readable ones.
using SharedBytes = std::shared_ptr<const std::byte>;

inline SharedBytes bytes_at(const SharedBytes& owner, std::size_t offset) {
  return {owner, owner.get() + offset};
}

inline std::string_view bytes_of_array(const Array& array) {
  return {reinterpret_cast<const char*>(array.data.get()), array.size() * scalar_size(array.type)};
}

// Makes stored values aligned and of the machine's byte order, without a copy if they are already.
Array adopt_values(Array stored, bool swapped);

void copy_bytes(std::byte* out, const std::byte* in, std::size_t size);

template <class T>
Array array_of(const std::vector<T>& values) {
  const Buffer<T> copy(values.size());
  std::copy(values.begin(), values.end(), copy.begin());
  return Array::of(copy);
}

// No deflate stream expands by more than this.
inline constexpr std::size_t max_deflate_ratio = 1032;

}  // namespace codims
