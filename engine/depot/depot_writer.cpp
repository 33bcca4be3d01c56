#include "engine/depot/depot_writer.hpp"

#include <fmt/core.h>

#include "engine/depot/byte_budget.hpp"
#include "engine/depot/depot_requests.hpp"
#include "engine/transport/mailbox.hpp"

namespace codims {
namespace {

constexpr std::size_t most_bytes_on_their_way = 64 << 20;

// A copy whose bytes pass through this process, since a node cannot reach a folder.
struct Relay {
  DepotRoutes& routes;
  BlockFetcher& fetcher;
  NodeAddress depot;
  DepotRequest request;
  StoredBlock block;
  Cancellation cancellation;
  Caller::OnReply done;

  void begin(ByteBudget::Lease lease) const {
    DepotRequest question = request;
    question.depth = request.keep == Keep::cache ? CheckDepth::readable : CheckDepth::content;
    question.blocks = {block.hash};
    routes.start(depot, RequestKind::block_check, question.message(), cancellation,
                 [relay = *this, lease = std::move(lease)](const Reply& reply) {
                   const bool held = reply.message.head.starts_with(char(BlockState::good));
                   held || reply.error ? relay.done(reply) : relay.fetch(lease);
                 });
  }

  void fetch(const ByteBudget::Lease& lease) const {
    fetcher.fetch(request.set, block, cancellation, [relay = *this, lease](const Fetched& fetched) {
      fetched.error ? relay.done(Reply::failure(*fetched.error)) : relay.put(fetched.bytes, lease);
    });
  }

  void put(const Bytes& bytes, const ByteBudget::Lease& lease) const {
    routes.start(depot, RequestKind::block_put, request.message(bytes), cancellation,
                 [finish = done, lease](const Reply& reply) { finish(reply); });
  }
};

class DepotWriter final : public BlockWriter {
 public:
  DepotWriter(DepotRoutes& routes, BlockFetcher& fetcher, const DataSetAccess& set, Keep keep,
              std::function<void()> attend)
      : routes_(routes), fetcher_(fetcher), set_(set), keep_(keep), attend_(std::move(attend)) {}

  ~DepotWriter() override {
    mailbox_->close();
    for (const auto& [id, write] : unfinished_) write.cancellation.cancel();
  }

  void put(const NodeAddress& depot, const BlockHash& hash, Bytes bytes, Done done) override {
    const std::size_t cost = block_cost(bytes.size());
    wait_until([&] { return on_their_way_ + cost <= most_bytes_on_their_way; });
    const DepotRequest request{set_, hash, bytes.size(), keep_};
    const Write& write = add(depot, cost, std::move(done));
    routes_.start(depot, RequestKind::block_put, request.message(std::move(bytes)),
                  write.cancellation, write.on_reply);
  }

  void copy(const NodeAddress& depot, StoredBlock block, Done done) override {
    wait_until([] { return true; });
    DepotRequest request{set_, block.hash, block.size, keep_};
    const Write& write = add(depot, 0, std::move(done));
    for (NodeAddress& replica : block.replicas) replica = routes_.locate(replica);
    std::erase_if(block.replicas,
                  [&](const NodeAddress& source) { return source.key == depot.key; });
    const bool needs_relay = routes_.locate(depot).is_folder() ||
                             std::any_of(block.replicas.begin(), block.replicas.end(),
                                         std::mem_fn(&NodeAddress::is_folder));
    if (!needs_relay) {
      request.replicas = std::move(block.replicas);
      return routes_.start(depot, RequestKind::block_copy, request.message(), write.cancellation,
                           write.on_reply);
    }
    const Relay relay{routes_,          fetcher_,           depot,         request,
                      std::move(block), write.cancellation, write.on_reply};
    relays_->when_free(request.size, [relay](const ByteBudget::Lease& lease) {
      if (!relay.cancellation.cancelled()) relay.begin(lease);
    });
  }

  void finish() override {
    wait_until([this] { return unfinished_.empty(); });
    if (attend_) attend_();
  }

 private:
  struct Write {
    NodeAddress depot;
    std::size_t cost = 0;
    Done done;
    Caller::OnReply on_reply;
    Cancellation cancellation = {};
  };

  const Write& add(const NodeAddress& depot, std::size_t cost, Done done) {
    const std::uint64_t id = ++last_write_;
    const auto on_reply = [this, id, box = mailbox_](Reply reply) {
      box->post([this, id, reply = std::move(reply)] { conclude(id, reply); });
    };
    on_their_way_ += cost;
    return unfinished_.emplace(id, Write{depot, cost, std::move(done), on_reply}).first->second;
  }

  void conclude(std::uint64_t id, const Reply& reply) {
    const Write write = std::move(unfinished_.extract(id).mapped());
    on_their_way_ -= write.cost;
    if (write.done) write.done(depot_fault(routes_, write.depot, reply));
  }

  // A callback that puts does not wait, or each could run the next inside itself without end.
  void wait_until(const std::function<bool()>& done) {
    if (waiting_) return;
    waiting_ = true;
    const std::shared_ptr<bool> reset(&waiting_, [](bool* flag) { *flag = false; });
    mailbox_->deliver_until(done, attend_);
  }

  DepotRoutes& routes_;
  BlockFetcher& fetcher_;
  const DataSetAccess set_;
  const Keep keep_;
  const std::function<void()> attend_;
  const std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  const std::shared_ptr<ByteBudget> relays_ = std::make_shared<ByteBudget>(routes_.workers());
  std::map<std::uint64_t, Write> unfinished_;
  std::uint64_t last_write_ = 0;
  std::size_t on_their_way_ = 0;
  bool waiting_ = false;
};

}  // namespace

std::unique_ptr<BlockWriter> depot_writer(DepotRoutes& routes, BlockFetcher& fetcher,
                                          const DataSetAccess& set, Keep keep,
                                          std::function<void()> attend) {
  return std::make_unique<DepotWriter>(routes, fetcher, set, keep, std::move(attend));
}

std::optional<DepotFault> depot_fault(const DepotRoutes& routes, const NodeAddress& depot,
                                      const Reply& reply) {
  if (!reply.error) return std::nullopt;
  const bool unreachable = reply.outcome != Reply::Outcome::failed;
  const std::string cause =
      fmt::format("{} {}: {}", routes.describe(depot),
                  unreachable ? "cannot be reached" : "refused", reply.error->what());
  const ErrorKind kind =
      reply.error->kind() == ErrorKind::data ? ErrorKind::data : ErrorKind::resource;
  return DepotFault{Error(kind, cause, reply.error->hint()), unreachable};
}

}  // namespace codims
