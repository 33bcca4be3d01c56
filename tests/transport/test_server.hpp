#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "engine/transport/caller.hpp"
#include "engine/transport/server.hpp"
#include "tests/support/process.hpp"

namespace codims::testing {

// No test waits this out, so a loaded machine never makes a live peer look dead.
inline constexpr std::chrono::milliseconds ample_patience{120'000};

inline constexpr RequestKind echo{100};
inline constexpr RequestKind hold{101};  // keeps the call for the test

// What other threads add to.
template <class T>
class Collected {
 public:
  void add(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
  }

  std::vector<T> all() const {
    const std::lock_guard lock(mutex_);
    return items_;
  }

  std::vector<T> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(items_, {});
  }

  T await(std::size_t index = 0) const {
    REQUIRE(eventually([&] { return all().size() > index; }));
    return all()[index];
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> items_;
};

struct TestServer {
  explicit TestServer(std::chrono::milliseconds patience = ample_patience,
                      const std::function<void(Server&)>& extend = {},
                      Rate guest_rate = ServerOptions{}.guest_rate) {
    server = std::make_unique<Server>(
        ServerOptions{.identity = key,
                      .is_member = [this](const PublicKey& k) { return k == member.public_key; },
                      .log = [this](const std::string& line) { log.add(line); },
                      .patience = patience,
                      .guest_rate = guest_rate});
    server->serve(echo, Audience::anyone,
                  [](const auto& call) { call->answer({.message = call->request()}); });
    for (const RequestKind kind : {hold, RequestKind::job_task}) {
      server->serve(kind, Audience::anyone, [this](const auto& call) { held.add(call); });
    }
    if (extend) extend(*server);
    server->start();
    address = {key.public_key, fmt::format("127.0.0.1:{}", server->port())};
  }

  bool serves() const {
    return Caller(member, ample_patience).ask(address, echo, {"hi"}).message.head == "hi";
  }

  KeyPair key = KeyPair::generate();
  KeyPair member = KeyPair::generate();
  Collected<std::string> log;
  Collected<std::shared_ptr<ServedCall>> held;
  NodeAddress address;
  std::unique_ptr<Server> server;
};

inline std::string cause_of(const Reply& reply) { return reply.error ? reply.error->what() : ""; }

}  // namespace codims::testing
