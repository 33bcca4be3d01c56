#pragma once

#include <codims/dataset.hpp>

namespace codims {

// A mesh of triangles, whose equal corners are one point. The file may be text or binary.
std::shared_ptr<const Dataset> open_stl(const std::string& path);

}  // namespace codims
