#include <vtkGenericEnSightReader.h>
#include <vtkNew.h>

#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

Reader open_ensight(const std::string& path) {
  const vtkNew<vtkGenericEnSightReader> reader;
  reader->SetCaseFileName(path.c_str());
  reader->ReadAllVariablesOn();
  reader->UpdateInformation();
  return steps_of(reader);
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_ensight);
}
