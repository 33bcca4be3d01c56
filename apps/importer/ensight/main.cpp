#include <vtkAbstractArray.h>
#include <vtkFieldData.h>
#include <vtkGenericEnSightReader.h>
#include <vtkInformation.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkNew.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include "apps/importer/ensight/text_files.hpp"
#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

// By the name of each variable, over all parts.
std::map<std::string, std::size_t> count_values(vtkDataObject* data) {
  std::map<std::string, std::size_t> counts;
  vtkMultiBlockDataSet* parts = vtkMultiBlockDataSet::SafeDownCast(data);
  for (unsigned i = 0; i < parts->GetNumberOfBlocks(); ++i) {
    for (const int place : {vtkDataObject::POINT, vtkDataObject::CELL}) {
      if (parts->GetBlock(i) == nullptr) continue;
      vtkFieldData* fields = parts->GetBlock(i)->GetAttributesAsFieldData(place);
      for (int k = 0; k < fields->GetNumberOfArrays(); ++k) {
        vtkAbstractArray* array = fields->GetAbstractArray(k);
        if (array->GetName() != nullptr) counts[array->GetName()] += array->GetNumberOfValues();
      }
    }
  }
  return counts;
}

Reader open_ensight(const std::string& path) {
  const vtkNew<vtkGenericEnSightReader> reader;
  reader->SetCaseFileName(path.c_str());
  reader->ReadAllVariablesOn();
  reader->UpdateInformation();
  const int steps =
      reader->GetOutputInformation(0)->Length(vtkStreamingDemandDrivenPipeline::TIME_STEPS());
  return [read = steps_of(reader), files = TextFiles(path, steps)](std::size_t step) {
    files.check_geometry(step);
    Step found = read(step);
    for (const auto& variable : count_values(found.data))
      files.check_variable(variable.first, step, variable.second);
    return found;
  };
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_ensight);
}
