#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace codims {

// Reading this far past the end of a buffer or a mapped file is safe, so a SIMD load needs no tail.
inline constexpr std::size_t buffer_slack = 64;

// Uninitialized, aligned to a cache line, and on huge pages when large. Throws a resource error if
// the block would pass the memory limit.
std::shared_ptr<std::byte> allocate(std::size_t count, std::size_t element_size);

// A fixed-size array of plain values that start uninitialized. Copies share the values.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : owner_(allocate(size, sizeof(T))), size_(size) {}

  T* data() const { return reinterpret_cast<T*>(owner_.get()); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t i) const { return data()[i]; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  std::span<T> span() const { return {data(), size_}; }
  const std::shared_ptr<std::byte>& owner() const { return owner_; }

 private:
  std::shared_ptr<std::byte> owner_;
  std::size_t size_ = 0;
};

}  // namespace codims
