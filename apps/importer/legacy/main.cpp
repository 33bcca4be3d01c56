#include <vtkCharArray.h>
#include <vtkDataSetReader.h>
#include <vtkNew.h>

#include <filesystem>
#include <fstream>

#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

// VTK 9.7 makes up the missing values of a text that is cut within a number, unless a blank
// follows.
void end_text_with_a_line(vtkDataSetReader& reader, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (std::isspace(file.seekg(-1, std::ios::end).get()) != 0) return;
  reader.ReadOutputType();
  if (reader.GetFileType() != VTK_ASCII) return;
  const auto size = static_cast<vtkIdType>(std::filesystem::file_size(path));
  const vtkNew<vtkCharArray> text;
  text->SetNumberOfValues(size + 1);
  if (!file.seekg(0).read(text->GetPointer(0), size)) fail("it cannot be read");
  text->SetValue(size, '\n');
  reader.SetInputArray(text);
  reader.ReadFromInputStringOn();
}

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
  end_text_with_a_line(*reader, path);
  reader->Update();
  return [read = Step{reader->GetOutputDataObject(0)}](std::size_t) { return read; };
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_legacy);
}
