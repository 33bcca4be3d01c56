#pragma once

#include <list>

#include "tests/support/process.hpp"

// Real servers on loopback, run from a scratch folder for as long as the object lives.
// `./run test --full` unpacks their programs under the build folder.
namespace codims::testing {

// If not, says that the test skipped.
bool servers_are_unpacked();

// A loopback port on which nothing listened a moment ago.
int free_port();

// Has an account of its own, so that no real home folder or key is involved.
class SshServer {
 public:
  SshServer();

  // The file of ssh settings in which the hosts "alpha" and "beta" lead here.
  std::string client_settings() const { return scratch_.path("client settings"); }
  std::string home() const { return scratch_.path("home"); }
  int port() const { return port_; }
  void stop() { server_.reset(); }

 private:
  Scratch scratch_;
  int port_ = free_port();
  std::optional<Process> server_;
};

// Two machines, "n1" and "n2", of four processors each.
class SlurmCluster {
 public:
  SlurmCluster();
  ~SlurmCluster();

  const std::map<std::string, std::string>& environment() const { return environment_; }

  // The sorted lines of `squeue --format`.
  std::vector<std::string> queue(const std::string& format) const;

 private:
  Finished client(const std::string& program, std::vector<std::string> arguments) const;

  Scratch scratch_;
  std::map<std::string, std::string> environment_;
  std::list<Process> daemons_;
};

}  // namespace codims::testing
