#pragma once

#include <codims/dataset.hpp>
#include <span>
#include <unordered_map>
#include <vector>

namespace codims::tracing {

// Gathers cells into a mesh.
class MeshBuilder {
 public:
  // Returns the number by which cells name it. The position must be finite.
  std::uint32_t add_point(Vec3 position);
  void add_cell(CellType type, std::span<const std::uint32_t> corners);

  // With its points. A higher-order cell keeps only its corners.
  void copy_cell(const Geometry& from, std::size_t cell);

  // Makes one point of those at the same position.
  void join_points();

  std::shared_ptr<const Geometry> finish() const;

 private:
  struct Lists {
    std::vector<std::uint32_t> ends;
    std::vector<std::uint32_t> items;

    void close();
    IndexLists finish() const;
  };

  void end_cell(CellType type);

  std::vector<Vec3> points_;
  std::vector<std::uint8_t> types_;
  Lists cell_points_;
  Lists cell_faces_;
  Lists face_points_;
  // For each point of a source, its number here.
  std::unordered_map<const Geometry*, std::vector<std::uint32_t>> copied_;
};

Array array_of_vectors(std::span<const Vec3> vectors);

}  // namespace codims::tracing
