#pragma once

#include <vtkAlgorithm.h>
#include <vtkDataObject.h>
#include <vtkSmartPointer.h>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// What the importers of all formats share. Each is a program of its own, since loading the
// libraries of the others would take longer than reading most files.
namespace codims::importer {

struct Step {
  vtkSmartPointer<vtkDataObject> data;  // a data set, or a tree of them
  std::vector<double> times = {};       // of all steps
  std::vector<std::string> warnings = {};
};

// It is kept for as long as the requests name the same file.
using Reader = std::function<Step(std::size_t step)>;

// Answers requests as wrappers/importer/protocol.hpp says, and then ends the program.
[[noreturn]] void serve(int count, char** words, Reader (*open)(const std::string& path));

// For a reader that knows that it needs less than it is allowed.
void limit_memory(std::size_t bytes);

// Ends the program.
[[noreturn]] void fail(const std::string& problem);

// Both are for a reader whose information is up to date.
std::vector<double> times_of(vtkAlgorithm* reader);
Reader steps_of(vtkAlgorithm* reader);

// A file's bytes and then the padding. Empty if it cannot be read.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path, std::string_view padding = {});
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace codims::importer
