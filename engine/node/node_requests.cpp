#include "engine/node/node_requests.hpp"

#include <fmt/core.h>

#include <codims/wire.hpp>
#include <future>

namespace codims {
namespace {

template <class Wire, class Status>
void status_fields(Wire& wire, Status& status) {
  wire.field(status.name);
  wire.field(status.host);
  wire.field(status.version);
  wire.field(status.pid);
  wire.field(status.stored_bytes);
  wire.field(status.cached_bytes);
  wire.field(status.quota);
  wire.field(status.free_bytes);
}

void require_answer(const NodeAddress& node, const Reply& reply) {
  if (!reply.error) return;
  const bool refused = reply.outcome == Reply::Outcome::failed;
  throw Error(ErrorKind::resource,
              fmt::format("node {} {}: {}", printable_text(node.address),
                          refused ? "refused" : "cannot be reached", reply.error->what()),
              reply.error->hint());
}

}  // namespace

std::string NodeStatus::encode() const {
  WireWriter writer;
  status_fields(writer, *this);
  return writer.take();
}

NodeStatus NodeStatus::decode(std::string_view bytes) {
  WireReader reader(bytes);
  NodeStatus status;
  status_fields(reader, status);
  reader.expect_end();
  for (std::string* text : {&status.name, &status.host, &status.version}) {
    *text = printable_text(*text);
  }
  return status;
}

std::vector<NodeReport> ask_status(Caller& caller, std::span<const NodeAddress> nodes) {
  std::vector<std::future<Reply>> replies;
  for (const NodeAddress& node : nodes) {
    const auto promise = std::make_shared<std::promise<Reply>>();
    replies.push_back(promise->get_future());
    caller.start(node, RequestKind::node_status, {},
                 [promise](Reply reply) { promise->set_value(std::move(reply)); });
  }
  std::vector<NodeReport> reports;
  for (std::future<Reply>& future : replies) {
    const Reply reply = future.get();
    NodeReport& report = reports.emplace_back();
    report.reached = reply.outcome <= Reply::Outcome::failed;
    report.error = reply.error;
    try {
      if (!reply.error) report.status = NodeStatus::decode(reply.message.head);
    } catch (const Error& error) {
      report.error = error;
    }
  }
  return reports;
}

void ask_to_stop(Caller& caller, const NodeAddress& node) {
  require_answer(node, caller.ask(node, RequestKind::node_stop));
}

void add_members(Caller& caller, const NodeAddress& node, std::span<const PublicKey> members) {
  std::string keys;
  for (const PublicKey& key : members) keys.append(key.bytes.begin(), key.bytes.end());
  require_answer(node, caller.ask(node, RequestKind::node_add_members, {{}, Bytes::from(keys)}));
}

}  // namespace codims
