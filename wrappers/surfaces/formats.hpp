#pragma once

#include <codims/runtime.hpp>
#include <string>

#include "wrappers/surfaces/welded_mesh.hpp"

namespace codims::surfaces {

// Each writes a binary file, whole or not at all.
using Format = void (*)(const WeldedMesh& mesh, const std::string& path, Runtime& runtime);

void write_ply(const WeldedMesh& mesh, const std::string& path, Runtime& runtime);
void write_stl(const WeldedMesh& mesh, const std::string& path, Runtime& runtime);
void write_vtp(const WeldedMesh& mesh, const std::string& path, Runtime& runtime);

}  // namespace codims::surfaces
