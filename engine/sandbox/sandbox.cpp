#include "engine/sandbox/sandbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <codims/confinement.hpp>
#include <codims/error.hpp>
#include <cstring>
#include <filesystem>

#include "engine/grid/private_files.hpp"
#include "engine/sandbox/call_filter.hpp"

namespace codims {
namespace {

constexpr std::size_t tbb_stack_size = 4 << 20;

constexpr std::array system_paths{"/lib",
                                  "/lib64",
                                  "/usr/lib",
                                  "/usr/lib64",
                                  "/usr/local/lib",
                                  "/usr/local/lib64",
                                  "/etc/ld.so.cache",
                                  "/sys/devices/system/cpu/online",
                                  "/sys/fs/cgroup/memory.max"};
constexpr std::array own_paths{"/proc/self/statm", "/proc/self/maps"};

void require(bool done, std::string_view step) {
  if (done) return;
  throw Error(ErrorKind::resource,
              fmt::format("the sandbox cannot {}: {}", step, std::strerror(errno)));
}

void lower_limit(int resource, rlim_t soft, rlim_t hard) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit = {std::min(soft, limit.rlim_cur), std::min(hard, limit.rlim_max)};
  require(setrlimit(resource, &limit) == 0, "set its limits");
}

std::size_t thread_stack_size() {
  pthread_attr_t usual;
  std::size_t size = 0;
  pthread_attr_init(&usual);
  pthread_attr_getstacksize(&usual, &size);
  pthread_attr_destroy(&usual);
  return std::max(size, tbb_stack_size);
}

// RLIMIT_DATA counts private writable mappings, where RLIMIT_AS would count mapped files too.
void set_limits(const SandboxLimits& limits) {
  const rlim_t stacks = limits.threads * thread_stack_size();
  const rlim_t data = std::min<rlim_t>(limits.memory, RLIM_INFINITY - stacks) + stacks;
  lower_limit(RLIMIT_DATA, data, data);
  lower_limit(RLIMIT_FSIZE, limits.memory, limits.memory);
  lower_limit(RLIMIT_NOFILE, limits.descriptors, limits.descriptors);
  lower_limit(RLIMIT_CORE, 0, 0);
  if (const auto seconds = static_cast<rlim_t>(limits.cpu_time.count())) {
    lower_limit(RLIMIT_CPU, seconds, seconds + 1);
  }
}

void allow_reading(const ReadingRules& rules, int file, const std::string& path) {
  require(file >= 0 && rules.allow(file), fmt::format("read \"{}\"", path));
}

// The call filter denies all the rights that later versions of Landlock add.
FileAccess restrict_paths(const std::vector<std::string>& readable) {
  const ReadingRules rules;
  if (rules.descriptor() < 0) return FileAccess::none;
  const auto locate = [](const char* path) { return open(path, O_PATH | O_CLOEXEC); };
  for (const std::string& path : readable) {
    allow_reading(rules, FileHandle(locate(path.c_str())).number(), path);
  }
  for (const char* path : system_paths) {
    const FileHandle file(locate(path));
    if (file.number() >= 0) allow_reading(rules, file.number(), path);
  }
  // These stay open. Otherwise /proc may make them anew, as files that no rule names.
  for (const char* path : own_paths) allow_reading(rules, locate(path), path);
  require(syscall(SYS_landlock_restrict_self, rules.descriptor(), 0) == 0, "use Landlock");
  return FileAccess::listed;
}

}  // namespace

FileAccess enter_sandbox(const std::vector<std::string>& readable, const SandboxLimits& limits) {
  if (std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) != 1) {
    throw Error(ErrorKind::internal, "the sandbox cannot confine threads that already run");
  }
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "give up privileges");
  const FileAccess access = restrict_paths(readable);
  set_limits(limits);
  filter_system_calls(access);
  return access;
}

}  // namespace codims
