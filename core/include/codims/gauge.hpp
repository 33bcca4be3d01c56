#pragma once

#include <codims/batch.hpp>

namespace codims {

// A Stepper that can tell from its state how far it has come implements this too. The client then
// shows the progress of a loop that runs on nodes.
class Gauge {
 public:
  virtual ~Gauge() = default;

  // The sum, over the rows, of the share of its work that each has still to do. The state comes
  // from a node, which may be a stranger's, so it may lack columns.
  virtual double rows_to_go(const Batch& state) const = 0;
};

}  // namespace codims
