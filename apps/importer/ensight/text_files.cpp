#include "apps/importer/ensight/text_files.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

// Asterisks stand for digits. The files are in the order of their numbers.
std::vector<std::string> files_like(const std::filesystem::path& pattern) {
  const std::string wanted = pattern.filename();
  if (wanted.find('*') == std::string::npos) return {pattern};
  std::vector<std::string> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(pattern.parent_path(), absent)) {
    const std::string name = entry.path().filename();
    if (std::equal(name.begin(), name.end(), wanted.begin(), wanted.end(), [](char own, char like) {
          return like == '*' ? own >= '0' && own <= '9' : own == like;
        })) {
      files.push_back(entry.path());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

// After a line of description, a file has keywords, each followed by lines of numbers.
struct LineCounts {
  std::string last_keyword;
  double first_after_it = 0;
  std::size_t after_it = 0;
  std::size_t values = 0;  // all lines of numbers but those that number a part
  bool node_ids = false;
  bool element_ids = false;
  bool partial = false;
};

LineCounts count_lines(const std::string& path) {
  LineCounts counts;
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  for (std::size_t width = 0; std::getline(file, line); width = line.size()) {
    // Numbers have a fixed width, so a last line that is short and has no end was cut.
    if (file.eof() && counts.after_it > 1 && line.size() + 1 < width) fail(path + " is truncated");
    const std::size_t first = line.find_first_not_of(" \t\r");
    if (first == std::string::npos || line[first] == '#') continue;
    char* end = nullptr;
    const double number = std::strtod(line.c_str(), &end);
    if (end != line.c_str()) {
      if (counts.after_it++ == 0) counts.first_after_it = number;
      if (!counts.last_keyword.starts_with("part")) ++counts.values;
      continue;
    }
    line.erase(0, first);
    const auto has = [&](const char* word) { return line.find(word) != std::string::npos; };
    const bool listed = has("given") || has("ignore");
    counts.node_ids |= line.starts_with("node id") && listed;
    counts.element_ids |= line.starts_with("element id") && listed;
    counts.partial |= has(" partial");
    counts.last_keyword = line;
    counts.after_it = 0;
  }
  return counts;
}

}  // namespace

TextFiles::TextFiles(const std::string& case_path, std::size_t steps) {
  const std::filesystem::path folder = std::filesystem::path(case_path).parent_path();
  const auto files_of = [&](std::string name) {
    std::erase(name, '"');
    const Files files = files_like(folder / name);
    return name.find('*') == std::string::npos || files.size() == steps ? files : Files();
  };
  bool gold = false;
  std::ifstream file(case_path);
  for (std::string line; std::getline(file, line);) {
    std::istringstream rest(line.substr(line.find(':') + 1));
    const std::vector<std::string> words{std::istream_iterator<std::string>(rest), {}};
    if (words.empty()) continue;
    gold |= line.starts_with("type") && words.back() == "gold";
    if (line.starts_with("model")) geometry_ = files_of(words.back());
    if (words.size() > 1 && (line.find(" per node") != std::string::npos ||
                             line.find(" per element") != std::string::npos)) {
      variables_[words[words.size() - 2]] = files_of(words.back());
    }
  }
  const MappedFile first(geometry_.empty() ? "" : geometry_[0]);
  const std::string_view start = first.bytes().substr(0, 84);
  if (gold && !start.empty() && start.find("inary") == std::string_view::npos) return;
  geometry_.clear();
  variables_.clear();
}

void TextFiles::check_geometry(std::size_t step) const {
  if (geometry_.empty() || (step > 0 && step >= geometry_.size())) return;
  const LineCounts counts = count_lines(geometry_[step]);
  const std::string& keyword = counts.last_keyword;
  // These are not followed by a count.
  for (const char* other : {"END", "block", "node_ids", "element_ids", "ghost_flags"}) {
    if (keyword.starts_with(other)) return;
  }
  const int lines_each =
      keyword.starts_with("coordinates") ? (counts.node_ids ? 4 : 3) : (counts.element_ids ? 2 : 1);
  if (static_cast<double>(counts.after_it) < 1 + lines_each * counts.first_after_it) {
    fail(geometry_[step] + " is truncated");
  }
}

void TextFiles::check_variable(const std::string& name, std::size_t step,
                               std::size_t values) const {
  const auto files = variables_.find(name);
  if (files == variables_.end() || files->second.empty()) return;
  const std::string& path = files->second[std::min(step, files->second.size() - 1)];
  const LineCounts counts = count_lines(path);
  if (!counts.partial && counts.values < values && std::filesystem::exists(path))
    fail(path + " is truncated");
}

}  // namespace codims::importer
