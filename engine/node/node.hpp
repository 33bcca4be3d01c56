#pragma once

#include <codims/block_store.hpp>
#include <memory>
#include <string>
#include <vector>

#include "engine/transport/server.hpp"

namespace codims {

class Depot;
class Members;
class NodeBlocks;

// `codims node` has a flag for each of these. Once it serves, it prints one line, "KEY HOST:PORT",
// which is also in the file "address" of its folder. With --detach it then returns, and leaves
// the node running in a session of its own, with none of the descriptors that it inherited.
struct NodeOptions {
  std::string folder;     // --dir; made if it is missing, with the node's key in it
  std::string name = {};  // --name; by default, the machine's
  // --listen HOST[:PORT]. With no port, the folder's last one if it is free, or else any.
  std::string listen = "127.0.0.1";
  // --advertise HOST: what others should connect to. By default the host listened on, or the
  // machine's name if that is 0.0.0.0.
  std::string advertise = {};
  // --members FILE ("-" for standard input), a public key on each line. They are added to those in
  // the folder. The command makes its user a member of a node that would have none.
  std::vector<PublicKey> members = {};
  std::uint64_t quota = 0;  // --quota SIZE; 0 leaves only the disk as the limit
  std::uint64_t cache_quota = std::uint64_t{16} << 30;  // --cache SIZE
  std::chrono::milliseconds patience = usual_patience;
  bool log_to_standard_error = false;  // as well as to the file "log" of the folder
};

// A depot behind a server. Only one node at a time can have a folder.
class Node {
 public:
  explicit Node(const NodeOptions& options);
  ~Node();

  // More services may be added to the server until `start`.
  Server& server();
  Depot& depot();
  NodeBlocks& blocks();
  Members& members();
  void start();

  // Cancels open calls and waits for running handlers, after which a service may end its threads
  // and go. The destructor does this too.
  void stop_serving();

  // Never pass it a token or a secret key.
  void log(std::string_view line);

  NodeAddress address() const;

  // `wait` returns once `request_stop`, which is safe in a signal handler, or a member asks for it.
  void request_stop();
  void wait();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace codims
