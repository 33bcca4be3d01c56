#include "engine/remote/remote_fragment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "engine/jobs/fragment_codec.hpp"
#include "engine/jobs/packet.hpp"
#include "engine/remote/receiver.hpp"
#include "operators/aggregate.hpp"

namespace codims::jobs {
namespace {

// The programs that may take a worker down: those of plug-ins, if there are any.
std::string suspects_in(const Fragment& fragment, const Registry& registry) {
  std::vector<std::string> own;
  std::vector<std::string> foreign;
  for (const Program* program : fragment.programs(registry)) {
    own.push_back(fmt::format("\"{}\"", program->name));
    if (!program->plugin.empty())
      foreign.push_back(own.back() + " of the plug-in " + program->plugin);
  }
  return own.empty()
             ? "the query"
             : fmt::format("the program {}", fmt::join(foreign.empty() ? own : foreign, " or "));
}

Forecast forecast_for(const Fragment& fragment, const Venue& venue, QueryEngine& engine,
                      metadata::History& history) {
  const Registry& registry = engine.registry();
  std::set<std::string> words;
  for (const Program* program : fragment.programs(registry)) {
    if (std::isalpha(static_cast<unsigned char>(program->name[0])) != 0)
      words.insert(program->name);
  }
  std::string work = fmt::format("{}", fmt::join(words, " "));
  double input_bytes = 0;
  for (const std::string& path : paths_named(fragment, registry, engine.opened_datasets())) {
    work += " of " + std::filesystem::path(path).filename().string();
    std::error_code unknown;
    if (const auto size = std::filesystem::file_size(path, unknown); !unknown)
      input_bytes += static_cast<double>(size);
  }
  return {history, venue.members(), work, estimate_seconds(fragment, registry), input_bytes};
}

}  // namespace

RemoteFragment::RemoteFragment(Fragment fragment, Venue& venue, QueryEngine& engine,
                               metadata::History& history, const DistributionOptions& options)
    : fragment_(std::move(fragment)),
      venue_(venue),
      options_(options),
      deployment_{nullptr, forecast_for(fragment_, venue, engine, history),
                  suspects_in(fragment_, engine.registry()),
                  options.keeps_timeline ? &venue.timeline : nullptr, options.task_watcher} {
  const std::vector<Member> members = venue.members();
  planned_ = {&fragment_, {}, deployment_.forecast.allocate(members, 100 * members.size())};
  for (const Member& member : members) planned_.nodes.push_back(member.name);
}

Supplier::Offer RemoteFragment::offer(const std::vector<Prepared>& broadcasts, Runtime& runtime) {
  const std::vector<const Plan*>& sent = fragment_.broadcasts;
  const bool changes = std::any_of(sent.begin(), sent.end(),
                                   [](const Plan* rows) { return rows->reads_loop_input(); });
  if (offer_ && !changes) return offer_;
  Parcel parcel{{}, {Bytes::from(encode_fragment(fragment_))}};
  for (std::size_t i = 0; i < sent.size(); ++i) {
    const Batch rows = runtime.collect(*broadcasts[i](), sent[i]->schema());
    parcel.bulks.push_back(Bytes::from(encode_packet({&rows, 1})));
  }
  return offer_ = deployment_.manager->supplier.offer(std::move(parcel));
}

Prepared RemoteFragment::prepare(const Context& context) {
  const Plan& top = *fragment_.top;
  const bool groups = fragment_.finish == Fragment::Finish::groups;
  std::vector<Prepared> broadcasts;
  for (const Plan* rows : fragment_.broadcasts)
    broadcasts.push_back(codims::prepare(*rows, context));
  const Plan* fed = fragment_.fed_rows();
  Prepared open = [this, context, broadcasts,
                   fed_rows = fed != nullptr ? codims::prepare(*fed, context) : Prepared(),
                   types = groups ? partial_group_types(top, context) : types_of(top.schema())] {
    deployment_.manager = venue_.manager();
    Reception reception{fragment_, types, deployment_, offer(broadcasts, context.runtime), context};
    if (fragment_.feed == Fragment::Feed::scan) reception.watch = options_.watch(*fragment_.driver);
    return receive(std::move(reception), make_feed(fragment_, fed_rows ? fed_rows() : nullptr,
                                                   context.runtime, deployment_.forecast));
  };
  return groups ? prepare_final_aggregate(top, context, std::move(open)) : open;
}

}  // namespace codims::jobs
