#include "wrappers/surfaces/welded_mesh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/error.hpp>

namespace codims::surfaces {

bool WeldedMesh::add(const Surface& part, Load load) {
  auto whole = std::find_if(wholes_.begin(), wholes_.end(),
                            [&](const Whole& known) { return known.source == part.source; });
  if (whole == wholes_.end()) whole = wholes_.insert(whole, {part.source});
  if (!whole->blocks.insert(part.block_id).second) return false;
  if (part.triangles.empty()) return true;

  parts_.push_back(
      {std::move(load), static_cast<std::size_t>(whole - wholes_.begin()), vertex_count_});
  std::size_t repeats = 0;
  for (const Surface::SeamVertex& shared : part.seam) {
    const auto [joint, is_new] =
        whole->joints.try_emplace(shared.edge, Joint{vertex_count_ + shared.vertex - repeats, {}});
    joint->second.outward = joint->second.outward + shared.outward;
    if (!is_new) ++repeats;
  }
  vertex_count_ += part.vertices.size() - repeats;
  triangle_count_ += part.triangles.size();
  far_out_ = far_out_ || part.origin != Vec3{};
  if (vertex_count_ > Surface::max_vertices) {
    throw Error(ErrorKind::resource,
                fmt::format("a file can hold at most {} vertices", Surface::max_vertices));
  }
  return true;
}

void WeldedMesh::each_part(const std::function<void(const Surface&)>& visit) const {
  for (const Part& part : parts_) visit(*part.load());
}

void WeldedMesh::each_vertex_run(
    const std::function<void(std::span<const Surface::Vertex>, Vec3 origin)>& visit) const {
  for (const Part& part : parts_) {
    const std::shared_ptr<const Surface> surface = part.load();
    const std::span<const Surface::Vertex> all = surface->vertices.span();
    if (surface->seam.empty()) {
      visit(all, surface->origin);
      continue;
    }
    const Buffer<Surface::Vertex> own(all.size());
    Surface::Vertex* end = own.data();
    const Surface::Vertex* rest = all.data();
    for (const Surface::SeamVertex& shared : surface->seam) {
      end = std::copy(rest, &all[shared.vertex], end);
      rest = &all[shared.vertex] + 1;
      const Joint& joint = wholes_[part.whole].joints.at(shared.edge);
      if (joint.vertex < part.first_vertex) continue;
      *end++ = {all[shared.vertex].offset, Surface::unit(joint.outward)};
    }
    visit({own.data(), std::copy(rest, all.data() + all.size(), end)}, surface->origin);
  }
}

void WeldedMesh::each_triangle_run(
    const std::function<void(std::span<const Surface::Triangle>)>& visit) const {
  for (const Part& part : parts_) {
    const std::shared_ptr<const Surface> surface = part.load();
    if (part.first_vertex == 0) {
      visit(surface->triangles.span());
      continue;
    }
    const Buffer<std::uint32_t> numbers(surface->vertices.size());
    const Surface::SeamVertex* shared = surface->seam.begin();
    for (std::size_t vertex = 0, next = part.first_vertex; vertex < numbers.size(); ++vertex) {
      const bool on_seam = shared != surface->seam.end() && shared->vertex == vertex;
      numbers[vertex] = on_seam ? wholes_[part.whole].joints.at(shared++->edge).vertex : next;
      if (numbers[vertex] == next) ++next;
    }
    const Buffer<Surface::Triangle> triangles(surface->triangles.size());
    std::transform(surface->triangles.begin(), surface->triangles.end(), triangles.begin(),
                   [&](const Surface::Triangle& t) {
                     return Surface::Triangle{numbers[t[0]], numbers[t[1]], numbers[t[2]]};
                   });
    visit(triangles.span());
  }
}

}  // namespace codims::surfaces
