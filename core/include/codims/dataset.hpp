#pragma once

#include <array>
#include <codims/array.hpp>
#include <codims/type.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The common data format: what every reader makes of a mesh or a volume.
namespace codims {

// Point (i, j, k) is at origin + i * axes[0] + j * axes[1] + k * axes[2], and i varies fastest.
// The axes may be rotated, mirrored or sheared.
struct UniformGrid {
  std::array<std::size_t, 3> size;  // in points
  Vec3 origin;
  std::array<Vec3, 3> axes;

  friend bool operator==(const UniformGrid&, const UniformGrid&) = default;
};

// Numbered, and with their corners ordered, as in VTK. Files may hold other numbers too.
enum class CellType : std::uint8_t {
  triangle = 5,
  quad = 9,
  tetrahedron = 10,
  voxel = 11,
  hexahedron = 12,
  wedge = 13,
  pyramid = 14,
  polyhedron = 42,
};

std::string cell_type_name(CellType type);

// Lists of indices. List i is items[ends[i - 1]] up to items[ends[i]], and the first starts at 0.
struct IndexLists {
  Array ends;   // uint32
  Array items;  // uint32
};

// Readers check every index, and that each cell has the number of corners that its type needs.
struct Mesh {
  Array points;      // three components, float32 or float64
  Array cell_types;  // uint8
  IndexLists cell_points;
  IndexLists cell_faces;  // empty without polyhedra; otherwise an empty list for other cells
  IndexLists face_points;
};

struct Geometry {
  std::variant<UniformGrid, Mesh> shape;

  std::size_t point_count() const;
  std::size_t cell_count() const;
  Vec3 point(std::size_t index) const;
  std::array<Vec3, 2> bounds() const;  // the lowest and the highest corner
};

struct FieldInfo {
  enum class Location : std::uint8_t { points, cells };

  std::string name;
  Location location = Location::points;
  ScalarType type = ScalarType::float32;
  std::size_t components = 1;
  bool preferred = false;  // the file marks it as its active scalars or vectors
};

// A mesh or volume with one or more snapshots. Opening reads only headers, and nothing is kept
// but the first geometry, so callers hold what they use. Safe to use from several threads.
class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual const std::string& path() const = 0;

  // Strictly ascending, and never empty. A data set with one snapshot is steady.
  virtual const std::vector<double>& times() const = 0;
  virtual const std::vector<FieldInfo>& fields() const = 0;

  // Returns the same pointer as for snapshot 0 wherever the mesh has not moved or changed.
  virtual std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const = 0;

  // One tuple for each point or cell of that snapshot's geometry.
  virtual Array read(const FieldInfo& field, std::size_t snapshot) const = 0;

  // The field that a user means by `name`, on points if it is on both points and cells. With no
  // name, the only or the preferred one with that many components. Throws with the choices.
  const FieldInfo& choose_field(std::string_view name, std::size_t components) const;
};

}  // namespace codims
