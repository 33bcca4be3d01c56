#include "engine/node/node_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "engine/transport/message.hpp"

namespace codims {
namespace {

constexpr off_t most_log_bytes = 8 << 20;
constexpr int log_flags = O_WRONLY | O_CREAT | O_APPEND;

}  // namespace

NodeLog::NodeLog(const std::string& folder, bool also_to_standard_error)
    : path_(folder + "/log"),
      also_to_standard_error_(also_to_standard_error),
      file_(FileHandle::open(path_, log_flags)) {}

void NodeLog::write(std::string_view line) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%FT%TZ ", gmtime_r(&now, &parts));
  const std::string text = date.data() + printable_text(line) + "\n";
  const std::lock_guard lock(mutex_);
  if (also_to_standard_error_) std::fputs(text.c_str(), stderr);
  try {
    if (lseek(file_.number(), 0, SEEK_END) > most_log_bytes) {
      rename(path_.c_str(), (path_ + ".1").c_str());
      file_ = FileHandle::open(path_, log_flags);
    }
    file_.write(text, path_);
  } catch (const Error&) {
    // A full disk must not stop the node from serving what it has.
  }
}

}  // namespace codims
