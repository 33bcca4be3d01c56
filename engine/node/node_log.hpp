#pragma once

#include <mutex>
#include <string>

#include "engine/grid/private_files.hpp"

namespace codims {

// Dated lines in the file "log" of a folder. A full file becomes "log.1", so strangers cannot fill
// the disk through it. A line that cannot be written is lost. Safe to call from several threads.
class NodeLog {
 public:
  NodeLog(const std::string& folder, bool also_to_standard_error);

  void write(std::string_view line);

 private:
  const std::string path_;
  const bool also_to_standard_error_;
  std::mutex mutex_;
  FileHandle file_;
};

}  // namespace codims
