#include "apps/importer/openfoam/conditions.hpp"

#include <vtkCellData.h>
#include <vtkDataObjectTreeIterator.h>
#include <vtkInformation.h>
#include <vtkMath.h>
#include <vtkPolyData.h>
#include <vtkPolygon.h>
#include <vtkSmartPointer.h>

#include <array>
#include <set>

namespace codims::importer {
namespace {

std::map<std::string, vtkPolyData*> faces_by_name(vtkMultiBlockDataSet& region) {
  std::map<std::string, vtkPolyData*> blocks;
  const auto block = vtkSmartPointer<vtkDataObjectTreeIterator>::Take(region.NewTreeIterator());
  for (block->InitTraversal(); !block->IsDoneWithTraversal(); block->GoToNextItem()) {
    const char* name = block->GetCurrentMetaData()->Get(vtkCompositeDataSet::NAME());
    vtkPolyData* faces = vtkPolyData::SafeDownCast(block->GetCurrentDataObject());
    if (name != nullptr && faces != nullptr) blocks[name] = faces;
  }
  return blocks;
}

// Returns the share of the vectors' summed squares that it takes away.
double keep_tangential_parts(vtkPolyData& faces, vtkDataArray& vectors) {
  double removed = 0;
  double all = 0;
  for (vtkIdType face = 0; face < vectors.GetNumberOfTuples(); ++face) {
    vtkIdType count = 0;
    const vtkIdType* corners = nullptr;
    faces.GetCellPoints(face, count, corners);
    std::array<double, 3> normal{};
    vtkPolygon::ComputeNormal(faces.GetPoints(), static_cast<int>(count), corners, normal.data());
    std::array<double, 3> vector{};
    vectors.GetTuple(face, vector.data());
    const double across = vtkMath::Dot(vector.data(), normal.data());
    removed += across * across;
    all += vtkMath::Dot(vector.data(), vector.data());
    for (std::size_t axis = 0; axis < 3; ++axis) vector[axis] -= across * normal[axis];
    vectors.SetTuple(face, vector.data());
  }
  return all > 0 ? removed / all : 0;
}

}  // namespace

void apply_conditions(vtkMultiBlockDataSet& region, const std::vector<PatchEntry>& patches,
                      const std::filesystem::path& fields) {
  static const std::set<std::string> slipping = {"slip", "symmetry", "symmetryPlane", "wedge"};
  std::map<std::string, vtkPolyData*> blocks = faces_by_name(region);
  std::map<std::string, std::vector<PatchEntry>> of_fields;
  for (const PatchEntry& patch : patches) {
    vtkPolyData* faces = blocks[patch.key];
    if (faces == nullptr) continue;
    vtkCellData& arrays = *faces->GetCellData();
    if (patch.type == "empty") arrays.Initialize();
    for (int i = arrays.GetNumberOfArrays() - 1; i >= 0; --i) {
      vtkDataArray& values = *arrays.GetArray(i);
      if (values.GetNumberOfComponents() != 3) continue;
      const auto [entries, is_new] = of_fields.try_emplace(values.GetName());
      if (is_new) entries->second = patch_entries(fields / values.GetName());
      if (!slipping.contains(condition_on(patch, entries->second))) continue;
      // A wedge of a few degrees takes away far less than this, unless the flow swirls through it.
      constexpr double most_without_swirl = 0.01;
      const double removed = keep_tangential_parts(*faces, values);
      if (patch.type == "wedge" && removed > most_without_swirl) arrays.RemoveArray(i);
    }
  }
}

}  // namespace codims::importer
