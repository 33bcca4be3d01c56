#pragma once

#include <list>
#include <map>

#include "operators/context.hpp"

namespace codims::jobs {

// Finds a source's tasks by their numbers, which are the same in every process.
class SourceCursor {
 public:
  explicit SourceCursor(Prepared open) : open_(std::move(open)) {}

  // One wave of those tasks. It must be dropped before the next call.
  SplitPtr take(std::uint64_t wave, std::uint64_t first, std::uint64_t count);

 private:
  struct Place {
    SplitPtr split;
    std::uint64_t waves_begun = 0;
    std::uint64_t next_task = 0;
    std::map<std::uint64_t, OperatorPtr> passed = {};  // tasks arrive in any order
    bool spoiled = false;  // by an error, after which its count cannot be trusted

    bool can_reach(std::uint64_t wave, std::uint64_t first, std::uint64_t count) const;
    OperatorPtr task(std::uint64_t number);
  };
  class Tasks;

  Prepared open_;
  std::list<Place> places_;  // the last used is first
};

}  // namespace codims::jobs
