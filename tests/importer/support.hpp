#pragma once

#include <codims/boundary.hpp>
#include <map>

#include "tests/wrappers/support.hpp"
#include "wrappers/file_dataset.hpp"
#include "wrappers/install.hpp"

namespace codims::testing {

inline Mesh first_mesh(const Dataset& dataset) {
  return std::get<Mesh>(dataset.geometry(0)->shape);
}

inline Numbers values_named(const Dataset& dataset, std::string_view name, std::size_t components,
                            std::size_t snapshot = 0) {
  return numbers_in(dataset.read(dataset.choose_field(name, components), snapshot));
}

inline std::string warnings_of(const Dataset& dataset) {
  std::string all;
  for (const std::string& warning : dynamic_cast<const FileDataset&>(dataset).warnings()) {
    all += warning + '\n';
  }
  return all;
}

inline std::string refusal_of(const std::string& path) {
  return error_in_reading(open_dataset_files, path);
}

inline const Boundary& boundary_of(const Dataset& dataset) {
  return dynamic_cast<const Boundary&>(dataset);
}

using FaceCounts = std::map<std::string, std::size_t>;

inline FaceCounts face_counts(const Dataset& dataset) {
  FaceCounts counts;
  for (const Patch& patch : boundary_of(dataset).patches(0)) {
    counts[patch.name] = patch.faces.ends.tuples;
  }
  return counts;
}

// By the name of the patch. Those without values are left out.
using PatchValues = std::map<std::string, Numbers>;

inline PatchValues patch_values(const Dataset& dataset, const FieldInfo& field,
                                std::size_t snapshot) {
  const std::vector<Patch> patches = boundary_of(dataset).patches(snapshot);
  PatchValues values;
  std::size_t patch = 0;
  for (const std::optional<Array>& own : boundary_of(dataset).read_on_patches(field, snapshot)) {
    if (own) values[patches.at(patch).name] = numbers_in(*own);
    ++patch;
  }
  return values;
}

}  // namespace codims::testing
