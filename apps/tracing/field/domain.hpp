#pragma once

#include <array>
#include <codims/dataset.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "apps/tracing/field/traced_cells.hpp"
#include "apps/tracing/field/vectors.hpp"

namespace codims::tracing {

// A domain numbers its cells and points in an order of its own.
using CellIndex = std::int64_t;
inline constexpr CellIndex no_cell = -1;

// One side of a cell.
using FaceIndex = std::int64_t;
inline FaceIndex face_of(CellIndex cell, std::size_t side) {
  return 8 * cell + static_cast<FaceIndex>(side);
}
inline CellIndex cell_with(FaceIndex face) { return face / 8; }
inline std::size_t side_of(FaceIndex face) { return face % 8; }

// A point still counts as in a cell when it is outside by this share of the cell's height.
// Without it, rounding would send a walk back and forth across a face.
inline constexpr double cell_slack = 1e-6;

// Flow through a face that is less than this share of the speed there is rounding.
inline constexpr double least_outflow = 1e-4;

// Pieces that mesh a curved surface each in its own way leave gaps of this share of a cell's
// height.
inline constexpr double widest_gap = 0.05;

// Faces whose normals differ by less than 40 degrees stand for one smooth surface.
inline constexpr double smooth_cosine = 0.766;

// The corners of a cell, and the weight of each at some point.
struct Stencil {
  std::size_t size = 0;
  std::array<std::size_t, 8> points;
  std::array<double, 8> weights;
};

// A straight walk that is under way.
struct Line {
  Vec3 from;
  Vec3 to;
  double reached = 0;           // as a fraction
  std::uint32_t idle_hops = 0;  // since it last got further
};

// How far a straight line gets through cells that share faces.
struct Leg {
  enum End : std::uint8_t { arrived, at_boundary, unfinished };

  End end;
  CellIndex cell;
  double fraction = 1;  // of the line

  // Of the boundary face.
  Vec3 normal = {};      // outward, of length 1
  double height = 0;     // of the cell above it
  unsigned corners = 0;  // a bit for each entry of the cell's stencil that lies on it
  FaceIndex face = 0;
};

// A part of the boundary, with its cell and points as the file numbers them.
struct OuterFace {
  std::size_t cell;
  std::vector<std::uint32_t> points;
  Vec3 centre;
  Vec3 normal;  // outward, of length 1
};

// The cells of a flow, indexed for search. These are the exact, one-at-a-time questions; the
// kernels ask them only for seeds and near the boundary. Safe to use from several threads.
class Domain {
 public:
  virtual ~Domain() = default;

  // One cell that holds the point, or is within tolerance() of it: always the same one.
  virtual CellIndex find(Vec3 point) const = 0;

  // Like find, with no allowance for points outside.
  virtual CellIndex find_strictly(Vec3 point) const = 0;

  // `from` lies in `cell`, up to rounding.
  virtual Leg walk(CellIndex cell, Vec3 from, Vec3 to) const = 0;

  // A point outside the cell gets the weights of one on its surface.
  virtual Stencil stencil(CellIndex cell, Vec3 point) const = 0;

  // The outward normals of the boundary faces at a point, where the boundary may be curved.
  virtual std::vector<Vec3> normals_around(std::size_t point) const = 0;

  // Seams are not among them.
  virtual std::vector<OuterFace> outer_faces() const = 0;

  // The distance by which the rounding of coordinates may have moved the boundary.
  virtual double tolerance() const = 0;

  // The longest side of the box around the cells.
  virtual double width() const = 0;

  virtual std::int64_t id_in_file(CellIndex cell) const = 0;

  // As the file numbers them, in any order.
  virtual std::vector<std::uint32_t> points_of_face(FaceIndex face) const = 0;

  // A vector for each point of the file, as float32 tuples in the domain's order and layout.
  virtual Array arrange(const Array& vectors) const = 0;
};

// Throws as check_traceable does.
std::unique_ptr<const Domain> make_domain(const Geometry& geometry, const std::string& path);

}  // namespace codims::tracing
