#include "apps/importer/openfoam/case_files.hpp"

#include <regex.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "apps/importer/serve.hpp"

namespace codims::importer {
namespace {

// At least `wanted` bytes if there are as many. zlib passes a plain file on as it is.
std::string unpacked(const std::filesystem::path& path, std::size_t wanted = SIZE_MAX) {
  gzFile file = gzopen(path.c_str(), "rb");
  std::string text;
  std::array<char, 4096> part{};
  for (int count = 0;
       text.size() < wanted && (count = gzread(file, part.data(), part.size())) > 0;) {
    text.append(part.data(), count);
  }
  gzclose(file);
  return text;
}

// Calls `take` with each word, quoted text, brace and semicolon outside comments.
void for_each_token(std::string_view text, const std::function<void(std::string_view)>& take) {
  constexpr std::string_view gaps = " \t\r\n()";
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(gaps), text.size()));
    if (text.empty()) return;
    if (text.starts_with("//") || text.starts_with("/*")) {
      const std::string_view end = text[1] == '/' ? "\n" : "*/";
      text.remove_prefix(std::min(text.find(end, 2), text.size() - end.size()) + end.size());
      continue;
    }
    std::size_t size = std::max<std::size_t>(text.find_first_of(" \t\r\n(){};"), 1);
    // A quote that does not close in its line is a byte of a binary list.
    if (const std::size_t close = text[0] == '"' ? text.find_first_of("\"\n", 1) : text.size();
        close < text.size() && text[close] == '"') {
      size = close + 1;
    }
    take(text.substr(0, size));
    text.remove_prefix(std::min(size, text.size()));
  }
}

bool is_word(std::string_view token) {
  return std::all_of(token.begin(), token.end(), [](char c) { return c >= ' ' && c < 127; });
}

bool matches(const std::string& key, const std::string& name) {
  regex_t pattern;
  if (key.size() < 2 || key[0] != '"' ||
      regcomp(&pattern, ("^(" + key.substr(1, key.size() - 2) + ")$").c_str(), REG_EXTENDED) != 0) {
    return false;
  }
  const bool found = regexec(&pattern, name.c_str(), 0, nullptr, 0) == 0;
  regfree(&pattern);
  return found;
}

}  // namespace

std::vector<PatchEntry> patch_entries(const std::filesystem::path& file) {
  const MappedFile plain(file);
  const std::string packed = plain.bytes().empty() ? unpacked(file.string() + ".gz") : "";
  std::string_view text = packed.empty() ? plain.bytes() : packed;
  if (const std::size_t own = text.rfind("boundaryField"); own != std::string_view::npos) {
    text.remove_prefix(own);
  }
  // Braces are not counted, since a binary list may hold any byte.
  std::vector<PatchEntry> entries(1);
  std::string_view before;
  bool in_groups = false;
  for_each_token(text, [&](std::string_view token) {
    if (token == "{" && is_word(before)) entries.push_back({std::string(before)});
    if (before == "type" && entries.back().type.empty()) entries.back().type = token;
    in_groups = (in_groups || before == "inGroups") && token != ";";
    if (in_groups) entries.back().groups.emplace_back(token);
    before = token;
  });
  std::erase_if(entries, [](const PatchEntry& entry) { return entry.type.empty(); });
  return entries;
}

// As in OpenFOAM, a name goes before a group and that before a pattern, and the last of each wins.
std::string condition_on(const PatchEntry& patch, const std::vector<PatchEntry>& of_field) {
  const std::array<std::function<bool(const PatchEntry&)>, 3> tests = {
      [&](const PatchEntry& entry) { return entry.key == patch.key; },
      [&](const PatchEntry& entry) {
        return entry.key == patch.type ||
               std::count(patch.groups.begin(), patch.groups.end(), entry.key) > 0;
      },
      [&](const PatchEntry& entry) { return matches(entry.key, patch.key); }};
  // Other types of patch dictate their condition, which a field's file then often leaves out.
  if (patch.type != "patch" && patch.type != "wall" && !patch.type.starts_with("mapped"))
    return patch.type;
  for (const auto& test : tests) {
    const auto found = std::find_if(of_field.rbegin(), of_field.rend(), test);
    if (found != of_field.rend()) return found->type;
  }
  return patch.type;
}

std::map<double, std::filesystem::path> time_folders(const std::filesystem::path& folder) {
  std::map<double, std::filesystem::path> folders;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    char* end = nullptr;
    const double time = std::strtod(name.c_str(), &end);
    if (*end == 0 && std::isfinite(time) && entry.is_directory()) folders[time] = entry.path();
  }
  return folders;
}

std::map<std::string, std::string> field_classes(const std::filesystem::path& folder) {
  std::map<std::string, std::string> classes;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::filesystem::path name = entry.path().filename();
    if (name.extension() == ".gz") name.replace_extension();
    if (!entry.is_regular_file() || name.extension() == ".orig") continue;
    std::string_view before;
    for_each_token(unpacked(entry.path(), 1), [&](std::string_view token) {
      if (before == "class" && token.find("Field") != std::string_view::npos) {
        classes.emplace(name, token);
      }
      before = token;
    });
  }
  return classes;
}

std::string directive_in(const std::filesystem::path& folder) {
  constexpr std::array directives = {"#includeEtc", "#includeFunc", "#calc", "#eval",
                                     "#codeStream"};
  std::string found;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const MappedFile file(entry.path());
    const std::string_view text = file.bytes();
    for (const char* directive : directives) {
      if (text.find(directive) == std::string_view::npos) continue;
      for_each_token(text, [&](std::string_view token) {
        if (token == directive) found = directive;
      });
    }
  }
  return found;
}

std::vector<std::filesystem::path> folders_with_results(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> parts;
  const auto next = [&] { return folder / ("processor" + std::to_string(parts.size())); };
  while (std::filesystem::is_directory(next())) parts.push_back(next());
  const auto latest_in = [](const std::filesystem::path& own) {
    const auto times = time_folders(own);
    return times.empty() ? -HUGE_VAL : times.rbegin()->first;
  };
  if (parts.empty() || latest_in(parts[0]) <= latest_in(folder)) return {folder};
  return parts;
}

}  // namespace codims::importer
