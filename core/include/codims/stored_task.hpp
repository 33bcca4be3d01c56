#pragma once

#include <codims/block_store.hpp>
#include <vector>

namespace codims {

struct StoredReads {
  DataSetAccess set;
  std::vector<StoredBlock> blocks;  // empty if the task needs no values
  double cost = 0;                  // a guess, in a unit that the tasks of one split share
};

// A source's task that reads from depots implements this beside Operator, so that a scheduler can
// send it to where its blocks are.
class StoredTask {
 public:
  virtual ~StoredTask() = default;

  // Fetches nothing. The task reads no other blocks, but may turn out to need none of these.
  virtual StoredReads stored_reads() const = 0;
};

}  // namespace codims
