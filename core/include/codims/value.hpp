#pragma once

#include <codims/type.hpp>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace codims {

// A large, immutable value (a mesh, a block, an image) that rows share. Always owned by a
// shared_ptr, and safe to read from several threads.
class Object : public std::enable_shared_from_this<Object> {
 public:
  virtual ~Object() = default;

  // In capitals; the same as in Type::handle_to.
  virtual std::string type_name() const = 0;

  // A few words that stand for the value in a table or a CSV cell.
  virtual std::string describe(std::int64_t part) const;

  // Bytes for the decoder of the registered HandleType. The default refuses.
  virtual std::string encode() const;
};

// An object, or one numbered part of it such as a cell of a mesh. A handle owns nothing: the
// column or value that holds it keeps the object alive.
struct Handle {
  const Object* object;
  std::int64_t part;

  template <class T>
  const T& as() const {
    return dynamic_cast<const T&>(*object);
  }
  friend bool operator==(const Handle&, const Handle&) = default;
};

// One value of any type, or NULL. For constants and options; bulk data goes in columns.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Value() = default;
  Value(bool value) : data_(value) {}
  template <std::integral T>
  Value(T value) : data_(static_cast<std::int64_t>(value)) {}
  Value(double value) : data_(value) {}
  Value(std::string value) : data_(std::move(value)) {}
  Value(std::string_view value) : data_(std::string(value)) {}
  Value(const char* value) : data_(std::string(value)) {}
  Value(Vec3 value) : data_(value) {}
  Value(Handle value) : data_(Owned{value.object->shared_from_this(), value.part}) {}
  template <std::derived_from<Object> T>
  Value(std::shared_ptr<T> object) : data_(Owned{std::move(object), 0}) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_null() const { return data_.index() == 0; }
  Type type() const;

  // Each throws if the value has another type, except that real() takes an integer.
  bool boolean() const;
  std::int64_t integer() const;
  double real() const;
  const std::string& text() const;
  Vec3 vec3() const;
  Handle handle() const;

  std::string to_string() const;  // as shown in results; NULL is "NULL"
  std::string to_sql() const;     // as typed in a query

  friend bool operator==(const Value&, const Value&) = default;

 private:
  struct Owned {
    std::shared_ptr<const Object> object;
    std::int64_t part;
    friend bool operator==(const Owned&, const Owned&) = default;
  };
  template <class T>
  const T& get(Type::Kind wanted) const;

  // In the order of Type::Kind.
  std::variant<std::monostate, bool, std::int64_t, double, std::string, Vec3, Owned> data_;
};

// The named constants of a call, in the order in which they were set.
class Options {
 public:
  using Entry = std::pair<std::string, Value>;

  Options() = default;
  Options(std::initializer_list<Entry> entries) : entries_(entries) {}

  // NULL if the option is not set.
  const Value& operator[](std::string_view name) const;
  bool has(std::string_view name) const { return !(*this)[name].is_null(); }
  void set(std::string_view name, Value value);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  friend bool operator==(const Options&, const Options&) = default;

 private:
  std::vector<Entry> entries_;
};

}  // namespace codims
