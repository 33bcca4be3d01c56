#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace codims {

struct Vec3 {
  double x, y, z;

  double operator[](std::size_t axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  friend bool operator==(const Vec3&, const Vec3&) = default;
  friend Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vec3 operator*(double s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
};

class Type {
 public:
  // `any` is the type of a bare NULL, and in a signature it accepts every type.
  enum Kind : std::uint8_t { any, boolean, integer, real, text, vec3, handle };

  Type(Kind kind = any) : kind_(kind) {}  // NOLINT(google-explicit-constructor)

  // `name` is the Object::type_name() of the values, such as "IMAGE".
  static Type handle_to(std::string name) {
    Type type(handle);
    type.handle_name_ = std::move(name);
    return type;
  }

  Kind kind() const { return kind_; }
  bool is_number() const { return kind_ == integer || kind_ == real; }
  std::string name() const;

  friend bool operator==(const Type&, const Type&) = default;

 private:
  Kind kind_;
  std::string handle_name_;
};

struct Field {
  std::string name;
  Type type;
  std::string alias = {};  // a second name that queries may use
};

using Schema = std::vector<Field>;

std::optional<std::size_t> find_field(const Schema& schema, std::string_view name);

// What one component of a VEC3 column is called in files and queries: `x` for a column named
// `point`, and `velocity_x` for a column named `velocity`.
std::string component_name(std::string_view column, std::size_t axis);

}  // namespace codims
