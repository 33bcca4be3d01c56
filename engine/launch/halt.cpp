#include "engine/launch/halt.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <codims/error.hpp>
#include <codims/text.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <vector>

#include "engine/launch/process_handle.hpp"

namespace codims {
namespace {

constexpr std::chrono::seconds time_to_stop{5};
constexpr std::chrono::seconds time_to_die{20};

bool is_node_in(const std::filesystem::path& process, const std::string& folder) {
  struct stat status {};
  if (stat((process / "task").c_str(), &status) != 0 || status.st_uid != geteuid()) return false;
  std::ifstream command_line(process / "cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  const std::array<std::string, 2> flag{"--dir", folder};
  return words.size() > 1 && words[1] == "node" &&
         std::search(words.begin(), words.end(), flag.begin(), flag.end()) != words.end();
}

// Returns whether there was one.
bool halt_any(const std::string& folder) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::optional<std::int64_t> pid = parse_integer(entry.path().filename().string());
    if (!pid || !is_node_in(entry.path(), folder)) continue;
    const ProcessHandle node(static_cast<pid_t>(*pid));
    if (!is_node_in(entry.path(), folder)) continue;  // Its number was reused meanwhile.
    node.signal(SIGTERM);
    node.signal(SIGCONT);
    if (node.ends_within(time_to_stop)) return true;
    node.signal(SIGKILL);
    if (node.ends_within(time_to_die)) return true;
    throw Error(ErrorKind::resource,
                fmt::format("process {} was killed, but the system has not ended it", *pid));
  }
  return false;
}

}  // namespace

void halt_node(const std::string& folder) {
  // A node that is just detaching is two processes.
  while (halt_any(folder)) {
  }
}

}  // namespace codims
