#include "engine/catalog/absolute_paths.hpp"

#include <algorithm>
#include <codims/text.hpp>
#include <filesystem>
#include <map>

#include "wrappers/series/series.hpp"

namespace codims {
namespace {

bool is_text_literal(const ast::Expr& expression) {
  return expression.kind == ast::Expr::Kind::literal && expression.value.type() == Type::text;
}

bool names_file(const std::string& path) try {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(matching_paths(path).front(), unreadable);
} catch (const Error&) {
  return false;  // a pattern that matches nothing
}

class PathFinder {
 public:
  struct Change {
    std::uint32_t end;
    std::string text;
  };

  explicit PathFinder(const Registry& registry) : registry_(registry) {}

  // By where each begins.
  const std::map<std::uint32_t, Change>& changes() const { return changes_; }

  void visit(const ast::Query& query) {
    for (const ast::NamedQuery& common : query.with) visit(*common.query);
    for (const ast::Term& term : query.terms) {
      std::visit([this](const auto& form) { this->visit(form); }, term.form);
    }
    visit(query.order_by);
    visit(query.limit);
    visit(query.offset);
  }

 private:
  template <class T>
  void visit(const std::vector<T>& items) {
    for (const T& item : items) visit(item);
  }
  void visit(const std::optional<ast::Expr>& expression) {
    if (expression) visit(*expression);
  }
  void visit(const ast::QueryPtr& query) {
    if (query) visit(*query);
  }
  void visit(const ast::Values& values) { visit(values.rows); }
  void visit(const ast::SelectItem& item) { visit(item.expression); }

  void visit(const ast::OrderItem& item) { visit(item.expression); }

  void visit(const ast::Window& window) {
    visit(window.partition_by);
    visit(window.order_by);
  }

  void visit(const ast::Procedure& procedure) {
    visit(procedure.first);
    visit(procedure.last);
    visit(procedure.body);
  }

  void visit(const ast::Select& select) {
    visit(select.items);
    visit(select.from);
    visit(select.where);
    visit(select.group_by);
    visit(select.having);
    visit(select.windows);
  }

  void visit(const ast::FromItem& item) {
    anchor(item.source);
    visit(item.source);
    visit(item.group);
    visit(item.on);
  }

  void visit(const ast::Expr& expression) {
    if (expression.kind == ast::Expr::Kind::call) {
      const std::string& name = expression.names.front().text;
      if (const Program* table = registry_.table_named(name)) visit_call(expression, *table, true);
      for (const Program* scalar : registry_.scalars_named(name)) visit_call(expression, *scalar);
      for (const Program* total : registry_.aggregates_named(name)) visit_call(expression, *total);
    }
    visit(expression.operands);
    visit(expression.query);
    if (expression.filter) visit(*expression.filter);
    if (expression.window) visit(*expression.window);
  }

  void visit_call(const ast::Expr& call, const Program& program, bool is_table = false) {
    for (std::size_t position = 0; position < call.operands.size(); ++position) {
      const ast::Expr& given = call.operands[position];
      if (given.kind == ast::Expr::Kind::option) {
        for (const Option& option : program.options) {
          if (same_name(option.name, given.names.front().text)) {
            visit_option(program, option, given.operands.front());
          }
        }
      } else if (is_table) {
        if (position < program.options.size()) {
          visit_option(program, program.options[position], given);
        }
      } else if (position < program.arguments.size() &&
                 program.arguments[position].name == "path") {
        anchor(given);
      }
    }
  }

  void visit_option(const Program& program, const Option& option, const ast::Expr& value) {
    const bool is_first = &option == program.options.data();
    if (option.name == "path" || option.form != Option::constant ||
        (is_first && is_text_literal(value) && names_file(value.value.text()))) {
      anchor(value);
    }
  }

  void anchor(const ast::Expr& path) {
    const std::vector<ast::Expr>& parts = path.operands;
    if (is_text_literal(path)) {
      const std::string& text = path.value.text();
      if (text != "-")
        changes_[path.range.begin] = {path.range.end, quote_text(absolute_path(text))};
    } else if (path.kind == ast::Expr::Kind::arithmetic) {
      anchor(parts.front());  // as in 'runs/' || $name
    } else if (path.kind == ast::Expr::Kind::choice || path.kind == ast::Expr::Kind::match) {
      const std::size_t first_result = path.kind == ast::Expr::Kind::choice ? 1 : 2;
      for (std::size_t i = first_result; i < parts.size(); i += 2) anchor(parts[i]);
      anchor(parts.back());
    } else if (path.kind == ast::Expr::Kind::call) {
      const std::string name = lower_case(path.names.front().text);
      if (name != "coalesce" && name != "ifnull" && name != "iif") return;
      for (std::size_t i = name == "iif" ? 1 : 0; i < parts.size(); ++i) anchor(parts[i]);
    } else if (path.kind == ast::Expr::Kind::name && path.names.size() == 1) {
      // FROM also takes a path in double quotes.
      const std::string& text = path.names.front().text;
      if (text.find('.') == std::string::npos || !names_file(text)) return;
      changes_[path.range.begin] = {path.range.end, quote_text(absolute_path(text))};
    }
  }

  const Registry& registry_;
  std::map<std::uint32_t, Change> changes_;
};

}  // namespace

std::string absolute_path(std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  // The current folder's path holds no links, so a leading `..` means its parent.
  std::filesystem::path folder = std::filesystem::current_path();
  while (path.starts_with("./") || path.starts_with("../")) {
    if (path.starts_with("../")) folder = folder.parent_path();
    path.remove_prefix(std::min(path.find_first_not_of('/', path.find('/')), path.size()));
  }
  return folder / path;
}

std::string with_absolute_paths(const ast::Query& query, const Registry& registry) {
  PathFinder finder(registry);
  finder.visit(query);
  const std::string& script = *query.script;
  std::string text;
  std::uint32_t copied = query.range.begin;
  for (const auto& [begin, change] : finder.changes()) {
    text.append(script, copied, begin - copied).append(change.text);
    copied = change.end;
  }
  return text.append(script, copied, query.range.end - copied);
}

}  // namespace codims
