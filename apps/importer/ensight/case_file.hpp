#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// Which files an EnSight case has. VTK's reader does not tell.
namespace codims::importer {

struct FileEntry {
  std::string name;  // asterisks stand for the digits of a step's number
  std::string time_set;
};

struct Variable {
  FileEntry file;
  std::size_t components;
  bool on_nodes;
};

class CaseFile {
 public:
  explicit CaseFile(const std::filesystem::path& path);

  // Empty if the case does not say which file holds that time.
  std::string path_at(const FileEntry& file, double time) const;

  bool gold = false;
  FileEntry geometry;
  std::vector<Variable> variables;

 private:
  using TimeSet = std::map<std::string, std::vector<double>>;  // the numbers after each keyword

  std::filesystem::path folder_;
  std::map<std::string, TimeSet> time_sets_;
};

}  // namespace codims::importer
