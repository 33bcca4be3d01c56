#pragma once

#include <bit>
#include <codims/value.hpp>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Little-endian bytes for what leaves a process. A writer and a reader have the same calls, so one
// template can list a structure's fields for both.
namespace codims {

class Registry;

static_assert(std::endian::native == std::endian::little);

template <class T>
concept WireNumber = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class WireWriter {
 public:
  template <WireNumber T>
  void field(const T& number) {
    raw(&number, sizeof number);
  }
  void field(const Vec3& vector);
  void field(const std::string& text);
  void field(const Type& type);
  void field(const Value& value);
  void field(const Options& options);

  template <class Items, class Each>
  void list(const Items& items, Each each) {
    field(std::uint64_t{items.size()});
    for (const auto& item : items) each(item);
  }

  void raw(const void* data, std::size_t size) {
    bytes_.append(static_cast<const char*>(data), size);
  }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Throws a data error rather than read past the end, and allocates no more than the bytes justify.
// The caller checks that an enumeration's value is one that it knows.
class WireReader {
 public:
  // Handles can be read only with a registry.
  explicit WireReader(std::string_view bytes, const Registry* registry = nullptr)
      : rest_(bytes), registry_(registry) {}

  template <WireNumber T>
  void field(T& number) {
    if constexpr (std::is_same_v<T, bool>) {
      number = read<std::uint8_t>() != 0;
    } else {
      std::memcpy(&number, raw(sizeof number).data(), sizeof number);
    }
  }
  void field(Vec3& vector);
  void field(std::string& text);
  void field(Type& type);
  void field(Value& value);
  void field(Options& options);

  template <class T>
  T read() {
    T value{};
    field(value);
    return value;
  }

  // `each` must read at least one byte.
  template <class Items, class Each>
  void list(Items& items, Each each) {
    if (++depth_ > most_depth) refuse("is nested too deeply");
    items.clear();
    for (auto count = read<std::uint64_t>(); count > 0; --count) each(items.emplace_back());
    --depth_;
  }

  std::string_view raw(std::size_t size);
  void expect_end() const;

  [[noreturn]] static void refuse(std::string_view fault);

 private:
  static constexpr std::size_t most_depth = 4000;

  std::string_view rest_;
  const Registry* registry_;
  std::size_t depth_ = 0;
};

}  // namespace codims
