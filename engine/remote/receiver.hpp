#pragma once

#include "engine/remote/dispatcher.hpp"
#include "engine/remote/feed.hpp"

namespace codims::jobs {

struct Reception {
  const Fragment& fragment;
  std::vector<Type> types;  // of the rows that tasks give
  const Deployment& deployment;
  Supplier::Offer offer;  // of the fragment
  Context context;
  std::optional<ScanWatch> watch;  // of its source
};

// The Receiver: a fragment's rows from the nodes, in the order of its tasks. It keeps the nodes a
// bounded number of bytes ahead of its consumer, also across waves.
SplitPtr receive(Reception reception, std::unique_ptr<Feed> feed);

}  // namespace codims::jobs
