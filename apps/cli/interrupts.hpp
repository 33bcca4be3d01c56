#pragma once

#include "engine/control.hpp"

namespace codims::cli {

// While it lives, Ctrl-C and other requests to stop cancel the running query, so that unfinished
// files are removed. A second request ends the process at once.
class Interrupts {
 public:
  explicit Interrupts(Control& control);
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  // The signal that arrived since the last of these was made, or 0.
  static int received();
};

}  // namespace codims::cli
