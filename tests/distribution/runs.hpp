#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/local_nodes.hpp"
#include "tests/support/text.hpp"

namespace codims::testing {

using Arguments = std::vector<std::string>;

inline const Arguments with_plugin_folder{"--plugins", CODIMS_PLUGINS};

inline std::string plugin_path(const std::string& name) {
  return CODIMS_PLUGINS "/" + name + ".so";
}

inline Launch unruly_query(const LocalNodes& nodes, const std::string& query) {
  return nodes.on_grid({"query", query, "--plugin", plugin_path("unruly")});
}

inline std::vector<std::string> sorted_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  std::sort(lines.begin(), lines.end());
  return lines;
}

// The numbers 0 to 7 as a volume on the nodes.
inline std::string upload_corners(const LocalNodes& nodes, const Scratch& files) {
  const std::string volume = files.write("corners.nrrd",
                                         "NRRD0004\ntype: float\ndimension: 3\nsizes: 2 2 2\n"
                                         "encoding: ascii\n\n0 1 2 3 4 5 6 7\n");
  std::string exnode = files.path("corners.xnd");
  const Finished upload =
      run_process(nodes.on_grid({"upload", volume, "--replicas", "1", "-o", exnode}));
  REQUIRE_MESSAGE(upload.status == 0, upload.err);
  return exnode;
}

// A command that must succeed, with the grid's part of its profile.
struct ProfiledRun {
  explicit ProfiledRun(Launch launch) {
    const Scratch files;
    launch.arguments.insert(launch.arguments.end(), {"--profile", files.path("profile.json")});
    const Finished finished = run_process(launch);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    out = finished.out;
    grid =
        nlohmann::json::parse(read_file(files.path("profile.json")))["statements"].back()["grid"];
  }

  std::int64_t total(const std::string& figure) const {
    std::int64_t sum = 0;
    if (grid.is_null()) return sum;
    for (const nlohmann::json& node : grid["nodes"]) sum += node[figure].get<std::int64_t>();
    return sum;
  }

  std::string out;
  nlohmann::json grid;
};

// Checks that nodes run the command, and that its output is the local one byte for byte.
inline ProfiledRun check_as_local(const LocalNodes& nodes, const Arguments& arguments) {
  INFO(arguments.at(1));
  const Finished local = run_process(nodes.alone(arguments));
  REQUIRE_MESSAGE(local.status == 0, local.err);
  ProfiledRun remote(nodes.on_grid(arguments));
  CHECK(remote.total("tasks") > 0);
  const bool same = remote.out == local.out;
  CHECK_MESSAGE(same, remote.out.substr(0, 300), "is not\n", local.out.substr(0, 300));
  return remote;
}

}  // namespace codims::testing
