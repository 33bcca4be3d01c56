#pragma once

#include <codims/dataset.hpp>
#include <memory>
#include <string>

namespace codims {

class Registry;

// Registers the readers of meshes and volumes, the table programs over files, and the sinks.
void install_wrappers(Registry& registry);

// A VTK XML file: .vtu or .vti, their partitioned forms, or a .pvd series of those.
std::shared_ptr<const Dataset> open_vtk_xml(const std::string& path);

// A .nrrd file or a detached .nhdr header. Its one field is named "value".
std::shared_ptr<const Dataset> open_nrrd(const std::string& path);

}  // namespace codims
