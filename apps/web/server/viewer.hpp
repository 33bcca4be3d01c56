#pragma once

#include <string>
#include <vector>

#include "engine/control.hpp"

namespace codims::web {

struct ViewerOptions {
  std::string data;  // these three may be empty
  std::string view;
  std::string field;
  std::vector<std::string> folders;  // to serve, beside those of the data and the view
  int port = 0;
  std::string public_url;
  ControlOptions control;
  std::vector<std::string> plugins;
};

// Confines this process's files, prints the page's address, and serves it until a signal asks it
// to stop. It then ends the process. Throws if it cannot start.
[[noreturn]] void run_viewer(const ViewerOptions& options);

}  // namespace codims::web
