#pragma once

#include <map>
#include <string>
#include <vector>

#include "apps/importer/ensight/case_file.hpp"
#include "apps/importer/ensight/cursor.hpp"

namespace codims::importer {

// Past the end of a file, VTK reads zeros without a word, or never returns. So each file is first
// followed through its counts, which ends the program if it is too short. What the check does not
// understand, it leaves to VTK.
class LengthCheck {
 public:
  explicit LengthCheck(const std::string& case_path) : case_(case_path) {}

  // Returns warnings.
  std::vector<std::string> check(double time);

 private:
  struct Part {
    std::size_t nodes = 0;
    std::map<std::string, std::size_t> cells;  // by the keyword of their section
  };

  bool follow_geometry(Cursor& file);
  void follow_block(Cursor& file, const std::string& heading, Part& part);
  void follow_variable(Cursor& file, const std::string& path, const Variable& variable);
  std::size_t part_number(Cursor& file, const std::string& heading) const;

  CaseFile case_;
  Encoding encoding_;
  std::string geometry_path_;
  bool understood_ = false;
  std::map<std::size_t, Part> parts_;  // part 0 has the nodes that all share in EnSight 6
  std::vector<std::string> warnings_;
};

}  // namespace codims::importer
