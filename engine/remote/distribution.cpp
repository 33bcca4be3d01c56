#include "engine/remote/distribution.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/remote/remote_fragment.hpp"
#include "operators/aggregate.hpp"
#include "operators/staged_split.hpp"

namespace codims {
namespace {

// Depots that keep blocks need not run jobs, nor have room for this one. Unless they have begun to
// give rows, the client then reads the blocks itself.
class RemoteOrLocal final : public Split {
 public:
  RemoteOrLocal(const Prepared& remote, const Prepared& local, Runtime& runtime)
      : split_(split_later(remote)), local_(local), runtime_(runtime) {}

  bool next_wave() override {
    try {
      return split_->next_wave();
    } catch (const Error& error) {
      if (!can_do_without_depots(error)) throw;
    }
    return start_locally();
  }

  OperatorPtr next_task() override {
    try {
      OperatorPtr task = split_->next_task();
      committed_ = committed_ || task;
      return task;
    } catch (const Error& error) {
      if (!can_do_without_depots(error)) throw;
    }
    return start_locally() ? split_->next_task() : nullptr;
  }

 private:
  bool can_do_without_depots(const Error& error) {
    if (committed_ || error.kind() != ErrorKind::resource) return false;
    // Lost nodes have warnings of their own.
    if (dynamic_cast<const jobs::NoNodeLeft*>(&error) == nullptr) {
      runtime_.warn(fmt::format("the query runs here and not on the depots: {}", error.what()));
    }
    return true;
  }

  bool start_locally() {
    committed_ = true;
    split_ = split_stages([this, first = true]() mutable {
      return std::exchange(first, false) ? local_() : nullptr;
    });
    return split_->next_wave();
  }

  SplitPtr split_;
  const Prepared& local_;
  Runtime& runtime_;
  bool committed_ = false;
};

}  // namespace

class Distribution::Parts {
 public:
  Parts(const Plan& plan, QueryEngine& engine, metadata::History& history,
        DistributionOptions given)
      : engine(engine), options(std::move(given)) {
    const Registry& registry = engine.registry();
    if (!options.enabled || (!has_grid() && !names_exnode(plan))) return;
    if (has_grid() && venue_at({}).members().empty()) {
      throw Error(ErrorKind::data, fmt::format("the grid \"{}\" has no nodes", options.grid_path));
    }
    const CutRules rules{
        [&](const Plan& aggregate) { return partial_group_types(aggregate, engine.context()); },
        [&](const Plan& source) { return jobs::can_be_read_again(source, registry); },
        [&](const Fragment& fragment) { return venue_for(fragment) != nullptr; }};
    for (Fragment& fragment : cut_into_fragments(plan, registry, rules)) {
      jobs::Venue& venue = *venue_for(fragment);
      venue.add(fragment);
      fragments.emplace_back(std::move(fragment), venue, engine, history, options);
    }
  }

  Prepared replacement(const Plan& node, const Context& context) {
    const auto found = std::find_if(
        fragments.begin(), fragments.end(),
        [&](const jobs::RemoteFragment& remote) { return remote.fragment().received() == &node; });
    if (found == fragments.end()) return {};
    Prepared remote = found->prepare(context);
    if (has_grid()) return remote;
    Context local = context;
    local.replace = {};
    return [this, remote, local = prepare_unmetered(node, local)] {
      return std::make_unique<RemoteOrLocal>(remote, local, engine);
    };
  }

  QueryEngine& engine;
  const DistributionOptions options;
  const double started_at = jobs::now_seconds();
  std::map<std::string, jobs::Venue> venues;  // by exNode; the grid's has no name
  std::list<jobs::RemoteFragment> fragments;

 private:
  bool has_grid() const { return !options.grid_path.empty(); }

  static bool names_exnode(const Plan& node) {
    const Options& given = node.call.options;
    return std::any_of(node.inputs.begin(), node.inputs.end(), names_exnode) ||
           std::any_of(given.begin(), given.end(), [](const Options::Entry& option) {
             return option.second.type() == Type::text &&
                    exnode::is_exnode_path(option.second.text());
           });
  }

  jobs::Venue& venue_at(const std::string& exnode) {
    return venues.try_emplace(exnode, engine, options, exnode).first->second;
  }

  jobs::Venue* venue_for(const Fragment& fragment) {
    if (has_grid()) return &venue_at({});
    const std::set<std::string> paths =
        jobs::paths_named(fragment, engine.registry(), engine.opened_datasets());
    if (paths.size() != 1 || !exnode::is_exnode_path(*paths.begin()) ||
        fragment.feed == Fragment::Feed::rows || !fragment.broadcasts.empty() ||
        jobs::holds_bound_data(fragment)) {
      return nullptr;
    }
    jobs::Venue& venue = venue_at(*paths.begin());
    return venue.members().empty() ? nullptr : &venue;
  }
};

Distribution::Distribution(const Plan& plan, QueryEngine& engine, metadata::History& history,
                           const DistributionOptions& options)
    : parts_(std::make_unique<Parts>(plan, engine, history, options)) {
  if (empty()) return;
  engine.context().replace = [this](const Plan& node, const Context& context) {
    return parts_->replacement(node, context);
  };
}

Distribution::~Distribution() { parts_->engine.context().replace = {}; }

bool Distribution::empty() const { return parts_->fragments.empty(); }

jobs::GridReport Distribution::report() const {
  jobs::GridReport report;
  for (const jobs::RemoteFragment& fragment : parts_->fragments)
    report.fragments.push_back(fragment.as_planned());
  for (const auto& [exnode, venue] : parts_->venues) {
    for (scheduling::Timeline::Span span : venue.timeline.spans) {
      span.node += report.members.size();
      span.begin -= parts_->started_at;
      span.end -= parts_->started_at;
      report.timeline.spans.push_back(span);
    }
    for (const jobs::Member& member : venue.members()) {
      report.members.push_back(member);
      report.timeline.nodes.push_back(member.name);
    }
  }
  return report;
}

void Distribution::warn_of_troubles() const {
  for (const auto& [exnode, venue] : parts_->venues) {
    for (const jobs::Member& node : venue.members()) {
      if (!node.warning.empty()) {
        parts_->engine.warn(fmt::format("node {}: {}; `codims verify` finds all bad replicas",
                                        node.name, node.warning));
      }
      if (node.state != jobs::Member::State::lost) continue;
      parts_->engine.warn(
          fmt::format("the query ran without node {}: {}", node.name, node.trouble));
    }
  }
}

}  // namespace codims
