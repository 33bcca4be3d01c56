#include <netcdf.h>
#include <netcdf_mem.h>
#include <vtkCellData.h>
#include <vtkDataObjectTreeIterator.h>
#include <vtkDataSet.h>
#include <vtkDataSetReader.h>
#include <vtkExodusIIReader.h>
#include <vtkGenericEnSightReader.h>
#include <vtkInformation.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkNew.h>
#include <vtkOpenFOAMReader.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <sstream>

#include "apps/importer/readers.hpp"

namespace codims::importer {
namespace {

// The reader's information must be up to date.
Step read_step(vtkAlgorithm* reader, std::size_t step) {
  vtkInformation* offered = reader->GetOutputInformation(0);
  auto* key = vtkStreamingDemandDrivenPipeline::TIME_STEPS();
  std::vector<double> times;
  if (offered->Has(key)) times.assign(offered->Get(key), offered->Get(key) + offered->Length(key));
  if (step > 0 && step >= times.size()) fail("it changed while it was being read");
  if (times.empty())
    reader->Update();
  else
    reader->UpdateTimeStep(times[step]);
  return {reader->GetOutputDataObject(0), times};
}

// Patches of these types hold no values, and VTK fills in those of the cells beside them.
std::set<std::string> patches_without_values(const std::filesystem::path& folder) {
  const std::set<std::string> types = {"empty", "wedge", "symmetry", "symmetryPlane", "cyclic"};
  std::string spaced;
  for (const char letter : file_bytes(folder / "constant/polyMesh/boundary")) {
    const bool mark = letter == '{' || letter == ';' || letter == '(' || letter == '}';
    spaced += mark ? std::string{' ', letter, ' '} : std::string{letter};
  }
  std::set<std::string> patches;
  std::istringstream words(spaced);
  for (std::string word, before, patch; words >> word; before = word) {
    if (word == "{") patch = before;
    if (before == "type" && types.contains(word)) patches.insert(patch);
  }
  return patches;
}

// The bits of each variable's last value, or nothing if one of them lies beyond the bytes.
std::optional<std::vector<std::uint64_t>> last_netcdf_values(std::string_view bytes) {
  std::vector<std::uint64_t> values;
  int file = 0;
  int variables = 0;
  bool whole = nc_open_mem("file", NC_NOWRITE, bytes.size(), const_cast<char*>(bytes.data()),
                           &file) == NC_NOERR &&
               nc_inq_nvars(file, &variables) == NC_NOERR;
  for (int variable = 0; whole && variable < variables; ++variable) {
    int rank = 0;
    std::array<int, NC_MAX_VAR_DIMS> dimensions{};
    nc_inq_var(file, variable, nullptr, nullptr, &rank, dimensions.data(), nullptr);
    std::vector<std::size_t> last(rank);
    for (int axis = 0; axis < rank; ++axis) nc_inq_dimlen(file, dimensions[axis], &last[axis]);
    if (std::count(last.begin(), last.end(), 0) > 0) continue;
    for (std::size_t& index : last) --index;
    whole = nc_get_var1(file, variable, last.data(), &values.emplace_back()) == NC_NOERR;
  }
  nc_close(file);
  return whole ? std::optional(values) : std::nullopt;
}

// netCDF reads zeros past the end of a file in its classic format. It reads ahead, so it needs
// padding, but no value of a whole file depends on that.
void check_netcdf_is_whole(const std::string& path) {
  if (!file_bytes(path).starts_with("CDF")) return;
  const auto last_values = [&](char fill) {
    return last_netcdf_values(file_bytes(path, std::string(1 << 16, fill)));
  };
  const auto values = last_values(0);
  if (!values || values != last_values(1)) fail("the file is truncated");
}

}  // namespace

Step read_legacy(const std::string& path, std::size_t) {
  const vtkNew<vtkDataSetReader> reader;
  reader->SetFileName(path.c_str());
  reader->ReadAllScalarsOn();
  reader->ReadAllColorScalarsOn();
  reader->ReadAllVectorsOn();
  reader->ReadAllNormalsOn();
  reader->ReadAllTensorsOn();
  reader->ReadAllTCoordsOn();
  reader->ReadAllFieldsOn();
  reader->Update();
  return {reader->GetOutputDataObject(0)};
}

Step read_openfoam(const std::string& path, std::size_t step) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  const vtkNew<vtkOpenFOAMReader> reader;
  reader->SetFileName(std::filesystem::absolute(path).c_str());
  reader->CreateCellToPointOff();
  reader->DecomposePolyhedraOff();
  reader->UpdateInformation();
  reader->EnableAllPatchArrays();
  reader->EnableAllCellArrays();
  reader->EnableAllPointArrays();
  reader->DisableAllLagrangianArrays();
  Step read = read_step(reader, step);

  const std::set<std::string> without_values = patches_without_values(folder);
  const auto block =
      vtkSmartPointer<vtkDataObjectTreeIterator>::Take(reader->GetOutput()->NewTreeIterator());
  for (block->InitTraversal(); !block->IsDoneWithTraversal(); block->GoToNextItem()) {
    const char* name = block->GetCurrentMetaData()->Get(vtkCompositeDataSet::NAME());
    if (name != nullptr && without_values.contains(name)) {
      vtkDataSet::SafeDownCast(block->GetCurrentDataObject())->GetCellData()->Initialize();
    }
  }
  if (std::filesystem::exists(folder / "processor0")) {
    read.warnings.emplace_back(
        "the case's processor folders are not read; reconstructPar joins the times in them");
  }
  return read;
}

Step read_ensight(const std::string& path, std::size_t step) {
  const vtkNew<vtkGenericEnSightReader> reader;
  reader->SetCaseFileName(std::filesystem::absolute(path).c_str());
  reader->ReadAllVariablesOn();
  reader->UpdateInformation();
  return read_step(reader, step);
}

Step read_exodus(const std::string& path, std::size_t step) {
  check_netcdf_is_whole(path);
  const vtkNew<vtkExodusIIReader> reader;
  reader->SetFileName(path.c_str());
  reader->SetGenerateObjectIdCellArray(0);
  reader->UpdateInformation();
  for (const int kind :
       {vtkExodusIIReader::NODAL, vtkExodusIIReader::ELEM_BLOCK, vtkExodusIIReader::SIDE_SET}) {
    for (int i = 0; i < reader->GetNumberOfObjectArrays(kind); ++i) {
      reader->SetObjectArrayStatus(kind, i, 1);
    }
  }
  for (int i = 0; i < reader->GetNumberOfSideSetArrays(); ++i) {
    reader->SetObjectStatus(vtkExodusIIReader::SIDE_SET, i, 1);
  }
  return read_step(reader, step);
}

}  // namespace codims::importer
