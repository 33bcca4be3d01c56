#include <vtkDataSetReader.h>
#include <vtkNew.h>

#include <filesystem>

#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

Reader open_legacy(const std::string& path) {
  // The reader fills as much memory as a count calls for, before it finds that the values are not
  // there. Nothing is compressed, so a sound file needs no more than some copies of them, widened.
  limit_memory(64 * std::filesystem::file_size(path) + (std::size_t{256} << 20));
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
  return [read = Step{reader->GetOutputDataObject(0)}](std::size_t) { return read; };
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_legacy);
}
