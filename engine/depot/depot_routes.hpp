#pragma once

#include <map>

#include "engine/depot/cancellation.hpp"
#include "engine/transport/caller.hpp"
#include "engine/transport/worker_pool.hpp"

namespace codims {

class Depot;

// A node must not open the folders that its peers name.
enum class Folders : bool { refuse, open };

// Takes a request to a depot, be it a node or a folder. Safe to call from several threads.
class DepotRoutes {
 public:
  DepotRoutes(const KeyPair& identity, const std::vector<NodeAddress>& known,
              std::chrono::milliseconds patience, Folders folders);
  ~DepotRoutes();

  // Never waits. `on_reply` runs later, on a worker. A broken connection is opened again, since
  // each request to a depot can be repeated.
  void start(const NodeAddress& depot, RequestKind kind, Message request,
             const Cancellation& cancellation, Caller::OnReply on_reply);

  NodeAddress locate(const NodeAddress& depot) const;

  // As in `depot host:4100`.
  std::string describe(const NodeAddress& depot) const;

  const KeyPair& identity() const { return identity_; }
  Caller& caller();

  // Stop them before destroying anything that a callback uses.
  const std::shared_ptr<WorkerPool>& workers() const { return workers_; }

 private:
  struct Errand;

  void call_node(const std::shared_ptr<Errand>& errand);
  void visit_folder(const std::shared_ptr<Errand>& errand);
  void finish(const std::shared_ptr<Errand>& errand, Reply reply);
  Depot& open_folder(const NodeAddress& depot);

  const KeyPair identity_;
  const std::chrono::milliseconds patience_;
  const Folders folders_;
  std::map<PublicKey, std::string> known_;
  const std::shared_ptr<WorkerPool> workers_ = std::make_shared<WorkerPool>();
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Depot>> opened_;
  std::unique_ptr<Caller> caller_;
};

}  // namespace codims
