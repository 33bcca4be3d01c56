#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "wrappers/reading.hpp"
#include "wrappers/series/series.hpp"

namespace codims {
namespace {

// Numbers compare by value, whatever zeros they have in front.
std::string natural_key(std::string_view path) {
  constexpr std::size_t width = 24;
  std::string key;
  while (!path.empty()) {
    const std::size_t digits = std::min(path.find_first_not_of("0123456789"), path.size());
    if (digits > 0) key.append(width - std::min(digits, width), '0');
    key += path.substr(0, std::max<std::size_t>(digits, 1));
    path.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return key;
}

}  // namespace

bool is_pattern(const std::string& path) {
  std::error_code absent;
  return path.find_first_of("*?[") != std::string::npos && !std::filesystem::exists(path, absent);
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  check_confinement(pattern);
  if (!is_pattern(pattern)) return {pattern};
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(paths, std::not_fn(within_confinement));
  if (paths.empty()) throw Error(ErrorKind::data, fmt::format("no file matches \"{}\"", pattern));
  std::stable_sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
    return natural_key(a) < natural_key(b);
  });
  return paths;
}

FilesByTime read_series_index(const std::string& path) {
  const InputFile file = InputFile::open(path);
  nlohmann::json index;
  try {
    index = nlohmann::json::parse(file.text(), nullptr, true, true);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    bad_file(path, "this is not JSON, or it is truncated",
             excerpt(cause.substr(cause.find(' ') + 1)));
  }
  if (const auto version = index.find("file-series-version");
      version != index.end() && *version != "1.0" && *version != 1) {
    bad_file(path, fmt::format("version {} of the series format is not supported",
                               version->is_structured() ? "?" : excerpt(version->dump())));
  }
  const auto entries = index.find("files");
  if (entries == index.end() || !entries->is_array() || entries->empty()) {
    bad_file(path, "it has no list of \"files\"");
  }
  FilesByTime files;
  for (const nlohmann::json& entry : *entries) {
    if (!entry.contains("name") || !entry["name"].is_string()) {
      bad_file(path, "one of its files has no \"name\"");
    }
    const std::string name = path_beside(path, entry["name"].get<std::string>());
    if (!entry.contains("time") || !entry["time"].is_number()) {
      bad_file(path, fmt::format("{} has no number for its \"time\"", name));
    }
    const double time = entry["time"];
    if (const std::string& listed = files.emplace(time, name).first->second; listed != name) {
      bad_file(path, fmt::format("both {} and {} are listed for time {}", listed, name, time));
    }
  }
  return files;
}

}  // namespace codims
