#include "wrappers/exnode/temporary_folder.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>
#include <cstdlib>
#include <cstring>

namespace codims::exnode {
namespace {

[[noreturn]] void fail_to_write(const std::string& path) {
  throw Error(ErrorKind::resource,
              fmt::format("cannot write \"{}\": {}", path, std::strerror(errno)));
}

}  // namespace

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent)
    : path_(parent / ".codims-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) fail_to_write(parent.empty() ? "." : parent.string());
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void TemporaryFolder::move_out(const std::string& name, const std::string& target) const {
  if (std::rename(path(name).c_str(), target.c_str()) != 0) fail_to_write(target);
}

}  // namespace codims::exnode
