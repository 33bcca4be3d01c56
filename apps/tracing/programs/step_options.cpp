#include "apps/tracing/programs/step_options.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>
#include <codims/text.hpp>
#include <set>

namespace codims::tracing {
namespace {

// Steps are counted in doubles too.
constexpr std::int64_t most_steps = std::int64_t{1} << 52;

constexpr std::size_t surveyed_cells = 8192;

// A flow may start from rest, and a pulse may last for only a part of a cycle.
constexpr std::size_t surveyed_snapshots = 9;

// Nothing is this fast in any unit. Files mark a missing value so, as with 1e20 or 9.97e36.
constexpr double fill_speed = 1e19;

Method method_named(const std::string& name) {
  if (same_name(name, "rk4")) return Method::rk4;
  if (same_name(name, "euler")) return Method::euler;
  if (same_name(name, "rk45")) return Method::rk45;
  throw Error(ErrorKind::query, fmt::format("no method is named \"{}\"", name),
              "the methods are rk4, rk45 and euler");
}

struct Crossing {
  double time;
  double speed;
};

// One for each sampled cell in which anything moves.
using Survey = std::vector<Crossing>;

double sum_of_speeds(const Survey& survey) {
  double sum = 0;
  for (const Crossing& crossing : survey) sum += crossing.speed;
  return sum;
}

void survey_cell(const Geometry& geometry, std::size_t cell, const Interval& field,
                 Survey& survey) {
  const Corners corners = corners_of(geometry, cell);
  Vec3 fastest{};
  for (const std::size_t corner : corners) {
    const Vec3 velocity = field.at_point(corner, 0);
    if (length(velocity) < fill_speed && length(velocity) > length(fastest)) fastest = velocity;
  }
  double low = 0;
  double high = 0;
  for (const std::size_t corner : corners) {
    const double along = dot(geometry.point(corner) - geometry.point(*corners.begin()), fastest);
    low = std::min(low, along);
    high = std::max(high, along);
  }
  if (high == low) return;
  survey.push_back({(high - low) / dot(fastest, fastest), length(fastest)});
}

Survey survey_flow(const Dataset& dataset, FieldChoice field) {
  const PointValues values(dataset, std::move(field));
  const std::shared_ptr<const Geometry> geometry = dataset.geometry(0);
  const std::size_t cells = geometry->cell_count();
  const std::size_t last = dataset.times().size() - 1;
  std::set<std::size_t> snapshots;
  for (std::size_t i = 0; i < surveyed_snapshots; ++i) {
    snapshots.insert(i * last / (surveyed_snapshots - 1));
  }
  Survey survey;
  for (const std::size_t snapshot : snapshots) {
    const Array velocities = values.read(snapshot).as(ScalarType::float32);
    const Interval frozen{velocities, velocities};
    for (std::size_t i = 0; i < std::min(cells, surveyed_cells); ++i) {
      // A large prime spreads the cells evenly, whatever their layout.
      survey_cell(*geometry, i * 2'654'435'761 % cells, frozen, survey);
    }
  }
  return survey;
}

// The largest of 1, 2 and 5 times a power of ten that is no larger.
double round_down(double value) {
  const int exponent = static_cast<int>(std::floor(std::log10(value)));
  const double leading = value / std::pow(10, exponent);
  return *parse_real(fmt::format("{}e{}", leading >= 5 ? 5 : leading >= 2 ? 2 : 1, exponent));
}

// The time in which all but a tenth of the flow crosses its cell. Cells count by their speed, since
// a vessel or a jet may be a small part of a mesh that is nearly at rest.
double quick_crossing(Survey survey) {
  std::sort(survey.begin(), survey.end(), [](Crossing a, Crossing b) { return a.time < b.time; });
  // A few wild values must not decide.
  survey.erase(survey.begin(), survey.begin() + std::ssize(survey) / 1000);
  double rest = sum_of_speeds(survey) / 10;
  for (const Crossing& crossing : survey) {
    rest -= crossing.speed;
    if (rest < 0) return crossing.time;
  }
  return Box::far;
}

double default_dt(const Survey& survey, const Timeline& timeline) {
  double dt = quick_crossing(survey) / 2;
  if (!timeline.steady()) {
    const double duration = timeline.finish(1) - timeline.start(1);
    dt = std::min(dt, duration / static_cast<double>(timeline.size() - 1) / 2);
  }
  return std::isnormal(dt) ? round_down(dt) : 1;
}

}  // namespace

Course course_of(const Options& options) {
  Course course{options["dt"].real()};
  if (!std::isnormal(course.dt)) {
    throw Error(ErrorKind::query,
                fmt::format("dt must be a finite number other than 0, but it is {}", course.dt));
  }
  if (options.has("method")) course.method = method_named(options["method"].text());
  if (options.has("tolerance")) {
    course.tolerance = options["tolerance"].real();
    if (course.method != Method::rk45) {
      throw Error(ErrorKind::query, "tolerance is for the method rk45, which is not the default");
    }
    if (!(course.tolerance >= 1e-14 && course.tolerance <= 1)) {
      throw Error(ErrorKind::query,
                  fmt::format("tolerance must be from 1e-14 to 1, but it is {}", course.tolerance));
    }
  }
  if (options.has("steps")) course.last_step = std::min(options["steps"].integer(), most_steps);
  if (course.last_step < 0) {
    throw Error(ErrorKind::query,
                fmt::format("steps must be 0 or more, but it is {}", course.last_step),
                "a negative dt traces backward");
  }
  return course;
}

void choose_steps(Options& options, const Dataset& dataset) {
  const Timeline timeline(dataset.times());
  Survey survey;
  if (!options.has("dt") || (!options.has("steps") && timeline.steady())) {
    survey = survey_flow(dataset, choose_velocity(dataset, options["field"].text()));
  }
  if (!options.has("dt")) options.set("dt", default_dt(survey, timeline));
  const double dt = course_of(options).dt;
  if (options.has("steps")) return;
  if (timeline.steady()) {
    // Long enough to cross the domain twice at the mean speed.
    const auto [low, high] = dataset.geometry(0)->bounds();
    const double speed =
        survey.empty() ? 0 : sum_of_speeds(survey) / static_cast<double>(survey.size());
    const double steps = 2 * length(high - low) / (speed * std::abs(dt));
    options.set("steps", static_cast<std::int64_t>(std::clamp(std::ceil(steps), 100.0, 1e5)));
  } else {
    // More than the flow's time has room for.
    const double steps = std::ceil((timeline.finish(dt) - timeline.start(dt)) / dt) + 1;
    options.set("steps", static_cast<std::int64_t>(std::min<double>(steps, most_steps)));
  }
}

}  // namespace codims::tracing
