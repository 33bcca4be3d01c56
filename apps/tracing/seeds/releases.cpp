#include "apps/tracing/seeds/releases.hpp"

#include <fmt/core.h>

#include <codims/buffer.hpp>
#include <codims/error.hpp>

#include "apps/tracing/seeds/generators.hpp"

namespace codims::tracing {

Options release_options(const Options& trace, const Timeline& timeline) {
  Options options{{"t0", trace["t0"]}};
  if (!trace.has("releases") && !trace.has("release_every")) return options;
  const bool endless = timeline.steady() || (trace.has("period") && !trace.has("until"));
  if (endless && !(trace.has("releases") && trace.has("release_every"))) {
    throw Error(ErrorKind::query, "this flow has no end of time to repeat releases up to",
                "give until, or both releases and release_every");
  }
  const double dt = trace["dt"].real();
  const double start = trace.has("t0") ? trace["t0"].real() : timeline.start(dt);
  const double duration = std::abs(timeline.finish(dt) - start);
  const double gap =
      trace.has("release_every")
          ? std::abs(trace["release_every"].real())
          : duration / static_cast<double>(std::max<std::int64_t>(trace["releases"].integer(), 1));
  // None starts at the very end, even if rounding leaves room for one.
  const double fitting = std::fmin(std::ceil(duration / gap - 1e-6), 2.0 * most_seeds);
  options.set("releases", trace.has("releases")
                              ? trace["releases"].integer()
                              : static_cast<std::int64_t>(std::max(fitting, 1.0)));
  options.set("release_every", std::copysign(gap, dt));
  return options;
}

std::int64_t release_count(const Options& options) {
  if (options.has("releases") != options.has("release_every")) {
    throw Error(ErrorKind::query, "releases and release_every go together");
  }
  if (!options.has("releases")) return 1;
  if (!std::isnormal(options["release_every"].real())) {
    throw Error(ErrorKind::query, "release_every must be a finite number other than 0");
  }
  return checked_count("releases", static_cast<double>(options["releases"].integer()));
}

Batch repeat_releases(const Batch& seeds, const Options& options) {
  const std::int64_t releases = release_count(options);
  if (releases == 1 || seeds.empty()) return seeds;
  const Buffer<Row> sources(checked_count(
      "seeds times releases", static_cast<double>(seeds.rows) * static_cast<double>(releases)));
  for (std::size_t row = 0; row < sources.size(); ++row) {
    sources[row] = static_cast<Row>(row / releases);
  }
  Batch repeated = seeds.take(sources.span());
  const std::span<std::int64_t> ids = repeated.columns[0].writable<std::int64_t>();
  const std::span<double> times = repeated.columns[1].writable<double>();
  const double gap = options["release_every"].real();
  for (std::size_t row = 0; row < repeated.rows; ++row) {
    if (ids[row] < 0 || ids[row] >= INT64_MAX / releases) {
      throw Error(
          ErrorKind::data,
          fmt::format("the releases of the seed with the id {} cannot be numbered", ids[row]),
          "use small ids from 0 up, or leave out the column");
    }
    const auto release = static_cast<std::int64_t>(row % releases);
    ids[row] = ids[row] * releases + release;
    times[row] += static_cast<double>(release) * gap;
  }
  return repeated;
}

}  // namespace codims::tracing
