#include <fmt/core.h>

#include <algorithm>
#include <codims/bytes.hpp>
#include <codims/surface.hpp>

namespace codims {
namespace {

constexpr std::uint32_t surface_version = 1;

template <class T>
void put_buffer(ByteWriter& out, const Buffer<T>& values) {
  out.put(values.size());
  if (!values.empty()) out.put_bytes(values.data(), values.size() * sizeof(T));
}

template <class T>
Buffer<T> get_buffer(ByteReader& in) {
  const std::string_view bytes = in.get_bytes(in.get<std::size_t>(), sizeof(T));
  Buffer<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

}  // namespace

Vec3 Surface::perpendicular(const Triangle& triangle) const {
  const Vec3 corner = widen(vertices[triangle[0]].offset);
  const Vec3 a = widen(vertices[triangle[1]].offset) - corner;
  const Vec3 b = widen(vertices[triangle[2]].offset) - corner;
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

std::string Surface::describe(std::int64_t /*part*/) const {
  return fmt::format("surface of {} triangles", triangles.size());
}

std::string Surface::encode() const {
  ByteWriter out(surface_version);
  out.put(source, block_id, origin);
  put_buffer(out, vertices);
  put_buffer(out, triangles);
  put_buffer(out, seam);
  return out.finish();
}

std::shared_ptr<const Surface> Surface::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, surface_version);
  auto surface = std::make_shared<Surface>();
  surface->source = in.get<Source>();
  surface->block_id = in.get<std::size_t>();
  surface->origin = in.get<Vec3>();
  surface->vertices = get_buffer<Vertex>(in);
  surface->triangles = get_buffer<Triangle>(in);
  surface->seam = get_buffer<SeamVertex>(in);
  in.finish();
  for (const Triangle& triangle : surface->triangles) {
    in.require(std::max({triangle[0], triangle[1], triangle[2]}) < surface->vertices.size());
  }
  std::size_t least = 0;
  for (const SeamVertex& shared : surface->seam) {
    in.require(shared.vertex >= least && shared.vertex < surface->vertices.size());
    least = shared.vertex + 1;
  }
  return surface;
}

}  // namespace codims
