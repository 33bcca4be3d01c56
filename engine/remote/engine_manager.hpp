#pragma once

#include "engine/remote/supplier.hpp"
#include "engine/transport/caller.hpp"

namespace codims::jobs {

double now_seconds();

// A node that a statement may use, and what the statement has seen of it.
struct Member {
  enum class State : std::uint8_t { unused, opening, ready, lost };

  std::string name;
  NodeAddress where;
  State state = State::unused;
  std::uint64_t job = 0;     // a new one for each opening; 0 while none is open
  std::string trouble = {};  // the latest

  std::string warning = {};  // the first

  Caller::CallId call = 0;
  double opened_at = 0;
  double retry_at = 0;
  unsigned setbacks = 0;

  std::optional<double> startup_seconds = {};
  std::uint64_t tasks = 0;
  std::uint64_t wasted_tasks = 0;  // lost, or duplicates that came second
  std::uint64_t messages = 0;
  std::uint64_t shipped_bytes = 0;  // of files and data sets
  std::uint64_t received_bytes = 0;
  double shipping_seconds = 0;
};

// The query engine manager: it opens one statement's job on nodes, keeps it open through crashes,
// and closes it. Its mutex guards its members, and everything that watches them.
class EngineManager : public std::enable_shared_from_this<EngineManager> {
 public:
  // A watcher is called with the mutex held, whenever a member's state has changed.
  using Watchers = std::list<std::function<void()>>;

  EngineManager(std::vector<Member> members, const JobSpec& spec, Caller& caller,
                Supplier& supplier)
      : members(std::move(members)),
        caller(caller),
        supplier(supplier),
        spec_(Bytes::from(encode(spec))) {}

  // These four need the mutex. One that names a job which has since ended does nothing.
  void open(std::size_t member);
  void reopen(std::size_t member, std::uint64_t job);
  void lose(std::size_t member, std::uint64_t job, const Reply& reply);
  void retry_lost_members();

  // After this, no callback uses the caller or the supplier.
  void close();

  std::mutex mutex;
  std::vector<Member> members;
  Watchers watchers;
  Caller& caller;
  Supplier& supplier;

 private:
  template <class Handle>
  auto callback(std::size_t member, Handle handle);
  void on_notice(std::size_t member, const Notice& notice, const Caller::Receipt& receipt);
  void supply(std::size_t member, const Notice& notice, const Fault& fault, const Bytes& bytes);

  Bytes spec_;
};

}  // namespace codims::jobs
