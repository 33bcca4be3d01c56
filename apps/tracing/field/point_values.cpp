#include "apps/tracing/field/point_values.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/tracing/field/cell_averages.hpp"
#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {
namespace {

// Components that the parts lack are zero.
Buffer<Vec3> side_by_side(std::span<const Array> parts) {
  Buffer<Vec3> vectors(parts[0].tuples);
  for_each_index(vectors.size(), 65536, [&](std::size_t i) { vectors[i] = {}; });
  constexpr std::array axes{&Vec3::x, &Vec3::y, &Vec3::z};
  const auto* axis = axes.begin();
  for (const Array& part : parts) {
    const Array wide = part.as(ScalarType::float64);
    const std::span<const double> values = wide.values<double>();
    for (std::size_t k = 0; k < part.components; ++k, ++axis) {
      for_each_index(vectors.size(), 65536,
                     [&](std::size_t i) { vectors[i].** axis = values[i * part.components + k]; });
    }
  }
  return vectors;
}

}  // namespace

std::vector<Patch> patches_of(const Dataset& dataset) {
  const auto* boundary = dynamic_cast<const Boundary*>(&dataset);
  return boundary == nullptr ? std::vector<Patch>() : boundary->patches(0);
}

PointValues::PointValues(const Dataset& dataset, FieldChoice field, const Domain* domain)
    : dataset_(dataset), field_(std::move(field)) {
  if (field_.parts[0]->location == FieldInfo::Location::cells) {
    averages_ = std::make_shared<CellAverages>(
        dataset.geometry(0), patches_of(dataset),
        domain != nullptr && field_.is_velocity ? domain->outer_faces() : std::vector<OuterFace>());
  }
}

Array PointValues::read(std::size_t snapshot) const {
  if (dataset_.geometry(snapshot) != dataset_.geometry(0)) {
    throw Error(ErrorKind::data,
                fmt::format("the mesh of \"{}\" moves or changes at time {}", dataset_.path(),
                            dataset_.times()[snapshot]),
                "tracing needs the same mesh in every snapshot");
  }
  std::vector<Array> parts;
  for (const FieldInfo* part : field_.parts) parts.push_back(dataset_.read(*part, snapshot));
  if (!averages_ && parts[0].components == 3) return parts[0];
  const Buffer<Vec3> vectors = side_by_side(parts);
  if (!averages_) return array_of_vectors(vectors);
  return array_of_vectors(
      averages_->at_points(vectors.span(), read_on_patches(snapshot), !field_.is_scalar()));
}

std::vector<Buffer<Vec3>> PointValues::read_on_patches(std::size_t snapshot) const {
  const auto* boundary = dynamic_cast<const Boundary*>(&dataset_);
  if (boundary == nullptr) return {};
  std::vector<std::vector<Array>> parts;  // for each patch
  for (const FieldInfo* part : field_.parts) {
    const std::vector<std::optional<Array>> values = boundary->read_on_patches(*part, snapshot);
    parts.resize(values.size());
    for (std::size_t patch = 0; patch < values.size(); ++patch) {
      if (const std::optional<Array>& known = values[patch]) parts[patch].push_back(*known);
    }
  }
  std::vector<Buffer<Vec3>> vectors(parts.size());
  for (std::size_t patch = 0; patch < parts.size(); ++patch) {
    if (parts[patch].size() == field_.parts.size()) vectors[patch] = side_by_side(parts[patch]);
  }
  return vectors;
}

}  // namespace codims::tracing
