#include "apps/cli/command.hpp"
#include "apps/cli/terminal.hpp"
#include "apps/cli/upload_options.hpp"
#include "apps/standard/standard_registry.hpp"
#include "engine/sharing/sharing.hpp"
#include "wrappers/exnode/save.hpp"

namespace codims::cli {
namespace {

using sharing::Outcome;

Command transfer_command(std::string name, std::string summary, std::vector<Flag> flags,
                         Outcome (*job)(const Options& given, Control&, Runtime&)) {
  flags.push_back(
      {"--threads", Type::integer, "How many threads to use; by default, one for each core"});
  const auto action = [name, job](const Options& given) {
    Outcome outcome;
    Terminal terminal;
    Control control(standard_registry(), terminal,
                    {.threads = count_if_given(given, "threads").value_or(0),
                     .grid = text_or_empty(given, "grid")});
    terminal.attend(control, name, [&] {
      control.perform([&](Runtime& runtime) { outcome = job(given, control, runtime); });
    });
    if (!outcome.sound) throw Error(ErrorKind::data, outcome.summary);
    if (!outcome.summary.empty()) terminal.tell(outcome.summary + "\n");
    return 0;
  };
  return {.name = std::move(name),
          .summary = std::move(summary),
          .flags = std::move(flags),
          .action = action};
}

Outcome run_upload(const Options& given, Control& control, Runtime& runtime) {
  return sharing::upload(upload_options(given, control), runtime);
}

Outcome run_download(const Options& given, Control& /*control*/, Runtime& runtime) {
  exnode::download(given["exnode"].text(), given["output"].text(), runtime);
  return {};
}

template <auto Job>
Outcome run_with_replicas(const Options& given, Control& /*control*/, Runtime& runtime) {
  return Job(given["exnode"].text(), text_or_empty(given, "grid"),
             count_if_given(given, "replicas"), runtime);
}

Outcome run_rm(const Options& given, Control& /*control*/, Runtime& runtime) {
  const auto which =
      given.has("unfinished") ? sharing::Removal::unfinished : sharing::Removal::exnode;
  return sharing::remove(given["exnode"].text(), text_or_empty(given, "grid"), which, runtime);
}

}  // namespace

std::vector<Command> sharing_commands() {
  const Flag exnode{"EXNODE", Type::text, "An .xnd or .xnd.gz file", true};
  const Flag addresses{"--grid", Type::text, "A grid file with the depots' present addresses"};
  const Flag replicas{"--replicas", Type::integer,
                      "How many good replicas each block needs; by default, as uploaded"};
  return {
      transfer_command("upload",
                       "Store data on depots, and write the exNode by which anyone can read it",
                       upload_flags(), run_upload),
      transfer_command(
          "download", "Fetch what an exNode holds",
          {exnode,
           {"-o,--output", Type::text,
            "A file or a new folder; for a volume .nhdr, .nrrd, .raw, .vti or .pvd", true},
           addresses},
          run_download),
      transfer_command("verify", "Check every replica of an exNode's blocks",
                       {exnode, addresses, replicas}, run_with_replicas<sharing::verify>),
      transfer_command(
          "repair", "Replace lost and corrupt replicas, and rewrite the exNode",
          {exnode, {"--grid", Type::text, "The grid whose depots take the new replicas"}, replicas},
          run_with_replicas<sharing::repair>),
      transfer_command(
          "rm", "Remove an exNode's blocks from the depots",
          {exnode,
           addresses,
           {"--unfinished", Type::boolean, "Remove only what a failed upload to that name stored"}},
          run_rm)};
}

}  // namespace codims::cli
