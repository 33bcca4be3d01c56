#include "optimizer/fragments.hpp"

#include <algorithm>
#include <codims/registry.hpp>

#include "optimizer/loop_division.hpp"
#include "optimizer/plan_edits.hpp"
#include "optimizer/plan_programs.hpp"

namespace codims {
namespace {

// Below this, computing a row takes less time than sending it.
constexpr double worth_sending_ns = 100;
// Each round of a loop on the client waits for the grid, so it must have this much to do there.
constexpr double worth_a_round_seconds = 0.02;
constexpr std::int64_t most_best_rows = 100'000;

template <class Test>
bool all_nodes(const Plan& plan, const Test& test) {
  return test(plan) && std::all_of(plan.inputs.begin(), plan.inputs.end(),
                                   [&](const Plan& input) { return all_nodes(input, test); });
}

bool is_source(const Plan& node) { return node.kind == Plan::Kind::table && node.inputs.empty(); }

bool reorders_rounds(const Fragment& fragment) {
  return fragment.feed == Fragment::Feed::legs && fragment.driver->kind == Plan::Kind::loop;
}

class FragmentCutter {
 public:
  FragmentCutter(const Registry& registry, const CutRules& rules)
      : registry_(registry), rules_(rules) {}

  // `limited` says that a LIMIT takes the first of the node's rows, in the order that they come.
  void cut(const Plan& node, bool in_loop, bool limited) {
    limited = node.kind == Plan::Kind::limit || (limited && node.kind != Plan::Kind::sort);
    if (std::optional<Fragment> fragment = fragment_from(node);
        fragment && !(limited && reorders_rounds(*fragment)) && has_bounded_tasks(*fragment) &&
        is_worth_sending(*fragment, in_loop) && rules_.allows(*fragment)) {
      fragments.push_back(*fragment);
      if (const Plan* rows = fragment->fed_rows()) cut(*rows, in_loop, limited);
      for (const Plan* rows : fragment->broadcasts) cut(*rows, in_loop, limited);
      return;
    }
    for (const Plan& input : node.inputs) {
      cut(input, in_loop || (node.kind == Plan::Kind::loop && &input == &node.inputs[1]), limited);
    }
  }

  std::vector<Fragment> fragments;

 private:
  bool travels(const Type& type) const {
    const auto& known = registry_.handle_types();
    return type.kind() != Type::handle ||
           std::any_of(known.begin(), known.end(),
                       [&](const HandleType& handle) { return handle.name == type.name(); });
  }

  bool rows_travel(const Plan& node) const {
    return std::all_of(node.columns.begin(), node.columns.end(), [&](const PlanColumn& column) {
      return !column.needed || travels(column.type);
    });
  }

  bool constants_travel(const Plan& node) const {
    bool all = true;
    const auto check = [&](const Options& options) {
      for (const auto& option : options) all = all && travels(option.second.type());
    };
    check(node.call.options);
    for (const Expr& expression : node.expressions) {
      visit_calls(expression, [&](const Expr& part) {
        all = all && travels(part.value.type());
        check(part.call.options);
      });
    }
    return all;
  }

  bool runs_on_nodes(const Plan& node) const {
    const std::vector<const Program*> programs = programs_of(node, registry_);
    if (is_source(node) &&
        (programs[0]->traits.site != Site::any_node || !rules_.can_be_read_again(node))) {
      return false;
    }
    return constants_travel(node) &&
           std::none_of(programs.begin(), programs.end(), [](const Program* program) {
             return program->traits.site == Site::client;
           });
  }

  // Every node must see the same rows, and none should repeat much work to get them.
  bool add_side(Fragment& fragment, const Plan& side) const {
    const bool repeatable = !side.reads_loop_input() && all_nodes(side, [&](const Plan& node) {
      return runs_on_nodes(node) && all_deterministic(programs_of(node, registry_));
    });
    const bool light = all_nodes(side, [&](const Plan& node) {
      return is_source(node) || node.kind == Plan::Kind::values ||
             (node.kind == Plan::Kind::project && only_passes_columns(node));
    });
    if (repeatable && (light || !rows_travel(side))) return true;
    fragment.broadcasts.push_back(&side);
    return rows_travel(side);
  }

  // Leaves the fragment as it was if the node cannot join it.
  bool add_node(Fragment& fragment, const Plan& node) const {
    if (!runs_on_nodes(node)) return false;
    Fragment longer = fragment;
    std::vector<const Plan*> sides;
    if (node.kind == Plan::Kind::loop) {
      const std::optional<LoopDivision> division = divide_loop(node, registry_);
      if (!division || !std::all_of(division->steps.begin(), division->steps.end(),
                                    [&](const Plan* step) { return runs_on_nodes(*step); })) {
        return false;
      }
      longer.loop_key = division->key;
      sides = division->side_inputs;
    } else if (!is_source(node)) {
      if (!divides_by_rows(node, 0, registry_)) return false;
      for (const Plan& input : std::span(node.inputs).subspan(1)) sides.push_back(&input);
    }
    if (carries_rows(node) && !rows_travel(node.inputs[0])) return false;
    for (const Plan* side : sides) {
      if (!add_side(longer, *side)) return false;
    }
    fragment = std::move(longer);
    return true;
  }

  bool carries_rows(const Plan& node) const {
    return node.kind == Plan::Kind::loop ||
           (node.kind == Plan::Kind::table && registry_.table(node.call).stepper);
  }

  std::optional<Fragment::Finish> finish_of(const Plan& top) const {
    if (top.kind == Plan::Kind::aggregate) {
      if (!runs_on_nodes(top)) return std::nullopt;
      const std::vector<Type> types = rules_.partial_group_types(top);
      const bool all =
          std::all_of(types.begin(), types.end(), [&](const Type& type) { return travels(type); });
      return all ? std::optional(Fragment::Finish::groups) : std::nullopt;
    }
    if (!rows_travel(top)) return std::nullopt;
    if (top.kind != Plan::Kind::sort) return Fragment::Finish::rows;
    const bool few = top.count > 0 && top.count <= most_best_rows && runs_on_nodes(top);
    return few ? std::optional(Fragment::Finish::best) : std::nullopt;
  }

  std::optional<Fragment> fragment_from(const Plan& top) const {
    const std::optional<Fragment::Finish> finish = finish_of(top);
    if (!finish) return std::nullopt;
    Fragment fragment{.top = &top, .finish = *finish};
    fragment.driver = *finish == Fragment::Finish::rows ? &top : top.inputs.data();
    while (add_node(fragment, *fragment.driver)) {
      if (is_source(*fragment.driver)) return fragment;
      if (carries_rows(*fragment.driver)) {
        fragment.feed = Fragment::Feed::legs;
        return fragment;
      }
      fragment.driver = fragment.driver->inputs.data();
    }
    fragment.feed = Fragment::Feed::rows;
    if (fragment.driver == &top || !rows_travel(*fragment.driver)) return std::nullopt;
    return fragment;
  }

  // A join may give any number of rows, and only a task that can be repeated can be cut short.
  bool has_bounded_tasks(const Fragment& fragment) const {
    const std::vector<const Plan*> nodes = fragment.remote_nodes();
    return fragment.finish != Fragment::Finish::rows || fragment.feed == Fragment::Feed::legs ||
           fragment.is_deterministic(registry_) ||
           std::none_of(nodes.begin(), nodes.end(),
                        [](const Plan* node) { return node->inputs.size() > 1; });
  }

  bool is_worth_sending(const Fragment& fragment, bool in_loop) const {
    const std::vector<const Program*> programs = fragment.programs(registry_);
    const auto has = [&](auto test) { return std::any_of(programs.begin(), programs.end(), test); };
    if (has([](const Program* program) { return !program->plugin.empty(); })) return true;
    if (in_loop && estimate_seconds(fragment, registry_) < worth_a_round_seconds) return false;
    const bool costly = has(
        [](const Program* program) { return program->traits.cost_per_row_ns >= worth_sending_ns; });
    if (costly || fragment.feed != Fragment::Feed::scan)
      return costly || fragment.feed == Fragment::Feed::legs;
    // A file whose rows are all wanted would be sent out just to come back.
    const Options& source = fragment.driver->call.options;
    const std::vector<const Plan*> nodes = fragment.remote_nodes();
    const bool is_file = std::any_of(
        source.begin(), source.end(),
        [](const Options::Entry& option) { return option.second.type() == Type::text; });
    return !std::all_of(nodes.begin(), nodes.end(), [&](const Plan* node) {
      return is_source(*node) ||
             (node->kind == Plan::Kind::project && (is_file || only_passes_columns(*node)));
    });
  }

  const Registry& registry_;
  const CutRules& rules_;
};

}  // namespace

const Plan* Fragment::fed_rows() const {
  return feed == Feed::scan ? nullptr : feed == Feed::rows ? driver : driver->inputs.data();
}

std::vector<const Plan*> Fragment::remote_nodes() const {
  std::vector<const Plan*> nodes{top};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const Plan& input : nodes[i]->inputs) {
      const bool sent = &input == fed_rows() ||
                        std::find(broadcasts.begin(), broadcasts.end(), &input) != broadcasts.end();
      if (!sent) nodes.push_back(&input);
    }
  }
  return nodes;
}

std::vector<const Program*> Fragment::programs(const Registry& registry) const {
  std::vector<const Program*> all;
  for (const Plan* node : remote_nodes()) {
    for (const Program* program : programs_of(*node, registry)) {
      if (std::find(all.begin(), all.end(), program) == all.end()) all.push_back(program);
    }
  }
  return all;
}

bool Fragment::is_deterministic(const Registry& registry) const {
  return all_deterministic(programs(registry));
}

std::vector<Fragment> cut_into_fragments(const Plan& plan, const Registry& registry,
                                         const CutRules& rules) {
  FragmentCutter cutter(registry, rules);
  cutter.cut(plan, false, false);
  return std::move(cutter.fragments);
}

double estimate_seconds(const Fragment& fragment, const Registry& registry) {
  double ns = 0;
  for (const Plan* node : fragment.remote_nodes()) {
    double rows = node->estimated_rows;
    if (!node->inputs.empty()) {
      // A stepper may say in `count` how many steps it takes each row through.
      const auto steps =
          node->kind == Plan::Kind::table ? std::max<std::int64_t>(node->count, 1) : 1;
      rows = std::max(rows, node->inputs[0].estimated_rows * static_cast<double>(steps));
    }
    double row_ns = 1;
    for (const Program* program : programs_of(*node, registry)) {
      row_ns += program->traits.cost_per_row_ns;
    }
    ns += rows * row_ns;
  }
  return ns / 1e9;
}

}  // namespace codims
