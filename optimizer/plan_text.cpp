#include "optimizer/plan_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <codims/registry.hpp>

namespace codims {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t most_items_shown = 20;

std::string listed(Words items, std::string_view separator = ", ") {
  if (items.size() > most_items_shown + 1) {
    const std::size_t more = items.size() - most_items_shown;
    items.resize(most_items_shown);
    items.push_back(fmt::format("... {} more", more));
  }
  return fmt::format("{}", fmt::join(items, separator));
}

std::string call_text(const Call& call, Words arguments) {
  for (const auto& [name, value] : call.options) {
    if (!value.is_null()) arguments.push_back(name + " => " + value.to_sql());
  }
  return fmt::format("{}({}{})", call.program, call.distinct ? "DISTINCT " : "",
                     listed(std::move(arguments)));
}

// Writes the expressions of one node.
class Printer {
 public:
  explicit Printer(const Plan& node) {
    for (const Plan& input : node.inputs) {
      for (const PlanColumn& column : input.columns) visible_.push_back(&column);
    }
    if (node.kind != Plan::Kind::table) return;
    for (const PlanColumn& column : node.columns) {
      if (node.inputs.empty() || node.inputs[0].find_column(column.id) == nullptr)
        visible_.push_back(&column);
    }
  }

  Words texts(std::span<const Expr> expressions, bool as_operands = false) const {
    Words words;
    for (const Expr& expression : expressions) words.push_back(text(expression, as_operands));
    return words;
  }

  std::string text(const Expr& expression, bool as_operand = false) const {
    const auto infix = [&](std::string_view sign) {
      const std::string joined = listed(texts(expression.arguments, true), sign);
      return as_operand ? "(" + joined + ")" : joined;
    };
    switch (expression.kind) {
      case Expr::Kind::constant: return expression.value.to_sql();
      case Expr::Kind::column: return name_of(expression.column);
      case Expr::Kind::all: return infix(" AND ");
      case Expr::Kind::any: return infix(" OR ");
      case Expr::Kind::choice: return call_text({"case"}, texts(expression.arguments));
      case Expr::Kind::coalesce: return call_text({"coalesce"}, texts(expression.arguments));
      case Expr::Kind::call: break;
    }
    const std::string& program = expression.call.program;
    if (expression.arguments.size() > 1 &&
        std::ispunct(static_cast<unsigned char>(program[0])) != 0)
      return infix(" " + program + " ");
    if (program == "cast") {
      return fmt::format("cast({} AS {})", text(expression.arguments[0]), expression.type.name());
    }
    return call_text(expression.call, texts(expression.arguments));
  }

 private:
  // The id tells apart columns of the same name.
  std::string name_of(ColumnId id) const {
    const auto found = std::find_if(visible_.begin(), visible_.end(),
                                    [id](const PlanColumn* column) { return column->id == id; });
    if (found == visible_.end()) return fmt::format("#{}", id);
    const std::string& name = (*found)->name;
    const auto same = [&](const PlanColumn* column) { return column->name == name; };
    const bool unique = !name.empty() && std::count_if(visible_.begin(), visible_.end(), same) == 1;
    return unique ? name : fmt::format("{}#{}", name, id);
  }

  std::vector<const PlanColumn*> visible_;
};

std::string describe_table(const Plan& node) {
  Words needed;
  for (const PlanColumn& column : node.columns) {
    if (column.needed) needed.push_back(column.name);
  }
  std::string text = call_text(node.call, {});
  if (!node.expressions.empty()) text += " with " + listed(Printer(node).texts(node.expressions));
  return needed.empty() ? text : text + " -> " + listed(needed);
}

std::string describe_project(const Plan& node) {
  Words items = Printer(node).texts(node.expressions);
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::string& name = node.columns[i].name;
    if (!name.empty() && !items[i].starts_with(name)) items[i] += " AS " + name;
  }
  return listed(items);
}

std::string describe_aggregate(const Plan& node) {
  const Printer printer(node);
  const std::span expressions(node.expressions);
  std::string text = listed(printer.texts(expressions.subspan(node.count)));
  if (node.count > 0) {
    text += (text.empty() ? "by " : " by ") + listed(printer.texts(expressions.first(node.count)));
  }
  return node.wave_columns.empty() ? text : text + ", a wave at a time";
}

std::string describe_sort(const Plan& node) {
  Words keys = Printer(node).texts(node.expressions);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] += node.order[i].descending ? " DESC" : "";
  return listed(keys) + (node.count > 0 ? fmt::format(", keeping {}", node.count) : "");
}

}  // namespace

std::string operator_name(const Plan& node, const Registry& registry) {
  switch (node.kind) {
    case Plan::Kind::table:
      if (registry.table(node.call).stepper) return "Loop of Apply";
      return node.inputs.empty() ? "Scan" : "Apply";
    case Plan::Kind::values: return "Values";
    case Plan::Kind::join: return "Eddy";
    case Plan::Kind::left_join: return "Left join";
    case Plan::Kind::mark_join: return "Mark join";
    case Plan::Kind::project: return "Project";
    case Plan::Kind::aggregate: return "Aggregate";
    case Plan::Kind::sort: return "Sort";
    case Plan::Kind::limit: return "Limit";
    case Plan::Kind::union_all: return "Union all";
    case Plan::Kind::loop: return "Loop";
    case Plan::Kind::loop_input: break;
  }
  return "Loop input";
}

std::string describe(const Plan& node) {
  switch (node.kind) {
    case Plan::Kind::table: return describe_table(node);
    case Plan::Kind::project: return describe_project(node);
    case Plan::Kind::aggregate: return describe_aggregate(node);
    case Plan::Kind::sort: return describe_sort(node);
    case Plan::Kind::mark_join: return Printer(node).text(node.expressions[0]) + " IN input 2";
    case Plan::Kind::limit:
      return (node.count < 0 ? "all" : std::to_string(node.count)) +
             (node.first > 0 ? fmt::format(" after {}", node.first) : "");
    case Plan::Kind::loop: return fmt::format("{} rounds from {}", node.count, node.first);
    default: return {};
  }
}

std::string describe(const Plan& node, const EddyStep& step) {
  const Printer printer(node);
  Words conditions;
  for (const std::uint32_t i : step.conditions) {
    conditions.push_back(printer.text(node.expressions[i]));
  }
  const std::string text = listed(conditions, " AND ");
  switch (step.kind) {
    case EddyStep::Kind::filter: return "filter " + text;
    case EddyStep::Kind::cross_join: return fmt::format("cross join with input {}", step.input + 1);
    default:
      return fmt::format("{} join with input {} on {}",
                         step.kind == EddyStep::Kind::hash_join ? "hash" : "index", step.input + 1,
                         text);
  }
}

}  // namespace codims
