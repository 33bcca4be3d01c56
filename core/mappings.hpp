#pragma once

#include <codims/file_version.hpp>
#include <string>

// The mapped input files of the process, which an InputWatch looks after.
namespace codims {

void note_mapping(const void* start, const std::string& path, const FileVersion& version);
void forget_mapping(const void* start);

}  // namespace codims
