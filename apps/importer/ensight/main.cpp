#include <vtkGenericEnSightReader.h>
#include <vtkNew.h>

#include "apps/importer/ensight/lengths.hpp"
#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

Reader open_ensight(const std::string& path) {
  const vtkNew<vtkGenericEnSightReader> reader;
  reader->SetCaseFileName(path.c_str());
  reader->ReadAllVariablesOn();
  reader->UpdateInformation();
  return [read = steps_of(reader), times = times_of(reader),
          lengths = LengthCheck(path)](std::size_t step) mutable {
    std::vector<std::string> warnings = lengths.check(step < times.size() ? times[step] : 0);
    Step found = read(step);
    found.warnings = std::move(warnings);
    return found;
  };
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_ensight);
}
