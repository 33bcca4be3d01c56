#include <vtkCellData.h>
#include <vtkDataSet.h>
#include <vtkDoubleArray.h>
#include <vtkInformation.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkNew.h>
#include <vtkOpenFOAMReader.h>
#include <vtkPointData.h>

#include <algorithm>
#include <memory>

#include "apps/importer/openfoam/conditions.hpp"
#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

namespace fs = std::filesystem;

// The folder itself, a file in it, or its system/controlDict.
fs::path case_folder(const fs::path& path) {
  if (fs::is_directory(path)) return path;
  return path.has_extension() ? path.parent_path() : path.parent_path().parent_path();
}

// Of the mesh with no name of its own too, whose name here is empty.
std::map<std::string, vtkMultiBlockDataSet*> regions_in(vtkMultiBlockDataSet& tree) {
  std::map<std::string, vtkMultiBlockDataSet*> regions;
  for (unsigned i = 0; i < tree.GetNumberOfBlocks(); ++i) {
    vtkMultiBlockDataSet* region = vtkMultiBlockDataSet::SafeDownCast(tree.GetBlock(i));
    const char* name = tree.GetMetaData(i)->Get(vtkCompositeDataSet::NAME());
    if (region == nullptr || name == nullptr) return {{"", &tree}};
    regions[name == std::string_view("defaultRegion") ? "" : name] = region;
  }
  return regions;
}

// A case, or one processor's share of it.
class Case {
 public:
  explicit Case(fs::path folder)
      : folder_(std::move(folder)), time_folders_(time_folders(folder_)) {
    // Only the initial conditions are typed by people. ParaView leaves them out of every case.
    if (time_folders_.size() > 1 && time_folders_.contains(0)) {
      directive_ = directive_in(time_folders_[0]);
    }
    reader_->SetSkipZeroTime(!directive_.empty());
    // The reader takes only the folder from this name.
    reader_->SetFileName((folder_ / "case.foam").c_str());
    reader_->CreateCellToPointOff();
    reader_->UpdateInformation();
    reader_->EnableAllPatchArrays();
    // The faces between processors are no boundary.
    for (int i = 0; i < reader_->GetNumberOfPatchArrays(); ++i) {
      const std::string name = reader_->GetPatchArrayName(i);
      if (name.find("procBoundary") != std::string::npos || name.ends_with("group/processor")) {
        reader_->SetPatchArrayStatus(name.c_str(), 0);
      }
    }
    reader_->EnableAllCellArrays();
    reader_->EnableAllPointArrays();
    reader_->DisableAllLagrangianArrays();
    read_ = steps_of(reader_);
  }

  Step read(std::size_t step) {
    Step read = read_(step);
    const std::vector<vtkDataSet*> blocks = vtkCompositeDataSet::GetDataSets(read.data);
    // The reader marks p, though a case has no field that it prefers.
    for (vtkDataSet* block : blocks) {
      block->GetCellData()->SetActiveAttribute(-1, vtkDataSetAttributes::SCALARS);
    }
    for (const auto& [name, region] : regions_in(*vtkMultiBlockDataSet::SafeDownCast(read.data))) {
      const auto [patches, is_new] = patches_.try_emplace(name);
      if (is_new)
        patches->second = patch_entries(folder_ / "constant" / name / "polyMesh/boundary");
      apply_conditions(*region, patches->second, folder_of(step) / name);
    }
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

  std::vector<std::string> left_out(const std::vector<vtkDataSet*>& blocks) const {
    std::vector<std::string> warnings;
    for (const auto& entry : fs::directory_iterator(folder_)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with("processors") || !entry.is_directory()) continue;
      warnings.push_back("the collated folder " + name +
                         " is not read; reconstructPar joins its times");
    }
    if (!directive_.empty()) {
      warnings.push_back("time 0 is left out, as only OpenFOAM can carry out its " + directive_);
    }
    if (time_folders_.empty()) return warnings;
    const fs::path first = folder_of(0);
    const fs::path& last = time_folders_.rbegin()->second;
    const auto is_read = [&](const std::string& name) {
      return std::any_of(blocks.begin(), blocks.end(), [&](vtkDataSet* block) {
        return block->GetCellData()->HasArray(name.c_str()) ||
               block->GetPointData()->HasArray(name.c_str());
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
  std::map<double, fs::path> time_folders_;
  std::string directive_;                                   // that keeps time 0 from being read
  std::map<std::string, std::vector<PatchEntry>> patches_;  // of each region
  vtkNew<vtkOpenFOAMReader> reader_;
  Reader read_;
};

Reader open_openfoam(const std::string& path) {
  std::vector<std::shared_ptr<Case>> shares;
  for (const fs::path& folder : folders_with_results(case_folder(path))) {
    shares.push_back(std::make_shared<Case>(folder));
  }
  return [shares](std::size_t step) {
    Step whole = shares[0]->read(step);
    const vtkNew<vtkMultiBlockDataSet> blocks;
    blocks->SetBlock(0, whole.data);
    for (unsigned i = 1; i < shares.size(); ++i) {
      const Step own = shares[i]->read(step);
      if (own.times != whole.times)
        fail("processor" + std::to_string(i) + " has other times than processor0");
      blocks->SetBlock(i, own.data);
    }
    whole.data = blocks;
    return whole;
  };
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_openfoam);
}
