#pragma once

#include <vtkDataSet.h>

#include <optional>
#include <string>
#include <string_view>

// VTK writes "nan" and "inf" into a text file, and cannot read them back. So they pass through its
// reader as numbers that no data has.
namespace codims::importer {

// Nothing if the text has no such value.
std::optional<std::string> with_stand_ins(std::string_view text);

void restore_stand_ins(vtkDataSet& data);

}  // namespace codims::importer
