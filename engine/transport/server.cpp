#include "engine/transport/server.hpp"

#include <fmt/core.h>

#include "engine/transport/guest_limits.hpp"
#include "engine/transport/listener.hpp"
#include "engine/transport/mailbox.hpp"
#include "engine/transport/served_peer.hpp"
#include "engine/transport/worker_pool.hpp"

namespace codims {

// One thread owns the sockets and the peers. Other threads reach it through the mailbox.
class Server::Loop {
 public:
  struct Service {
    Audience audience;
    Handler handler;
  };

  explicit Loop(ServerOptions options)
      : options_(std::move(options)),
        listener_(options_.identity, {options_.host, options_.port},
                  [this](int descriptor) { on_closed(descriptor); }) {}

  ~Loop() {
    mailbox_->post([this] { stopping_ = true; });
    if (thread_.joinable()) thread_.join();
    mailbox_->close();
    workers_.stop();
  }

  void start() {
    thread_ = std::thread([this] { run(); });
  }
  std::uint16_t port() const { return listener_.port(); }

  std::map<RequestKind, Service> services;

 private:
  struct Client {
    std::string user;
    int descriptor = -1;
    std::unique_ptr<ServedPeer> served;
    std::size_t handlers = 0;
  };
  using Clients = std::map<std::string, Client, std::less<>>;  // by route

  static constexpr int frames_per_turn = 64;
  static constexpr std::size_t most_guest_bytes = std::size_t{1} << 30;
  static constexpr std::size_t most_unread_backlog = std::size_t{1} << 30;

  void run() {
    bool blocked = false;
    while (!stopping_) {
      // A socket with many peers cannot say when a given one has room again.
      const bool idle = clients_.empty() && !listener_.has_connections();
      listener_.wait(mailbox_->descriptor(), blocked ? std::chrono::milliseconds(1)
                                             : idle  ? std::chrono::milliseconds(-1)
                                                     : ticker_.time_left());
      mailbox_->deliver();
      Listener::Arrival arrival;
      for (int i = 0; i < frames_per_turn && listener_.receive(arrival); ++i) take(arrival);
      if (ticker_.due()) tick();
      blocked = flush();
      start_handlers();
    }
    clients_.clear();
  }

  void take(Listener::Arrival& arrival) {
    const std::string_view route = arrival.route.bytes();
    auto client = clients_.find(route);
    if (client != clients_.end() && client->second.user != arrival.frame.user()) {
      clients_.erase(std::exchange(client, clients_.end()));
    }
    if (client == clients_.end()) {
      const std::optional<PublicKey> key = PublicKey::parse(arrival.frame.user());
      if (!key || !Link::is_hello(arrival.frame.bytes())) {
        Link::say_goodbye(listener_.socket(), route, "the connection was given up");
        return;
      }
      if (!is_member(*key) && !guests_.admit_connection(arrival.frame.machine())) {
        Link::say_goodbye(listener_.socket(), route, guests_.refusal());
        return;
      }
      client = admit(std::string(route), *key, arrival.frame.descriptor());
    }
    ServedPeer& served = *client->second.served;
    try {
      if (!arrival.well_formed) throw_protocol_error("a message of several frames");
      std::optional<Packet> packet = served.link().receive(arrival.frame.bytes());
      if (!packet) return;
      served.peer().member = is_member(served.peer().key);
      if (packet->type == PacketType::request && !served.peer().member &&
          !guests_.admit_request(arrival.frame.machine(), RequestKind{packet->kind})) {
        return cut_off(client, guests_.refusal());
      }
      served.take(std::move(*packet));
    } catch (const std::exception&) {
      cut_off(client, current_error().what());
    }
  }

  Clients::iterator admit(const std::string& route, const PublicKey& key, int descriptor) {
    listener_.read_events();  // An earlier connection may have had this descriptor.
    const Peer peer{key, is_member(key), ++connections_};
    const auto post = [this, mailbox = mailbox_, route, id = peer.connection](Packet packet) {
      mailbox->post([this, route, id, packet = std::move(packet)]() mutable {
        if (Client* client = find(route, id)) client->served->send(std::move(packet));
      });
    };
    auto served = std::make_unique<ServedPeer>(peer, options_.patience, post);
    return clients_.emplace(route, Client{key.hex(), descriptor, std::move(served)}).first;
  }

  Client* find(const std::string& route, std::uint64_t connection) {
    const auto client = clients_.find(route);
    const bool same =
        client != clients_.end() && client->second.served->peer().connection == connection;
    return same ? &client->second : nullptr;
  }

  void tick() {
    if (listener_.tick() > 0) log({}, "cut off a client that sent an endless message");
    guests_.forget_rested_machines();
    for (auto next = clients_.begin(); next != clients_.end();) {
      const auto client = next++;
      Link& link = client->second.served->link();
      if (!link.tick()) {
        cut_off(client, "the client fell silent");
      } else if (link.queued_bytes() > most_unread_backlog) {
        cut_off(client, "the client does not read its replies");
      }
    }
    shed_guests();
  }

  // Anyone can make up keys, so guests have a limit together. Those that hold the most go.
  void shed_guests() {
    std::multimap<std::size_t, Clients::iterator> guests;
    for (auto client = clients_.begin(); client != clients_.end(); ++client) {
      ServedPeer& served = *client->second.served;
      if (!served.peer().member) guests.emplace(served.held_bytes(), client);
    }
    std::size_t total = 0;
    for (const auto& [held, client] : guests) {
      total += held;
      if (total > most_guest_bytes) cut_off(client, "the node is too busy with guests");
    }
  }

  // True if a peer has no room.
  bool flush() {
    bool blocked = false;
    for (auto next = clients_.begin(); next != clients_.end();) {
      const auto client = next++;
      ServedPeer& served = *client->second.served;
      const Sent sent = served.link().flush(listener_.socket(), client->first);
      served.pass_on_receipts();
      blocked = blocked || sent == Sent::no_room;
      if (sent == Sent::no_peer) clients_.erase(client);
    }
    return blocked;
  }

  // Peers take turns, and none gets the last thread as well as all the others.
  void start_handlers() {
    auto client = clients_.upper_bound(last_served_);
    for (std::size_t passed = 0; passed < clients_.size() && handlers_ < threads_; ++client) {
      if (client == clients_.end()) client = clients_.begin();
      const std::shared_ptr<OpenCall> call =
          client->second.handlers + 1 < threads_ ? client->second.served->next_call() : nullptr;
      passed = call ? 0 : passed + 1;
      if (!call) continue;
      last_served_ = client->first;
      ++handlers_;
      ++client->second.handlers;
      workers_.post([this, call, route = client->first] {
        handle(call);
        mailbox_->post([this, route, id = call->peer().connection] {
          --handlers_;
          if (Client* same = find(route, id)) --same->handlers;
        });
      });
    }
  }

  // On a worker's thread.
  void handle(const std::shared_ptr<OpenCall>& call) {
    if (call->cancelled()) return;
    try {
      const auto service = services.find(call->kind());
      if (service == services.end()) {
        throw Error(
            ErrorKind::resource,
            fmt::format("requests of kind {} are not served here", static_cast<int>(call->kind())),
            "the node may run another version of CoDIMS");
      }
      if (service->second.audience == Audience::members && !call->peer().member) {
        log(call->peer(), fmt::format("refused a request of kind {} from the guest {}",
                                      static_cast<int>(call->kind()), call->peer().key.hex()));
        throw Error(ErrorKind::resource, "you are not a member of this node",
                    "ask a member to add the key that `codims key` prints");
      }
      service->second.handler(call);
    } catch (const std::exception&) {
      call->answer(Reply::failure(current_error()));
    }
  }

  void on_closed(int descriptor) {
    for (auto next = clients_.begin(); next != clients_.end();) {
      const auto client = next++;
      if (client->second.descriptor == descriptor) clients_.erase(client);
    }
  }

  void cut_off(Clients::iterator client, const std::string& reason) {
    log(client->second.served->peer(), fmt::format("cut off {}: {}", client->second.user, reason));
    Link::say_goodbye(listener_.socket(), client->first, reason);
    clients_.erase(client);
  }

  bool is_member(const PublicKey& key) const {
    return options_.is_member && options_.is_member(key);
  }

  void log(const Peer& about, const std::string& line) {
    if (options_.log && (about.member || guests_.may_log())) options_.log(line);
  }

  const ServerOptions options_;
  const std::size_t threads_ = WorkerPool::usual_threads();
  const std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  GuestLimits guests_{options_.guest_rate};
  Listener listener_;
  WorkerPool workers_{threads_};
  Ticker ticker_;
  Clients clients_;
  std::string last_served_;
  std::uint64_t connections_ = 0;
  std::size_t handlers_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

Server::Server(ServerOptions options) : loop_(std::make_unique<Loop>(std::move(options))) {}

Server::~Server() = default;

void Server::serve(RequestKind kind, Audience audience, Handler handler) {
  loop_->services[kind] = {audience, std::move(handler)};
}

void Server::start() { loop_->start(); }

std::uint16_t Server::port() const { return loop_->port(); }

}  // namespace codims
