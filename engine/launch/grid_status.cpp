#include "engine/launch/grid_status.hpp"

#include <nlohmann/json.hpp>

namespace codims {

std::vector<NodeState> grid_status(const GridFile& grid) {
  Caller caller(reader_identity());
  const std::vector<NodeReport> reports = ask_status(caller, grid.addresses());
  std::vector<NodeState> states;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const NodeReport& report = reports[i];
    const char* const failed_state = report.reached ? "refused" : "down";
    states.push_back({grid.nodes[i].name, grid.nodes[i].address,
                      report.status ? "up" : failed_state, report.status,
                      report.status ? "" : report.error->what()});
  }
  for (const StartingNode& node : grid.starting) {
    states.push_back({.name = node.name, .state = "down", .reason = "its start is not finished"});
  }
  return states;
}

std::string status_as_json(std::span<const NodeState> nodes) {
  using Entry = nlohmann::ordered_json;
  Entry list = Entry::array();
  for (const NodeState& node : nodes) {
    const auto if_up = [&](auto NodeStatus::*field) {
      return node.status ? Entry((*node.status).*field) : Entry();
    };
    list.push_back({{"name", node.name},
                    {"address", node.address.empty() ? Entry() : Entry(node.address)},
                    {"pid", if_up(&NodeStatus::pid)},
                    {"state", node.state},
                    {"host", if_up(&NodeStatus::host)},
                    {"version", if_up(&NodeStatus::version)},
                    {"stored_bytes", if_up(&NodeStatus::stored_bytes)},
                    {"free_bytes", if_up(&NodeStatus::free_bytes)},
                    {"reason", node.status ? Entry() : Entry(node.reason)}});
  }
  return list.dump(2, ' ', false, Entry::error_handler_t::replace) + "\n";
}

}  // namespace codims
