#pragma once

#include "engine/depot/depot_client.hpp"
#include "engine/remote/distribution.hpp"
#include "engine/remote/engine_manager.hpp"
#include "scheduler/timeline.hpp"

namespace codims::jobs {

// Some nodes, and the job that a statement has on them. It opens nothing until it is used.
class Venue {
 public:
  // The nodes of the grid or, if there is none, the depots of the exNode.
  Venue(QueryEngine& engine, const DistributionOptions& options, const std::string& exnode);
  Venue(const Venue&) = delete;
  Venue& operator=(const Venue&) = delete;
  ~Venue();

  // All fragments are added before the first use.
  void add(const Fragment& fragment);
  std::shared_ptr<EngineManager> manager();

  std::vector<Member> members() const;

  scheduling::Timeline timeline;

 private:
  JobSpec spec(const DepotClient& client) const;

  QueryEngine& engine_;
  const DistributionOptions& options_;
  std::vector<Member> members_;
  JobInputs inputs_;
  std::set<std::string> programs_;
  std::optional<Supplier> supplier_;
  std::shared_ptr<EngineManager> manager_;
};

}  // namespace codims::jobs
