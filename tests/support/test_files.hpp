#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace codims::testing {

// An empty folder that is removed with everything in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(std::string_view name = {}) const;

  // Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::string folder_;
};

std::string read_file(const std::string& path);
std::string source_path(std::string_view relative);

// The path of a real file under ../shared/data. If it is not there, says that the test skipped.
std::optional<std::string> shared_data(std::string_view relative);

}  // namespace codims::testing
