#pragma once

#include <codims/files.hpp>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Formats that a child program reads with VTK, so that its crashes and its libraries stay there.
namespace codims {

struct ImportedFormat {
  std::string_view extension;
  const char* name;
};

std::span<const ImportedFormat> imported_formats();
bool is_imported(const std::string& path);

struct ImportedBlock {
  std::string name;
  InputFile xml;
};

struct Import {
  std::vector<double> times;  // of all steps, if the file states any
  std::vector<std::string> warnings;
  std::vector<ImportedBlock> blocks;
};

Import run_importer(const std::string& path, std::size_t step);

}  // namespace codims
