#include "wrappers/surfaces/sinks.hpp"

#include <fmt/core.h>

#include <codims/files.hpp>
#include <map>
#include <optional>

#include "wrappers/png/path_pattern.hpp"
#include "wrappers/sinks/spool.hpp"
#include "wrappers/surfaces/formats.hpp"

namespace codims::surfaces {
namespace {

std::vector<std::size_t> surface_columns(const Schema& schema) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].type == Type::handle_to(Surface::handle_name)) columns.push_back(i);
  }
  return columns;
}

// A header needs counts, and a seam needs all of its blocks, so files are written at the end.
class SurfaceWriter final : public Writer {
 public:
  SurfaceWriter(const SinkTarget& target, Format format, Runtime& runtime)
      : columns_(surface_columns(target.schema)),
        target_(target.path),
        pattern_(target.path, target.schema),
        format_(format),
        runtime_(runtime),
        room_(runtime.memory_limit() / 8) {
    if (columns_.empty()) {
      throw Error(ErrorKind::query,
                  fmt::format("\"{}\" needs a SURFACE column, and the result has none", target_),
                  "isosurface(block, value) gives a SURFACE");
    }
    if (!pattern_.varies()) trial_.emplace(target_);
  }

  std::function<void()> prepare(const Batch& rows) override {
    return [this, rows] {
      for (std::size_t row = 0; row < rows.rows; ++row) {
        const std::string path = pattern_.expand(rows, row);
        WeldedMesh& mesh = meshes_[path];
        for (const std::size_t column : columns_) {
          if (rows[column].is_null(row)) continue;
          const auto& part = rows[column].values<Handle>()[row].as<Surface>();
          if (mesh.add(part, keep(part, path))) continue;
          throw Error(
              ErrorKind::query,
              fmt::format("surfaces of several times or volumes would be mixed in \"{}\"", path),
              pattern_.advice());
        }
      }
    };
  }

  void finish() override {
    if (meshes_.empty()) {
      throw Error(ErrorKind::query,
                  fmt::format("there is no surface for \"{}\": the result has no rows", target_),
                  "`codims info` shows the times, as does SELECT DISTINCT time FROM blocks(...)");
    }
    for (const auto& [path, mesh] : meshes_) {
      format_(mesh, path, runtime_);
      if (mesh.triangle_count() > 0) continue;
      runtime_.warn(fmt::format(
          "\"{}\" has no triangles: no values cross the isovalue; `codims info` shows their range",
          path));
    }
  }

 private:
  // In memory while there is room, and then on disk.
  WeldedMesh::Load keep(const Surface& part, const std::string& path) {
    const std::size_t size = part.vertices.span().size_bytes() + part.triangles.span().size_bytes();
    if (size <= room_) {
      room_ -= size;
      return [held = std::static_pointer_cast<const Surface>(part.shared_from_this())] {
        return held;
      };
    }
    if (!spool_) spool_.emplace(path);
    const std::size_t start = spool_->size();
    spool_->append(part.encode());
    return [this, start, end = spool_->size()] {
      const Buffer<char> bytes(end - start);
      spool_->read(start, bytes.data(), bytes.size());
      return Surface::decode({bytes.data(), bytes.size()});
    };
  }

  std::vector<std::size_t> columns_;
  std::string target_;
  PathPattern pattern_;
  Format format_;
  Runtime& runtime_;
  std::optional<OutputFile> trial_;  // finds a path that cannot be written before any work is done
  std::size_t room_;
  std::optional<Spool> spool_;
  std::map<std::string, WeldedMesh> meshes_;
};

SinkProgram sink_of(const std::string& name, const char* summary, Format format) {
  return {{.name = name, .traits = {.summary = summary}},
          {"." + name},
          [format](const SinkTarget& target, Runtime& runtime) {
            return std::make_unique<SurfaceWriter>(target, format, runtime);
          }};
}

}  // namespace
}  // namespace codims::surfaces

namespace codims {

SinkProgram ply_sink() {
  return surfaces::sink_of("ply", "Surfaces, with shared vertices and normals.",
                           surfaces::write_ply);
}

SinkProgram stl_sink() {
  return surfaces::sink_of("stl", "Surfaces, as separate triangles.", surfaces::write_stl);
}

SinkProgram with_surfaces(SinkProgram vtp) {
  vtp.traits.summary = "Paths, points or surfaces for ParaView.";
  vtp.create = [others = vtp.create](const SinkTarget& target,
                                     Runtime& runtime) -> std::unique_ptr<Writer> {
    if (surfaces::surface_columns(target.schema).empty()) return others(target, runtime);
    return std::make_unique<surfaces::SurfaceWriter>(target, surfaces::write_vtp, runtime);
  };
  return vtp;
}

}  // namespace codims
