#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <codims/text.hpp>

#include "optimizer/binder/expressions.hpp"
#include "optimizer/binder/grouping.hpp"

// A name is the first of these that exists: a column, a column of an enclosing query (which is
// refused), a name from the list after SELECT, a parameter, and a data set.
namespace codims::binder {
namespace {

// The columns that the first one or two parts of a dotted name may mean.
struct ColumnMatch {
  std::vector<Candidate> candidates;
  std::size_t parts = 0;
};

ColumnMatch match_column(const Relations* relations, const ast::Expr& syntax) {
  if (relations == nullptr || syntax.kind != ast::Expr::Kind::name) return {};
  const std::vector<ast::Name>& parts = syntax.names;
  if (parts.size() > 1) {
    ColumnMatch qualified{relations->find(parts[0].text, parts[1].text), 2};
    if (!qualified.candidates.empty()) return qualified;
    if (relations->has(parts[0].text) && !axis_named(parts[1].text)) return {};
  }
  ColumnMatch bare{relations->find({}, parts[0].text), 1};
  return bare.candidates.empty() ? ColumnMatch{} : bare;
}

bool is_outer_column(const Relations* outer, const ast::Expr& syntax) {
  for (; outer != nullptr; outer = outer->outer()) {
    if (match_column(outer, syntax).parts > 0) return true;
  }
  return false;
}

std::string dotted(const ast::Expr& syntax) {
  return fmt::format("{}", fmt::join(texts_of(syntax.names), "."));
}

}  // namespace

Output ExpressionBinder::bind_name(const ast::Expr& syntax) {
  const ColumnMatch match = match_column(clause_.relations, syntax);
  std::optional<Output> output;
  if (match.parts > 0) {
    output =
        read_column(context_, match.candidates, {syntax.names[match.parts - 1].text, syntax.range});
  } else {
    output = bind_non_column(syntax);
  }
  if (!output) refuse_name(syntax);

  for (const ast::Name& part :
       std::span(syntax.names).subspan(std::max<std::size_t>(match.parts, 1))) {
    const Type type = output->expression.type;
    const std::optional<std::size_t> axis = axis_named(part.text);
    if (type != Type::vec3 || !axis) {
      fail(part.range,
           fmt::format(R"("{}" is {}, and has no part named "{}")", output->name, type.name(),
                       part.text),
           type == Type::vec3 ? "the choices are: x, y, z" : "");
    }
    output = read_component(context_, std::move(*output), *axis);
  }
  return std::move(*output);
}

std::optional<Output> ExpressionBinder::bind_non_column(const ast::Expr& syntax) {
  const std::string& name = syntax.names.front().text;
  if (syntax.kind == ast::Expr::Kind::name) {
    if (const ast::SelectItem* item = find_alias(name)) {
      Clause without_aliases = clause_;
      without_aliases.aliases = {};
      const Context::Hold repeat = context_.visit(item);
      Expr again = ExpressionBinder(environment_, without_aliases).bind(item->expression);
      if (clause_.grouping == nullptr || clause_.grouping->column_of_key(again) == nullptr) {
        require_repeatable(again, context_.registry());
      }
      return Output{std::move(again), name};
    }
    if (const PlanColumn* field =
            clause_.grouping != nullptr ? clause_.grouping->record_field(name) : nullptr) {
      return Output{Expr::reference(*field), field->name};
    }
    if (is_outer_column(environment_.outer, syntax)) {
      fail(syntax.range,
           fmt::format("a subquery cannot read \"{}\" of the query around it", dotted(syntax)),
           "only EXISTS or (SELECT ...) without LIMIT can, and only as in WHERE inner = outer AND "
           "...; "
           "otherwise use a join or a window function");
    }
  }
  Parameters& parameters = context_.scope().parameters;
  if (parameters.has(name)) return Output{Expr::constant(parameters.read(name)), name};
  if (syntax.kind == ast::Expr::Kind::name && clause_.relations == nullptr) {
    std::string underscored = name;
    std::replace(underscored.begin(), underscored.end(), '-', '_');
    for (const std::string& spelling : {name, underscored}) {
      if (const std::optional<std::string> path = context_.dataset_path(spelling))
        return Output{Expr::constant(*path), name};
    }
  }
  return std::nullopt;
}

const ast::SelectItem* ExpressionBinder::find_alias(std::string_view name) const {
  for (const ast::SelectItem& item : clause_.aliases) {
    if (same_name(item.alias.text, name)) return &item;
  }
  return nullptr;
}

void ExpressionBinder::find_reads(const ast::Expr& syntax, bool& own, bool& outer) const {
  own |= syntax.query != nullptr;
  if (syntax.kind == ast::Expr::Kind::name) {
    const bool is_own = match_column(clause_.relations, syntax).parts > 0 ||
                        find_alias(syntax.names.front().text) != nullptr;
    own |= is_own;
    outer |= !is_own && is_outer_column(environment_.outer, syntax);
  }
  if (syntax.kind != ast::Expr::Kind::arithmetic) {
    for (const ast::Expr& operand : syntax.operands) find_reads(operand, own, outer);
    return;
  }
  for (const Link& link : links_of(syntax)) find_reads(link.syntax(), own, outer);
}

bool ExpressionBinder::reads_only_outer(const ast::Expr& syntax) const {
  bool own = false;
  bool outer = false;
  find_reads(syntax, own, outer);
  return outer && !own;
}

bool ExpressionBinder::names_something(const ast::Expr& syntax) const {
  const std::string& name = syntax.names.front().text;
  const ColumnMatch match = match_column(clause_.relations, syntax);
  if (match.parts == syntax.names.size()) return true;
  if (match.parts > 0) {
    const Candidate& first = match.candidates.front();
    return first.column->type == Type::vec3 && !first.axis &&
           axis_named(syntax.names[match.parts].text);
  }
  if (is_outer_column(environment_.outer, syntax)) return true;
  if (syntax.names.size() > 1) return false;
  if (context_.scope().parameters.has(name)) return true;
  // Data sets are left to bind_name, so that a subtraction never needs the catalog.
  if (syntax.kind != ast::Expr::Kind::name || clause_.relations == nullptr) return false;
  return find_alias(name) != nullptr ||
         (clause_.grouping != nullptr && clause_.grouping->record_field(name) != nullptr);
}

void ExpressionBinder::refuse_name(const ast::Expr& syntax) const {
  const ast::Name& name = syntax.names.front();
  const Relations* relations = syntax.kind == ast::Expr::Kind::name ? clause_.relations : nullptr;
  if (relations != nullptr && syntax.names.size() > 1) {
    if (relations->has(name.text)) {
      const ast::Name& column = syntax.names[1];
      fail(column.range, fmt::format("{} has no column named \"{}\"", name.text, column.text),
           suggest(column.text, relations->column_names(name.text)));
    }
    std::vector<std::string> choices = relations->relation_names();
    if (axis_named(syntax.names[1].text) &&
        nearest(name.text, relations->column_names()) != nullptr)
      choices = relations->column_names();
    fail(name.range, fmt::format("no relation in FROM is named \"{}\"", name.text),
         suggest(name.text, choices));
  }
  if (syntax.names.size() > 1) {
    fail(syntax.range,
         fmt::format("{} must be a constant, so it cannot read \"{}\"", clause_.name,
                     dotted(syntax)),
         "text, such as a path, goes in single quotes");
  }

  std::vector<std::string> choices =
      relations != nullptr ? relations->column_names() : std::vector<std::string>();
  const bool has_columns = !choices.empty();
  for (const ast::SelectItem& item : clause_.aliases) {
    if (!item.alias.text.empty()) choices.push_back(item.alias.text);
  }
  for (std::string& parameter : context_.scope().parameters.names())
    choices.push_back(std::move(parameter));

  const bool is_near = nearest(name.text, choices) != nullptr;
  std::string hint = suggest(name.text, choices);
  if (!is_near && name.quoted) {
    hint = fmt::format("double quotes make a name; text goes in single quotes: {}",
                       quote_text(name.text));
  } else if (!is_near && (!has_columns || relations == nullptr)) {
    hint = fmt::format("give it with -p {}=VALUE", name.text);
    if (syntax.kind == ast::Expr::Kind::name)
      hint += fmt::format(", or write {} if it is text", quote_text(name.text));
  }
  fail(name.range,
       fmt::format("no {} is named \"{}\"", relations != nullptr ? "column" : "parameter",
                   name.text),
       hint);
}

}  // namespace codims::binder
