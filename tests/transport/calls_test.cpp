#include <random>
#include <thread>

#include "engine/transport/packet.hpp"
#include "tests/transport/test_server.hpp"

namespace codims::testing {

TEST_CASE("messages of any size arrive whole while they overtake each other") {
  TestServer node;
  Caller caller(node.member, ample_patience);
  std::mt19937 random(3);
  std::string pattern(251, ' ');
  for (char& letter : pattern) letter = static_cast<char>(random());
  std::string text;
  while (text.size() < most_body_bytes + 1000) text += pattern;
  const Bytes source = Bytes::from(text);

  Collected<bool> intact;
  constexpr std::size_t calls = 200;
  for (std::size_t i = 0; i < calls; ++i) {
    const std::size_t head = i == 0 ? most_head_bytes : random() % 100;
    const std::size_t body = i == 0 ? most_body_bytes : random() % (std::size_t{2} << i % 20);
    const Message sent{text.substr(i, head), {source.owner, source.view.substr(i, body)}};
    caller.start(node.address, echo, sent, [&intact, sent](const Reply& reply) {
      intact.add(reply.message.head == sent.head && reply.message.body.view == sent.body.view);
    });
  }
  intact.await(calls - 1);
  CHECK(intact.all() == std::vector(calls, true));

  CHECK(cause_of(caller.ask(node.address, echo, {{}, source})) ==
        "a message's body is larger than the limit of 16 MiB");
  CHECK(caller.ask(node.address, echo, {text}).outcome == Reply::Outcome::failed);
}

TEST_CASE("a handler knows who calls, and what it throws or drops fails the call") {
  constexpr RequestKind throws{102};
  constexpr RequestKind drops{103};
  TestServer node(ample_patience, [](Server& server) {
    server.serve(throws, Audience::members, [](const auto& call) {
      throw Error(ErrorKind::query, "by " + call->peer().key.hex(), "a\x1b[2Jhint", {3, 5});
    });
    server.serve(drops, Audience::anyone, [](const auto&) {});
  });
  Caller member(node.member, ample_patience);
  const Error error = member.ask(node.address, throws).error.value();
  CHECK(error.what() == "by " + node.member.public_key.hex());
  CHECK(error.kind() == ErrorKind::query);
  CHECK(error.hint() == "a [2Jhint");
  CHECK((error.range().begin == 3 && error.range().end == 5));

  Caller guest(KeyPair::generate(), ample_patience);
  CHECK(cause_of(guest.ask(node.address, throws)) == "you are not a member of this node");
  CHECK(cause_of(guest.ask(node.address, drops)) == "the request was never answered");
  CHECK(cause_of(guest.ask(node.address, RequestKind{999})) ==
        "requests of kind 999 are not served here");
}

TEST_CASE("a stream waits for its receipts, and keeps its order") {
  TestServer node;
  Collected<Caller::Receipt> receipts;
  Collected<std::string> heads;
  std::atomic<bool> hoards = true;
  Caller caller(node.member, ample_patience);
  caller.start(
      node.address, hold, {}, [&](const Reply& reply) { heads.add(reply.message.head); },
      [&](const Message& part, const Caller::Receipt& receipt) {
        if (hoards) receipts.add(receipt);
        heads.add(part.head);
      });
  const std::shared_ptr<ServedCall> call = node.held.await();
  std::atomic<int> sent = 0;
  std::thread service([&] {
    const Bytes large = Bytes::from(std::string(part_credit / 2, 'x'));
    for (int i = 0; i < 20; ++i) sent += call->send({std::to_string(i), i % 2 ? Bytes{} : large});
    call->answer({.message = {"20"}});
  });
  heads.await(2);
  CHECK(caller.ask(node.address, echo, {"other calls pass"}).message.head == "other calls pass");
  CHECK(sent <= 3);
  hoards = false;
  receipts.take();
  service.join();
  for (std::size_t i = 0; i <= 20; ++i) CHECK(heads.await(i) == std::to_string(i));
}

TEST_CASE("a node holds no more requests than the credit allows, and the rest follow") {
  TestServer node;
  std::atomic<std::size_t> answered = 0;
  Caller caller(node.member, ample_patience);
  const std::size_t fit = request_credit / request_cost({});
  for (std::size_t i = 0; i < fit + 10; ++i) {
    caller.start(node.address, hold, {}, [&](const Reply& reply) { answered += !reply.error; });
  }
  node.held.await(fit - 1);
  CHECK(node.serves());
  const auto first = node.held.take();
  CHECK(first.size() == fit);
  for (const auto& call : first) call->answer({});
  node.held.await(9);
  for (const auto& call : node.held.take()) call->answer({});
  CHECK(eventually([&] { return answered == fit + 10; }));
}

TEST_CASE("open tasks leave room for the supplies that they wait for") {
  TestServer node;
  Caller caller(node.member, ample_patience);
  for (std::size_t i = 0; i <= request_credit / request_cost({}); ++i) {
    caller.start(node.address, RequestKind::job_task, {}, {});
  }
  const Bytes largest = Bytes::from(std::string(most_body_bytes, 'x'));
  node.held.await();
  CHECK(cause_of(caller.ask(node.address, echo, {{}, largest})) == "");
}

TEST_CASE("a service learns of a cancelled call, a caller that is gone, and its server's end") {
  TestServer node;
  Collected<Reply> replies;
  auto caller = std::make_unique<Caller>(node.member, ample_patience);
  const Caller::CallId id =
      caller->start(node.address, hold, {}, [&](const Reply& reply) { replies.add(reply); });
  const std::shared_ptr<ServedCall> call = node.held.await();
  std::atomic<int> notices = 0;
  call->on_cancel([&] { ++notices; });
  std::thread service([&] {
    while (call->send({"part"})) {
    }
  });

  SUBCASE("cancelled") {
    caller->cancel(id);
    service.join();
    call->answer({});
    CHECK_FALSE(caller->ask(node.address, echo).error);
    CHECK(replies.all().empty());
  }
  SUBCASE("gone") {
    caller.reset();
    service.join();
    CHECK(replies.all().empty());
  }
  SUBCASE("ended") {
    node.server.reset();
    service.join();
    CHECK(replies.await().outcome == Reply::Outcome::cut_off);
    CHECK(caller->ask(node.address, echo).outcome == Reply::Outcome::unreachable);
  }
  CHECK(call->cancelled());
  CHECK(eventually([&] { return notices == 1; }));
}

TEST_CASE("cancelling calls at any stage leaves the credit whole") {
  TestServer node;
  Caller caller(node.member, ample_patience);
  const Bytes body = Bytes::from(std::string(1 << 20, 'x'));
  std::mt19937 random(9);
  for (int round = 0; round < 150; ++round) {
    const Caller::CallId id = caller.start(node.address, echo, {{}, body}, {});
    for (auto turns = random() % 3; turns > 0; --turns) caller.ask(node.address, echo);
    caller.cancel(id);
  }
  const std::size_t fit = request_credit / request_cost({});
  for (std::size_t i = 0; i < fit; ++i) caller.start(node.address, hold, {}, {});
  node.held.await(fit - 1);
  CHECK(node.log.all().empty());
}

TEST_CASE("a port that is taken is refused by name") {
  TestServer node;
  const std::string message =
      fmt::format("cannot listen on {}: Address already in use", node.address.address);
  CHECK_THROWS_WITH(Server({.identity = node.key, .port = node.server->port()}), message.c_str());
}

TEST_CASE("a node is found by its host's name") {
  TestServer node;
  const NodeAddress named{node.key.public_key, fmt::format("localhost:{}", node.server->port())};
  CHECK(cause_of(Caller(node.member, ample_patience).ask(named, echo)) == "");
}

}  // namespace codims::testing
