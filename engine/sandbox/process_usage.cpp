#include "engine/sandbox/process_usage.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace codims {
namespace {

constexpr std::string_view memfd_mark = "/memfd:";

std::size_t memfd_bytes(const std::filesystem::path& thread) {
  std::map<ino_t, std::size_t> sizes;
  std::ifstream maps(thread / "maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(memfd_mark) == std::string::npos) continue;
    std::size_t begin = 0;
    std::size_t end = 0;
    ino_t file = 0;
    char dash = 0;
    std::string other;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> other >> other >> other >>
        std::dec >> file;
    sizes[file] += end - begin;
  }
  std::error_code ended;
  for (std::filesystem::directory_iterator entry(thread / "fd", ended), last; entry != last;
       entry.increment(ended)) {
    struct stat status {};
    if (std::filesystem::read_symlink(*entry, ended).native().starts_with(memfd_mark) &&
        stat(entry->path().c_str(), &status) == 0) {
      sizes[status.st_ino] = static_cast<std::size_t>(status.st_blocks) * S_BLKSIZE;
    }
  }
  std::size_t total = 0;
  for (const auto& [file, size] : sizes) total += size;
  return total;
}

ProcessUsage usage_seen_from(const std::filesystem::path& thread) {
  ProcessUsage usage;
  std::ifstream status(thread / "status");
  for (std::string line; std::getline(status, line);) {
    std::string name;
    std::size_t number = 0;
    std::istringstream(line) >> name >> number;
    if (name == "RssAnon:" || name == "VmSwap:" || name == "VmPTE:") usage.memory += number << 10;
    if (name == "Threads:") usage.threads = number;
  }
  usage.memory += memfd_bytes(thread);
  return usage;
}

}  // namespace

// A thread that has ended shows no memory, and the main one may end before the others.
ProcessUsage usage_of(pid_t pid) {
  std::error_code ended;
  for (std::filesystem::directory_iterator thread("/proc/" + std::to_string(pid) + "/task", ended),
       last;
       thread != last; thread.increment(ended)) {
    if (const ProcessUsage usage = usage_seen_from(*thread); usage.memory > 0) return usage;
  }
  return {};
}

}  // namespace codims
