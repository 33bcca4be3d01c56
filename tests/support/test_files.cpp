#include "tests/support/test_files.hpp"

#include <fmt/core.h>

#include <codims/files.hpp>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace codims::testing {

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "codims-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view name) const {
  return name.empty() ? folder_ : fmt::format("{}/{}", folder_, name);
}

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  OutputFile file(path(name));
  file.write(bytes);
  file.commit();
  return path(name);
}

std::string read_file(const std::string& path) { return std::string(InputFile::open(path).text()); }

std::string source_path(std::string_view relative) {
  return fmt::format("{}/{}", CODIMS_SOURCE_DIR, relative);
}

std::optional<std::string> shared_data(std::string_view relative) {
  std::string path = source_path(fmt::format("../shared/data/{}", relative));
  if (std::filesystem::exists(path)) return path;
  fmt::print("skipped: ../shared/data/{} is not there\n", relative);
  return std::nullopt;
}

}  // namespace codims::testing
