#pragma once

#include <codims/files.hpp>

#include "engine/jobs/parcel.hpp"
#include "engine/worker/node_link.hpp"

namespace codims::jobs {

// A worker's way to its client's files, data sets and offers. It remembers what it has read, so
// that the next job can keep what was built from that. Safe to call from several threads.
class ClientInputs {
 public:
  ClientInputs(NodeLink& link, std::vector<std::string> listed_folders)
      : link_(link), listed_folders_(std::move(listed_folders)) {}

  void begin_job(std::vector<Input> inputs) { inputs_ = std::move(inputs); }

  // Whether all that earlier jobs read is an input of this one, and unchanged.
  bool unchanged();
  void forget();

  // Each bulk is aligned, and followed by buffer_slack.
  Parcel fetch(const Ask& ask);

  InputFile open_file(const std::string& path);

  // Null if the job has no such input.
  const Input* find(const std::string& path) const;

  // Whether this machine has the client's very file, in a folder that the node's owner listed.
  bool is_here(const Input& input);

 private:
  NodeLink::Question ask_client(const Ask& ask);

  NodeLink& link_;
  std::vector<std::string> listed_folders_;
  std::vector<Input> inputs_;

  std::mutex mutex_;
  std::map<Ask, BlockHash> manifests_;
  std::uint64_t bytes_fetched_ = 0;
  std::map<std::string, std::string> real_paths_;  // of inputs that were read in place
  std::map<std::string, std::string> stamps_;      // of all files that were
};

// A data set that the client reads and sends, an array at a time.
std::shared_ptr<const Dataset> open_client_dataset(const std::string& path, ClientInputs& inputs);

}  // namespace codims::jobs
