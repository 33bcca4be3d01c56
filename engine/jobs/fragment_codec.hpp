#pragma once

#include "operators/profile.hpp"
#include "optimizer/fragments.hpp"

namespace codims::jobs {

// Leaves out all that runs on the client.
std::string encode_fragment(const Fragment& fragment);

// A fragment with the plan that it points into.
class DecodedFragment : public Fragment {
 public:
  DecodedFragment(std::string_view bytes, const Registry& registry);
  DecodedFragment(const DecodedFragment&) = delete;
  DecodedFragment& operator=(const DecodedFragment&) = delete;

 private:
  Plan plan_;
};

// What a task's share of a profile is made of, in the same order on a node and on the client.
std::vector<std::atomic<std::int64_t>*> counters_of(const Fragment& fragment, Profile& profile);

}  // namespace codims::jobs
