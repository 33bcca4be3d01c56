#pragma once

#include <codims/registry.hpp>
#include <optional>
#include <string>

#include "wrappers/tables/info.hpp"

// How an exNode stands in for the file that it holds.
namespace codims::exnode {

std::shared_ptr<const Dataset> open_exnode(const std::string& path, Runtime& runtime);

// What a quoted path in FROM calls.
TableProgram exnode_program();

// For an exNode of one file, that file's name. Any other path stays as it is.
std::string format_path(const std::string& path, Runtime& runtime);

// For an exNode, a copy of its file in the CopyPlace, which lasts as long as the
// statement. Any other path stays as it is.
std::string local_path(const std::string& path, Runtime& runtime);

// The names and sizes, if the path is an exNode of files that queries cannot read.
std::optional<Properties> describe_files(const std::string& path, Runtime& runtime);

// What the exNode says of a field in these snapshots, if the data set is one and that is exact.
std::optional<Range> stored_range(const Dataset& dataset, const FieldInfo& field,
                                  std::span<const std::size_t> snapshots);

}  // namespace codims::exnode
