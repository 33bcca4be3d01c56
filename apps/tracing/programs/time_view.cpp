#include "apps/tracing/programs/time_view.hpp"

#include <fmt/core.h>

#include <codims/boundary.hpp>

#include "apps/tracing/field/timeline.hpp"

namespace codims::tracing {
namespace {

constexpr double default_cycles = 10;
constexpr double most_repeated_snapshots = 1e7;

// Where `steps` ends a path, time goes on for this many snapshots more, for seeds that start late.
constexpr double spare_snapshots = 1e5;

// Values that are not reals are labels, which cannot be mixed.
Array mixed(const Array& early, const Array& late, double weight) {
  if (early.type < ScalarType::float32) return weight < 0.5 ? early : late;
  const Array other = late.as(early.type);
  return visit_scalar(early.type, [&]<class T>(std::type_identity<T>) {
    const std::span<const T> a = early.values<T>();
    const std::span<const T> b = other.values<T>();
    const Buffer<T> out(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) {
      out[i] = static_cast<T>((1 - weight) * a[i] + weight * b[i]);
    }
    return Array::of(out, early.components);
  });
}

// The stored snapshots, numbered on through all cycles if there is a period.
class Repetition {
 public:
  struct Moment {
    std::size_t early;
    std::size_t late;
    double weight;  // of the late one
  };

  Repetition(std::span<const double> times, double period) : times_(times), period_(period) {
    // A snapshot one period after the first stands for the first.
    if (period > 0 && times.back() - times.front() > period - Timeline(times).tolerance()) {
      times_ = times.first(times.size() - 1);
    }
  }

  // The last one that is not later, or else the first.
  std::int64_t number_at(double time) const {
    const double cycle = period_ > 0 ? std::floor((time - times_.front()) / period_) : 0;
    const auto later = std::upper_bound(times_.begin() + 1, times_.end(), time - cycle * period_);
    std::int64_t number =
        static_cast<std::int64_t>(cycle) * std::ssize(times_) + (later - times_.begin()) - 1;
    if (time_of(number + 1) <= time) ++number;
    return number;
  }

  double time_of(std::int64_t number) const {
    if (period_ == 0) return number < std::ssize(times_) ? times_[number] : INFINITY;
    const std::int64_t cycle = (number - snapshot_of(number)) / std::ssize(times_);
    return times_[snapshot_of(number)] + static_cast<double>(cycle) * period_;
  }

  Moment moment_at(double time) const {
    const std::int64_t number = number_at(time);
    const double begin = time_of(number);
    return {static_cast<std::size_t>(snapshot_of(number)),
            static_cast<std::size_t>(snapshot_of(number + 1)),
            std::max((time - begin) / (time_of(number + 1) - begin), 0.0)};
  }

 private:
  std::int64_t snapshot_of(std::int64_t number) const {
    const std::int64_t count = std::ssize(times_);
    return (number % count + count) % count;
  }

  std::span<const double> times_;
  double period_;  // 0 if there is none
};

class TimeView final : public Dataset, public Boundary {
 public:
  TimeView(std::shared_ptr<const Dataset> stored, double period, double earliest, double latest)
      : stored_(std::move(stored)),
        boundary_(dynamic_cast<const Boundary*>(stored_.get())),
        fields_(stored_->fields()),
        repetition_(stored_->times(), period),
        times_{earliest} {
    const double tolerance = Timeline(stored_->times()).tolerance();
    const bool steady = stored_->times().size() == 1;
    for (std::int64_t number = repetition_.number_at(earliest) + 1; !steady; ++number) {
      const double time = repetition_.time_of(number);
      if (time >= latest - tolerance) break;
      if (time > times_.back() + tolerance) times_.push_back(time);
    }
    if (latest > earliest) times_.push_back(latest);
  }

  const std::string& path() const override { return stored_->path(); }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }

  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    return stored_->geometry(repetition_.moment_at(times_[snapshot]).early);
  }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    const Repetition::Moment moment = moment_of(snapshot);
    Array early = stored_->read(stored_field(field), moment.early);
    if (moment.weight == 0) return early;
    return mixed(early, stored_->read(stored_field(field), moment.late), moment.weight);
  }

  std::vector<Patch> patches(std::size_t snapshot) const override {
    if (boundary_ == nullptr) return {};
    return boundary_->patches(moment_of(snapshot).early);
  }

  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                    std::size_t snapshot) const override {
    if (boundary_ == nullptr) return {};
    const Repetition::Moment moment = moment_of(snapshot);
    auto values = boundary_->read_on_patches(stored_field(field), moment.early);
    if (moment.weight == 0) return values;
    const auto late = boundary_->read_on_patches(stored_field(field), moment.late);
    for (std::size_t i = 0; i < std::min(values.size(), late.size()); ++i) {
      std::optional<Array>& first = values[i];
      const std::optional<Array>& second = late[i];
      if (first && second) first = mixed(*first, *second, moment.weight);
    }
    return values;
  }

 private:
  Repetition::Moment moment_of(std::size_t snapshot) const {
    const Repetition::Moment moment = repetition_.moment_at(times_[snapshot]);
    if (moment.weight > 0 && stored_->geometry(moment.early) != stored_->geometry(moment.late)) {
      throw Error(ErrorKind::data,
                  fmt::format("the mesh of \"{}\" moves or changes around time {}", path(),
                              times_[snapshot]),
                  "choose the time of a snapshot; codims info lists them");
    }
    return moment;
  }

  // A reader may know its fields by their addresses.
  const FieldInfo& stored_field(const FieldInfo& field) const {
    for (const FieldInfo& stored : stored_->fields()) {
      if (stored.name == field.name && stored.location == field.location) return stored;
    }
    return field;
  }

  std::shared_ptr<const Dataset> stored_;
  const Boundary* boundary_;
  std::vector<FieldInfo> fields_;
  Repetition repetition_;
  std::vector<double> times_;
};

void check_period(double period, const Timeline& stored) {
  const double span = stored.finish(1) - stored.start(1);
  if (stored.steady()) throw Error(ErrorKind::query, "a steady flow has no period");
  if (period < span - stored.tolerance()) {
    throw Error(ErrorKind::query,
                fmt::format("the period is {}, but the snapshots span {}", period, span),
                "give a series of one cycle, with or without the snapshot that closes it");
  }
}

// Snaps a time that was typed to that of a snapshot, which files round.
double time_within(const Options& options, std::string_view name, const Dataset& stored) {
  const double time = options[name].real();
  const Timeline timeline(stored.times());
  if (!options.has("period") && !timeline.covers(time)) {
    throw Error(ErrorKind::query,
                fmt::format("{} is {}, but the times of \"{}\" are {} to {}", name, time,
                            stored.path(), timeline.start(1), timeline.finish(1)));
  }
  const auto near =
      std::lower_bound(stored.times().begin(), stored.times().end(), time - timeline.tolerance());
  return near != stored.times().end() && *near <= time + timeline.tolerance() ? *near : time;
}

// Where time ends in a periodic flow, if the user does not say.
double periodic_end(const Options& options, double start, double direction, double spacing) {
  if (!options.has("steps")) return start + direction * default_cycles * options["period"].real();
  const double step = options.has("dt") ? std::abs(options["dt"].real()) : spacing;
  const auto steps = static_cast<double>(options["steps"].integer());
  return start + direction * (steps * step + spare_snapshots * spacing);
}

std::pair<double, double> span_of_time(const Options& options, const Dataset& stored) {
  if (options.has("frozen")) {
    const double instant = time_within(options, "frozen", stored);
    if (!options.has("until")) return {instant, instant};
    throw Error(ErrorKind::query, "a frozen flow has no time to end at", "use steps, not until");
  }
  const Timeline timeline(stored.times());
  const double direction = options.has("dt") && options["dt"].real() < 0 ? -1 : 1;
  const bool periodic = options.has("period");
  double edge = timeline.start(direction);
  if (periodic && direction < 0) edge = timeline.start(1) + options["period"].real();
  const double start = options.has("t0") ? options["t0"].real() : edge;
  if ((periodic || timeline.steady()) && (start - edge) * direction < 0) edge = start;

  const double spacing =
      periodic ? options["period"].real() / static_cast<double>(timeline.size()) : 0;
  const double end = options.has("until") ? time_within(options, "until", stored)
                                          : periodic_end(options, start, direction, spacing);
  if (!((end - start) * direction > 0)) {
    throw Error(ErrorKind::query,
                fmt::format("tracing {} from time {} never comes to {}",
                            direction < 0 ? "backward" : "forward", start, end),
                "a negative dt traces backward");
  }
  return {std::min(edge, end), std::max(edge, end)};
}

}  // namespace

std::shared_ptr<const Dataset> bind_time(Options& options, std::shared_ptr<const Dataset> stored,
                                         Runtime& runtime) {
  if (!options.has("frozen") && !options.has("period") && !options.has("until")) return stored;
  for (const char* name : {"frozen", "period", "until", "t0", "dt"}) {
    if (options.has(name) && !std::isfinite(options[name].real())) {
      throw Error(ErrorKind::query, fmt::format("{} must be a finite number", name));
    }
  }
  const Timeline timeline(stored->times());
  if (options.has("period")) check_period(options["period"].real(), timeline);
  const auto [earliest, latest] = span_of_time(options, *stored);
  if (options.has("period")) {
    const double reach = std::max(latest - timeline.start(1), timeline.start(1) - earliest);
    if (reach / options["period"].real() * static_cast<double>(timeline.size()) >
        most_repeated_snapshots) {
      throw Error(ErrorKind::resource, "a periodic flow may go through up to 10 million snapshots");
    }
  }
  options.set("earliest", earliest);
  options.set("latest", latest);
  return view_in_time(std::move(stored), options, runtime);
}

std::shared_ptr<const Dataset> view_in_time(std::shared_ptr<const Dataset> stored,
                                            const Options& options, Runtime& runtime) {
  if (!options.has("earliest")) return stored;
  const double period = options.has("period") ? options["period"].real() : 0;
  const double earliest = options["earliest"].real();
  const double latest = options["latest"].real();
  const std::string key = fmt::format(
      "tracing view {} {} {} {}", static_cast<const void*>(stored.get()), period, earliest, latest);
  return runtime.shared<const TimeView>(
      key, [&] { return std::make_shared<TimeView>(stored, period, earliest, latest); });
}

}  // namespace codims::tracing
