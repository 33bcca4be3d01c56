#include <vtkCellData.h>
#include <vtkCharArray.h>
#include <vtkDataSetReader.h>
#include <vtkNew.h>
#include <vtkPointData.h>

#include <algorithm>
#include <filesystem>

#include "apps/importer/legacy/stand_ins.hpp"
#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

// The format states no length, so a file that is cut between its sections is still sound.
std::vector<std::string> signs_of_a_cut(std::string_view bytes, vtkDataSet& data) {
  const std::string_view filled = bytes.substr(0, bytes.find_last_not_of(" \t\r\n") + 1);
  std::string_view last_line =
      filled.substr(filled.size() - std::min<std::size_t>(filled.size(), 80));
  last_line.remove_prefix(last_line.rfind('\n') + 1);
  const int fields =
      data.GetPointData()->GetNumberOfArrays() + data.GetCellData()->GetNumberOfArrays();
  std::string sign;
  if (last_line.starts_with("POINT_DATA ") || last_line.starts_with("CELL_DATA ")) {
    sign = "no array follows its line \"" + std::string(last_line) + '"';
  } else if (fields == 0 && (data.GetNumberOfCells() == 0 || data.IsA("vtkImageData") != 0)) {
    sign = "it has nothing but points";
  }
  if (sign.empty()) return {};
  return {"it may be truncated, as " + sign};
}

void read_from(vtkDataSetReader& reader, std::string_view text) {
  // VTK 9.7 makes up the missing values of a text that is cut within a number, unless a blank
  // follows.
  const vtkNew<vtkCharArray> copy;
  copy->SetNumberOfValues(static_cast<vtkIdType>(text.size()) + 1);
  *std::copy(text.begin(), text.end(), copy->GetPointer(0)) = '\n';
  reader.SetInputArray(copy);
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
  reader->ReadOutputType();
  const bool is_text = reader->GetFileType() == VTK_ASCII;
  const MappedFile file(path);
  const std::optional<std::string> changed = is_text ? with_stand_ins(file.bytes()) : std::nullopt;
  if (changed || (is_text && !file.bytes().ends_with('\n'))) {
    read_from(*reader, changed ? *changed : file.bytes());
  }
  reader->Update();
  vtkDataSet* const data = reader->GetOutput();
  if (data == nullptr) fail("it holds no mesh or volume");
  if (changed) restore_stand_ins(*data);
  return [read = Step{data, {}, signs_of_a_cut(file.bytes(), *data)}](std::size_t) { return read; };
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_legacy);
}
