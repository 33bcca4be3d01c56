#include "apps/cli/command.hpp"
#include "apps/cli/reference.hpp"
#include "apps/cli/terminal.hpp"
#include "apps/standard/standard_registry.hpp"

namespace codims::cli {
namespace {

int show_functions(const Options& given) {
  Terminal terminal;
  Control control(standard_registry(), terminal);
  if (given.has("plugin")) control.load_plugin(given["plugin"].text());
  terminal.show_text(given.has("name") ? help_on(given["name"].text(), control.registry())
                                       : reference_page(control.registry()));
  return 0;
}

}  // namespace

Command functions_command() {
  return {.name = "functions",
          .summary = "Describe one function, or all that queries can call",
          .flags = {{"NAME", Type::text, "A function, table program, output format or setting"},
                    {"--plugin", Type::text, "Include those of this plug-in library"}},
          .action = show_functions};
}

}  // namespace codims::cli
