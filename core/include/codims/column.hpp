#pragma once

#include <algorithm>
#include <codims/type.hpp>
#include <codims/value.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace codims {

using Row = std::uint32_t;
inline constexpr Row no_row = UINT32_MAX;

// The kind of column whose elements are T.
template <class T>
constexpr Type::Kind kind_of() {
  if constexpr (std::is_same_v<T, bool>)
    return Type::boolean;
  else if constexpr (std::is_same_v<T, std::int64_t>)
    return Type::integer;
  else if constexpr (std::is_same_v<T, double>)
    return Type::real;
  else if constexpr (std::is_same_v<T, std::string_view>)
    return Type::text;
  else if constexpr (std::is_same_v<T, Vec3>)
    return Type::vec3;
  else {
    static_assert(std::is_same_v<T, Handle>, "no column has elements of this type");
    return Type::handle;
  }
}

// Calls `visit(std::type_identity<T>{})` with the element type of the kind. `any` is held as bool.
template <class Visitor>
decltype(auto) visit_kind(Type::Kind kind, Visitor&& visit) {
  switch (kind) {
    case Type::integer: return visit(std::type_identity<std::int64_t>{});
    case Type::real: return visit(std::type_identity<double>{});
    case Type::text: return visit(std::type_identity<std::string_view>{});
    case Type::vec3: return visit(std::type_identity<Vec3>{});
    case Type::handle: return visit(std::type_identity<Handle>{});
    default: return visit(std::type_identity<bool>{});
  }
}

// An array of one type. Copies and slices share memory, so only the code that made a column may
// write to it, and only before handing it on. Text and handle elements point into storage that
// the column retains. The element under a NULL is arbitrary but safe to copy and, for text, to
// read; a NULL handle must not be followed.
class Column {
 public:
  Column() = default;
  Column(Type type, std::size_t size);  // elements start uninitialized, and none is NULL

  // Copies the elements, but not what text views point to: use ColumnBuilder for that.
  template <class T>
  static Column of(std::span<const T> values) {
    Column column(kind_of<T>(), values.size());
    std::copy(values.begin(), values.end(), column.writable<T>().begin());
    return column;
  }
  static Column repeat(const Type& type, const Value& value, std::size_t size);
  static Column concatenate(const Type& type, std::span<const Column> parts);

  const Type& type() const { return type_; }
  std::size_t size() const { return size_; }

  template <class T>
  std::span<const T> values() const {
    return {static_cast<const T*>(elements(kind_of<T>())), size_};
  }
  template <class T>
  std::span<T> writable() {
    return {static_cast<T*>(elements(kind_of<T>())), size_};
  }

  // True for each NULL row. Empty if the column cannot hold one.
  std::span<const bool> nulls() const { return {nulls_.get(), nulls_ ? size_ : 0}; }
  std::span<bool> writable_nulls();  // all false at first
  bool is_null(std::size_t row) const { return nulls_ && nulls_.get()[row]; }

  // Keeps alive what the text or handle elements point to.
  void retain(std::shared_ptr<const void> storage);
  void retain_storage_of(const Column& other);

  Value get(std::size_t row) const;
  Column slice(std::size_t begin, std::size_t count) const;
  Column take(std::span<const Row> rows) const;
  Column take_or_null(std::span<const Row> rows) const;  // no_row gives NULL

  // Writes from[i] to row rows[i] of this column.
  void scatter(std::span<const Row> rows, const Column& from);

 private:
  struct Retained;
  void* elements(Type::Kind wanted) const;

  Type type_;
  std::size_t size_ = 0;
  std::shared_ptr<std::byte> elements_;
  std::shared_ptr<bool> nulls_;
  std::shared_ptr<Retained> retained_;
};

// Builds a column a value at a time, and owns copies of the text.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(Type type) : type_(std::move(type)) {}

  void append(Value value) { values_.push_back(std::move(value)); }
  Column finish();

 private:
  Type type_;
  std::vector<Value> values_;
};

// Owns the text that a column's views point to. Hand it to Column::retain.
class TextStore {
 public:
  std::string_view add(std::string_view text);

 private:
  std::vector<std::shared_ptr<std::byte>> blocks_;
  std::span<char> free_;
};

}  // namespace codims
