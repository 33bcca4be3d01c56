#include "wrappers/exnode/stored_data.hpp"

#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstring>

#include "core/pipeline.hpp"
#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/pieces.hpp"
#include "wrappers/mesh_check.hpp"
#include "wrappers/reading.hpp"

namespace codims::exnode {
namespace {

struct Arrival {
  const Piece* piece = nullptr;
  Bytes bytes;
};

const std::byte* first_byte(const Bytes& bytes) {
  return reinterpret_cast<const std::byte*>(bytes.view.data());
}

}  // namespace

std::shared_ptr<const StoredData> StoredData::open(const std::string& path, Runtime& runtime) {
  return runtime.shared<const StoredData>(
      "exnode " + path, [&] { return std::make_shared<const StoredData>(path, runtime); });
}

StoredData::StoredData(std::string path, Runtime& runtime)
    : path_(std::move(path)),
      node_(read_exnode(path_)),
      runtime_(runtime),
      statement_(runtime.shared<const bool>("statement", [] { return std::make_shared<bool>(); })) {
}

std::vector<const Piece*> StoredData::pieces_in(std::span<const Part> parts) const {
  std::vector<const Piece*> pieces;
  for (std::size_t i = parts.front().first_piece; i < parts.back().end_piece; ++i) {
    pieces.push_back(&node_.pieces[i]);
  }
  return pieces;
}

// The sink gets the pieces in order, one at a time.
void StoredData::fetch(const std::vector<const Piece*>& pieces, const PieceSink& sink) const {
  if (pieces.empty()) return;
  if (statement_.expired()) bad_file(path_, "its blocks can be read only while their query runs");
  std::vector<StoredBlock> blocks;
  blocks.reserve(pieces.size());
  for (const Piece* piece : pieces) blocks.push_back(node_.stored_block(*piece, path_));
  const auto stream = runtime_.block_store().read(node_.access, std::move(blocks));

  std::size_t taken = 0;
  const auto take = [&]() -> std::optional<Arrival> {
    runtime_.check_cancelled();
    if (taken == pieces.size()) return std::nullopt;
    return Arrival{pieces[taken++], stream->next().value()};
  };
  const auto decode = [&](Arrival& arrival) {
    const Piece& piece = *arrival.piece;
    const auto plain = decode_piece(arrival.bytes, piece.size, node_.parts[piece.part].form.type);
    if (!plain) bad_file(path_, node_.describe(piece) + " is not what the exNode says it is");
    arrival.bytes = *plain;
  };
  const auto deliver = [&](const Arrival& plain) { sink(*plain.piece, plain.bytes); };
  constexpr std::size_t pieces_at_once = 4;
  // The caller may hold a lock.
  tbb::this_task_arena::isolate([&] { run_pipeline(pieces_at_once, take, decode, deliver); });
}

Array StoredData::read(const Part& part) const {
  const std::vector<const Piece*> pieces = pieces_in({&part, 1});
  Array values = part.form;
  if (pieces.size() == 1) {
    fetch(pieces, [&](const Piece&, const Bytes& bytes) {
      values.data = {bytes.owner, first_byte(bytes)};
    });
    return values;
  }
  const Buffer<std::byte> joined(part.size());
  fetch(pieces, [&](const Piece& piece, const Bytes& bytes) {
    std::memcpy(&joined[piece.offset], first_byte(bytes), piece.size);
  });
  values.data = joined.owner();
  return values;
}

Array StoredData::read_whole(std::span<const Part> parts) const {
  if (parts.size() == 1) return read(parts[0]);
  const Index3 size = node_.box_of(parts[0]).whole;
  Array values = parts[0].form;
  values.tuples = size[0] * size[1] * size[2];
  const std::shared_ptr<std::byte> planes = allocate(values.tuples, parts[0].tuple_bytes());
  fetch(pieces_in(parts), [&](const Piece& piece, const Bytes& bytes) {
    scatter_piece(node_, piece, first_byte(bytes), planes.get(), size[2]);
  });
  values.data = planes;
  return values;
}

// The pieces come in the order of their first planes, so all planes before that one are complete.
void StoredData::stream_whole(std::span<const Part> parts, const ByteSink& sink) const {
  std::vector<const Piece*> pieces = pieces_in(parts);
  if (parts.size() == 1) {
    return fetch(pieces, [&](const Piece&, const Bytes& bytes) { sink(bytes.view); });
  }
  std::stable_sort(pieces.begin(), pieces.end(),
                   [&](const Piece* a, const Piece* b) { return begins_earlier(node_, *a, *b); });
  std::size_t window = 0;
  for (const Piece* piece : pieces) {
    const auto [first, last] = planes_of(node_, *piece);
    window = std::max(window, last - first + 1);
  }
  const Index3 size = node_.box_of(parts[0]).whole;
  const std::size_t plane_bytes = size[0] * size[1] * parts[0].tuple_bytes();
  const std::shared_ptr<std::byte> planes = allocate(window, plane_bytes);
  std::size_t written = 0;
  const auto write_until = [&](std::size_t end) {
    while (written < end) {
      const std::size_t count = std::min(end - written, window - written % window);
      sink({reinterpret_cast<const char*>(planes.get()) + written % window * plane_bytes,
            count * plane_bytes});
      written += count;
    }
  };
  fetch(pieces, [&](const Piece& piece, const Bytes& bytes) {
    write_until(planes_of(node_, piece)[0]);
    scatter_piece(node_, piece, first_byte(bytes), planes.get(), window);
  });
  write_until(size[2]);
}

Geometry StoredData::read_geometry(std::size_t shape) const {
  if (const auto* grid = std::get_if<UniformGrid>(&node_.shapes[shape])) return {*grid};
  Mesh mesh;
  for (std::size_t i = 0; i < MeshShape::array_count; ++i) {
    *mesh_arrays(mesh)[i] = read_whole(node_.parts_of(Part::Of::mesh, shape, i));
  }
  check_mesh(path_, mesh);
  return {mesh};
}

}  // namespace codims::exnode
