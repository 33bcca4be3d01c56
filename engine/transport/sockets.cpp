#include "engine/transport/sockets.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <codims/error.hpp>
#include <cstring>

#include "engine/transport/endpoint.hpp"

namespace codims {
namespace {

constexpr int most_sockets = 16384;
constexpr int most_queued_frames = 32;

void require_zmq(bool succeeded, std::string_view action = "use the network") {
  if (succeeded) return;
  throw Error(ErrorKind::resource, fmt::format("cannot {}: {}", action, zmq().strerror(errno)));
}

// Even a call that does not wait fails if a signal arrives during it.
template <class Action>
bool despite_signals(Action action) {
  while (action() < 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace

SocketContext::SocketContext() {
  // A connection takes four descriptors, and the usual soft limit is 1,024.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  void* context = zmq().ctx_new();
  require_zmq(context != nullptr);
  handle_ = {context, [](void* ended) { despite_signals([&] { return zmq().ctx_term(ended); }); }};
  zmq().ctx_set(context, ZMQ_MAX_SOCKETS, most_sockets);
}

std::string_view Frame::property(const char* name) const {
  const char* value = zmq().msg_gets(&message_, name);
  return value == nullptr ? "" : value;
}

Socket::Socket(const SocketContext& context, int type)
    : handle_(zmq().socket(context.handle(), type), zmq().close) {
  require_zmq(handle_ != nullptr);
  set(ZMQ_LINGER, 0);
}

Socket Socket::for_network(const SocketContext& context, int type) {
  Socket socket(context, type);
  socket.set(ZMQ_SNDHWM, most_queued_frames);
  socket.set(ZMQ_RCVHWM, most_queued_frames);
  const std::int64_t limit = most_frame_bytes;
  require_zmq(zmq().setsockopt(socket.handle(), ZMQ_MAXMSGSIZE, &limit, sizeof limit) == 0);
  return socket;
}

void Socket::set(int option, int value) {
  require_zmq(zmq().setsockopt(handle(), option, &value, sizeof value) == 0);
}

void Socket::set(int option, std::span<const std::uint8_t> value) {
  require_zmq(zmq().setsockopt(handle(), option, value.data(), value.size()) == 0);
}

void Socket::set(int option, std::string_view value) {
  require_zmq(zmq().setsockopt(handle(), option, value.data(), value.size()) == 0);
}

std::uint16_t Socket::bind(const std::string& address) {
  const auto place = [](const std::string& text) { return text.substr(text.find("//") + 2); };
  const std::string action = "listen on " + place(address);
  set(ZMQ_IPV6, address.find('[') == std::string::npos ? 0 : 1);
  require_zmq(despite_signals([&] { return zmq().bind(handle(), address.c_str()); }), action);
  std::array<char, 256> bound{};
  std::size_t size = bound.size();
  require_zmq(zmq().getsockopt(handle(), ZMQ_LAST_ENDPOINT, bound.data(), &size) == 0);
  return Endpoint::parse(place(bound.data())).value_or(Endpoint{}).port;
}

void Socket::connect(const std::string& address) {
  set(ZMQ_IPV6, address.find('[') == std::string::npos ? 0 : 1);
  require_zmq(despite_signals([&] { return zmq().connect(handle(), address.c_str()); }), "connect");
}

Sent Socket::send(std::string_view first, std::string_view second, bool more) {
  Frame frame;
  require_zmq(zmq().msg_init_size(&frame.message_, first.size() + second.size()) == 0);
  char* const start = static_cast<char*>(zmq().msg_data(&frame.message_));
  std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), start));
  const int flags = ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0);
  if (despite_signals([&] { return zmq().msg_send(&frame.message_, handle(), flags); })) {
    return Sent::yes;
  }
  return errno == EAGAIN ? Sent::no_room : Sent::no_peer;
}

bool Socket::receive(Frame& frame) {
  return despite_signals([&] { return zmq().msg_recv(&frame.message_, handle(), ZMQ_DONTWAIT); });
}

SocketEvents::SocketEvents(const SocketContext& context, Socket& watched, int kinds)
    : watched_(watched), events_(context, ZMQ_PAIR) {
  static std::atomic<std::uint64_t> made{0};
  const std::string address = fmt::format("inproc://events-{}", made++);
  // ZeroMQ stops all traffic while an event has no room.
  events_.set(ZMQ_RCVHWM, 0);
  require_zmq(zmq().socket_monitor(watched.handle(), address.c_str(), kinds) == 0);
  events_.connect(address);
}

SocketEvents::~SocketEvents() { zmq().socket_monitor(watched_.handle(), nullptr, 0); }

std::optional<SocketEvents::Event> SocketEvents::next() {
  Frame frame;
  if (!events_.receive(frame)) return std::nullopt;
  std::uint16_t kind = 0;
  std::int32_t value = 0;
  std::memcpy(&kind, frame.bytes().data(), sizeof kind);
  std::memcpy(&value, frame.bytes().data() + sizeof kind, sizeof value);
  events_.receive(frame);  // the address
  return Event{kind, value};
}

void await(std::span<zmq_pollitem_t> items, std::chrono::milliseconds longest) {
  zmq().poll(items.data(), static_cast<int>(items.size()), longest.count());
}

std::optional<std::string> resolve_host(std::string host, HostLookup lookup) {
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  wanted.ai_flags = lookup == HostLookup::digits_only ? AI_NUMERICHOST : 0;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &wanted, &found) != 0) return std::nullopt;
  const std::shared_ptr<addrinfo> all(found, freeaddrinfo);
  while (found->ai_family != AF_INET && found->ai_next != nullptr) found = found->ai_next;
  std::array<char, NI_MAXHOST> digits{};
  getnameinfo(found->ai_addr, found->ai_addrlen, digits.data(), digits.size(), nullptr, 0,
              NI_NUMERICHOST);
  return found->ai_family == AF_INET ? digits.data() : fmt::format("[{}]", digits.data());
}

}  // namespace codims
