#include "engine/jobs/fragment_codec.hpp"

#include <algorithm>

#include "engine/jobs/protocol.hpp"
#include "optimizer/plan_codec.hpp"

namespace codims::jobs {
namespace {

// Nodes are named by their place in a walk from the top, with each before its inputs.
struct FragmentBytes {
  std::string plan;
  Fragment::Feed feed;
  Fragment::Finish finish;
  std::uint64_t driver;
  std::vector<std::uint64_t> broadcasts;
};
auto parts(Is<FragmentBytes> auto& f) {
  return std::tie(f.plan, f.feed, f.finish, f.driver, f.broadcasts);
}

Plan remote_part(const Plan& node, const Fragment& fragment, std::vector<const Plan*>& walked) {
  walked.push_back(&node);
  const auto& sent = fragment.broadcasts;
  if (&node == fragment.fed_rows() || std::find(sent.begin(), sent.end(), &node) != sent.end()) {
    return {.kind = Plan::Kind::values, .columns = node.columns};
  }
  Plan copy = node;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    copy.inputs[i] = remote_part(node.inputs[i], fragment, walked);
  }
  return copy;
}

void walk(const Plan& node, std::vector<const Plan*>& walked) {
  walked.push_back(&node);
  for (const Plan& input : node.inputs) walk(input, walked);
}

}  // namespace

std::string encode_fragment(const Fragment& fragment) {
  std::vector<const Plan*> walked;
  const Plan plan = remote_part(*fragment.top, fragment, walked);
  const auto place = [&](const Plan* node) {
    return static_cast<std::uint64_t>(std::find(walked.begin(), walked.end(), node) -
                                      walked.begin());
  };
  FragmentBytes bytes{encode_plan(plan), fragment.feed, fragment.finish, place(fragment.driver)};
  for (const Plan* broadcast : fragment.broadcasts) bytes.broadcasts.push_back(place(broadcast));
  return encode(bytes);
}

DecodedFragment::DecodedFragment(std::string_view bytes, const Registry& registry) {
  const auto decoded = decode<FragmentBytes>(bytes);
  plan_ = decode_plan(decoded.plan, registry);
  std::vector<const Plan*> walked;
  walk(plan_, walked);
  top = &plan_;
  driver = walked.at(decoded.driver);
  feed = decoded.feed;
  finish = decoded.finish;
  for (const std::uint64_t place : decoded.broadcasts) broadcasts.push_back(walked.at(place));
}

std::vector<std::atomic<std::int64_t>*> counters_of(const Fragment& fragment, Profile& profile) {
  std::vector<std::atomic<std::int64_t>*> counters;
  for (const Plan* node : fragment.remote_nodes()) {
    NodeProfile& measured = profile.node(*node);
    counters.push_back(&measured.ns);
    // The client counts the rows that it receives.
    if (node != fragment.top && node != fragment.received()) {
      counters.insert(counters.end(), {&measured.rows_out, &measured.tasks});
    }
    for (StepTally& step : measured.steps) {
      counters.insert(counters.end(), {&step.rows_in, &step.rows_out, &step.ns, &step.times_first});
    }
  }
  return counters;
}

}  // namespace codims::jobs
