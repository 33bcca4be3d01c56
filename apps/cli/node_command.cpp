#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "apps/cli/command.hpp"
#include "engine/grid/private_files.hpp"
#include "engine/hosting/job_service.hpp"
#include "engine/node/members.hpp"
#include "engine/node/node.hpp"

namespace codims::cli {
namespace {

std::atomic<Node*> serving_node = nullptr;

// While it lives, a request to stop makes the node's `wait` return. A second ends the process.
class NodeSignals {
 public:
  explicit NodeSignals(Node& node) {
    serving_node = &node;
    struct sigaction action {};
    action.sa_handler = [](int) {
      if (Node* serving = serving_node) serving->request_stop();
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction earlier {};
      sigaction(number, nullptr, &earlier);
      // One that is ignored, as under nohup, stays so.
      if (earlier.sa_handler != SIG_IGN || number == SIGTERM) sigaction(number, &action, nullptr);
    }
  }
  NodeSignals(const NodeSignals&) = delete;
  NodeSignals& operator=(const NodeSignals&) = delete;
  ~NodeSignals() { serving_node = nullptr; }
};

NodeOptions node_options(const Options& given) {
  NodeOptions options{.folder = given.has("dir") ? given["dir"].text() : codims_home() + "/depot",
                      .log_to_standard_error = !given.has("detach")};
  if (given.has("name")) options.name = given["name"].text();
  if (given.has("listen")) options.listen = given["listen"].text();
  if (given.has("advertise")) options.advertise = given["advertise"].text();
  if (given.has("members")) options.members = read_member_keys(given["members"].text());
  if (given.has("quota") && given["quota"].text() != "0") {
    options.quota = parse_size("--quota", given["quota"].text());
  }
  if (given.has("cache")) options.cache_quota = parse_size("--cache", given["cache"].text());
  return options;
}

// Every member's jobs can read all that is under an allowed folder.
void refuse_allowing_keys(const std::string& allowed, const std::string& node_folder) {
  const auto place = [](const std::string& path) {
    std::error_code unknown;
    return (std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown) /
            "")
        .string();
  };
  for (const std::string& keys : {node_folder, codims_home()}) {
    if (allowed.empty() || !place(keys).starts_with(place(allowed))) continue;
    throw Error(
        ErrorKind::usage,
        fmt::format(R"(--allow names "{}", which would show members the secret key in "{}")",
                    allowed, keys),
        "name the folders within it that hold the data");
  }
}

JobOptions job_options(const Options& given, const NodeOptions& node) {
  const auto count = [&](const std::string& name, std::int64_t most) {
    const std::int64_t value = given[name].integer();
    if (value >= 1 && value <= most) return value;
    throw Error(ErrorKind::usage, fmt::format("--{} takes a number from 1 to {}", name, most));
  };
  JobOptions options{.plugin_folder = given.has("plugins") ? given["plugins"].text()
                                                           : codims_home() + "/plugins"};
  if (given.has("threads")) options.threads = count("threads", 4096);
  if (given.has("memory")) options.memory = parse_size("--memory", given["memory"].text());
  if (given.has("time-limit"))
    options.time_limit = std::chrono::seconds(count("time-limit", 1'000'000'000));
  std::istringstream folders(given.has("allow") ? given["allow"].text() : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    refuse_allowing_keys(folder, node.folder);
    options.listed_folders.push_back(folder);
  }
  return options;
}

void serve_node(const NodeOptions& options, const JobOptions& jobs,
                const std::function<void()>& on_serving) {
  std::signal(SIGPIPE, SIG_IGN);
  Node node(options);
  if (node.members().empty()) node.members().add(std::array{user_identity().public_key});
  const JobService engine(node, jobs);
  const NodeSignals signals(node);
  node.start();
  fmt::print("{} {}\n", node.address().key.hex(), node.address().address);
  std::fflush(stdout);
  on_serving();
  node.wait();
}

// The child keeps the terminal until it serves, so it reports a failure to start like any command.
int serve_node_detached(const NodeOptions& options, const JobOptions& jobs) {
  std::array<int, 2> serving{};
  // A standard stream that is closed would otherwise lend its number to one of the node's files.
  for (int i = 0; i <= STDERR_FILENO; ++i) open("/dev/null", O_RDWR);
  close_range(STDERR_FILENO + 1, ~0U, 0);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = pipe2(serving.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw_file_error("start a node in", options.folder);
  if (child > 0) {
    close(serving[1]);
    int status = 0;
    if (read(serving[0], &status, 1) == 1) return 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
  }
  close(serving[0]);
  setsid();
  serve_node(options, jobs, [&] {
    const FileHandle nothing = FileHandle::open("/dev/null", O_RDWR);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      dup2(nothing.number(), stream);
    }
    if (chdir("/") != 0) throw_file_error("enter", "/");
    FileHandle(serving[1]).write("!", "the pipe to the starting process");
  });
  return 0;
}

}  // namespace

Command node_command() {
  return {
      .name = "node",
      .summary = "Run one depot and query engine",
      .flags = {{"--dir", Type::text, "The node's folder; by default, the embedded depot's"},
                {"--name", Type::text, "What to call it; by default, the machine's name"},
                {"--listen", Type::text, "HOST or HOST:PORT; by default, 127.0.0.1"},
                {"--advertise", Type::text, "The host name that others should connect to"},
                {"--members", Type::text,
                 "A file of public keys to admit, or - for standard input"},
                {"--quota", Type::text, "Hold no more than this, such as 500G"},
                {"--cache", Type::text, "Cache no more than this for jobs; by default, 16G"},
                {"--threads", Type::integer, "Threads for each job; by default, one for each core"},
                {"--memory", Type::text, "Memory for each job; by default, half of the machine's"},
                {"--time-limit", Type::integer,
                 "Seconds for a task, or a guest's job; by default, 3600"},
                {"--allow", Type::text,
                 "Folders that members' jobs may read in place, with : between"},
                {"--plugins", Type::text, "The folder of plug-ins that jobs may use"},
                {"--detach", Type::boolean, "Return once the node serves, and leave it running"}},
      .action = [](const Options& given) {
        const NodeOptions options = node_options(given);
        const JobOptions jobs = job_options(given, options);
        if (given.has("detach")) return serve_node_detached(options, jobs);
        serve_node(options, jobs, [] {});
        return 0;
      }};
}

Command key_command() {
  return {.name = "key",
          .summary = "Print your public key, which a grid needs to make you a member",
          .action = [](const Options&) {
            fmt::print("{}\n", user_identity().public_key.hex());
            return 0;
          }};
}

}  // namespace codims::cli
