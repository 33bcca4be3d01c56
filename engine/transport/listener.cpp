#include "engine/transport/listener.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <codims/error.hpp>
#include <vector>

namespace codims {
namespace {

// ZMQ_ZAP_ENFORCE_DOMAIN, which the library honours but its stable header does not name.
constexpr int refuse_without_handler = 93;
constexpr int last_replies_milliseconds = 200;
constexpr int most_idle_ticks = 600;

}  // namespace

Listener::Listener(const KeyPair& identity, const Endpoint& endpoint,
                   std::function<void(int)> on_closed)
    : handshakes_(context_, ZMQ_REP),
      socket_(Socket::for_network(context_, ZMQ_ROUTER)),
      events_(context_, socket_, ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED),
      on_closed_(std::move(on_closed)) {
  const std::optional<std::string> host = resolve_host(endpoint.host, HostLookup::names_too);
  if (!host) {
    throw Error(ErrorKind::resource,
                fmt::format("cannot listen on {}: no machine has that name", endpoint.host));
  }
  handshakes_.bind("inproc://zeromq.zap.01");
  socket_.set(ZMQ_CURVE_SERVER, 1);
  socket_.set(ZMQ_CURVE_SECRETKEY, identity.secret);
  socket_.set(ZMQ_ZAP_DOMAIN, "codims");
  socket_.set(refuse_without_handler, 1);
  socket_.set(ZMQ_ROUTER_MANDATORY, 1);
  socket_.set(ZMQ_BACKLOG, SOMAXCONN);
  socket_.set(ZMQ_LINGER, last_replies_milliseconds);
  port_ = socket_.bind("tcp://" + Endpoint{*host, endpoint.port}.text());
}

void Listener::wait(int descriptor, std::chrono::milliseconds longest) {
  std::array<zmq_pollitem_t, 4> items{{{handshakes_.handle(), 0, ZMQ_POLLIN, 0},
                                       {events_.handle(), 0, ZMQ_POLLIN, 0},
                                       {socket_.handle(), 0, ZMQ_POLLIN, 0},
                                       {nullptr, descriptor, ZMQ_POLLIN, 0}}};
  await(items, longest);
  if (items[0].revents != 0) admit_client();
  if (items[1].revents != 0) read_events();
}

// The exchange is ZAP (ZeroMQ's RFC 27). The name that it gives comes with each later message.
void Listener::admit_client() {
  std::vector<std::string> request;
  for (Frame frame; handshakes_.receive(frame);) {
    request.emplace_back(frame.bytes());
    if (!frame.has_more()) break;
  }
  if (request.empty()) return;
  request.resize(7);
  PublicKey key;
  const bool proven = request[5] == "CURVE" && request[6].size() == key.bytes.size();
  if (proven) std::copy(request[6].begin(), request[6].end(), key.bytes.begin());
  const std::array<std::string, 5> reply{"1.0", request[1], proven ? "200" : "400", "", key.hex()};
  for (const std::string& field : reply) handshakes_.send(field, {}, true);
  handshakes_.send({});
}

bool Listener::receive(Arrival& arrival) {
  if (!socket_.receive(arrival.route)) return false;
  std::size_t frames = 0;
  while (socket_.receive(arrival.frame)) {
    ++frames;
    if (!connections_.contains(arrival.frame.descriptor())) read_events();
    const auto connection = connections_.find(arrival.frame.descriptor());
    if (connection != connections_.end())
      connection->second.intake.count_frame(arrival.frame.size());
    if (!arrival.frame.has_more()) break;
  }
  arrival.well_formed = frames == 1;
  return true;
}

void Listener::read_events() {
  while (const std::optional<SocketEvents::Event> event = events_.next()) {
    if (event->kind == ZMQ_EVENT_ACCEPTED) {
      connections_[event->value] = {};
    } else {
      connections_.erase(event->value);
      on_closed_(event->value);
    }
  }
}

std::size_t Listener::tick() {
  read_events();
  std::size_t floods = 0;
  for (auto next = connections_.begin(); next != connections_.end();) {
    const auto connection = next++;
    Traffic& traffic = connection->second;
    const Intake::Flow flow = traffic.intake.measure(connection->first);
    traffic.idle_ticks = flow == Intake::Flow::none ? traffic.idle_ticks + 1 : 0;
    const bool floods_us = flow == Intake::Flow::flood;
    if (!floods_us && traffic.idle_ticks < most_idle_ticks) continue;
    floods += floods_us ? 1 : 0;
    shutdown(connection->first, SHUT_RDWR);
    connections_.erase(connection);
  }
  return floods;
}

}  // namespace codims
