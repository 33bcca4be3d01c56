#include <fmt/format.h>

#include <codims/files.hpp>
#include <codims/registry.hpp>

#include "apps/rendering/appearance.hpp"
#include "apps/rendering/color_maps.hpp"
#include "apps/rendering/programs.hpp"

namespace codims {
namespace {

std::int64_t orbit_of(const Options& options) {
  if (!options.has("orbit")) return 0;
  const std::int64_t frames = options["orbit"].integer();
  if (frames < 1 || frames > max_frames) {
    throw Error(ErrorKind::query,
                fmt::format("an orbit has from 1 to {} frames, not {}", max_frames, frames));
  }
  return frames;
}

// A statement reads each file once, so the file may be a pipe.
std::shared_ptr<const VisSpec> load_vis_spec(const std::string& path, std::int64_t orbit,
                                             Runtime& runtime) {
  const auto text = runtime.shared<const std::string>("visspec " + path, [&] {
    return std::make_shared<std::string>(
        InputFile::open(path).text().substr(0, VisSpec::max_bytes + 1));
  });
  return VisSpec::parse(*text, path, orbit);
}

std::shared_ptr<const VisSpec> parse_vis_spec(const std::string& xml, std::int64_t orbit,
                                              Runtime& /*runtime*/) {
  return VisSpec::parse(xml, "the visSpec's text", orbit);
}

ScalarProgram vis_spec_program(const char* name, std::vector<Argument> arguments,
                               const char* summary, decltype(&load_vis_spec) load) {
  ScalarProgram program{
      {.name = name,
       .arguments = std::move(arguments),
       .options = {{"orbit", Type::integer}},
       .traits = {.cost_per_row_ns = 1e3, .summary = summary, .site = Site::client}},
      handle_to<VisSpec>()};
  program.create = [load](const Expr& call, Runtime& runtime) {
    const std::int64_t orbit = orbit_of(call.call.options);
    return row_by_row(call.type, [load, orbit, &runtime](const Batch& in, std::size_t row) {
      if (in.columns.empty()) return VisSpec::parse("<visSpec/>", "default", orbit);
      return load(in[0].get(row).text(), orbit, runtime);
    });
  };
  return program;
}

ScalarProgram frame_count_program() {
  ScalarProgram program{
      {.name = "frame_count",
       .arguments = {{"visspec", handle_to<VisSpec>()}},
       .traits = {.summary = "The number of frames in a visSpec's camera path or orbit."}},
      Type::integer};
  program.create = [](const Expr& call, Runtime&) {
    return row_by_row(call.type, [](const Batch& in, std::size_t row) {
      return object_at<VisSpec>(in[0], row).frame_count();
    });
  };
  return program;
}

ScalarProgram complete_program() {
  ScalarProgram program{
      {.name = "complete_visspec",
       .arguments = {{"block", handle_to<Block>()}, {"visspec", handle_to<VisSpec>()}},
       .options = {{"field", Type::text}},
       .traits = {.summary = "A visSpec's text, with all that it leaves to the data spelt out."}},
      Type::text};
  program.create = [](const Expr& call, Runtime&) {
    return row_by_row(
        call.type, [field = call.call.options["field"]](const Batch& in, std::size_t row) {
          const auto& block = object_at<Block>(in[0], row);
          VisSettings settings = completed(object_at<VisSpec>(in[1], row), block);
          settings.field = field.is_null() ? block.volume()->assumed_field : field.text();
          return vis_spec_text(settings);
        });
  };
  return program;
}

TableProgram color_maps_program() {
  static const Schema schema = {{"name", Type::text},
                                {"position", Type::real},
                                {"red", Type::real},
                                {"green", Type::real},
                                {"blue", Type::real}};
  TableProgram program{
      {.name = "color_maps", .traits = {.summary = "The stops of the named colour schemes."}}};
  program.bind = [](Plan& node, Planner& planner) {
    for (const Field& field : schema) node.columns.push_back(planner.new_column(field));
  };
  program.open = [](const Plan&, const std::vector<SplitPtr>&, Runtime&) {
    std::vector<std::vector<Value>> rows;
    for (const std::string& name : color_map_names()) {
      for (const ColorStop& stop : color_map(name, 0, 1)) {
        rows.push_back({name, stop.value, stop.rgb.x, stop.rgb.y, stop.rgb.z});
      }
    }
    return split_rows(batch_of(schema, rows));
  };
  return program;
}

class VisSpecWriter final : public Writer {
 public:
  explicit VisSpecWriter(const SinkTarget& target) : path_(target.path), file_(target.path) {
    if (target.schema.size() != 1 || target.schema[0].type != Type::text) refuse();
  }

  std::function<void()> prepare(const Batch& rows) override {
    return [this, rows] {
      if (std::exchange(written_, true) || rows.rows != 1 || rows[0].is_null(0)) refuse();
      const std::string_view xml = rows[0].values<std::string_view>()[0];
      VisSpec::parse(xml, path_);
      file_.write(xml);
    };
  }

  void finish() override {
    if (!written_) refuse();
    file_.commit();
  }

 private:
  [[noreturn]] static void refuse() {
    throw Error(ErrorKind::query, "an .xml file takes one row with the text of a visSpec",
                "as from SELECT complete_visspec(block, visspec()) FROM blocks(...) LIMIT 1");
  }

  std::string path_;
  OutputFile file_;
  bool written_ = false;
};

SinkProgram vis_spec_sink() {
  SinkProgram sink{{.name = "xml", .traits = {.summary = "The text of a visSpec."}}, {".xml"}};
  sink.create = [](const SinkTarget& target, Runtime&) {
    return std::make_unique<VisSpecWriter>(target);
  };
  return sink;
}

}  // namespace

void install_vis_specs(Registry& registry) {
  const char* const in_file = "The visSpec in a file, or the default one.";
  registry.add(vis_spec_program("visspec", {}, in_file, load_vis_spec));
  registry.add(vis_spec_program("visspec", {{"path", Type::text}}, in_file, load_vis_spec));
  registry.add(vis_spec_program("parse_visspec", {{"xml", Type::text}},
                                "The visSpec that a text holds.", parse_vis_spec));
  registry.add(frame_count_program());
  registry.add(complete_program());
  registry.add(color_maps_program());
  registry.add(vis_spec_sink());
  registry.add(field_from_vis_spec());
  registry.add(handle_type<VisSpec>());
}

}  // namespace codims
