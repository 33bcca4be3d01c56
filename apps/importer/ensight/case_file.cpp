#include "apps/importer/ensight/case_file.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace codims::importer {
namespace {

std::vector<std::string> words_in(const std::string& text) {
  std::istringstream rest(text);
  std::vector<std::string> words;
  for (std::string word; rest >> std::quoted(word, '"', '\0');) words.push_back(word);
  return words;
}

// The words are an optional time set, others, and the file's name.
FileEntry entry_of(const std::vector<std::string>& words, std::size_t least_words) {
  return {words.back(), words.size() > least_words ? words[0] : "1"};
}

}  // namespace

CaseFile::CaseFile(const std::filesystem::path& path) : folder_(path.parent_path()) {
  static const std::map<std::string, std::size_t> components = {
      {"scalar", 1}, {"vector", 3}, {"tensor symm", 6}, {"tensor asym", 9}};
  std::ifstream file(path);
  std::string key;
  std::string time_set;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    // A list of numbers may go on over lines that have no keyword.
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos) key = line.substr(0, colon);
    std::vector<std::string> words = words_in(line.substr(colon + 1));
    if (words.empty()) continue;
    if (key == "filename numbers" || key == "filename start number" ||
        key == "filename increment" || key == "time values") {
      std::istringstream rest(line.substr(colon + 1));
      for (double number = 0; rest >> number;) time_sets_[time_set][key].push_back(number);
    }
    if (colon == std::string::npos) continue;
    if (key == "type") gold = words.back() == "gold";
    if (key == "time set") time_set = words[0];
    if (key == "model") {
      words.erase(std::find(words.begin() + 1, words.end(), "change_coords_only"), words.end());
      geometry = entry_of(words, 1);
    }
    const auto kind = components.find(key.substr(0, key.find(" per ")));
    const bool on_nodes = key.ends_with(" per node");
    if (kind != components.end() && (on_nodes || key.ends_with(" per element"))) {
      variables.push_back({entry_of(words, 2), kind->second, on_nodes});
    }
  }
}

std::string CaseFile::path_at(const FileEntry& file, double time) const {
  const std::size_t stars = file.name.find('*');
  if (stars == std::string::npos) return folder_ / file.name;
  if (!time_sets_.contains(file.time_set)) return {};
  TimeSet set = time_sets_.at(file.time_set);
  // The reader keeps times in single precision.
  const std::vector<double>& times = set["time values"];
  const auto later = std::find_if(times.begin(), times.end(), [&](double own) {
    return static_cast<float>(own) > static_cast<float>(time);
  });
  const std::size_t step = later == times.begin() ? 0 : later - times.begin() - 1;
  double number = 0;
  if (step < set["filename numbers"].size()) {
    number = set["filename numbers"][step];
  } else if (!set["filename start number"].empty() && !set["filename increment"].empty()) {
    number =
        set["filename start number"][0] + static_cast<double>(step) * set["filename increment"][0];
  } else {
    return {};
  }
  const std::size_t width =
      std::min(file.name.find_first_not_of('*', stars), file.name.size()) - stars;
  std::string digits = std::to_string(std::llround(number));
  digits.insert(0, width - std::min(width, digits.size()), '0');
  return folder_ / std::string(file.name).replace(stars, width, digits);
}

}  // namespace codims::importer
