#pragma once

#include <array>
#include <codims/files.hpp>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Formats that a child program reads with VTK, so that its crashes and its libraries stay there.
namespace codims {

struct ImportedFormat {
  std::string_view extension;
  const char* name;
  std::string_view program;  // the end of its name
};

std::span<const ImportedFormat> imported_formats();
bool is_imported(const std::string& path);

struct ImportedBlock {
  std::string name;
  InputFile xml;
};

struct Import {
  std::vector<double> times;  // of all steps, with step 0 of a file that states any
  std::vector<std::string> warnings;
  std::vector<ImportedBlock> blocks;
};

class ImporterChild;

// Keeps its children from one step of a series to the next. Safe to use from several threads.
class Importer {
 public:
  Importer();
  ~Importer();

  Import read(const std::string& path, std::size_t step);

 private:
  struct Place {
    std::mutex mutex;
    std::unique_ptr<ImporterChild> child;
  };

  // Few, as each child holds a copy of the mesh.
  std::array<Place, 4> places_;
};

}  // namespace codims
