#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// What VTK's reader does not tell about an OpenFOAM case.
namespace codims::importer {

// One of the dictionaries that a file has for patches.
struct PatchEntry {
  std::string key;  // a name, a group, or a regular expression in quotes
  std::string type;
  std::vector<std::string> groups;
};

// Those of the file "boundary", or of a field's boundaryField, in their order. The file may be
// binary, and may have the further extension ".gz".
std::vector<PatchEntry> patch_entries(const std::filesystem::path& file);

// The type of a field's condition on a patch of the mesh, or else the patch's own type.
std::string condition_on(const PatchEntry& patch, const std::vector<PatchEntry>& of_field);

std::map<double, std::filesystem::path> time_folders(const std::filesystem::path& folder);

// The class that each field in the folder of a time declares, by the field's name.
std::map<std::string, std::string> field_classes(const std::filesystem::path& folder);

// A directive in the folder's files that only OpenFOAM can carry out, such as #calc. Empty if none.
std::string directive_in(const std::filesystem::path& folder);

// The folders processor0, processor1 and so on, if they have later times than the case itself.
// Otherwise the case's own folder.
std::vector<std::filesystem::path> folders_with_results(const std::filesystem::path& folder);

}  // namespace codims::importer
