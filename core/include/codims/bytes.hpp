#pragma once

#include <bit>
#include <codims/error.hpp>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

// The bytes of an encoded Object: a version, then plain values without padding.
namespace codims {

static_assert(std::endian::native == std::endian::little, "encoded values are little-endian");

class ByteWriter {
 public:
  explicit ByteWriter(std::uint32_t version) { put(version); }

  template <class... T>
  void put(const T&... values) {
    static_assert((std::is_trivially_copyable_v<T> && ...));
    (put_bytes(&values, sizeof values), ...);
  }
  void put_bytes(const void* data, std::size_t size) {
    bytes_.append(static_cast<const char*>(data), size);
  }
  void put_text(std::string_view text) {
    put(std::uint64_t{text.size()});
    bytes_ += text;
  }

  std::string finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// The bytes may come from another machine, so nothing in them is trusted.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, std::string_view type_name, std::uint32_t version)
      : rest_(bytes), type_name_(type_name) {
    if (get<std::uint32_t>() != version) {
      throw Error(ErrorKind::data, "an encoded " + type_name_ + " is from another version");
    }
  }

  template <class T>
  T get() {
    T value;
    std::memcpy(&value, get_bytes(1, sizeof value).data(), sizeof value);
    return value;
  }
  std::string_view get_bytes(std::size_t count, std::size_t element_size) {
    require(element_size > 0 && count <= rest_.size() / element_size);
    const std::string_view bytes = rest_.substr(0, count * element_size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }
  std::string_view get_text() { return get_bytes(get<std::uint64_t>(), 1); }

  void require(bool sound) const {
    if (!sound) throw Error(ErrorKind::data, "an encoded " + type_name_ + " is damaged");
  }
  void finish() const { require(rest_.empty()); }

 private:
  std::string_view rest_;
  std::string type_name_;
};

}  // namespace codims
