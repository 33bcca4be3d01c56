#include "tests/launch/test_grid.hpp"

#include <doctest/doctest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/launch/process_handle.hpp"

namespace codims::testing {

TestGrid::TestGrid(std::map<std::string, std::string> environment)
    : environment_(std::move(environment)) {
  environment_["CODIMS_HOME"] = scratch.path("home");
}

TestGrid::~TestGrid() { run({"down"}); }

Launch TestGrid::command(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), "grid");
  arguments.insert(arguments.end(), {"--grid", path()});
  return {.arguments = arguments, .environment = environment_, .folder = scratch.path()};
}

Finished TestGrid::run(std::vector<std::string> arguments) const {
  return run_process(command(std::move(arguments)));
}

Finished TestGrid::run_as(const std::string& home, std::vector<std::string> arguments) const {
  Launch launch = command(std::move(arguments));
  launch.environment["CODIMS_HOME"] = home;
  return run_process(launch);
}

void TestGrid::must(std::vector<std::string> arguments) const {
  const Finished finished = run(std::move(arguments));
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
}

std::vector<ShownNode> TestGrid::status() const {
  const Finished shown = run({"status", "--json"});
  REQUIRE_MESSAGE(shown.status == 0, shown.err);
  std::vector<ShownNode> nodes;
  for (const nlohmann::json& node : nlohmann::json::parse(shown.out)) {
    nodes.push_back({node.at("name"), node.at("address").is_null() ? "" : node.at("address"),
                     node.at("pid").is_null() ? 0 : node.at("pid").get<pid_t>(), node.at("state")});
  }
  return nodes;
}

std::string TestGrid::states() const {
  std::string text;
  for (const ShownNode& node : status()) text += (text.empty() ? "" : " ") + node.state;
  return text;
}

std::vector<pid_t> TestGrid::processes() const {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string command_line;
    std::getline(std::ifstream(entry.path() / "cmdline"), command_line);
    if (mentions(command_line, scratch.path())) found.push_back(std::stoi(entry.path().filename()));
  }
  return found;
}

std::string write_script(const Scratch& scratch, const std::string& name,
                         const std::string& lines) {
  std::string path = scratch.write(name, "#!/bin/sh\n" + lines + "\n");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

bool is_alive(pid_t pid) { return !ProcessHandle(pid).ends_within({}); }

void kill_node(const ShownNode& node) {
  REQUIRE(node.pid > 0);
  kill(node.pid, SIGKILL);
  REQUIRE(eventually([&] { return !is_alive(node.pid); }));
}

void freeze_node(const ShownNode& node) {
  REQUIRE(node.pid > 0);
  kill(node.pid, SIGSTOP);
}

}  // namespace codims::testing
