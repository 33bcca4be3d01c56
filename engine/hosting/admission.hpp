#pragma once

#include "engine/hosting/hosted_worker.hpp"
#include "engine/hosting/job_service.hpp"

namespace codims::jobs {

// With the defaults filled in, and whole paths. Throws a usage error for a folder that is not
// there.
JobOptions settled(JobOptions options);

// The job that a call opens, with what its worker may have. Throws if the node will not run it.
std::shared_ptr<const HostedJob> admit_job(const CallPtr& call, Node& node,
                                           const JobOptions& options);

}  // namespace codims::jobs
