#include "apps/tracing/programs/path_details.hpp"

#include <fmt/core.h>

#include <map>

#include "apps/tracing/kernel/sampling.hpp"
#include "apps/tracing/programs/flow_source.hpp"
#include "apps/tracing/programs/programs.hpp"

namespace codims::tracing {
namespace {

class PatchNames {
 public:
  explicit PatchNames(const Dataset& dataset) {
    for (const Patch& patch : patches_of(dataset)) {
      for (std::size_t face = 0; face < patch.faces.ends.tuples; ++face) {
        const std::span<const std::uint32_t> ids = list_at(patch.faces, face);
        patch_of_face_.emplace(as_set({ids.begin(), ids.end()}), names_.size());
      }
      names_.push_back(patch.name);
    }
  }

  Value of_face(std::vector<std::uint32_t> points) const {
    const auto found = patch_of_face_.find(as_set(std::move(points)));
    return found == patch_of_face_.end() ? Value() : Value(names_[found->second]);
  }

 private:
  std::vector<std::string> names_;
  std::map<std::vector<std::uint32_t>, std::size_t> patch_of_face_;
};

std::vector<FieldChoice> sampled_fields(const Options& options, const Dataset& dataset) {
  if (!options.has("sample")) return {};
  std::vector<FieldChoice> fields = choose_fields(dataset, options["sample"].text());
  for (FieldChoice& field : fields) field.is_velocity = field.name == options["field"].text();
  return fields;
}

}  // namespace

void add_detail_columns(Plan& node, const Dataset& dataset, Planner& planner) {
  Options& options = node.call.options;
  if (!patches_of(dataset).empty()) {
    options.set("patches", true);
    add_columns(node, planner, {{"patch", Type::text}});
  }
  const std::vector<FieldChoice> fields = sampled_fields(options, dataset);
  for (const FieldChoice& field : fields) {
    if (std::any_of(node.columns.begin(), node.columns.end(),
                    [&](const PlanColumn& column) { return column.name == field.name; })) {
      throw Error(ErrorKind::query,
                  fmt::format("sampling would give two columns named \"{}\"", field.name));
    }
    add_columns(node, planner, {{field.name, field.is_scalar() ? Type::real : Type::vec3}});
  }
  if (!fields.empty()) options.set("samples", static_cast<std::int64_t>(fields.size()));
}

PathDetails::PathDetails(const Options& options, Runtime& runtime)
    : options_(options),
      runtime_(runtime),
      patch_columns_(options.has("patches") ? 1 : 0),
      samples_(options.has("samples") ? options["samples"].integer() : 0) {}

Column PathDetails::patches(std::span<const Particle> particles) const {
  const std::shared_ptr<const Dataset> dataset = open_dataset(options_, runtime_);
  const std::shared_ptr<const FlowField> flow = open_field(options_, runtime_);
  const auto names = runtime_.shared<const PatchNames>(
      fmt::format("tracing patches {}", static_cast<const void*>(dataset.get())),
      [&] { return std::make_shared<PatchNames>(*dataset); });
  ColumnBuilder column(Type::text);
  for (const Particle& particle : particles) {
    column.append(particle.status == Status::left_domain
                      ? names->of_face(flow->domain().points_of_face(particle.cell))
                      : Value());
  }
  return column.finish();
}

Column PathDetails::sample(std::size_t detail, const SamplePlaces& places) const {
  const FieldChoice field =
      sampled_fields(options_, *open_dataset(options_, runtime_)).at(detail - patch_columns_);
  const std::shared_ptr<const FlowField> flow = open_field(options_, field, runtime_);
  const std::size_t rows = places.sites.size();
  Column vectors(Type::vec3, rows);
  const std::span<Vec3> values = vectors.writable<Vec3>();
  sample_at_sites(*flow, places.sites.span(), places.times.span(), values);

  std::vector<std::size_t> nulls;
  const Vec3* last_point = places.last_points.data();
  for (std::size_t row = 0; row < rows; ++row) {
    Flow::Sample outcome = Flow::Sample::found;
    if (places.sites[row].cell == no_cell) {
      flow->sample({last_point++, 1}, {&places.times[row], 1}, {&values[row], 1}, {&outcome, 1});
    }
    if (outcome != Flow::Sample::found || !is_finite(values[row])) nulls.push_back(row);
  }
  Column column = field.is_scalar() ? Column(Type::real, rows) : std::move(vectors);
  if (field.is_scalar()) {
    std::transform(values.begin(), values.end(), column.writable<double>().begin(),
                   [](Vec3 value) { return value.x; });
  }
  for (const std::size_t row : nulls) column.writable_nulls()[row] = true;
  return column;
}

}  // namespace codims::tracing
