#pragma once

#include <codims/dataset.hpp>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// Time series that are put together from files, or arrays, of one time each.
namespace codims {

using FilesByTime = std::map<double, std::string>;

// It is asked only for formats that are neither VTK's nor imported, and is kept by the data set.
using FileOpener = std::function<std::shared_ptr<const Dataset>(const std::string& path)>;

// Whether the path has a wildcard and names no file.
bool is_pattern(const std::string& path);

// In natural order, and never none. A path that is no pattern matches itself.
std::vector<std::string> matching_paths(const std::string& pattern);

// ParaView's .series file.
FilesByTime read_series_index(const std::string& path);

std::shared_ptr<const Dataset> open_series_index(const std::string& path, const FileOpener& open);

// The time in the field data of a VTK file.
std::optional<double> stated_time(const std::string& path);

// The times are those that the files state, or else 0, 1, 2 and so on.
std::shared_ptr<const Dataset> open_pattern(const std::string& pattern, const FileOpener& open);

// Makes velocity_010 and velocity_020 the field "velocity" at times 10 and 20. A data set without
// such arrays is returned as it is. It must be a FileDataset.
std::shared_ptr<const Dataset> with_numbered_arrays_as_times(std::shared_ptr<const Dataset> file);

}  // namespace codims
