#include "apps/tracing/programs/flow_data.hpp"

#include <algorithm>
#include <cmath>
#include <codims/bytes.hpp>

#include "wrappers/mesh_arrays.hpp"
#include "wrappers/mesh_check.hpp"

namespace codims::tracing {
namespace {

constexpr std::uint32_t flow_data_version = 2;

// An array that a mesh does not use has no type of its own.
void put_array(ByteWriter& out, const Array& array) {
  out.put(std::uint64_t{array.tuples});
  if (array.tuples == 0) return;
  out.put(array.type);
  out.put_bytes(array.data.get(), array.size() * scalar_size(array.type));
}

Array get_array(ByteReader& in, std::initializer_list<ScalarType> types, std::size_t components) {
  const auto tuples = in.get<std::uint64_t>();
  if (tuples == 0) return {*types.begin(), components};
  const auto type = in.get<ScalarType>();
  in.require(std::find(types.begin(), types.end(), type) != types.end());
  const std::string_view bytes = in.get_bytes(tuples, components * scalar_size(type));
  const Buffer<char> copy(bytes.size());
  std::copy(bytes.begin(), bytes.end(), copy.begin());
  return {type, components, tuples, copy.owner()};
}

std::shared_ptr<const Geometry> get_grid(ByteReader& in) {
  const auto grid = in.get<UniformGrid>();
  std::size_t points = 1;
  for (const std::size_t size : grid.size) {
    in.require(size > 0 && !__builtin_mul_overflow(points, size, &points));
  }
  return std::make_shared<Geometry>(Geometry{grid});
}

std::shared_ptr<const Geometry> get_mesh(ByteReader& in) {
  Mesh mesh{get_array(in, {ScalarType::float32, ScalarType::float64}, 3),
            get_array(in, {ScalarType::uint8}, 1)};
  const auto arrays = mesh_arrays(mesh);
  for (Array* indices : std::span(arrays).subspan(2)) {
    *indices = get_array(in, {ScalarType::uint32}, 1);
  }
  const std::span<const std::uint8_t> types = mesh.cell_types.values<std::uint8_t>();
  const bool has_faces =
      mesh.cell_faces.ends.tuples != 0 ||
      std::count(types.begin(), types.end(), static_cast<std::uint8_t>(CellType::polyhedron)) > 0;
  in.require(!types.empty() && mesh.cell_points.ends.tuples == types.size() &&
             (!has_faces || mesh.cell_faces.ends.tuples == types.size()));
  check_mesh("flow(...)", mesh);
  return std::make_shared<Geometry>(Geometry{std::move(mesh)});
}

}  // namespace

std::string FlowData::encode() const {
  ByteWriter out(flow_data_version);
  out.put(static_cast<std::uint8_t>(geometry_->shape.index()));
  if (const auto* mesh = std::get_if<Mesh>(&geometry_->shape)) {
    for (const Array* array : mesh_arrays(*mesh)) put_array(out, *array);
  } else {
    out.put(std::get<UniformGrid>(geometry_->shape));
  }
  out.put(std::uint64_t{times_.size()});
  for (std::size_t snapshot = 0; snapshot < times_.size(); ++snapshot) {
    out.put(times_[snapshot]);
    put_array(out, snapshots_[snapshot]);
  }
  return out.finish();
}

std::shared_ptr<const Object> FlowData::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, flow_data_version);
  const auto geometry = in.get<std::uint8_t>() == 0 ? get_grid(in) : get_mesh(in);
  const auto count = in.get<std::uint64_t>();
  in.require(count > 0);
  std::vector<double> times;
  std::vector<Array> snapshots;
  while (times.size() < count) {
    const auto time = in.get<double>();
    in.require(std::isfinite(time) && (times.empty() || time > times.back()));
    times.push_back(time);
    snapshots.push_back(get_array(in, {ScalarType::float64}, 3));
    in.require(snapshots.back().tuples == geometry->point_count());
  }
  in.finish();
  return std::make_shared<FlowData>(geometry, std::move(times), std::move(snapshots));
}

}  // namespace codims::tracing
