#include "engine/depot/block_fetcher.hpp"

#include <fmt/core.h>

#include <codims/memory.hpp>

#include "engine/depot/depot_requests.hpp"

namespace codims {
namespace {

// A replica is late after this, plus that many times what another would take.
constexpr double least_lateness_seconds = 0.2;
constexpr double lateness_factor = 3;
constexpr std::chrono::milliseconds lateness_interval{25};

constexpr std::size_t most_reports_per_depot = 10;
constexpr std::size_t most_remembered_sources = 10'000;

std::string label_of(const StoredBlock& block) {
  return block.label.empty() ? "block " + block.hash.hex() : block.label;
}

// Empty if the reply is the block.
std::string replica_fault(const StoredBlock& block, const Reply& reply) {
  if (reply.error) return reply.error->what();
  const Message& message = reply.message;
  if (message.head.starts_with(static_cast<char>(BlockState::missing))) return "it is missing";
  const bool good = message.head.starts_with(static_cast<char>(BlockState::good)) &&
                    message.body.size() == block.size &&
                    hash_block(message.body.view) == block.hash;
  return good ? "" : "it is corrupt";
}

}  // namespace

struct BlockFetcher::Attempt {
  enum class Stage : std::uint8_t { untried, running, over };

  NodeAddress depot;
  Source* source = nullptr;
  Stage stage = Stage::untried;
  Cancellation cancellation = {};
  std::string fault = {};
};

struct BlockFetcher::Fetch {
  DataSetAccess set;
  StoredBlock block;
  Done done;
  std::vector<Attempt> attempts = {};
  Time last_asked = {};
};

BlockFetcher::~BlockFetcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (timer_.joinable()) timer_.join();
}

void BlockFetcher::fetch(const DataSetAccess& set, StoredBlock block,
                         const Cancellation& cancellation, Done done) {
  if (block.size > most_block_bytes) {
    const Error error(ErrorKind::data,
                      fmt::format("{} is larger than the limit of {}", label_of(block),
                                  format_bytes(most_block_bytes)));
    return routes_.workers()->post([done = std::move(done), error] { done({.error = error}); });
  }
  const auto fetch = std::make_shared<Fetch>(Fetch{set, std::move(block), std::move(done)});
  {
    const std::lock_guard lock(mutex_);
    if (!timer_.joinable()) timer_ = std::thread([this] { hurry_late_fetches(); });
    if (active_.empty()) {
      if (sources_.size() > most_remembered_sources) sources_.clear();
      changed_.notify_all();
    }
    // Ties go to the first, so that must differ from block to block.
    const std::vector<NodeAddress>& replicas = fetch->block.replicas;
    for (std::size_t i = 0; i < replicas.size(); ++i) {
      const NodeAddress depot =
          routes_.locate(replicas[(i + fetch->block.hash.bytes[0]) % replicas.size()]);
      fetch->attempts.push_back({depot, &sources_[{depot.key, depot.address}]});
    }
    active_.insert(fetch);
    try_next_or_fail(fetch, SourcePace::Clock::now());
  }
  cancellation.on_cancel([this, weak = std::weak_ptr(fetch)] {
    const FetchPtr unwanted = weak.lock();
    const std::lock_guard lock(mutex_);
    if (unwanted) end(unwanted, SourcePace::Clock::now());
  });
}

BlockFetcher::Attempt* BlockFetcher::best_untried(Fetch& fetch, Time now) const {
  const auto rank = [&](const Attempt& attempt) {
    const SourcePace& pace = attempt.source->pace;
    return std::pair(pace.dead(now), pace.wait_for(fetch.block.size, now, typical_pace_));
  };
  Attempt* best = nullptr;
  for (Attempt& attempt : fetch.attempts) {
    if (attempt.stage != Attempt::Stage::untried) continue;
    if (best == nullptr || rank(attempt) < rank(*best)) best = &attempt;
  }
  return best;
}

void BlockFetcher::try_replica(const FetchPtr& fetch, Attempt& attempt, Time now) {
  attempt.stage = Attempt::Stage::running;
  attempt.source->pace.begin(fetch->block.size, now);
  fetch->last_asked = now;
  const DepotRequest request{fetch->set, fetch->block.hash, fetch->block.size};
  routes_.start(attempt.depot, RequestKind::block_get, request.message(), attempt.cancellation,
                [this, fetch, &attempt](const Reply& reply) { take_reply(fetch, attempt, reply); });
}

void BlockFetcher::take_reply(const FetchPtr& fetch, Attempt& attempt, const Reply& reply) {
  const std::string fault = replica_fault(fetch->block, reply);
  std::unique_lock lock(mutex_);
  if (attempt.stage != Attempt::Stage::running) return;
  attempt.stage = Attempt::Stage::over;
  const Time now = SourcePace::Clock::now();
  SourcePace& pace = attempt.source->pace;
  if (fault.empty()) {
    typical_pace_ = 0.7 * typical_pace_ + 0.3 * pace.deliver(fetch->block.size, now);
    end(fetch, now);
    lock.unlock();
    return std::exchange(fetch->done, {})({reply.message.body});
  }
  const bool dead = reply.outcome > Reply::Outcome::failed;
  pace.refuse(fetch->block.size, now);
  if (dead) pace.mark_dead(now);
  attempt.fault = fault;
  report(*fetch, attempt, dead);
  try_next_or_fail(fetch, now);
}

void BlockFetcher::report(const Fetch& fetch, const Attempt& attempt, bool dead) {
  Source& source = *attempt.source;
  const std::string depot = routes_.describe(attempt.depot);
  if (dead) {
    if (std::exchange(source.reported_dead, true)) return;
    return warn_(fmt::format("{} cannot be reached: {}", depot, attempt.fault));
  }
  std::set<BlockHash>& reported = source.reported_blocks;
  if (reported.size() > most_reports_per_depot || !reported.insert(fetch.block.hash).second) return;
  warn_(reported.size() > most_reports_per_depot
            ? fmt::format("{} has more bad replicas, which `codims verify` lists", depot)
            : fmt::format("passed over {} on {}: {}", label_of(fetch.block), depot, attempt.fault));
}

void BlockFetcher::try_next_or_fail(const FetchPtr& fetch, Time now) {
  if (Attempt* next = best_untried(*fetch, now)) return try_replica(fetch, *next, now);
  std::string faults;
  for (const Attempt& attempt : fetch->attempts) {
    if (attempt.stage == Attempt::Stage::running) return;
    faults += fmt::format("{}{}: {}", faults.empty() ? "" : "; ", routes_.describe(attempt.depot),
                          attempt.fault);
  }
  const Error error(ErrorKind::data,
                    fmt::format("{} has no good replica ({})", label_of(fetch->block),
                                faults.empty() ? "no depot is named" : faults));
  active_.erase(fetch);
  routes_.workers()->post([fetch, error] { std::exchange(fetch->done, {})({.error = error}); });
}

void BlockFetcher::end(const FetchPtr& fetch, Time now) {
  for (Attempt& attempt : fetch->attempts) {
    if (std::exchange(attempt.stage, Attempt::Stage::over) != Attempt::Stage::running) continue;
    attempt.source->pace.lose(fetch->block.size, now, typical_pace_);
    attempt.cancellation.cancel();
  }
  active_.erase(fetch);
}

void BlockFetcher::hurry_late_fetches() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return stopping_ || !active_.empty(); });
    if (changed_.wait_for(lock, lateness_interval, [this] { return stopping_; })) return;
    const Time now = SourcePace::Clock::now();
    for (const FetchPtr& fetch : active_) {
      Attempt* other = best_untried(*fetch, now);
      if (other == nullptr) continue;
      const double other_takes =
          other->source->pace.wait_for(fetch->block.size, now, typical_pace_);
      const double waited = SourcePace::seconds(now - fetch->last_asked);
      if (waited > least_lateness_seconds + lateness_factor * other_takes) {
        try_replica(fetch, *other, now);
      }
    }
  }
}

}  // namespace codims
