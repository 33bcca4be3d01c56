#include <fmt/core.h>

#include <algorithm>
#include <codims/files.hpp>
#include <codims/memory.hpp>
#include <codims/text.hpp>

#include "apps/cli/command.hpp"
#include "apps/cli/table_writer.hpp"
#include "engine/launch/grid_manager.hpp"
#include "engine/launch/grid_status.hpp"
#include "engine/launch/halt.hpp"
#include "engine/launch/hosts.hpp"
#include "engine/launch/shell.hpp"

namespace codims::cli {
namespace {

constexpr std::int64_t most_local_nodes = 1000;
constexpr std::int64_t most_wait_seconds = 14 * 24 * 3600;

// Those flags of `codims node` that can be the same for all nodes.
std::vector<Flag> shared_node_flags() {
  const std::set<std::string> each_its_own{"--dir", "--name", "--advertise", "--members",
                                           "--detach"};
  std::vector<Flag> flags = node_command().flags;
  std::erase_if(flags, [&](const Flag& flag) { return each_its_own.contains(flag.spelling); });
  return flags;
}

std::vector<Flag> with_grid_file(std::vector<Flag> flags) {
  flags.insert(flags.begin(), {"--grid", Type::text, "The grid file", true});
  return flags;
}

std::vector<Flag> with_start_flags(const Flag& extra) {
  std::vector<Flag> flags = with_grid_file(
      {{"--local", Type::integer, "This many nodes on this machine"},
       {"--ssh", Type::text, "A node on each host: a,user@b:2222 or a file of hosts"},
       {"--slurm", Type::integer, "This many nodes, each as a Slurm job"},
       extra,
       {"--ssh-options", Type::text, "Options for ssh, such as '-J gateway -i key'"},
       {"--slurm-options", Type::text, "Options for sbatch, such as '-p long --time=8:00:00'"},
       {"--dir", Type::text, "Keep new nodes' data under this folder"},
       {"--program", Type::text, "The path of codims on the nodes' machines"},
       {"--timeout", Type::integer, "Seconds to wait for a node: 60, or 600 with Slurm"}});
  for (const Flag& flag : shared_node_flags()) flags.push_back(flag);
  return flags;
}

std::int64_t count_given(const Options& given, const std::string& name, std::int64_t most) {
  const std::int64_t count = given[name].integer();
  if (count >= 1 && count <= most) return count;
  throw Error(ErrorKind::usage, fmt::format("--{} takes 1 to {}, not {}", name, most, count));
}

LaunchNotes settings_given(const Options& given) {
  LaunchNotes settings;
  for (const char* name : {note::ssh_options, note::slurm_options, note::program}) {
    if (given.has(name)) settings[name] = given[name].text();
  }
  // A wrong quote is a wrong call, and not the failure of each node.
  split_words(noted(settings, note::ssh_options));
  split_words(noted(settings, note::slurm_options));
  if (given.has("dir")) settings[note::base] = given["dir"].text();
  for (const Flag& flag : shared_node_flags()) {
    const Value& value = given[flag.spelling.substr(2)];
    if (value.is_null()) continue;
    settings[flag.spelling] = flag.type == Type::text      ? value.text()
                              : flag.type == Type::integer ? std::to_string(value.integer())
                              : flag.type == Type::real    ? format_real(value.real())
                                                           : "";
  }
  return settings;
}

NodesWanted nodes_wanted(const Options& given) {
  if (given.has("local") + given.has("ssh") + given.has("slurm") + given.has("node") > 1) {
    throw Error(ErrorKind::usage, "nodes are asked for in more than one way",
                "use one now, and `codims grid add` for the next");
  }
  NodesWanted wanted{.settings = settings_given(given)};
  if (given.has("ssh")) {
    wanted.way = "ssh";
    wanted.hosts = read_hosts(given["ssh"].text());
  } else if (given.has("local") || given.has("slurm")) {
    wanted.way = given.has("local") ? "local" : "slurm";
    const std::int64_t most = given.has("local") ? most_local_nodes : std::int64_t{most_grid_nodes};
    wanted.hosts.resize(static_cast<std::size_t>(count_given(given, wanted.way, most)));
  }
  return wanted;
}

GridManager manager_for(const Options& given) {
  LaunchContext context{.may_move = given.has("move"), .tell = [](const std::string& message) {
                          fmt::print(stderr, "{}\n", printable(message));
                        }};
  if (given.has("timeout")) {
    context.time_limit = std::chrono::seconds(count_given(given, "timeout", most_wait_seconds));
  }
  return {given["grid"].text(), context};
}

std::string status_as_table(std::span<const NodeState> nodes) {
  std::size_t names = std::string_view("name").size();
  std::size_t addresses = std::string_view("address").size();
  for (const NodeState& node : nodes) {
    names = std::max(names, printable(node.name).size());
    addresses = std::max(addresses, node.address.size());
  }
  const auto row = [&](const std::string& name, const std::string& address, const std::string& pid,
                       const std::string& state, const std::string& more) {
    return fmt::format("{:{}}  {:{}}  {:>7}  {:7}  {}\n", printable(name), names, address,
                       addresses, pid, state, printable(more));
  };
  std::string table = row("name", "address", "pid", "state", "details");
  for (const NodeState& node : nodes) {
    table += !node.status
                 ? row(node.name, node.address, "", node.state, node.reason)
                 : row(node.name, node.address, std::to_string(node.status->pid), node.state,
                       fmt::format("{} stored, {} free", format_bytes(node.status->stored_bytes),
                                   format_bytes(node.status->free_bytes)));
  }
  return table;
}

void show_grid(const Options& given) {
  const std::vector<NodeState> nodes = grid_status(GridFile::read(given["grid"].text()));
  OutputFile("-").write(given.has("json") ? status_as_json(nodes) : status_as_table(nodes));
}

void bring_grid_up(const Options& given) {
  const NodesWanted wanted = nodes_wanted(given);
  manager_for(given).up(wanted);
  show_grid(given);
}

void add_to_grid(const Options& given) {
  const NodesWanted wanted = nodes_wanted(given);
  if (!wanted.way.empty()) {
    manager_for(given).add(wanted);
  } else if (const auto node = find_announcement(given.has("node") ? given["node"].text() : "")) {
    manager_for(given).adopt(*node);
  } else {
    throw Error(ErrorKind::usage, "no node to add is given",
                "use --local N, --ssh HOSTS, --slurm N or --node 'KEY HOST:PORT'");
  }
  show_grid(given);
}

Command grid_subcommand(const std::string& name, const std::string& summary,
                        const std::vector<Flag>& flags, void (*work)(const Options&)) {
  return {.name = "grid " + name,
          .summary = summary,
          .flags = flags,
          .action = [work](const Options& given) {
            work(given);
            return 0;
          }};
}

}  // namespace

std::vector<Command> grid_commands() {
  return {
      {.name = "grid", .summary = "Start, watch and stop the nodes of a grid"},
      grid_subcommand(
          "up", "Start a grid, or those of its nodes that are down",
          with_start_flags({"--move", Type::boolean, "Let Slurm restart nodes on other machines"}),
          bring_grid_up),
      grid_subcommand("status", "Show which nodes are up",
                      with_grid_file({{"--json", Type::boolean, "Print a JSON list"}}), show_grid),
      grid_subcommand("down", "Stop all nodes, and keep their data", with_grid_file({}),
                      [](const Options& given) { manager_for(given).down(); }),
      grid_subcommand("add", "Add nodes to a grid",
                      with_start_flags({"--node", Type::text,
                                        "A running node, by the 'KEY HOST:PORT' that it printed"}),
                      add_to_grid),
      grid_subcommand("remove", "Stop one node and take it out of the grid",
                      with_grid_file({{"NAME", Type::text, "The node's name", true},
                                      {"--force", Type::boolean, "Even if it cannot be reached"}}),
                      [](const Options& given) {
                        manager_for(given).remove(given["name"].text(), given.has("force"));
                      }),
      grid_subcommand(
          "admit", "Let another user upload to the grid and query it",
          with_grid_file({{"KEY", Type::text, "What `codims key` prints for them", true}}),
          [](const Options& given) {
            const PublicKey member = parse_public_key(given["key"].text(), "KEY");
            manager_for(given).admit(member);
          }),
      grid_subcommand("halt", "End one node on this machine, as `grid down` does over ssh",
                      {{"--dir", Type::text, "The node's folder, as on its command line", true}},
                      [](const Options& given) { halt_node(given["dir"].text()); })};
}

}  // namespace codims::cli
