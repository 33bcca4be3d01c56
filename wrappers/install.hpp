#pragma once

#include <codims/dataset.hpp>
#include <memory>
#include <string>

namespace codims {

class Registry;

// Registers the readers of meshes and volumes, the table programs over files, and the sinks.
void install_wrappers(Registry& registry);

// A file of any built-in format, or a pattern that matches a series of them.
std::shared_ptr<const Dataset> open_dataset_files(const std::string& path);

// A .nrrd file or a detached .nhdr header. Its one field is named "value".
std::shared_ptr<const Dataset> open_nrrd(const std::string& path);

std::shared_ptr<const Dataset> open_metaimage(const std::string& path);
std::shared_ptr<const Dataset> open_nifti(const std::string& path);

// Little-endian values without a header, in a file named like head_256x256x113_uint16.raw.
std::shared_ptr<const Dataset> open_raw(const std::string& path);
bool has_sizes_in_name(const std::string& path);

}  // namespace codims
