#pragma once

#include <codims/runtime.hpp>
#include <string>
#include <string_view>

namespace codims::exnode {

// A copy on the disk lies alone in a folder of this name. It may be a stranger's, so no reader
// follows a name in it to another file.
inline constexpr std::string_view folder_of_copy = ".from-exnode/";

inline bool is_copy(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1).ends_with(folder_of_copy);
}

// Where a statement keeps the files that it has fetched from exNodes. It is a temporary folder,
// unless the runtime has shared another place under `key` first.
class CopyPlace {
 public:
  static constexpr const char* key = "exnode copies";
  using Write = std::function<void(std::string_view bytes)>;

  virtual ~CopyPlace() = default;

  // Returns a path that ends in `name`, at which InputFile finds what `fill` wrote.
  virtual std::string keep(const std::string& name, std::size_t size,
                           const std::function<void(const Write&)>& fill) = 0;
};

}  // namespace codims::exnode
