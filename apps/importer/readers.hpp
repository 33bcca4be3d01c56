#pragma once

#include <vtkDataObject.h>
#include <vtkSmartPointer.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace codims::importer {

struct Step {
  vtkSmartPointer<vtkDataObject> data;  // a data set, or a tree of them
  std::vector<double> times = {};       // of all steps
  std::vector<std::string> warnings = {};
};

Step read_legacy(const std::string& path, std::size_t step);
Step read_openfoam(const std::string& path, std::size_t step);
Step read_ensight(const std::string& path, std::size_t step);
Step read_exodus(const std::string& path, std::size_t step);
Step read_metaimage(const std::string& path, std::size_t step);
Step read_nifti(const std::string& path, std::size_t step);

// Ends the program.
[[noreturn]] void fail(const std::string& problem);

// A file's bytes and then the padding, mapped until the program ends. Empty if it cannot be read.
std::string_view file_bytes(const std::string& path, std::string_view padding = {});

}  // namespace codims::importer
