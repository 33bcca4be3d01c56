#pragma once

#include <array>
#include <cmath>
#include <codims/buffer.hpp>
#include <codims/dataset.hpp>
#include <codims/value.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace codims {

// The part of an isosurface within one block. Parts with the same source make up one surface.
struct Surface final : Object {
  static constexpr const char* handle_name = "SURFACE";
  static constexpr std::size_t max_vertices = INT32_MAX;

  using Point = std::array<float, 3>;
  using Triangle = std::array<std::uint32_t, 3>;  // anticlockwise, seen from the lower values

  struct Vertex {
    Point offset;  // from `origin`
    Point normal;  // of unit length, towards lower values
  };

  // A vertex in a face between blocks, which each of them has.
  struct SeamVertex {
    std::uint64_t vertex;
    std::uint64_t edge;  // names the grid's edge that it lies on
    Vec3 outward;        // summed over those blocks, it has the direction of the normal
  };

  struct Source {
    UniformGrid grid;
    double value;
    std::size_t block_count;

    friend bool operator==(const Source&, const Source&) = default;
  };

  static Point narrow(Vec3 v) {
    return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
  }
  static Point unit(Vec3 v) {
    const double length = std::sqrt(v.x * v.x + v.y * v.y + v.z * v.z);
    return length > 0 ? narrow(1 / length * v) : Point{};
  }
  static Vec3 widen(const Point& point) { return {point[0], point[1], point[2]}; }

  // Twice as long as the triangle's area.
  Vec3 perpendicular(const Triangle& triangle) const;

  std::string type_name() const override { return handle_name; }
  std::string describe(std::int64_t part) const override;
  std::string encode() const override;
  static std::shared_ptr<const Surface> decode(std::string_view bytes);

  Source source = {};
  std::size_t block_id = 0;
  Vec3 origin = {};  // zero, unless the grid lies so far out that floats would blur its cells
  Buffer<Vertex> vertices;
  Buffer<Triangle> triangles;
  Buffer<SeamVertex> seam;  // by ascending vertex
};

}  // namespace codims
