#pragma once

#include <codims/files.hpp>
#include <map>
#include <mutex>
#include <optional>

#include "wrappers/exnode/copy_place.hpp"

namespace codims::jobs {

// A worker can write no file, so it keeps those of exNodes in memory, under paths that lead
// nowhere.
class MemoryCopies final : public exnode::CopyPlace {
 public:
  std::string keep(const std::string& name, std::size_t size,
                   const std::function<void(const Write&)>& fill) override;

  std::optional<InputFile> find(const std::string& path);

 private:
  std::mutex mutex_;
  std::map<std::string, InputFile> files_;
};

}  // namespace codims::jobs
