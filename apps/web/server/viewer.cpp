#include "apps/web/server/viewer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <semaphore.h>

#include <codims/confinement.hpp>
#include <codims/files.hpp>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "apps/web/server/api.hpp"
#include "apps/web/server/descriptions.hpp"
#include "apps/web/server/gate.hpp"
#include "apps/web/server/site.hpp"
#include "engine/grid/grid_file.hpp"
#include "engine/grid/keys.hpp"
#include "wrappers/exnode/temporary_folder.hpp"
#include "wrappers/late_library.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/series/series.hpp"

namespace codims::web {
namespace {

namespace fs = std::filesystem;

sem_t stop_requests;

// A link at the end stays, as the files that a data set names lie beside the link.
std::string full_path(const std::string& path) {
  if (path.empty()) return path;
  const fs::path whole = fs::absolute(path);
  return fs::weakly_canonical(whole.parent_path()) / whole.filename();
}

// Of a pattern, the folder in which it begins to vary.
std::string folder_of(fs::path path) {
  while (!fs::is_directory(path)) path = path.parent_path();
  return fs::canonical(path);
}

std::vector<std::string> served_folders(const ViewerOptions& options) {
  std::vector<std::string> folders;
  const auto add = [&](const std::string& folder) {
    if (std::count(folders.begin(), folders.end(), folder) == 0) folders.push_back(folder);
  };
  if (!options.data.empty()) {
    if (!fs::is_directory(options.data)) InputFile::open(matching_paths(options.data).front());
    add(folder_of(full_path(options.data)));
  }
  for (const std::string& folder : options.folders) {
    if (!fs::is_directory(folder)) {
      throw Error(ErrorKind::usage, fmt::format("--allow takes folders, not \"{}\"", folder));
    }
    add(folder_of(folder));
  }
  if (folders.empty()) add(fs::current_path());
  return folders;
}

std::string secret_folder() {
  try {
    return codims_home();
  } catch (const Error&) {
    return {};
  }
}

LaneOptions lane_options(const ViewerOptions& options) {
  LaneOptions lanes{options.control, options.plugins};
  // The catalog lies outside the folders, and tells of the user's other work.
  lanes.control.home = "";
  lanes.control.grid = full_path(options.control.grid);
  if (!lanes.control.grid.empty()) GridFile::read(lanes.control.grid);
  for (std::string& plugin : lanes.plugins) plugin = full_path(plugin);
  return lanes;
}

int start_listening(int port, const Handler& handler) {
  const auto listen =
      reinterpret_cast<decltype(&codims_listen)>(symbol_of_module("http", "codims_listen"));
  const int bound = listen(port, handler);
  if (bound >= 0) return bound;
  throw Error(ErrorKind::resource,
              fmt::format("cannot listen on port {}: {}", port, std::strerror(errno)),
              "choose another, or leave out --port for any free one");
}

// A second request ends the process at once. One that is ignored, as under nohup, stays so.
void catch_stop_signals() {
  sem_init(&stop_requests, 0, 0);
  struct sigaction action {};
  action.sa_handler = [](int) { sem_post(&stop_requests); };
  action.sa_flags = static_cast<int>(SA_RESETHAND) | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction earlier {};
    sigaction(number, nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

bool stop_is_requested_within(std::time_t seconds) {
  const timespec until{std::time(nullptr) + seconds, 0};
  return sem_timedwait(&stop_requests, &until) == 0;
}

}  // namespace

void run_viewer(const ViewerOptions& options) {
  Gate gate(random_token().hex().substr(0, 32), options.public_url);
  const std::vector<std::string> folders = served_folders(options);
  const LaneOptions lanes = lane_options(options);
  const std::string data = fs::is_directory(options.data) ? "" : full_path(options.data);
  const std::string view = full_path(options.view);
  if (!view.empty()) InputFile::open(view);

  catch_stop_signals();
  std::optional<exnode::TemporaryFolder> scratch(fs::absolute(fs::temp_directory_path()));
  std::vector<std::string> allowed = folders;
  allowed.push_back(scratch->path(""));
  // The two files that the user named count, wherever they or their links lie.
  for (const std::string& file : {data, view}) {
    if (!file.empty()) allowed.push_back(file);
  }
  const std::string secret = secret_folder();
  confine_files(allowed, secret);
  if (!secret.empty()) setenv("CODIMS_HOME", secret.c_str(), 1);
  setenv("TMPDIR", scratch->path("").c_str(), 1);
  fs::current_path(folders.front());

  Api api({{"data", short_path(data)},
           {"view", short_path(view)},
           {"field", options.field},
           {"folders", folders}},
          lanes, scratch->path(""));
  const int port = start_listening(
      options.port, [&](const Request& request) { return answer_request(request, gate, api); });
  fmt::print("{}\n", gate.address(port));
  std::fflush(stdout);
  fmt::print(stderr,
             "Open that address in a browser. Whoever has it can read and write under {}.\n"
             "Listening on 127.0.0.1:{}; Ctrl-C stops the server.\n",
             fmt::join(folders, ", "), port);

  while (!stop_is_requested_within(60)) {
    api.lanes().close_unused_since(std::chrono::steady_clock::now() - std::chrono::minutes(30));
  }
  api.lanes().close_all();
  scratch.reset();
  // Browsers keep idle connections open, and there is no need to wait for those.
  std::_Exit(0);
}

}  // namespace codims::web
