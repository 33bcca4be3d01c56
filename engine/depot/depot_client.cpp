#include "engine/depot/depot_client.hpp"

#include "engine/depot/depot_folder.hpp"
#include "engine/depot/depot_requests.hpp"
#include "engine/depot/depot_writer.hpp"
#include "engine/depot/ordered_stream.hpp"
#include "engine/transport/mailbox.hpp"

namespace codims {
namespace {

struct Enquiry {
  NodeAddress depot;
  Message request;
  Reply reply = {};
};

}  // namespace

struct DepotClient::Parts {
  explicit Parts(DepotClientOptions given)
      : options(std::move(given)),
        routes(options.identity, options.known, options.patience, Folders::open),
        fetcher(routes, [this](const std::string& warning) {
          const std::lock_guard lock(queue_mutex);
          warnings.push_back(warning);
        }) {}
  ~Parts() { routes.workers()->stop(); }

  // The user's functions run only on the user's threads, and `warn` on one at a time.
  void attend() {
    {
      const std::lock_guard one_at_a_time(warn_mutex);
      std::unique_lock lock(queue_mutex);
      const std::vector<std::string> news = std::exchange(warnings, {});
      lock.unlock();
      for (const std::string& warning : news) {
        if (options.warn) options.warn(warning);
      }
    }
    if (options.check_cancelled) options.check_cancelled();
  }

  void ask_all(RequestKind kind, std::span<Enquiry> enquiries) {
    const auto mailbox = std::make_shared<Mailbox>();
    const Cancellation cancellation;
    std::size_t unanswered = enquiries.size();
    for (Enquiry& enquiry : enquiries) {
      routes.start(enquiry.depot, kind, std::move(enquiry.request), cancellation,
                   [mailbox, &enquiry, &unanswered](Reply reply) {
                     mailbox->post([&enquiry, &unanswered, reply = std::move(reply)] {
                       enquiry.reply = {reply.outcome, {reply.message.head}, reply.error};
                       --unanswered;
                     });
                   });
    }
    try {
      mailbox->deliver_until([&] { return unanswered == 0; }, options.check_cancelled);
    } catch (...) {
      cancellation.cancel();
      throw;
    }
  }

  const DepotClientOptions options;
  std::mutex warn_mutex;
  std::mutex queue_mutex;
  std::vector<std::string> warnings;
  DepotRoutes routes;
  BlockFetcher fetcher;
};

NodeAddress embedded_depot() {
  const DepotFolder folder = DepotFolder::create(codims_home() + "/depot");
  return {folder.identity().public_key, folder.path()};
}

DepotClient::DepotClient(DepotClientOptions options)
    : parts_(std::make_unique<Parts>(std::move(options))) {}

DepotClient::~DepotClient() = default;

DataSetAccess DepotClient::new_data_set() const {
  return {parts_->options.identity.public_key, random_token()};
}

DataSetAccess DepotClient::shipping_set() const {
  const KeyPair& identity = parts_->options.identity;
  return {identity.public_key, {hash_block("shipping set " + to_hex(identity.secret)).bytes}};
}

std::unique_ptr<BlockStream> DepotClient::read(const DataSetAccess& set,
                                               std::vector<StoredBlock> blocks) {
  const auto start = [this, set](const StoredBlock& block, const Cancellation& cancellation,
                                 const BlockFetcher::Done& done) {
    parts_->fetcher.fetch(set, block, cancellation, done);
  };
  return ordered_stream(std::move(blocks), start, [this] { parts_->attend(); });
}

std::unique_ptr<BlockWriter> DepotClient::write(const DataSetAccess& set, Keep keep) {
  return depot_writer(parts_->routes, parts_->fetcher, set, keep, [this] { parts_->attend(); });
}

std::vector<BlockAnswer> DepotClient::check(const DataSetAccess& set,
                                            std::span<const BlockQuestion> questions,
                                            CheckDepth depth) {
  const std::size_t most =
      depth == CheckDepth::content ? most_blocks_per_content_check : most_blocks_per_check;
  std::vector<Enquiry> enquiries;
  std::vector<std::pair<std::size_t, std::size_t>> question_and_count;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    std::span<const BlockHash> rest = questions[i].blocks;
    do {
      const std::span<const BlockHash> some = rest.first(std::min(rest.size(), most));
      const DepotRequest request{.set = set, .depth = depth, .blocks = {some.begin(), some.end()}};
      enquiries.push_back({questions[i].depot, request.message()});
      question_and_count.emplace_back(i, some.size());
      rest = rest.subspan(some.size());
    } while (!rest.empty());
  }
  parts_->ask_all(RequestKind::block_check, enquiries);

  std::vector<BlockAnswer> answers(questions.size());
  for (std::size_t i = 0; i < enquiries.size(); ++i) {
    const auto [question, count] = question_and_count[i];
    BlockAnswer& answer = answers[question];
    Reply& reply = enquiries[i].reply;
    if (!reply.error && reply.message.head.size() != count) {
      reply = Reply::failure({ErrorKind::data, "its answer is malformed"});
    }
    if (!answer.fault) answer.fault = depot_fault(parts_->routes, enquiries[i].depot, reply);
    for (const char state : reply.message.head) {
      answer.states.push_back(std::min(static_cast<BlockState>(state), BlockState::corrupt));
    }
    if (answer.fault) answer.states.clear();
  }
  return answers;
}

std::vector<std::optional<DepotFault>> DepotClient::remove(const DataSetAccess& set,
                                                           std::span<const NodeAddress> depots) {
  std::vector<Enquiry> enquiries;
  for (const NodeAddress& depot : depots) enquiries.push_back({depot, DepotRequest{set}.message()});
  parts_->ask_all(RequestKind::data_set_remove, enquiries);
  std::vector<std::optional<DepotFault>> faults;
  faults.reserve(enquiries.size());
  for (const Enquiry& enquiry : enquiries) {
    faults.push_back(depot_fault(parts_->routes, enquiry.depot, enquiry.reply));
  }
  return faults;
}

NodeAddress DepotClient::locate(const NodeAddress& depot) const {
  return parts_->routes.locate(depot);
}

Caller& DepotClient::caller() { return parts_->routes.caller(); }

}  // namespace codims
