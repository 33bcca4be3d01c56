#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <codims/buffer.hpp>
#include <codims/error.hpp>
#include <codims/memory.hpp>
#include <cstdint>
#include <fstream>

namespace codims {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

std::atomic<std::size_t> limit{SIZE_MAX};

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::size_t memory_in_use() {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::size_t from_files = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> from_files;
  return (resident - from_files) * page_size();
}

// Such as "/system.slice/job_7", or empty.
std::string own_control_group() {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/") && line != "0::/") return line.substr(line.find('/'));
  }
  return {};
}

[[noreturn]] void throw_out_of_memory(const std::string& message) {
  throw Error(ErrorKind::resource, message,
              "raise the limit with --memory, or make the query hold fewer rows at once");
}

std::byte* align_up(std::byte* address, std::size_t alignment) {
  return address + (-reinterpret_cast<std::uintptr_t>(address) & (alignment - 1));
}

// A huge page takes one fault where small ones take 512, and faults dominate short runs.
std::shared_ptr<std::byte> allocate_huge(std::size_t bytes) {
  check_memory(bytes);
  const std::size_t length = bytes + huge_page;
  void* block = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    throw_out_of_memory(fmt::format("the system refused {} of memory", format_bytes(bytes)));
  }
  std::byte* start = align_up(static_cast<std::byte*>(block), huge_page);
  madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return {start, [block, length](std::byte*) { munmap(block, length); }};
}

}  // namespace

std::size_t default_memory_limit() {
  std::size_t available = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_size();
  // A container's limit is on the root of what it sees. Slurm's and systemd's are further down.
  for (std::string group = own_control_group();; group.erase(group.rfind('/'))) {
    if (std::size_t most = 0; std::ifstream("/sys/fs/cgroup" + group + "/memory.max") >> most) {
      available = std::min(available, most);
    }
    if (group.empty()) return available / 5 * 4;
  }
}

std::size_t memory_limit() { return limit; }

void set_memory_limit(std::size_t bytes) { limit = bytes; }

void check_memory(std::size_t wanted) {
  const auto fits = [wanted] { return wanted <= limit && memory_in_use() <= limit - wanted; };
  if (fits()) return;
  malloc_trim(0);  // What is freed but not yet given back should not count.
  if (fits()) return;
  throw_out_of_memory(
      fmt::format("the query needs more memory than the limit of {}", format_bytes(limit)));
}

std::string format_bytes(std::size_t bytes) {
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"bytes", "KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.4g} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.4g} TiB", size);
}

std::shared_ptr<std::byte> allocate(std::size_t count, std::size_t element_size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes) || bytes > PTRDIFF_MAX) {
    throw_out_of_memory(fmt::format("no memory can hold {} values", count));
  }
  bytes += buffer_slack;
  if (bytes >= 2 * huge_page) return allocate_huge(bytes);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const auto block = std::make_shared_for_overwrite<std::byte[]>(bytes + cache_line);
  return {block, align_up(block.get(), cache_line)};
}

}  // namespace codims
