#include "wrappers/surfaces/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/files.hpp>
#include <cstring>
#include <tuple>

#include "wrappers/polylines/appended_file.hpp"

namespace codims::surfaces {
namespace {

using Vertices = std::span<const Surface::Vertex>;
using Triangles = std::span<const Surface::Triangle>;

// Writes the tuple `record(i)`, with no padding, for each i below `count`, in portions that stay in
// the cache.
template <class File, class Record>
void write_records(File& file, std::size_t count, Runtime& runtime, Record record) {
  constexpr std::size_t size = []<class... T>(std::type_identity<std::tuple<T...>>) {
    return (sizeof(T) + ...);
  }(std::type_identity<decltype(record(0))>());
  constexpr std::size_t at_once = (1 << 18) / size;
  const Buffer<char> portion(std::min(count, at_once) * size);
  for (std::size_t first = 0; first < count; first += at_once) {
    runtime.check_cancelled();
    char* out = portion.data();
    const auto put = [&out](const auto&... values) {
      ((std::memcpy(out, &values, sizeof values), out += sizeof values), ...);
    };
    for (std::size_t i = first, end = std::min(first + at_once, count); i < end; ++i) {
      std::apply(put, record(i));
    }
    file.write({portion.data(), out});
  }
}

// Writes `record(position, normal)` for each vertex.
template <class File, class Record>
void write_vertices(File& file, const WeldedMesh& mesh, Runtime& runtime, Record record) {
  mesh.each_vertex_run([&](Vertices run, Vec3 origin) {
    if (mesh.far_out()) {
      write_records(file, run.size(), runtime, [&](std::size_t i) {
        return record(origin + Surface::widen(run[i].offset), run[i].normal);
      });
    } else {
      write_records(file, run.size(), runtime,
                    [&](std::size_t i) { return record(run[i].offset, run[i].normal); });
    }
  });
}

}  // namespace

void write_ply(const WeldedMesh& mesh, const std::string& path, Runtime& runtime) {
  OutputFile file(path);
  file.write(
      fmt::format("ply\nformat binary_little_endian 1.0\n"
                  "element vertex {0}\nproperty {1} x\nproperty {1} y\nproperty {1} z\n"
                  "property float nx\nproperty float ny\nproperty float nz\n"
                  "element face {2}\nproperty list uchar int vertex_indices\nend_header\n",
                  mesh.vertex_count(), mesh.far_out() ? "double" : "float", mesh.triangle_count()));
  write_vertices(file, mesh, runtime,
                 [](auto position, Surface::Point normal) { return std::tuple(position, normal); });
  mesh.each_triangle_run([&](Triangles run) {
    write_records(file, run.size(), runtime,
                  [&](std::size_t i) { return std::tuple(std::uint8_t{3}, run[i]); });
  });
  file.commit();
}

void write_stl(const WeldedMesh& mesh, const std::string& path, Runtime& runtime) {
  if (mesh.far_out()) {
    throw Error(ErrorKind::data,
                "the volume lies too far from the origin for the 32-bit numbers of an .stl file",
                "write a .ply or .vtp file, which can hold 64-bit positions");
  }
  if (mesh.triangle_count() > UINT32_MAX) {
    throw Error(ErrorKind::resource, "an .stl file can hold at most 2^32 triangles");
  }
  OutputFile file(path);
  file.write(fmt::format("{:80}", "CoDIMS isosurface"));
  const auto count = static_cast<std::uint32_t>(mesh.triangle_count());
  file.write(bytes_of(std::span(&count, 1)));
  mesh.each_part([&](const Surface& part) {
    write_records(file, part.triangles.size(), runtime, [&](std::size_t i) {
      const Surface::Triangle& corners = part.triangles[i];
      return std::tuple(Surface::unit(part.perpendicular(corners)),
                        part.vertices[corners[0]].offset, part.vertices[corners[1]].offset,
                        part.vertices[corners[2]].offset, std::uint16_t{0});
    });
  });
  file.commit();
}

void write_vtp(const WeldedMesh& mesh, const std::string& path, Runtime& runtime) {
  polylines::AppendedFile file(path, "PolyData", 2048);
  pugi::xml_node piece = file.content().append_child("Piece");
  piece.append_attribute("NumberOfPoints") = mesh.vertex_count();
  piece.append_attribute("NumberOfPolys") = mesh.triangle_count();

  pugi::xml_node point_data = piece.append_child("PointData");
  point_data.append_attribute("Normals") = "Normals";
  file.begin_array(point_data, "Normals", "Float32", 3);
  write_vertices(file, mesh, runtime,
                 [](auto, Surface::Point normal) { return std::tuple(normal); });
  file.begin_array(piece.append_child("Points"), "Points", mesh.far_out() ? "Float64" : "Float32",
                   3);
  write_vertices(file, mesh, runtime,
                 [](auto position, Surface::Point) { return std::tuple(position); });

  const pugi::xml_node polys = piece.append_child("Polys");
  file.begin_array(polys, "connectivity", "Int32");
  mesh.each_triangle_run([&](Triangles run) { file.write(bytes_of(run)); });
  const auto write_ends = [&]<class T>(const char* type, T corners) {
    file.begin_array(polys, "offsets", type);
    write_records(file, mesh.triangle_count(), runtime,
                  [&](std::size_t i) { return std::tuple(static_cast<T>(i + 1) * corners); });
  };
  if (3 * mesh.triangle_count() <= INT32_MAX) {
    write_ends("Int32", std::int32_t{3});
  } else {
    write_ends("Int64", std::int64_t{3});
  }
  file.commit();
}

}  // namespace codims::surfaces
