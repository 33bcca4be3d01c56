#pragma once

#include <codims/dataset.hpp>
#include <cstddef>
#include <string>
#include <vector>

namespace codims {

class Runtime;

// What the headers of a data set's files tell, beyond the common format.
class FileDataset : public Dataset {
 public:
  // Of the first snapshot, as declared and not yet checked.
  virtual std::size_t declared_points() const = 0;

  // Signs that the file is not what its author meant, though its format allows them.
  virtual std::vector<std::string> warnings() const { return {}; }

  // "RAS", "LPS" or "LAS", if the file or its format says so.
  virtual std::string anatomical_space() const { return {}; }
};

// The data set must be a FileDataset.
std::shared_ptr<const Dataset> with_warnings_told(std::shared_ptr<const Dataset> dataset,
                                                  Runtime& runtime);

}  // namespace codims
