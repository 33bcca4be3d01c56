#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <codims/wire.hpp>
#include <thread>

#include "engine/grid/private_files.hpp"
#include "engine/transport/guest_limits.hpp"
#include "engine/transport/link.hpp"
#include "engine/transport/listener.hpp"
#include "tests/transport/test_server.hpp"

namespace codims::testing {
namespace {

std::string raw_frame(PacketType type, std::uint16_t kind = 0, std::uint64_t call = 0,
                      std::uint32_t head = 0, std::uint32_t body = 0) {
  WireWriter out;
  out.field(type);
  out.field(kind);
  out.field(call);
  out.field(head);
  out.field(body);
  return out.take();
}

std::string raw_hello(std::uint16_t version = protocol_version) {
  return raw_frame(PacketType::hello, version, 4000);
}

// A client that has a key but writes its own frames.
struct RawClient {
  RawClient(const NodeAddress& node, bool encrypted = true) {
    const KeyPair key = KeyPair::generate();
    if (encrypted) {
      socket.set(ZMQ_CURVE_SERVERKEY, node.key.bytes);
      socket.set(ZMQ_CURVE_PUBLICKEY, key.public_key.bytes);
      socket.set(ZMQ_CURVE_SECRETKEY, key.secret);
    }
    socket.set(ZMQ_SNDHWM, 0);
    socket.set(ZMQ_RECONNECT_IVL, -1);
    socket.connect("tcp://" + node.address);
  }

  std::string goodbye() {
    Frame frame;
    REQUIRE(eventually([&] {
      while (socket.receive(frame)) {
        if (frame.bytes().starts_with(static_cast<char>(PacketType::goodbye))) return true;
      }
      return false;
    }));
    return std::string(frame.bytes().substr(raw_hello().size()));
  }

  bool is_disconnected() {
    return eventually([&] { return events.next().has_value(); });
  }

  SocketContext context;
  Socket socket{context, ZMQ_DEALER};
  SocketEvents events{context, socket, ZMQ_EVENT_DISCONNECTED};
};

sockaddr* as_address(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

sockaddr_in loopback(std::uint16_t port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

// Carries one connection to a port, until it has carried that many bytes. Then it goes quiet.
class StallingProxy {
 public:
  StallingProxy(std::uint16_t target, std::size_t bytes) {
    sockaddr_in own = loopback(0);
    socklen_t size = sizeof own;
    REQUIRE(bind(port_.number(), as_address(own), size) == 0);
    listen(port_.number(), 1);
    getsockname(port_.number(), as_address(own), &size);
    address = fmt::format("127.0.0.1:{}", ntohs(own.sin_port));
    thread_ = std::thread([this, target, bytes] { carry(target, bytes); });
  }
  ~StallingProxy() {
    shutdown(port_.number(), SHUT_RDWR);
    thread_.join();
  }

  std::string address;

 private:
  void carry(std::uint16_t target, std::size_t bytes) {
    client_ = FileHandle(accept(port_.number(), nullptr, nullptr));
    sockaddr_in there = loopback(target);
    if (client_.number() < 0 || connect(server_.number(), as_address(there), sizeof there)) return;
    std::array<pollfd, 2> ends{{{client_.number(), POLLIN, 0}, {server_.number(), POLLIN, 0}}};
    std::vector<char> buffer(1 << 16);
    while (bytes > 0 && poll(ends.data(), ends.size(), -1) > 0) {
      const std::size_t from = ends[1].revents != 0 ? 1 : 0;
      const ssize_t count = read(ends[from].fd, buffer.data(), buffer.size());
      if (count <= 0 || send(ends[1 - from].fd, buffer.data(), count, MSG_NOSIGNAL) < 0) return;
      bytes -= std::min<std::size_t>(bytes, count);
    }
  }

  FileHandle port_{socket(AF_INET, SOCK_STREAM, 0)};
  FileHandle server_{socket(AF_INET, SOCK_STREAM, 0)};
  FileHandle client_;
  std::thread thread_;
};

}  // namespace

TEST_CASE("a client that breaks the protocol is told why and cut off, and the node lives on") {
  TestServer node;
  const auto request = [](std::uint64_t call, std::uint32_t head = 0, std::uint32_t body = 0) {
    return raw_frame(PacketType::request, static_cast<std::uint16_t>(hold), call, head, body);
  };
  std::vector<std::string> greedy{raw_hello()};
  for (std::size_t i = 0; i <= request_credit / request_cost({}); ++i) greedy.push_back(request(i));
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{raw_hello(7)}, "version 7"},
      {{request(1)}, "given up"},
      {{""}, "given up"},
      {{raw_hello(), ""}, "no header"},
      {{raw_hello(), raw_hello()}, "wrong type"},
      {{raw_hello(), raw_frame(PacketType{200})}, "wrong type"},
      {{raw_hello(), request(1, 0, most_body_bytes + 1)}, "too large"},
      {{raw_hello(), request(1, UINT32_MAX)}, "too large"},
      {{raw_hello(), request(1, 5)}, "wrong length"},
      {{raw_hello(), request(1) + "extra"}, "wrong length"},
      {{raw_hello(), raw_frame(PacketType::more)}, "belong to no message"},
      {{raw_hello(), request(1, 0, 5), raw_frame(PacketType::more)}, "belong to no message"},
      {{raw_hello(), request(1, 0, 5), request(2, 0, 5)}, "inside another"},
      {{raw_hello(), request(1), request(1)}, "one number"},
      {greedy, "without credit"}};
  for (const auto& [frames, reason] : cases) {
    RawClient client(node.address);
    for (const std::string& frame : frames) client.socket.send(frame);
    const std::string said = client.goodbye();
    CAPTURE(said);
    CHECK(said.find(reason) != std::string::npos);
  }
  CHECK(node.serves());
}

TEST_CASE("what ZeroMQ allows beyond the protocol is refused") {
  TestServer node;
  SUBCASE("no encryption") {
    RawClient client(node.address, false);
    client.socket.send(raw_hello());
    CHECK(client.is_disconnected());
  }
  SUBCASE("an oversized frame") {
    RawClient client(node.address);
    client.socket.send(std::string(most_frame_bytes + 1, 'x'));
    CHECK(client.is_disconnected());
  }
  SUBCASE("several frames") {
    RawClient client(node.address);
    client.socket.send(raw_hello());
    client.socket.send("first", {}, true);
    client.socket.send(raw_frame(PacketType::heartbeat));
    CHECK(client.goodbye() == "the protocol was broken by a message of several frames");
  }
  SUBCASE("a message that never ends") {
    const StallingProxy proxy(node.server->port(), 36 << 20);
    RawClient client({node.key.public_key, proxy.address});
    const std::string frame(200 << 10, 'x');
    for (int i = 0; i < 200; ++i) client.socket.send(frame, {}, true);
    client.socket.send(frame);
    CHECK(node.log.await().ends_with("an endless message"));
  }
  CHECK(node.serves());
}

TEST_CASE("a client gives up a node whose message never ends") {
  const KeyPair key = KeyPair::generate();
  Listener node(key, {"127.0.0.1"}, [](int) {});
  const StallingProxy proxy(node.port(), 36 << 20);
  Collected<Reply> replies;
  Caller caller(KeyPair::generate(), ample_patience);
  caller.start({key.public_key, proxy.address}, echo, {},
               [&](const Reply& reply) { replies.add(reply); });
  Listener::Arrival hello;
  REQUIRE(eventually([&] {
    node.wait(-1, {});
    return node.receive(hello);
  }));
  const std::string frame(200 << 10, 'x');
  node.socket().send(hello.route.bytes(), {}, true);
  for (int i = 0; i < 200; ++i) node.socket().send(frame, {}, true);
  node.socket().send(frame);
  CHECK(cause_of(replies.await()) == "it sent an endless message");
}

TEST_CASE("a peer that falls silent counts as dead, on both sides") {
  constexpr std::chrono::milliseconds brief{300};
  TestServer node(brief);
  RawClient client(node.address);
  client.socket.send(raw_hello());
  CHECK(client.goodbye() == "the client fell silent");

  const StallingProxy proxy(node.server->port(), 0);
  const Reply reply = Caller(node.member, brief).ask({node.key.public_key, proxy.address}, echo);
  CHECK(reply.outcome == Reply::Outcome::unreachable);
  CHECK(cause_of(reply) == "there was no answer for 0.3 seconds");
}

TEST_CASE("heartbeats keep a call alive for longer than the patience" *
          doctest::test_suite("slow")) {
  TestServer node(usual_patience);
  Collected<Reply> replies;
  Caller caller(node.member);
  caller.start(node.address, hold, {}, [&](const Reply& reply) { replies.add(reply); });
  const std::shared_ptr<ServedCall> call = node.held.await();
  std::this_thread::sleep_for(usual_patience * 3 / 2);
  call->answer({});
  CHECK(cause_of(replies.await()) == "");
}

TEST_CASE("a client that does not read its replies is served no further, and others are") {
  constexpr RequestKind large{104};
  std::atomic<int> served = 0;
  const Bytes body = Bytes::from(std::string(4 << 20, 'x'));
  TestServer node(ample_patience, [&](Server& server) {
    server.serve(large, Audience::anyone, [&](const auto& call) {
      ++served;
      call->answer({.message = {{}, body}});
    });
  });
  RawClient client(node.address);
  client.socket.set(ZMQ_RCVHWM, 1);
  client.socket.send(raw_hello());
  for (int i = 0; i < 1000; ++i) {
    client.socket.send(raw_frame(PacketType::request, static_cast<std::uint16_t>(large), i));
  }
  REQUIRE(eventually([&] { return served > 1; }));
  for (int i = 0; i < 20; ++i) CHECK(node.serves());
  CHECK(served < 100);
}

TEST_CASE("when guests together hold too much, those that hold the most are cut off") {
  TestServer node;
  Collected<Reply> replies;
  Caller modest(KeyPair::generate(), ample_patience);
  modest.start(node.address, hold, {}, [&](const Reply& reply) { replies.add(reply); });
  const std::shared_ptr<ServedCall> call = node.held.await();
  std::deque<RawClient> greedy;
  for (int i = 0; i < 65; ++i) {
    Socket& socket = greedy.emplace_back(node.address).socket;
    socket.send(raw_hello());
    socket.send(raw_frame(PacketType::request, 0, 1, 0, most_body_bytes));
  }
  CHECK(node.log.await().ends_with("the node is too busy with guests"));
  call->answer({});
  CHECK(cause_of(replies.await()) == "");
}

TEST_CASE("guests past the rate are refused under any key, and members are not") {
  // Nothing comes back, so the test does not depend on how long it takes.
  constexpr int plain_requests = 5;
  const TestServer node(ample_patience, {}, {0, 2 * GuestLimits::heavy + plain_requests});
  const std::string refusal =
      "guests at your address have passed the node's limit of 0 requests a second";
  Caller guest(KeyPair::generate(), ample_patience);
  CHECK(guest.ask(node.address, RequestKind::job_open).outcome == Reply::Outcome::failed);
  for (int i = 0; i < plain_requests; ++i) CHECK(cause_of(guest.ask(node.address, echo)) == "");
  CHECK(cause_of(guest.ask(node.address, echo)) == refusal);
  CHECK(cause_of(Caller(KeyPair::generate(), ample_patience).ask(node.address, echo)) == refusal);
  CHECK(node.serves());
}

TEST_CASE("each machine has an allowance of its own, and guests cannot fill the log") {
  GuestLimits limits({0, GuestLimits::heavy});
  CHECK(limits.admit_connection("one"));
  limits.forget_rested_machines();
  CHECK(!limits.admit_connection("one"));
  CHECK(limits.admit_connection("another"));
  int lines = 0;
  for (int i = 0; i < 10'000; ++i) lines += limits.may_log() ? 1 : 0;
  CHECK(lines >= 1000);
  CHECK(lines < 2000);
}

}  // namespace codims::testing
