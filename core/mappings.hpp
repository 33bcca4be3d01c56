#pragma once

#include <sys/stat.h>

#include <string>

// The mapped input files of the process, which an InputWatch looks after.
namespace codims {

void note_mapping(const void* start, const std::string& path, const struct stat& status);
void forget_mapping(const void* start);

}  // namespace codims
