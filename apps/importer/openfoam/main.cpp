#include <vtkCellData.h>
#include <vtkDataObjectTreeIterator.h>
#include <vtkDoubleArray.h>
#include <vtkInformation.h>
#include <vtkMath.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkNew.h>
#include <vtkOpenFOAMReader.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkPolygon.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "apps/importer/openfoam/case_files.hpp"
#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

namespace fs = std::filesystem;

// The folder itself, a file in it, or its system/controlDict.
fs::path case_folder(const fs::path& path) {
  if (fs::is_directory(path)) return path;
  return path.has_extension() ? path.parent_path() : path.parent_path().parent_path();
}

std::map<std::string, vtkDataSet*> blocks_of(vtkDataObject* tree) {
  std::map<std::string, vtkDataSet*> blocks;
  const auto block = vtkSmartPointer<vtkDataObjectTreeIterator>::Take(
      vtkMultiBlockDataSet::SafeDownCast(tree)->NewTreeIterator());
  for (block->InitTraversal(); !block->IsDoneWithTraversal(); block->GoToNextItem()) {
    const char* name = block->GetCurrentMetaData()->Get(vtkCompositeDataSet::NAME());
    if (name != nullptr) blocks[name] = vtkDataSet::SafeDownCast(block->GetCurrentDataObject());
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

class Case {
 public:
  explicit Case(const std::string& path)
      : folder_(case_folder(path)),
        patches_(patch_entries(folder_ / "constant/polyMesh/boundary")),
        time_folders_(time_folders(folder_)) {
    // The reader takes only the folder from this name.
    reader_->SetFileName((folder_ / "case.foam").c_str());
    reader_->CreateCellToPointOff();
    reader_->UpdateInformation();
    reader_->EnableAllPatchArrays();
    reader_->EnableAllCellArrays();
    reader_->EnableAllPointArrays();
    reader_->DisableAllLagrangianArrays();
    read_ = steps_of(reader_);
  }

  Step read(std::size_t step) {
    Step read = read_(step);
    const std::map<std::string, vtkDataSet*> blocks = blocks_of(read.data);
    // The reader marks p, though a case has no field that it prefers.
    for (const auto& block : blocks)
      block.second->GetCellData()->SetActiveAttribute(-1, vtkDataSetAttributes::SCALARS);
    apply_conditions(blocks, folder_of(step));
    if (step == 0) read.warnings = left_out(blocks);
    return read;
  }

 private:
  // VTK may round a folder's name in another way.
  fs::path folder_of(std::size_t step) const {
    const vtkDoubleArray* times = reader_->GetTimeValues();
    const auto index = static_cast<vtkIdType>(step);
    if (times == nullptr || index >= times->GetNumberOfTuples()) return folder_;
    const double time = times->GetValue(index);
    const auto found = time_folders_.lower_bound(time - 1e-14 * std::abs(time));
    return found == time_folders_.end() ? folder_ : found->second;
  }

  // Where a field's file has no values for a patch, VTK fills in those of the cells beside it.
  void apply_conditions(const std::map<std::string, vtkDataSet*>& blocks,
                        const fs::path& time) const {
    static const std::set<std::string> slipping = {"slip", "symmetry", "symmetryPlane", "wedge"};
    std::map<std::string, std::vector<PatchEntry>> of_fields;
    for (const PatchEntry& patch : patches_) {
      const auto block = blocks.find(patch.key);
      vtkPolyData* faces =
          block == blocks.end() ? nullptr : vtkPolyData::SafeDownCast(block->second);
      if (faces == nullptr) continue;
      vtkCellData& fields = *faces->GetCellData();
      if (patch.type == "empty") fields.Initialize();
      for (int i = fields.GetNumberOfArrays() - 1; i >= 0; --i) {
        vtkDataArray& values = *fields.GetArray(i);
        if (values.GetNumberOfComponents() != 3) continue;
        const auto [entries, is_new] = of_fields.try_emplace(values.GetName());
        if (is_new) entries->second = patch_entries(time / values.GetName());
        if (!slipping.contains(condition_on(patch, entries->second))) continue;
        // A wedge of a few degrees takes away far less than this, unless the flow swirls through
        // it.
        constexpr double most_without_swirl = 0.01;
        const double removed = keep_tangential_parts(*faces, values);
        if (patch.type == "wedge" && removed > most_without_swirl) fields.RemoveArray(i);
      }
    }
  }

  std::vector<std::string> left_out(const std::map<std::string, vtkDataSet*>& blocks) const {
    std::vector<std::string> warnings;
    if (fs::exists(folder_ / "processor0")) {
      warnings.emplace_back(
          "the case's processor folders are not read; reconstructPar joins the times in them");
    }
    if (time_folders_.empty()) return warnings;
    const fs::path first = folder_of(0);
    const fs::path& last = time_folders_.rbegin()->second;
    const auto is_read = [&](const std::string& name) {
      return std::any_of(blocks.begin(), blocks.end(), [&](const auto& block) {
        return block.second->GetCellData()->HasArray(name.c_str()) ||
               block.second->GetPointData()->HasArray(name.c_str());
      });
    };
    std::map<std::string, std::string> lists;
    const auto add = [&](const char* cause, const std::string& name) {
      std::string& list = lists[cause];
      list += (list.empty() ? "" : ", ") + name;
    };
    for (const auto& field : field_classes(last)) {
      if (is_read(field.first)) continue;
      // VTK passes over a file that ends before its header does.
      if (fs::exists(first / field.first) && !field_classes(first).contains(field.first)) {
        fail((first / field.first).string() + " has no header");
      }
      add(field.second.starts_with("surface") ? "fields on faces"
                                              : "fields that the first time lacks",
          field.first);
    }
    std::error_code absent;
    for (const auto& cloud : fs::directory_iterator(last / "lagrangian", absent)) {
      add("Lagrangian clouds", cloud.path().filename());
    }
    for (const auto& list : lists) warnings.push_back(list.first + " are not read: " + list.second);
    return warnings;
  }

  fs::path folder_;
  std::vector<PatchEntry> patches_;
  std::map<double, fs::path> time_folders_;
  vtkNew<vtkOpenFOAMReader> reader_;
  Reader read_;
};

Reader open_openfoam(const std::string& path) {
  return [opened = std::make_shared<Case>(path)](std::size_t step) { return opened->read(step); };
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_openfoam);
}
