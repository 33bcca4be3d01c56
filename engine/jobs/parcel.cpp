#include "engine/jobs/parcel.hpp"

#include <tbb/parallel_for.h>

#include "engine/grid/keys.hpp"
#include "wrappers/mesh_arrays.hpp"

namespace codims::jobs {
namespace {

// Up to this size, asking a cache takes longer than sending the bytes.
constexpr std::size_t most_inline_bytes = 32 << 10;

enum class Shape : std::uint8_t { as_first, grid, mesh };

void transfer_grid(auto& wire, Is<UniformGrid> auto& grid) {
  for (auto& size : grid.size) wire.field(size);
  wire.field(grid.origin);
  for (auto& axis : grid.axes) wire.field(axis);
}

void transfer_description(auto& wire, Is<Description> auto& description) {
  transfer(wire, description.times);
  wire.list(description.fields, [&](auto& field) {
    wire.field(field.name);
    wire.field(field.location);
    wire.field(field.type);
    wire.field(field.components);
    wire.field(field.preferred);
  });
}

Bytes write_array(WireWriter& wire, const Array& array) {
  wire.field(array.type);
  wire.field(array.components);
  return {
      array.data,
      {reinterpret_cast<const char*>(array.data.get()), array.size() * scalar_size(array.type)}};
}

Array read_array(WireReader& wire, const Bytes& values) {
  const auto type = wire.read<ScalarType>();
  const auto components = wire.read<std::size_t>();
  if (type > ScalarType::float64 || components == 0) WireReader::refuse("holds a damaged array");
  return {type,
          components,
          values.size() / scalar_size(type) / components,
          {values.owner, reinterpret_cast<const std::byte*>(values.view.data())}};
}

}  // namespace

std::vector<Bytes> pieces_of(const Parcel& parcel) {
  std::vector<Bytes> pieces;
  for (const Bytes& bulk : parcel.bulks) {
    if (bulk.size() <= most_inline_bytes) continue;
    for (std::size_t start = 0; start < bulk.size(); start += piece_bytes) {
      pieces.push_back({bulk.owner, bulk.view.substr(start, piece_bytes)});
    }
  }
  return pieces;
}

Manifest Manifest::of(const Parcel& parcel) {
  const std::vector<Bytes> pieces = pieces_of(parcel);
  std::vector<BlockHash> hashes(pieces.size());
  tbb::parallel_for(std::size_t{0}, pieces.size(),
                    [&](std::size_t i) { hashes[i] = hash_block(pieces[i].view); });
  Manifest manifest{parcel.head, {}};
  auto hash = hashes.begin();
  for (const Bytes& bulk : parcel.bulks) {
    Bulk& listed = manifest.bulks.emplace_back();
    listed.size = bulk.size();
    if (bulk.size() <= most_inline_bytes) {
      listed.bytes = bulk.view;
      continue;
    }
    while (listed.pieces.size() * piece_bytes < bulk.size()) listed.pieces.push_back(*hash++);
  }
  return manifest;
}

Parcel pack(const Description& description) {
  WireWriter wire;
  transfer_description(wire, description);
  return {{}, {Bytes::from(wire.take())}};
}

Description unpack_description(const Parcel& parcel) {
  WireReader wire(parcel.bulks.at(0).view);
  Description description;
  transfer_description(wire, description);
  return description;
}

Parcel pack(const Geometry* geometry) {
  WireWriter wire;
  std::vector<Bytes> bulks;
  if (geometry == nullptr) {
    wire.field(Shape::as_first);
  } else if (const auto* grid = std::get_if<UniformGrid>(&geometry->shape)) {
    wire.field(Shape::grid);
    transfer_grid(wire, *grid);
  } else {
    wire.field(Shape::mesh);
    for (const Array* array : mesh_arrays(std::get<Mesh>(geometry->shape))) {
      bulks.push_back(write_array(wire, *array));
    }
  }
  return {wire.take(), bulks};
}

std::shared_ptr<const Geometry> unpack_geometry(const Parcel& parcel) {
  WireReader wire(parcel.head);
  const auto shape = wire.read<Shape>();
  if (shape == Shape::as_first) return nullptr;
  if (shape == Shape::grid) {
    UniformGrid grid{};
    transfer_grid(wire, grid);
    return std::make_shared<const Geometry>(Geometry{grid});
  }
  Mesh mesh;
  std::size_t bulk = 0;
  for (Array* array : mesh_arrays(mesh)) *array = read_array(wire, parcel.bulks.at(bulk++));
  return std::make_shared<const Geometry>(Geometry{mesh});
}

Parcel pack(const Array& array) {
  WireWriter wire;
  const Bytes values = write_array(wire, array);
  return {wire.take(), {values}};
}

Array unpack_array(const Parcel& parcel) {
  WireReader wire(parcel.head);
  return read_array(wire, parcel.bulks.at(0));
}

}  // namespace codims::jobs
