#include "engine/worker/memory_copies.hpp"

#include <codims/buffer.hpp>

namespace codims::jobs {

std::string MemoryCopies::keep(const std::string& name, std::size_t size,
                               const std::function<void(const Write&)>& fill) {
  const Buffer<char> bytes(size);
  std::size_t filled = 0;
  fill([&](std::string_view part) { filled += part.copy(bytes.data() + filled, size - filled); });
  const std::lock_guard lock(mutex_);
  std::string path = "/dev/null/" + std::to_string(files_.size()) + "/" + name;
  files_[path] = {bytes.owner(), filled};
  return path;
}

std::optional<InputFile> MemoryCopies::find(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const auto found = files_.find(path);
  return found == files_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace codims::jobs
