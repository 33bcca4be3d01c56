#pragma once

#include <string>

#include "tests/support/process.hpp"

namespace codims::testing {

// A codims program, and the folder of the plug-ins that were built for it.
struct PluginBuild {
  std::string program = codims_path();
  std::string folder = CODIMS_BUILD_DIR "/plugins";

  std::string library(const std::string& name) const { return folder + "/" + name + ".so"; }

  // The CSV of a query, which must succeed.
  std::string rows(const std::string& plugin, const std::string& query) const;
};

void check_starters(const PluginBuild& build);
void check_inertial_particles(const PluginBuild& build);

// Runs the query on the page about plug-ins, and expects the rows that are printed there.
void check_first_operator(const PluginBuild& build);

}  // namespace codims::testing
