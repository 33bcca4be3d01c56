#pragma once

#include <codims/buffer.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

namespace codims {

enum class ScalarType : std::uint8_t {
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
};

std::string_view scalar_name(ScalarType type);
std::size_t scalar_size(ScalarType type);

// Calls `visit(std::type_identity<T>{})` with the C++ type.
template <class Visitor>
constexpr decltype(auto) visit_scalar(ScalarType type, Visitor&& visit) {
  switch (type) {
    case ScalarType::int8: return visit(std::type_identity<std::int8_t>{});
    case ScalarType::uint8: return visit(std::type_identity<std::uint8_t>{});
    case ScalarType::int16: return visit(std::type_identity<std::int16_t>{});
    case ScalarType::uint16: return visit(std::type_identity<std::uint16_t>{});
    case ScalarType::int32: return visit(std::type_identity<std::int32_t>{});
    case ScalarType::uint32: return visit(std::type_identity<std::uint32_t>{});
    case ScalarType::int64: return visit(std::type_identity<std::int64_t>{});
    case ScalarType::uint64: return visit(std::type_identity<std::uint64_t>{});
    case ScalarType::float32: return visit(std::type_identity<float>{});
    default: return visit(std::type_identity<double>{});
  }
}

template <class T>
constexpr ScalarType scalar_type_of() {
  auto type = ScalarType::int8;
  while (!visit_scalar(type, []<class U>(std::type_identity<U>) { return std::is_same_v<T, U>; })) {
    type = static_cast<ScalarType>(static_cast<int>(type) + 1);
  }
  return type;
}

// Immutable tuples of numbers, aligned and in the machine's byte order, followed by buffer_slack
// readable bytes. They may lie in a mapped file. Copies share them.
struct Array {
  ScalarType type = ScalarType::uint8;
  std::size_t components = 1;
  std::size_t tuples = 0;
  std::shared_ptr<const std::byte> data = {};

  template <class T>
  static Array of(const Buffer<T>& values, std::size_t components = 1) {
    return {scalar_type_of<T>(), components, values.size() / components, values.owner()};
  }

  std::size_t size() const { return tuples * components; }

  template <class T>
  std::span<const T> values() const {
    expect(scalar_type_of<T>());
    return {reinterpret_cast<const T*>(data.get()), size()};
  }

  // Shares the values if they already have the type, which must be float32 or float64.
  Array as(ScalarType real_type) const;

  void expect(ScalarType wanted) const;
};

}  // namespace codims
