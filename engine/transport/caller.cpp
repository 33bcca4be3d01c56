#include "engine/transport/caller.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "engine/transport/connection.hpp"
#include "engine/transport/endpoint.hpp"
#include "engine/transport/mailbox.hpp"

namespace codims {

// One thread owns the connections. Other threads, and its own callbacks, post to its mailbox.
class Caller::Loop {
 public:
  Loop(const KeyPair& identity, std::chrono::milliseconds patience)
      : identity_(identity), patience_(patience) {}

  void run() {
    while (!stopping) {
      std::vector<zmq_pollitem_t> items;
      for (const auto& [place, connection] : connections_) {
        connection->flush();
        connection->add_poll_items(items);
      }
      items.push_back({nullptr, mailbox->descriptor(), ZMQ_POLLIN, 0});
      await(items, connections_.empty() ? std::chrono::milliseconds(-1) : ticker_.time_left());
      const bool due = ticker_.due();
      auto item = items.begin();
      for (const auto& [place, connection] : connections_) {
        if (item[0].revents != 0 || item[1].revents != 0) connection->receive();
        if (due) connection->tick();
        item += 2;
      }
      mailbox->deliver();
      std::erase_if(connections_, [](const auto& entry) { return entry.second->ended(); });
    }
    mailbox->close();
    connections_.clear();
  }

  void start(const NodeAddress& node, Connection::Call call) {
    if (std::optional<Error> error = oversize_error(call.request.message)) {
      return call.on_reply(Reply::failure(std::move(*error)));
    }
    const Place place{node.key, node.address};
    const auto known = connections_.find(place);
    const bool is_new = known == connections_.end() || known->second->ended();
    const Endpoint endpoint = Endpoint::parse(node.address).value_or(Endpoint{});
    try {
      if (endpoint.port == 0) throw Error(ErrorKind::data, "the address is not HOST:PORT");
      if (is_new) connections_.insert_or_assign(place, make_connection(node.key));
    } catch (const Error& error) {
      return call.on_reply({Reply::Outcome::unreachable, {}, error});
    }
    const std::shared_ptr<Connection> connection = connections_.at(place);
    const CallId id = call.request.call;
    callees_[id] = connection;
    call.on_reply = [this, id, on_reply = std::move(call.on_reply)](Reply reply) {
      callees_.erase(id);
      if (!stopping) on_reply(std::move(reply));
    };
    connection->start(std::move(call));
    if (is_new) connect(connection, endpoint);
  }

  void cancel(CallId id) {
    if (const std::shared_ptr<Connection> connection = callee(id)) connection->cancel(id);
    callees_.erase(id);
  }

  const std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  std::atomic<CallId> last_call = 0;
  std::atomic<bool> stopping = false;
  std::thread thread;

 private:
  using Place = std::pair<PublicKey, std::string>;

  std::shared_ptr<Connection> callee(CallId id) const {
    const auto found = callees_.find(id);
    return found == callees_.end() ? nullptr : found->second.lock();
  }

  std::shared_ptr<Connection> make_connection(const PublicKey& key) {
    const auto make_receipt = [this](CallId id, std::size_t cost) {
      return Receipt(this, [box = mailbox, id, cost](Loop* loop) {
        box->post([loop, id, cost] {
          if (const auto connection = loop->callee(id)) connection->take_receipt(id, cost);
        });
      });
    };
    return std::make_shared<Connection>(context_, identity_, key, patience_, make_receipt);
  }

  void connect(const std::shared_ptr<Connection>& connection, const Endpoint& endpoint) {
    const auto proceed = [weak = std::weak_ptr(connection),
                          port = endpoint.port](const std::optional<std::string>& digits) {
      const std::shared_ptr<Connection> waiting = weak.lock();
      if (!waiting) return;
      if (!digits) return waiting->end(Reply::Outcome::unreachable, "no machine has that name");
      waiting->connect(Endpoint{*digits, port}.text());
    };
    if (const auto digits = resolve_host(endpoint.host, HostLookup::digits_only))
      return proceed(digits);
    // A name server can take long, and cannot be interrupted.
    std::thread([box = mailbox, host = endpoint.host, proceed] {
      box->post([proceed, digits = resolve_host(host, HostLookup::names_too)] { proceed(digits); });
    }).detach();
  }

  const KeyPair identity_;
  const std::chrono::milliseconds patience_;
  SocketContext context_;
  Ticker ticker_;
  std::map<Place, std::shared_ptr<Connection>> connections_;
  std::map<CallId, std::weak_ptr<Connection>> callees_;
};

Caller::Caller(const KeyPair& identity, std::chrono::milliseconds patience)
    : loop_(std::make_shared<Loop>(identity, patience)) {
  loop_->thread = std::thread([loop = loop_] { loop->run(); });
}

Caller::~Caller() {
  loop_->stopping = true;
  loop_->mailbox->post([] {});
  // A callback may have held the last reference to whatever owns this.
  if (loop_->thread.get_id() == std::this_thread::get_id()) {
    loop_->thread.detach();
  } else {
    loop_->thread.join();
  }
}

Caller::CallId Caller::start(const NodeAddress& node, RequestKind kind, Message request,
                             OnReply on_reply, OnPart on_part) {
  const CallId id = ++loop_->last_call;
  if (!on_reply) on_reply = [](const Reply&) {};
  Connection::Call call{
      {PacketType::request, id, static_cast<std::uint16_t>(kind), std::move(request)},
      std::move(on_reply),
      std::move(on_part)};
  loop_->mailbox->post([loop = loop_.get(), node, call = std::move(call)]() mutable {
    if (!loop->stopping) loop->start(node, std::move(call));
  });
  return id;
}

void Caller::cancel(CallId call) {
  loop_->mailbox->post([loop = loop_.get(), call] { loop->cancel(call); });
}

Reply Caller::ask(const NodeAddress& node, RequestKind kind, Message request) {
  const auto promise = std::make_shared<std::promise<Reply>>();
  std::future<Reply> future = promise->get_future();
  start(node, kind, std::move(request),
        [promise](Reply reply) { promise->set_value(std::move(reply)); });
  return future.get();
}

}  // namespace codims
