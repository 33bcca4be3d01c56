#pragma once

#include <codims/registry.hpp>

#include "apps/web/server/json.hpp"

// What the page has to know to offer its choices.
namespace codims::web {

// A mesh's or a volume's bounds, times, fields, patches and outline.
Json describe_data(const Dataset& dataset);

// "data", "exNode", "visSpec", "query" or "table"; null for a file that nothing here reads.
const char* kind_of_file(const std::string& name, const Registry& registry);

// The folders in a folder, and the files that queries can read.
Json describe_folder(const std::string& path, const Registry& registry);

// The nodes of a grid file, or without one the depots of an exNode, and whether each answers.
Json describe_nodes(const std::string& grid_path, const std::string& data_path);

// An absolute path, made relative if it lies under the working folder.
std::string short_path(const std::string& path);

}  // namespace codims::web
