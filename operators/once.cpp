#include "operators/once.hpp"

#include <fmt/core.h>

namespace codims {

void add_once(Registry& registry) {
  TableProgram once;
  once.name = "once";
  once.traits = {
      .division = Division::whole,
      .summary = "What plans call rows that are kept, as they are read in several places.",
      .site = Site::client};
  once.bind = [](Plan&, Planner&) {
    throw Error(ErrorKind::query, "only plans can call once", "name the rows with WITH");
  };
  once.open = [](const Plan& node, std::vector<SplitPtr> inputs, Runtime& runtime) {
    return split_rows(*runtime.shared<Batch>(
        fmt::format("draw {}", node.call.options["draw"].integer()),
        [&] { return std::make_shared<Batch>(runtime.collect(*inputs.at(0), node.schema())); }));
  };
  registry.add(std::move(once));
}

}  // namespace codims
