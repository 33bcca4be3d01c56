#pragma once

#include <codims/runtime.hpp>
#include <string>

namespace codims::exnode {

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
