#pragma once

#include <chrono>
#include <string>

namespace codims::metadata {

// Tells one state of a file from another without reading it.
struct FileStamp {
  std::string text;  // empty unless it is a regular file
  std::chrono::system_clock::time_point changed = {};

  static FileStamp of(const std::string& path);
};

}  // namespace codims::metadata
