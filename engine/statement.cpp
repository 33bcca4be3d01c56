#include "engine/statement.hpp"

#include <fmt/core.h>

#include <codims/confinement.hpp>
#include <codims/notes.hpp>
#include <codims/program_errors.hpp>
#include <codims/text.hpp>
#include <filesystem>

#include "engine/catalog/catalog.hpp"
#include "engine/plan_report.hpp"
#include "engine/remote/distribution.hpp"
#include "engine/warm_data.hpp"
#include "optimizer/optimize.hpp"

namespace codims {
namespace {

class Discard final : public Writer {
 public:
  std::function<void()> prepare(const Batch& /*rows*/) override {
    return [] {};
  }
  void finish() override {}
};

// Makes a sink's failures name it.
class NamedWriter final : public Writer {
 public:
  NamedWriter(std::unique_ptr<Writer> writer, const SinkProgram& sink, SourceRange range)
      : writer_(std::move(writer)), sink_(sink), range_(range) {}

  std::function<void()> prepare(const Batch& rows) override {
    return [this, write = run_program(sink_, range_, [&] { return writer_->prepare(rows); })] {
      if (write) run_program(sink_, range_, write);
    };
  }
  void finish() override {
    run_program(sink_, range_, [&] { writer_->finish(); });
  }

 private:
  std::unique_ptr<Writer> writer_;
  const SinkProgram& sink_;
  SourceRange range_;
};

// A slip in `-o` must not cost an input. COPY spells the file out, and may replace it.
void refuse_replacing_input(const Plan& plan, const std::string& output) {
  for (const auto& [name, value] : plan.call.options) {
    std::error_code missing;
    if (value.type() == Type::text && std::filesystem::equivalent(value.text(), output, missing)) {
      throw Error(ErrorKind::usage, fmt::format("the output \"{}\" is also an input", output),
                  "choose another file, or use COPY ... TO if you mean to replace it");
    }
  }
  for (const Plan& input : plan.inputs) refuse_replacing_input(input, output);
}

}  // namespace

Statement::Statement(Control& control, const ast::Statement& parsed, std::string_view script,
                     const RunOptions& options)
    : control_(control),
      parsed_(parsed),
      text_(script.substr(parsed.range.begin, parsed.range.end - parsed.range.begin)),
      options_(options),
      inputs_(control.cancelled_),
      engine_(control.registry_, control.client_, control.cancelled_, control.grid_),
      binder_(engine_, control.scope_),
      recorder_(control.catalog().history(), engine_.context()) {
  engine_.shared<WarmPlace>(WarmPlace::key, [&] { return control.warm_; });
}

void Statement::run() {
  engine_.check_cancelled();
  const auto run_form = [this] {
    inputs_.run([this] { std::visit([this](const auto& form) { run(form); }, parsed_.form); });
  };
  const bool has_rows = std::holds_alternative<ast::QueryPtr>(parsed_.form) ||
                        std::holds_alternative<ast::Copy>(parsed_.form);
  if (has_rows && !only_explains()) return recorder_.run(text_, run_form);
  run_form();
}

void Statement::run(const ast::QueryPtr& query) {
  if (options_.output.empty()) return execute(plan(*query), {});
  const SinkProgram& sink = sink_for(options_.output);
  const Plan planned = plan(*query);
  refuse_replacing_input(planned, options_.output);
  execute(planned, {options_.output, &sink});
}

void Statement::run(const ast::Copy& copy) {
  Destination destination{.path = binder_.path(copy.path), .range = copy.path.range};
  try {
    destination.sink = &sink_for(destination.path);
  } catch (const Error& error) {
    throw Error(ErrorKind::query, error.what(), error.hint(), destination.range);
  }
  destination.options = binder_.bind_options(*destination.sink, copy.options, destination.range);
  execute(plan(*copy.query), destination);
}

void Statement::run(const ast::CreateView& create) { control_.catalog().create(create, binder_); }

void Statement::run(const ast::CreateDataset& create) {
  control_.catalog().create(create, binder_);
}

void Statement::run(const ast::Drop& drop) { control_.catalog().drop(drop); }

void Statement::run(const ast::Set& set) {
  Value value = binder_.setting_value(set);
  control_.scope_.settings[lower_case(set.name.text)] = std::move(value);
}

void Statement::run(const ast::Load& load) {
  try {
    if (files_are_confined()) {
      throw Error(ErrorKind::query, "a query from the page cannot load a plug-in",
                  "start the server with `codims view --plugin LIBRARY`");
    }
    control_.load_plugin(binder_.path(load.path));
  } catch (Error& error) {
    error.locate(load.path.range);
    throw;
  }
}

bool Statement::only_explains() const {
  return options_.explain || parsed_.explain == ast::Explain::plan;
}

const SinkProgram& Statement::sink_for(const std::string& path) const {
  const bool is_stream = path == "-" || path == "/dev/stdout" || path == "/dev/null";
  return control_.registry_.sink_for(is_stream ? ".csv" : path);
}

Plan Statement::plan(const ast::Query& query) {
  engine_.context().adaptive = binder_.setting("eddy").boolean();
  Plan plan = binder_.bind(query);
  optimize(plan, binder_,
           {.knowledge = recorder_.knowledge_for(plan),
            .keep_written_order = !engine_.context().adaptive});
  return plan;
}

void Statement::execute(const Plan& plan, const Destination& destination) {
  Client& client = control_.client_;
  const Registry& registry = control_.registry_;
  const Distribution distribution(
      plan, engine_, control_.catalog().history(),
      {binder_.setting("distribute").boolean(), control_.grid_, control_.plugin_files_,
       !options_.profile.empty(), [this](const Plan& source) { return recorder_.watch(source); },
       dynamic_cast<TaskWatcher*>(&client)});
  if (only_explains()) return client.show_plan(plan_as_text(plan, registry, distribution.report()));
  const std::unique_ptr<Writer> writer = open_writer(plan.schema(), destination);
  engine_.run(plan, *writer);
  inputs_.check();
  writer->finish();
  distribution.warn_of_troubles();
  for (const std::string& line : Notes::of(engine_).take()) client.show_note(line);
  recorder_.set_rows(engine_.profile().node(plan).rows_out);

  const double seconds = static_cast<double>(now_ns() - start_ns_) / 1e9;
  if (parsed_.explain == ast::Explain::analyze) {
    client.show_plan(plan_as_text(plan, registry, distribution.report(), &engine_.profile()) +
                     fmt::format("Total time: {:.2f} ms\n", seconds * 1e3));
  }
  if (!options_.profile.empty()) {
    profile_ =
        run_as_json(text_, seconds, plan, registry, distribution.report(), engine_.profile());
  }
}

std::unique_ptr<Writer> Statement::open_writer(const Schema& schema,
                                               const Destination& destination) {
  if (destination.sink == nullptr) {
    if (parsed_.explain == ast::Explain::analyze) return std::make_unique<Discard>();
    return control_.client_.open_result(schema, engine_);
  }
  const SinkProgram& sink = *destination.sink;
  return std::make_unique<NamedWriter>(
      run_program(sink, destination.range,
                  [&] {
                    return sink.create({destination.path, schema, destination.options}, engine_);
                  }),
      sink, destination.range);
}

}  // namespace codims
