#include "tests/launch/servers.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "engine/grid/keys.hpp"
#include "engine/grid/private_files.hpp"
#include "engine/launch/shell.hpp"
#include "tests/launch/test_grid.hpp"

namespace codims::testing {
namespace {

std::string unpacked(const std::string& path) { return CODIMS_TEST_SERVERS "/usr/" + path; }

constexpr const char* sshd_settings = R"(ListenAddress 127.0.0.1:{port}
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/user_key.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
)";

constexpr const char* ssh_settings = R"(Host alpha beta
  HostName 127.0.0.1
  Port {port}
  User tester
Host *
  IdentityFile {folder}/user_key
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile {folder}/known_hosts
  StrictHostKeyChecking accept-new
  LogLevel ERROR
  # Settings for other uses, which would each keep a script from running.
  RemoteCommand false
  RequestTTY force
  SessionType none
  StdinNull yes
  ForkAfterAuthentication yes
  LocalForward 127.0.0.1:{port} 127.0.0.1:{port}
  ExitOnForwardFailure yes
)";

constexpr const char* slurm_settings = R"(ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
MailProg=/bin/true
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={port1} CPUs=4
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={port2} CPUs=4
PartitionName=p Nodes=n[1-2] Default=YES State=UP
)";

}  // namespace

bool servers_are_unpacked() {
  if (file_exists(unpacked("sbin/sshd"))) return true;
  MESSAGE("skipped: `./run test --full` has not unpacked sshd and Slurm");
  return false;
}

int free_port() {
  const FileHandle listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(listener.number(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  getsockname(listener.number(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

SshServer::SshServer() {
  for (const char* key : {"host_key", "user_key"}) {
    const Launch generate{{"-q", "-t", "ed25519", "-N", "", "-f", scratch_.path(key)},
                          "ssh-keygen"};
    REQUIRE(run_process(generate).status == 0);
  }
  std::filesystem::create_directory(home());
  // As root, sshd insists on this empty folder and on the account "sshd".
  if (geteuid() == 0) std::filesystem::create_directories("/run/sshd");
  const std::string accounts =
      fmt::format("tester:*:{}:{}::{}:/bin/sh\nsshd:*:65534:65534::/:/bin/false\n", geteuid(),
                  getegid(), home());
  const auto filled = [&](const char* form) {
    return fmt::format(fmt::runtime(form), fmt::arg("port", port_),
                       fmt::arg("folder", scratch_.path()));
  };
  scratch_.write("client settings", filled(ssh_settings));
  server_.emplace(
      Launch{.arguments = {"-D", "-e", "-f", scratch_.write("settings", filled(sshd_settings))},
             .program = unpacked("sbin/sshd"),
             .environment = {{"LD_PRELOAD", "libnss_wrapper.so"},
                             {"NSS_WRAPPER_PASSWD", scratch_.write("passwd", accounts)},
                             {"NSS_WRAPPER_GROUP",
                              scratch_.write("group", fmt::format("tester:*:{}:\n", getegid()))}}});
  const auto listens = [&] { return mentions(server_->err(), "Server listening"); };
  eventually([&] { return listens() || !server_->running(); });
  REQUIRE_MESSAGE(listens(), server_->err());
}

SlurmCluster::SlurmCluster() {
  const std::string settings = fmt::format(
      fmt::runtime(slurm_settings), fmt::arg("folder", scratch_.path()),
      fmt::arg("user", std::string(getpwuid(geteuid())->pw_name)), fmt::arg("port", free_port()),
      fmt::arg("port1", free_port()), fmt::arg("port2", free_port()));
  environment_ = {{"SLURM_CONF", scratch_.write("slurm.conf", settings)},
                  {"PATH", unpacked("bin:") + std::getenv("PATH")}};
  // Slurm listens where the machine's name leads, which must be loopback.
  std::map<std::string, std::string> renamed = environment_;
  renamed.insert({{"LD_PRELOAD", "libnss_wrapper.so"}, {"NSS_WRAPPER_HOSTNAME", "localhost"}});
  const auto start = [&](const std::string& program, const std::vector<std::string>& arguments) {
    daemons_.emplace_front(Launch{arguments, unpacked("sbin/" + program), renamed});
  };

  save_private_file(scratch_.path("munge.key"), random_token().hex(), IfPresent::replace);
  start("munged", {"--foreground", "--force", "--key-file", scratch_.path("munge.key"), "--socket",
                   scratch_.path("munge.socket"), "--pid-file", scratch_.path("munge.pid"),
                   "--seed-file", scratch_.path("munge.seed")});
  REQUIRE(eventually([&] { return file_exists(scratch_.path("munge.pid")); }));
  start("slurmctld-wlm", {"-D"});
  REQUIRE(eventually([&] { return mentions(client("scontrol", {"ping"}).out, "UP"); }));
  for (const char* machine : {"n1", "n2"}) {
    start("slurmd-wlm", {"-D", "-N", machine, "-d", unpacked("sbin/slurmstepd-wlm")});
  }
  const bool idle = eventually([&] {
    return client("sinfo", {"-h", "-o", "%D %t"}).out == "2 idle\n";
  });
  REQUIRE_MESSAGE(idle, daemons_.front().err());
}

// The controller has a helper process, which only a clean stop takes with it.
SlurmCluster::~SlurmCluster() {
  for (Process& daemon : daemons_) {
    daemon.signal(SIGTERM);
    eventually([&] { return !daemon.running(); });
  }
}

Finished SlurmCluster::client(const std::string& program,
                              std::vector<std::string> arguments) const {
  return run_process({std::move(arguments), unpacked("bin/" + program), environment_});
}

std::vector<std::string> SlurmCluster::queue(const std::string& format) const {
  const Finished listed = client("squeue", {"--noheader", "--format=" + format});
  REQUIRE(listed.status == 0);
  std::vector<std::string> lines = split_at(listed.out, "\n");
  std::sort(lines.begin(), lines.end());
  return lines;
}

}  // namespace codims::testing
