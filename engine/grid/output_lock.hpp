#pragma once

#include <functional>

#include "engine/grid/private_files.hpp"

namespace codims {

// The same for every spelling of a path, and fit to be a file's name.
std::string path_digest(const std::string& path);

// Keeps this user's other commands off a file until the handle is dropped. If one has it,
// `when_taken` runs, and unless that throws, this waits.
FileHandle lock_output(const std::string& path, const std::function<void()>& when_taken);

}  // namespace codims
