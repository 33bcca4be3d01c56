#include "engine/remote/grid_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <codims/memory.hpp>
#include <nlohmann/json.hpp>
#include <numeric>

namespace codims::jobs {
namespace {

std::string_view split_words(const Fragment& fragment) {
  switch (fragment.feed) {
    case Fragment::Feed::scan: return "the source is split among the nodes";
    case Fragment::Feed::rows: return "the client's rows are split among the nodes";
    default: return "each node carries its rows through the loop";
  }
}

std::string_view merge_words(const Fragment& fragment) {
  switch (fragment.finish) {
    case Fragment::Finish::rows: return "rows";
    case Fragment::Finish::groups: return "partial groups";
    default: return "each task's first rows";
  }
}

std::vector<std::pair<std::string, double>> shares_of(const GridReport::Part& part) {
  const std::vector<std::uint64_t>& shares = part.planned.shares;
  const double all = std::accumulate(shares.begin(), shares.end(), 0.0);
  std::vector<std::pair<std::string, double>> named;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (shares[i] > 0) named.emplace_back(part.nodes[i], static_cast<double>(shares[i]) / all);
  }
  return named;
}

}  // namespace

std::map<const Plan*, std::string> GridReport::notes() const {
  std::map<const Plan*, std::string> notes;
  for (std::size_t i = 0; i < fragments.size(); ++i) {
    const Fragment& fragment = *fragments[i].fragment;
    notes[fragment.top] +=
        fmt::format("  [Receiver of {} from fragment {}]", merge_words(fragment), i + 1);
    if (const Plan* fed = fragment.fed_rows())
      notes[fed] += fmt::format("  [Sender to fragment {}, split]", i + 1);
    for (const Plan* sent : fragment.broadcasts)
      notes[sent] += fmt::format("  [Sender to fragment {}, whole]", i + 1);
  }
  return notes;
}

std::string GridReport::as_text() const {
  std::string text;
  for (std::size_t i = 0; i < fragments.size(); ++i) {
    const Part& part = fragments[i];
    std::vector<std::string> shares;
    for (const auto& [name, share] : shares_of(part))
      shares.push_back(fmt::format("{} {:.0f}%", name, 100 * share));
    text += fmt::format(
        "Fragment {}: {}, and the client merges {}\n  Shares on {} of {} nodes: {}\n  Predicted "
        "time: {:.3g} s\n",
        i + 1, split_words(*part.fragment), merge_words(*part.fragment), shares.size(),
        part.nodes.size(), fmt::join(shares, ", "), part.planned.seconds);
  }
  for (const Member& node : members) {
    if (node.state == Member::State::unused) continue;
    text += fmt::format("Node {}: {} tasks used, {} not; {} messages; {} shipped, {} received{}\n",
                        node.name, node.tasks, node.wasted_tasks, node.messages,
                        format_bytes(node.shipped_bytes), format_bytes(node.received_bytes),
                        node.state == Member::State::lost ? "; lost" : "");
  }
  return text;
}

std::string GridReport::as_json() const {
  using Json = nlohmann::ordered_json;
  Json grid{{"fragments", Json::array()}, {"nodes", Json::array()}, {"tasks", Json::array()}};
  for (const Part& part : fragments) {
    Json shares = Json::object();
    for (const auto& [name, share] : shares_of(part)) shares[name] = share;
    grid["fragments"].push_back({{"split", split_words(*part.fragment)},
                                 {"merge", merge_words(*part.fragment)},
                                 {"shares", shares},
                                 {"predicted_seconds", part.planned.seconds}});
  }
  for (const Member& node : members) {
    grid["nodes"].push_back({{"name", node.name},
                             {"lost", node.state == Member::State::lost},
                             {"tasks", node.tasks},
                             {"wasted_tasks", node.wasted_tasks},
                             {"messages", node.messages},
                             {"shipped_bytes", node.shipped_bytes},
                             {"received_bytes", node.received_bytes}});
  }
  for (const scheduling::Timeline::Span& span : timeline.spans) {
    using Kind = scheduling::Timeline::Kind;
    const char* outcome = span.kind == Kind::accepted ? "used"
                          : span.kind == Kind::failed ? "failed"
                                                      : "discarded";
    grid["tasks"].push_back({{"task", span.task},
                             {"node", timeline.nodes[span.node]},
                             {"begin", span.begin},
                             {"end", span.end},
                             {"outcome", outcome}});
  }
  return grid.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace codims::jobs
