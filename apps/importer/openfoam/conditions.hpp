#pragma once

#include <vtkMultiBlockDataSet.h>

#include <filesystem>
#include <vector>

#include "apps/importer/openfoam/case_files.hpp"

namespace codims::importer {

// Where a field's file has no values for a patch, VTK fills in those of the cells beside it. This
// gives the patches of one region what their conditions mean. `fields` is the folder
// of the region's fields at that time.
void apply_conditions(vtkMultiBlockDataSet& region, const std::vector<PatchEntry>& patches,
                      const std::filesystem::path& fields);

}  // namespace codims::importer
