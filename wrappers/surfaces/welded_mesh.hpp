#pragma once

#include <codims/surface.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

namespace codims::surfaces {

// The parts of one or more surfaces as one mesh, in which a vertex that blocks share counts once.
// It keeps only the seams, and asks for the parts again, one at a time, to list the rest.
class WeldedMesh {
 public:
  using Load = std::function<std::shared_ptr<const Surface>()>;

  // Returns false, and adds nothing, if the mesh has that block's part of that surface already.
  bool add(const Surface& part, Load load);

  std::size_t vertex_count() const { return vertex_count_; }
  std::size_t triangle_count() const { return triangle_count_; }

  // Whether positions need doubles.
  bool far_out() const { return far_out_; }

  void each_part(const std::function<void(const Surface&)>& visit) const;
  void each_vertex_run(
      const std::function<void(std::span<const Surface::Vertex>, Vec3 origin)>& visit) const;
  void each_triangle_run(
      const std::function<void(std::span<const Surface::Triangle>)>& visit) const;

 private:
  struct Joint {
    std::size_t vertex;
    Vec3 outward;
  };
  struct Whole {
    Surface::Source source;
    std::set<std::size_t> blocks = {};
    std::unordered_map<std::uint64_t, Joint> joints = {};  // by edge
  };
  struct Part {
    Load load;
    std::size_t whole;
    std::size_t first_vertex;  // a seam vertex with a lower number came with an earlier part
  };

  std::vector<Whole> wholes_;
  std::vector<Part> parts_;
  std::size_t vertex_count_ = 0;
  std::size_t triangle_count_ = 0;
  bool far_out_ = false;
};

}  // namespace codims::surfaces
