#include "drafts.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <mutex>
#include <random>
#include <set>

namespace codims {
namespace {

// A process's number means something only within one boot of one machine, and one container.
std::string draft_prefix() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code unknown;
  const std::string container = std::filesystem::read_symlink("/proc/self/ns/pid", unknown);
  return fmt::format(".codims-{:x}-", std::hash<std::string>()(boot + container));
}

void remove_abandoned_drafts(const std::filesystem::path& folder, const std::string& prefix) {
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(folder, ignored), end; entry != end;
       entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix)) continue;
    const auto writer = static_cast<pid_t>(std::strtol(&name[prefix.size()], nullptr, 10));
    if (kill(writer, 0) != 0 && errno == ESRCH) unlink(entry->path().c_str());
  }
}

}  // namespace

std::filesystem::path new_draft_path(const std::filesystem::path& folder) {
  static const std::string prefix = draft_prefix();
  static std::mutex mutex;
  static std::set<std::filesystem::path> swept;
  const std::lock_guard lock(mutex);
  if (swept.insert(folder).second) remove_abandoned_drafts(folder, prefix);
  std::random_device random;
  return folder / fmt::format("{}{}-{:08x}{:08x}.part", prefix, getpid(), random(), random());
}

}  // namespace codims
