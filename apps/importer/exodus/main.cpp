#include <netcdf.h>
#include <netcdf_mem.h>
#include <vtkExodusIIReader.h>
#include <vtkNew.h>

#include <algorithm>
#include <array>
#include <optional>

#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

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
  if (!MappedFile(path).bytes().starts_with("CDF")) return;
  const auto last_values = [&](char fill) {
    return last_netcdf_values(MappedFile(path, std::string(1 << 16, fill)).bytes());
  };
  const auto values = last_values(0);
  if (!values || values != last_values(1)) fail("the file is truncated");
}

Reader open_exodus(const std::string& path) {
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
  return steps_of(reader);
}

}  // namespace
}  // namespace codims::importer

int main(int count, char** words) {
  codims::importer::serve(count, words, codims::importer::open_exodus);
}
