#include "parser/parser.hpp"

#include <fmt/core.h>

#include "parser/grammar.hpp"

namespace codims::parser {
namespace {

using ast::Copy;
using ast::CreateDataset;
using ast::CreateView;
using ast::Drop;
using ast::Expr;
using ast::Statement;

void copy_relation(Copy& copy, Expr relation) {
  if (relation.kind == Expr::Kind::subquery) {
    copy.query = relation.query;
    return;
  }
  ast::Query all{.range = relation.range};
  ast::Select select{.items = {{{.kind = Expr::Kind::star, .range = relation.range}}}};
  select.from.push_back({std::move(relation)});
  all.terms.push_back({.form = std::move(select), .range = all.range});
  copy.query = std::make_shared<const ast::Query>(std::move(all));
}

const auto keep_view_text = [](auto& context) {
  CreateView& create = x3::_val(context);
  create.text = create.view.query->text();
};

const auto form = into(&Statement::form);

// Whether a statement replaces is known before its kind is.
const auto replaces = [](auto& context) {
  std::visit(
      [](auto& create) {
        if constexpr (requires { create.replace; }) create.replace = true;
      },
      x3::_val(context).form);
};

}  // namespace

constexpr x3::rule<struct ScriptTag, std::vector<Statement>> script = "statements";
constexpr x3::rule<struct StatementTag, Statement> statement = "statement";
constexpr x3::rule<struct CreateViewTag, CreateView> create_view = "VIEW";
constexpr x3::rule<struct CreateDatasetTag, CreateDataset> create_dataset = "DATASET";
constexpr x3::rule<struct DropTag, Drop> drop = "DROP";
constexpr x3::rule<struct SetTag, ast::Set> set_setting = "SET";
constexpr x3::rule<struct CopyTag, Copy> copy = "COPY";
constexpr x3::rule<struct LoadTag, ast::Load> load = "LOAD";

const auto end = ahead(at_end) | missing("the end of the statement");

const auto script_def = (-statement[take] % quiet(";")) >> end;

const auto explain = token("EXPLAIN")[set(&Statement::explain, ast::Explain::plan)] >>
                     -token("ANALYZE")[set(&Statement::explain, ast::Explain::analyze)];
const auto creation = create_view[form] | create_dataset[form];

const auto statement_def =
    located(query[form] | copy[form] | (explain > (query[form] | copy[form])) |
            (token("CREATE") >
             ((token("OR") > token("REPLACE") > creation > x3::eps[replaces]) | creation)) |
            drop[form] | set_setting[form] | load[form]);

const auto create_view_def =
    (token("VIEW") | (token("PERSISTENT")[set(&CreateView::persistent, true)] > token("VIEW")) |
     ((quiet("TEMP") | quiet("TEMPORARY")) > token("VIEW"))) >
    -((quiet("IF") >> quiet("NOT"))[set(&CreateView::if_missing, true)] >
      token("EXISTS")) > named_query[into(&CreateView::view)][keep_view_text];

const auto create_dataset_def = token("DATASET") > label[into(&CreateDataset::name)] >
                                token("AS") > expression[into(&CreateDataset::path)];

const auto drop_def = token("DROP") >
                      (token("VIEW") | token("DATASET")[set(&Drop::kind, Drop::Kind::dataset)]) >
                      -(quiet("IF")[set(&Drop::if_exists, true)] >
                        token("EXISTS")) > label[into(&Drop::name)];

const auto switch_on = [](auto& context) {
  x3::_val(context).value = {.range = x3::_where(context).begin()[-1].range, .value = true};
};

const auto set_setting_def = token("SET") > label[into(&ast::Set::name)] >
                             (token("=") | quiet("TO")) >
                             (quiet("ON")[switch_on] | expression[into(&ast::Set::value)]);

const auto copy_options =
    (option[into(&Copy::options)] | missing("an option, written name => value")) % token(",");

const auto copy_def = token("COPY") > source[apply(copy_relation)] >
                      token("TO") > expression[into(&Copy::path)] >
                      -(quiet("(") > copy_options > close);

const auto load_def = token("LOAD") > expression[into(&ast::Load::path)];

BOOST_SPIRIT_DEFINE(script, statement, create_view, create_dataset, drop, set_setting, copy, load)

}  // namespace codims::parser

namespace codims {

std::vector<ast::Statement> parse(std::string_view text) {
  if (text.size() > max_query_bytes) {
    throw Error(ErrorKind::resource,
                fmt::format("the query is longer than {} MiB", max_query_bytes >> 20U),
                "keep data in a file, and name the file in FROM");
  }
  namespace x3 = parser::x3;
  const std::vector<parser::Token> tokens = parser::tokenize(text);
  parser::Cursor at = tokens.data();
  parser::Progress progress(text, at);
  std::vector<ast::Statement> statements;
  try {
    const parser::Cursor last = &tokens.back();
    if (parser::script.parse(at, last, parser::Context(progress), x3::unused, statements))
      return statements;
  } catch (const x3::expectation_failure<parser::Cursor>&) {
    throw progress.syntax_error();
  }
  throw progress.syntax_error();
}

ast::QueryPtr parse_query(std::string_view text) {
  const std::vector<ast::Statement> statements = parse(text);
  if (statements.size() == 1 && statements.front().explain == ast::Explain::no) {
    if (const auto* query = std::get_if<ast::QueryPtr>(&statements.front().form)) return *query;
  }
  throw Error(ErrorKind::query, "expected exactly one query");
}

}  // namespace codims
