#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace codims::importer {

// VTK reads zeros past the end of a case's text files, without a word. These checks end the program
// if one is too short. They pass any case that is not EnSight Gold in text.
class TextFiles {
 public:
  TextFiles(const std::string& case_path, std::size_t steps);

  void check_geometry(std::size_t step) const;

  // `values` is how many numbers the reader took for the variable.
  void check_variable(const std::string& name, std::size_t step, std::size_t values) const;

 private:
  // For each step, or one for all. Empty if it is not known which file is that of a step.
  using Files = std::vector<std::string>;

  Files geometry_;
  std::map<std::string, Files> variables_;
};

}  // namespace codims::importer
