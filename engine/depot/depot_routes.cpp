#include "engine/depot/depot_routes.hpp"

#include "engine/depot/depot.hpp"
#include "engine/depot/depot_requests.hpp"

namespace codims {

struct DepotRoutes::Errand {
  NodeAddress depot;
  RequestKind kind;
  Message request;
  Cancellation cancellation;
  Caller::OnReply on_reply;
  int retries_left = 2;
};

DepotRoutes::DepotRoutes(const KeyPair& identity, const std::vector<NodeAddress>& known,
                         std::chrono::milliseconds patience, Folders folders)
    : identity_(identity), patience_(patience), folders_(folders) {
  for (const NodeAddress& node : known) known_[node.key] = node.address;
}

DepotRoutes::~DepotRoutes() { workers_->stop(); }

void DepotRoutes::start(const NodeAddress& depot, RequestKind kind, Message request,
                        const Cancellation& cancellation, Caller::OnReply on_reply) {
  const auto errand = std::make_shared<Errand>(
      Errand{locate(depot), kind, std::move(request), cancellation, std::move(on_reply)});
  if (!errand->depot.is_folder()) return call_node(errand);
  workers_->post([this, errand] { visit_folder(errand); });
}

void DepotRoutes::call_node(const std::shared_ptr<Errand>& errand) {
  try {
    Caller& calls = caller();
    const Caller::CallId id =
        calls.start(errand->depot, errand->kind, errand->request,
                    [this, errand](Reply reply) { finish(errand, std::move(reply)); });
    errand->cancellation.on_cancel([&calls, id] { calls.cancel(id); });
  } catch (const std::exception&) {
    finish(errand, {Reply::Outcome::unreachable, {}, current_error()});
  }
}

void DepotRoutes::visit_folder(const std::shared_ptr<Errand>& errand) {
  if (errand->cancellation.cancelled()) return;
  auto outcome = Reply::Outcome::unreachable;
  try {
    Depot& depot = open_folder(errand->depot);
    outcome = Reply::Outcome::failed;
    serve_depot_request(depot, identity_.public_key, errand->kind, errand->request,
                        [this, errand](Reply reply) { finish(errand, std::move(reply)); });
  } catch (const std::exception&) {
    finish(errand, {outcome, {}, current_error()});
  }
}

void DepotRoutes::finish(const std::shared_ptr<Errand>& errand, Reply reply) {
  workers_->post([this, errand, reply = std::move(reply)]() mutable {
    if (errand->cancellation.cancelled()) return;
    if (reply.outcome == Reply::Outcome::cut_off && errand->retries_left-- > 0) {
      return call_node(errand);
    }
    errand->on_reply(std::move(reply));
  });
}

Depot& DepotRoutes::open_folder(const NodeAddress& depot) {
  if (folders_ == Folders::refuse) throw Error(ErrorKind::data, "a node does not read folders");
  if (depot.address.find('\0') != std::string::npos) {
    throw Error(ErrorKind::data, "the address is not a path");
  }
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Depot>& opened = opened_[depot.address];
  if (!opened) opened = std::make_unique<Depot>(DepotFolder::open(depot.address));
  if (opened->folder().identity().public_key != depot.key) {
    throw Error(ErrorKind::data, "the depot in that folder has another key");
  }
  return *opened;
}

NodeAddress DepotRoutes::locate(const NodeAddress& depot) const {
  const auto present = known_.find(depot.key);
  return present == known_.end() ? depot : NodeAddress{depot.key, present->second};
}

std::string DepotRoutes::describe(const NodeAddress& depot) const {
  return "depot " + printable_text(locate(depot).address);
}

Caller& DepotRoutes::caller() {
  const std::lock_guard lock(mutex_);
  if (!caller_) caller_ = std::make_unique<Caller>(identity_, patience_);
  return *caller_;
}

}  // namespace codims
