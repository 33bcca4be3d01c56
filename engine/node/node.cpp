#include "engine/node/node.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <codims/memory.hpp>
#include <codims/text.hpp>
#include <codims/wire.hpp>
#include <filesystem>

#include "engine/depot/depot_requests.hpp"
#include "engine/node/members.hpp"
#include "engine/node/node_blocks.hpp"
#include "engine/node/node_log.hpp"
#include "engine/node/node_requests.hpp"
#include "engine/transport/endpoint.hpp"
#include "engine/transport/mailbox.hpp"

namespace codims {
namespace {

using CallPtr = std::shared_ptr<ServedCall>;

std::string machine_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Endpoint listen_endpoint(const NodeOptions& options) {
  if (const std::optional<Endpoint> endpoint = Endpoint::parse(options.listen)) return *endpoint;
  throw Error(ErrorKind::usage,
              fmt::format("--listen takes HOST or HOST:PORT, not \"{}\"", options.listen));
}

std::string advertised_host(const NodeOptions& options, const std::string& listened) {
  if (options.advertise.empty()) {
    return listened == "0.0.0.0" || listened == "[::]" ? machine_name() : listened;
  }
  if (Endpoint::parse(options.advertise).value_or(Endpoint{}).host == options.advertise) {
    return options.advertise;
  }
  throw Error(ErrorKind::usage, fmt::format("--advertise takes a host without a port, not \"{}\"",
                                            options.advertise));
}

DepotFolder node_folder(const NodeOptions& options) {
  if (options.folder.empty()) throw Error(ErrorKind::usage, "the node's folder has no name");
  return DepotFolder::create(std::filesystem::absolute(options.folder));
}

FileHandle lock_folder(const std::string& folder) {
  const std::string path = folder + "/lock";
  FileHandle lock = FileHandle::open(path, O_RDWR | O_CREAT);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw_file_error("lock", path);
  throw Error(ErrorKind::resource, fmt::format("another node is running in \"{}\"", folder),
              "give each node a folder of its own with --dir");
}

}  // namespace

// The server comes last, so it stops before anything that its handlers use.
struct Node::Parts {
  explicit Parts(const NodeOptions& given)
      : options(given),
        endpoint(listen_endpoint(given)),
        host(advertised_host(given, endpoint.host)),
        folder(node_folder(given)),
        lock(lock_folder(folder.path())),
        log(folder.path(), given.log_to_standard_error),
        members(folder.path()),
        depot(folder, {given.quota, given.cache_quota}),
        blocks(depot, given.patience, [this](const std::string& line) { log.write(line); }) {}

  std::string address_path() const { return folder.path() + "/address"; }

  // Keeping its port keeps the addresses in exNodes good.
  void listen() {
    const BlockFile earlier = read_block_file(address_path());
    const std::string_view line = trim(earlier.bytes.view);
    const std::optional<Endpoint> last = Endpoint::parse(line.substr(line.find(' ') + 1));
    if (endpoint.port == 0 && last) {
      try {
        return listen_on(last->port);
      } catch (const Error& error) {
        log.write(error.what());
      }
    }
    listen_on(endpoint.port);
  }

  void listen_on(std::uint16_t port) {
    server = std::make_unique<Server>(
        ServerOptions{folder.identity(), endpoint.host, port,
                      [this](const PublicKey& key) { return members.contains(key); },
                      [this](const std::string& line) { log.write(line); }, options.patience});
    address = {folder.identity().public_key, Endpoint{host, server->port()}.text()};
  }

  void add_members(std::span<const PublicKey> keys, const std::string& sponsor) {
    for (const PublicKey& key : members.add(keys)) {
      log.write(fmt::format("{} added the member {}", sponsor, key.hex()));
    }
  }

  NodeStatus status() {
    const DepotUsage usage = depot.usage();
    return {options.name.empty() ? machine_name() : options.name,
            machine_name(),
            CODIMS_VERSION,
            getpid(),
            usage.stored_bytes,
            usage.cached_bytes,
            options.quota,
            usage.free_bytes};
  }

  void request_stop() {
    stop_requested = true;
    stop_bell.ring();
  }

  void serve_node_requests() {
    server->serve(RequestKind::node_status, Audience::members,
                  [this](const CallPtr& call) { call->answer({.message = {status().encode()}}); });
    server->serve(RequestKind::node_stop, Audience::members, [this](const CallPtr& call) {
      log.write(call->peer().key.hex() + " asked the node to stop");
      call->answer({});
      request_stop();
    });
    server->serve(RequestKind::node_add_members, Audience::members, [this](const CallPtr& call) {
      WireReader body(call->request().body.view);
      std::vector<PublicKey> keys(call->request().body.size() / sizeof(PublicKey));
      for (PublicKey& key : keys) {
        for (std::uint8_t& byte : key.bytes) body.field(byte);
      }
      body.expect_end();
      add_members(keys, call->peer().key.hex());
      call->answer({});
    });
  }

  void serve_depot_requests() {
    const auto serve = [this](RequestKind kind, Audience audience) {
      server->serve(kind, audience, [this, kind](const CallPtr& call) {
        serve_depot_request(
            depot, call->peer().key, kind, call->request(),
            [this, kind, call](Reply reply) { conclude(*call, kind, std::move(reply)); });
      });
    };
    serve(RequestKind::block_get, Audience::anyone);
    serve(RequestKind::block_check, Audience::anyone);
    serve(RequestKind::block_put, Audience::members);
    serve(RequestKind::data_set_remove, Audience::members);
    server->serve(RequestKind::block_copy, Audience::members, [this](const CallPtr& call) {
      const DepotRequest request = DepotRequest::decode(call->request().head);
      request.require_owner(call->peer().key);
      const Cancellation cancellation;
      call->on_cancel([cancellation] { cancellation.cancel(); });
      blocks.vouch_for(request.replicas);
      blocks.copy(request.set, {request.hash, request.size, request.replicas}, request.keep,
                  cancellation, [this, call](const std::optional<Error>& error) {
                    conclude(*call, RequestKind::block_copy,
                             error ? Reply::failure(*error) : Reply{});
                  });
    });
  }

  void conclude(ServedCall& call, RequestKind kind, Reply reply) {
    if (reply.error) {
      log.write(fmt::format("did not store a block for {}: {}", call.peer().key.hex(),
                            reply.error->what()));
    } else if (kind == RequestKind::data_set_remove) {
      log.write(fmt::format("{} removed the data set {}", call.peer().key.hex(),
                            data_set_name(DepotRequest::decode(call.request().head).set)));
    }
    call.answer(std::move(reply));
  }

  const NodeOptions options;
  const Endpoint endpoint;
  const std::string host;
  const DepotFolder folder;
  const FileHandle lock;
  NodeLog log;
  Members members;
  Depot depot;
  NodeBlocks blocks;
  NodeAddress address;
  Bell stop_bell;
  std::atomic<bool> stop_requested = false;
  std::unique_ptr<Server> server;
};

Node::Node(const NodeOptions& options) : parts_(std::make_unique<Parts>(options)) {
  parts_->listen();
  parts_->add_members(options.members, "the node's owner");
  parts_->serve_node_requests();
  parts_->serve_depot_requests();
}

Node::~Node() { stop_serving(); }

Server& Node::server() { return *parts_->server; }

Depot& Node::depot() { return parts_->depot; }

NodeBlocks& Node::blocks() { return parts_->blocks; }

Members& Node::members() { return parts_->members; }

void Node::start() {
  const NodeAddress& own = parts_->address;
  const std::string line = fmt::format("{} {}\n", own.key.hex(), own.address);
  // A node on a full disk can still start as long as its address is the same.
  if (read_block_file(parts_->address_path()).bytes.view != line) {
    save_private_file(parts_->address_path(), line, IfPresent::replace);
  }
  log(fmt::format("codims {} serves {} at {} as process {}", CODIMS_VERSION,
                  format_bytes(parts_->depot.usage().stored_bytes), own.address, getpid()));
  parts_->server->start();
}

void Node::stop_serving() {
  if (!parts_->server) return;
  parts_->server.reset();
  log("stopped");
}

void Node::log(std::string_view line) { parts_->log.write(line); }

NodeAddress Node::address() const { return parts_->address; }

void Node::request_stop() { parts_->request_stop(); }

void Node::wait() {
  while (!parts_->stop_requested) parts_->stop_bell.wait(std::chrono::milliseconds(-1));
}

}  // namespace codims
