#include "apps/cli/reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <codims/text.hpp>

namespace codims::cli {
namespace {

constexpr std::size_t line_width = 79;

constexpr std::string_view page_head = R"(# Functions

Everything that a query can call. In the shell, `.help NAME` shows one entry, and knows those of
[plug-ins](plugins.md) too. Operators such as `+` and `LIKE` are in
[the query language](queries.md#expressions).

An option is written `name => value`, and one in brackets may be left out. A table program also
takes its options by position. A `RELATION` is a quoted path, a view, a table program or a query in
parentheses. An INTEGER may stand for a REAL.

This page is the output of `codims functions`.
)";

bool is_operator_name(std::string_view name) {
  return name.find_first_of(" +-*/%|<>=&~") != std::string_view::npos || name == "in" ||
         name == "not" || name == "negate";
}

std::string type_label(const Type& type) { return type == Type::any ? "ANY" : type.name(); }

std::string option_form(const Option& option) {
  std::string type = type_label(option.type);
  if (option.form != Option::constant) {
    type = option.form == Option::table ? "RELATION" : "PATH or RELATION";
  }
  const std::string form = option.name + " => " + type;
  return option.need == Option::required ? form : "[" + form + "]";
}

std::string parameters_of(const Program& program) {
  std::vector<std::string> parts;
  for (const Argument& argument : program.arguments) {
    parts.push_back(argument.name + " " + type_label(argument.type));
  }
  if (program.variadic) parts.emplace_back("...");
  for (const Option& option : program.options) parts.push_back(option_form(option));
  return fmt::format("({})", fmt::join(parts, ", "));
}

// A result that binding settles is left to the summary.
std::string form_of(const ScalarProgram& program) {
  const bool known = program.result != Type::any;
  return program.name + parameters_of(program) + (known ? " -> " + program.result.name() : "");
}

std::string form_of(const AggregateProgram& program) {
  std::vector<std::string> fields;
  for (const Field& field : program.result) {
    fields.push_back((program.result.size() > 1 ? field.name + " " : "") + type_label(field.type));
  }
  return fmt::format("{}{}{}{}", program.name, parameters_of(program), fields.empty() ? "" : " -> ",
                     fmt::join(fields, ", "));
}

std::string form_of(const TableProgram& program) { return program.name + parameters_of(program); }

std::string form_of(const SinkProgram& program) {
  return fmt::format("COPY ... TO '*{}'{}", fmt::join(program.extensions, "' or '*"),
                     program.options.empty() ? "" : " " + parameters_of(program));
}

void sort_by_name(std::vector<Topic>& topics, std::size_t first) {
  std::stable_sort(topics.begin() + static_cast<std::ptrdiff_t>(first), topics.end(),
                   [](const Topic& a, const Topic& b) { return a.name < b.name; });
}

template <class P>
void add_topics(std::vector<Topic>& topics, std::string_view section,
                const std::deque<P>& programs) {
  for (const P& program : programs) {
    if (is_operator_name(program.name)) continue;
    std::string summary = program.traits.summary;
    if (!program.plugin.empty()) summary += " From the plug-in " + program.plugin + ".";
    auto topic = std::find_if(topics.begin(), topics.end(), [&](const Topic& known) {
      return known.section == section && known.name == program.name && known.summary == summary;
    });
    if (topic == topics.end()) topic = topics.insert(topic, {section, program.name, summary, {}});
    topic->forms.push_back(form_of(program));
    for (const Option& option : program.options) topic->options.push_back(option.name);
  }
  sort_by_name(topics, std::count_if(topics.begin(), topics.end(),
                                     [&](const Topic& topic) { return topic.section != section; }));
}

// These evaluate only the arguments that a row needs, so the binder has them and not the registry.
std::vector<Topic> conditional_forms(std::string_view section) {
  return {{section, "coalesce", "The first argument that is not NULL.", {"coalesce(a ANY, ...)"}},
          {section, "ifnull", "a, or b where a is NULL.", {"ifnull(a ANY, b ANY)"}},
          {section,
           "iif",
           "a where the condition is true, and otherwise b.",
           {"iif(condition BOOLEAN, a ANY, b ANY)"}}};
}

// Only OVER can call these, so the binder has them too.
void add_window_topics(std::vector<Topic>& topics) {
  const auto add = [&](const char* name, const char* arguments, const char* summary) {
    topics.push_back(
        {"Window functions", name, summary, {fmt::format("{}({}) OVER (...)", name, arguments)}});
  };
  add("cume_dist", "", "The share of the partition up to the row's last tie.");
  add("dense_rank", "", "The row's rank from 1, with no gaps after ties.");
  add("first_value", "value ANY", "The value in the first row of the frame.");
  add("lag", "value ANY, [n INTEGER], [otherwise ANY]",
      "The value n rows before; n is 1 by default.");
  add("last_value", "value ANY", "The value in the last row of the frame.");
  add("lead", "value ANY, [n INTEGER], [otherwise ANY]",
      "The value n rows after; n is 1 by default.");
  add("nth_value", "value ANY, n INTEGER", "The value in row n of the frame.");
  add("ntile", "n INTEGER", "In which of n equal parts of the partition the row is.");
  add("percent_rank", "", "The row's rank as a fraction from 0 to 1.");
  add("rank", "", "The row's place in its partition, from 1. Ties share one.");
  add("row_number", "", "The row's place in its partition, from 1.");
}

std::string in_table_cell(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '|' || c == '*' || c == '<') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// Cuts at the blank that ends each `separator`.
std::vector<std::string> parts_of(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; (at = text.find(separator)) != std::string_view::npos;) {
    parts.emplace_back(text.substr(0, at + separator.size() - 1));
    text.remove_prefix(at + separator.size());
  }
  parts.emplace_back(text);
  return parts;
}

// Calls `visit` with the topics of each section.
template <class Visitor>
void for_each_section(const Registry& registry, const Visitor& visit) {
  const std::vector<Topic> topics = topics_of(registry);
  for (auto first = topics.begin(); first != topics.end();) {
    const auto end = std::find_if(
        first, topics.end(), [&](const Topic& topic) { return topic.section != first->section; });
    visit(std::span<const Topic>(&*first, end - first));
    first = end;
  }
}

std::vector<std::string> names_of(std::span<const Topic> topics) {
  std::vector<std::string> names;
  for (const Topic& topic : topics) {
    if (names.empty() || names.back() != topic.name) names.push_back(topic.name);
  }
  return names;
}

}  // namespace

std::vector<Topic> topics_of(const Registry& registry) {
  constexpr std::string_view scalars = "Scalar functions";
  std::vector<Topic> topics = conditional_forms(scalars);
  add_topics(topics, scalars, registry.scalars());
  add_topics(topics, "Aggregates", registry.aggregates());
  add_window_topics(topics);
  add_topics(topics, "Table programs", registry.tables());
  add_topics(topics, "Output formats", registry.sinks());
  const std::size_t first_setting = topics.size();
  for (const Setting& setting : registry.settings()) {
    topics.push_back({"Settings",
                      setting.name,
                      setting.summary,
                      {fmt::format("SET {} = {}", setting.name, setting.initial.to_sql())}});
  }
  sort_by_name(topics, first_setting);
  return topics;
}

std::string help_on(std::string_view name, const Registry& registry) {
  const std::vector<Topic> topics = topics_of(registry);
  std::string text;
  for (const Topic& topic : topics) {
    if (!same_name(topic.name, name)) continue;
    for (const std::string& form : topic.forms)
      text += wrapped(parts_of(form, ", "), " ").substr(2);
    text += wrapped(parts_of(trim(topic.summary), " "), " ");
  }
  if (!text.empty()) return text;
  throw Error(ErrorKind::usage, fmt::format("no function is named \"{}\"", name),
              suggest(name, names_of(topics)));
}

std::string names_by_section(const Registry& registry) {
  std::string text;
  for_each_section(registry, [&](std::span<const Topic> topics) {
    text += fmt::format("{}:\n{}", topics[0].section, wrapped(names_of(topics), " "));
  });
  return text;
}

std::string reference_page(const Registry& registry) {
  std::string page(page_head);
  for_each_section(registry, [&](std::span<const Topic> topics) {
    page += fmt::format("\n## {}\n\n| Form | Meaning |\n| --- | --- |\n", topics[0].section);
    for (const Topic& topic : topics) {
      page += fmt::format("| `{}` | {} |\n", fmt::join(topic.forms, "`<br>`"),
                          in_table_cell(trim(topic.summary)));
    }
  });
  return page;
}

std::string wrapped(std::span<const std::string> words, std::string_view between) {
  std::string text;
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty() && line.size() + between.size() + word.size() > line_width) {
      text += std::exchange(line, {}) + "\n";
    }
    line.append(line.empty() ? "  " : between).append(word);
  }
  return text + line + "\n";
}

}  // namespace codims::cli
