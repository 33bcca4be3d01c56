#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <thread>

#include "engine/jobs/parcel.hpp"
#include "engine/remote/job_inputs.hpp"

namespace codims::jobs {

// Answers what workers ask of their client, on a thread of its own. A node is not trusted to name
// what it may have: it gets only the job's inputs and what is on offer.
class Supplier {
 public:
  // Points to the offer's number, and withdraws it when dropped.
  using Offer = std::shared_ptr<const std::uint64_t>;
  using Answer = std::function<void(const Fault&, Bytes)>;

  Supplier(const JobInputs& inputs, Runtime& runtime);
  ~Supplier();

  Offer offer(Parcel parcel);
  void ask(Ask ask, Answer answer);

 private:
  struct Packed {
    std::uint64_t number = 0;
    Parcel parcel;
    std::vector<Bytes> pieces = {};
  };

  void serve();
  Bytes answer(const Ask& ask);
  std::shared_ptr<Packed> packed(const Ask& whole);
  Parcel read(const Ask& ask) const;
  Bytes read_stored(const BlockHash& hash);

  const JobInputs& inputs_;
  Runtime& runtime_;

  std::mutex mutex_;
  std::condition_variable asked_;
  std::deque<std::pair<Ask, Answer>> asks_;
  std::map<std::uint64_t, std::weak_ptr<Packed>> offers_;
  std::uint64_t offers_made_ = 0;
  bool stopping_ = false;

  // These are the thread's own.
  std::map<Ask, Bytes> manifests_;
  std::list<std::pair<Ask, std::shared_ptr<Packed>>> recent_;  // the last used is first
  std::map<BlockHash, std::pair<const DataSetAccess*, const StoredBlock*>> stored_;
  std::thread thread_;
};

}  // namespace codims::jobs
