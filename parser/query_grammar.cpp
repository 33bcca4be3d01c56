#include <fmt/core.h>

#include <codims/text.hpp>

#include "parser/grammar.hpp"

namespace codims::parser {
namespace {

using ast::Expr;
using ast::FrameEdge;
using ast::FromItem;
using ast::OrderItem;
using ast::Procedure;
using ast::Query;
using ast::Select;
using ast::SelectItem;
using ast::Term;
using ast::Window;

void set_subquery(Expr& source, ast::QueryPtr rows) {
  source.kind = Expr::Kind::subquery;
  source.query = std::move(rows);
}

// Parentheses around a whole query leave no trace.
void share(ast::QueryPtr& shared, Query parts) {
  const auto* inner = std::get_if<ast::QueryPtr>(&parts.terms.front().form);
  const bool adds_nothing = inner != nullptr && parts.terms.size() == 1 && parts.with.empty() &&
                            parts.order_by.empty() && !parts.limit && !parts.offset;
  shared = adds_nothing ? *inner : std::make_shared<const Query>(std::move(parts));
}

// In `LIMIT a, b` the count comes second.
void set_second_limit(Query& parts, Expr count) {
  parts.offset = std::exchange(parts.limit, std::move(count));
}

void check_end_name(Procedure& procedure, ast::Name name) {
  if (same_name(name.text, procedure.name.text)) return;
  throw Error(ErrorKind::query,
              fmt::format(R"(the procedure "{}" ends with another name, "{}")", procedure.name.text,
                          name.text),
              {}, name.range);
}

// What was said of a join before its relation must survive that relation.
void set_joined(FromItem& item, FromItem relation) {
  relation.join = item.join;
  relation.natural = item.natural;
  item = std::move(relation);
}

void set_linked(Term& linked, Term next) {
  next.link = linked.link;
  linked = std::move(next);
}

void define_window(Window& named, Window definition) {
  definition.name = std::move(named.name);
  named = std::move(definition);
}

const auto keep_script = [](auto& context) {
  x3::_attr(context).script = progress(context).script();
};

const auto keep_text = [](auto& context) {
  SelectItem& item = x3::_val(context);
  item.text = progress(context).text(item.expression.range);
};

// A query may be an option's value without parentheses, so a comma before the next option ends it.
const auto comma = (ahead(at_list_comma) | !quiet(",")) >> token(",");

template <class Member>
auto alias(Member member) {
  return (quiet("AS") > terminal(scan_alias, "a name")[into(member)]) |
         terminal(scan_bare_alias)[into(member)];
}

template <class Member>
auto name_list(Member member, Spelled opening = open) {
  return opening > (label[into(member)] % token(",")) > close;
}

}  // namespace

constexpr x3::rule<struct PartsTag, Query> query_parts = "query";
constexpr x3::rule<struct TermTag, Term> term = "term";
constexpr x3::rule<struct UnionTag, Term> union_term = "UNION";
constexpr x3::rule<struct SelectTag, Select> select = "SELECT";
constexpr x3::rule<struct SelectItemTag, SelectItem> select_item = "result column";
constexpr x3::rule<struct FromTag, std::vector<FromItem>> from_items = "relations";
constexpr x3::rule<struct RelationTag, FromItem> relation = "relation";
constexpr x3::rule<struct JoinTag, FromItem> join = "JOIN";
constexpr x3::rule<struct ValuesTag, ast::Values> values = "VALUES";
constexpr x3::rule<struct RowTag, std::vector<Expr>> row = "row";
constexpr x3::rule<struct ProcedureTag, Procedure> procedure = "procedure";
constexpr x3::rule<struct OrderTag, OrderItem> order_item = "sort key";
constexpr x3::rule<struct NamedWindowTag, Window> named_window = "named window";
constexpr x3::rule<struct FrameEdgeTag, FrameEdge> frame_edge = "end of a frame";

const auto query_def = nested(query_parts)[keep_script][apply(share)];

const auto limit = token("LIMIT") > expression[into(&Query::limit)] >
                   -(comma > expression[apply(set_second_limit)]);

const auto query_parts_def = located(
    -(token("WITH") > -(ahead(at_recursive) >> quiet("RECURSIVE")[set(&Query::recursive, true)]) >
      (named_query[into(&Query::with)] % token(","))) >>
    term[into(&Query::terms)] >> *union_term[into(&Query::terms)] >>
    -(token("ORDER") > token("BY") > (order_item[into(&Query::order_by)] % comma)) >> -limit >>
    -(quiet("OFFSET") > expression[into(&Query::offset)]));

const auto named_query_def = label[into(&ast::NamedQuery::name)] >
                             -name_list(&ast::NamedQuery::columns) > token("AS") >
                             -(-quiet("NOT") >>
                               quiet("MATERIALIZED")) > query[into(&ast::NamedQuery::query)];

const auto term_def =
    located(select[into(&Term::form)] | values[into(&Term::form)] | procedure[into(&Term::form)] |
            (quiet("(") > query[into(&Term::form)] > close));

const auto union_term_def =
    ((token("UNION")[set(&Term::link, Term::Link::union_distinct)] >>
      -(token("ALL")[set(&Term::link, Term::Link::union_all)] | quiet("DISTINCT"))) |
     ((quiet("EXCEPT")[set(&Term::link, Term::Link::except)] |
       quiet("INTERSECT")[set(&Term::link, Term::Link::intersect)]) >>
      -quiet("DISTINCT"))) > term[apply(set_linked)];

const auto select_def = token("SELECT") >
                        -(quiet("DISTINCT")[set(&Select::distinct, true)] | quiet("ALL")) >
                        (select_item[into(&Select::items)] % comma) >
                        -(token("FROM") > from_items[into(&Select::from)]) >
                        -(token("WHERE") > expression[into(&Select::where)]) >
                        -(token("GROUP") > token("BY") >
                          (quiet("ALL")[set(&Select::group_by_all, true)] |
                           (expression[into(&Select::group_by)] % comma))) >
                        -(token("HAVING") > expression[into(&Select::having)]) >
                        -(quiet("WINDOW") > (named_window[into(&Select::windows)] % comma));

const auto select_item_def =
    terminal(scan_star)[into(&SelectItem::expression)] |
    (expression[into(&SelectItem::expression)][keep_text] >> -alias(&SelectItem::alias));

const auto from_items_def = relation[take] >> *((comma > relation[take]) | join[take]);

const auto join_condition = (token("ON") > expression[into(&FromItem::on)]) |
                            (token("USING") > name_list(&FromItem::using_columns));

const auto outer_side = quiet("LEFT")[set(&FromItem::join, FromItem::Join::left)] |
                        quiet("RIGHT")[set(&FromItem::join, FromItem::Join::right)] |
                        quiet("FULL")[set(&FromItem::join, FromItem::Join::full)];
const auto join_words =
    token("JOIN") |
    ((quiet("INNER") | quiet("CROSS") | (outer_side >> -quiet("OUTER"))) > token("JOIN"));

const auto join_def =
    (quiet("NATURAL")[set(&FromItem::natural, true)] > join_words > relation[apply(set_joined)]) |
    (join_words > relation[apply(set_joined)] > -join_condition);

const auto relation_def =
    (ahead(at_join_group) > open > nested(from_items)[into(&FromItem::group)] > close) |
    (source[into(&FromItem::source)] >>
     -(alias(&FromItem::alias) >> -name_list(&FromItem::column_aliases, quiet("("))));

const auto source_def =
    located(terminal(scan_path)[take] | call[take] |
            (terminal(scan_label)[into(&Expr::names)][set(&Expr::kind, Expr::Kind::name)] >>
             *((quiet(".") | quiet("/")) > terminal(scan_word, "a name")[into(&Expr::names)])) |
            (quiet("(") > query[apply(set_subquery)] > close) |
            missing("a quoted path, a view, a table program or a subquery"));

const auto values_def = token("VALUES") > (row[into(&ast::Values::rows)] % comma);

const auto row_def = open > (expression[take] % token(",")) > close;

const auto procedure_def = token("BEGIN") > label[into(&Procedure::name)] > token("PROCEDURE") >
                           token("FOR") > label[into(&Procedure::variable)] >
                           token("=") > expression[into(&Procedure::first)] >
                           token("TO") > expression[into(&Procedure::last)] >
                           token("DO") > query[into(&Procedure::body)] > -quiet(";") >
                           token("END") > (quiet("PROCEDURE") |
                                           (label[apply(check_end_name)] > token("PROCEDURE")));

const auto order_item_def = expression[into(&OrderItem::expression)] >>
                            -(token("ASC") | token("DESC")[set(&OrderItem::descending, true)]) >>
                            -(quiet("NULLS") >
                              (token("FIRST")[set(&OrderItem::nulls_first, true)] |
                               token("LAST")[set(&OrderItem::nulls_first, false)]));

const auto frame_edge_def = (token("CURRENT") > token("ROW")) |
                            ((token("UNBOUNDED") | expression[into(&FrameEdge::distance)]) >
                             (token("PRECEDING")[set(&FrameEdge::direction, -1)] |
                              token("FOLLOWING")[set(&FrameEdge::direction, 1)]));

const auto edge = frame_edge[into(&Window::frame)];
const auto frame = (token("ROWS")[set(&Window::counts_rows, true)] | token("RANGE")) >
                   ((token("BETWEEN") > edge > token("AND") > edge) | edge);

const auto window_def = located(
    open > -(!(quiet("PARTITION") | quiet("ROWS") | quiet("RANGE")) >>
             terminal(scan_label)[into(&Window::base)]) >
    -(token("PARTITION") > token("BY") > (expression[into(&Window::partition_by)] % token(","))) >
    -(token("ORDER") > token("BY") > (order_item[into(&Window::order_by)] % token(","))) > -frame >
    close);

const auto named_window_def = label[into(&Window::name)] >
                              token("AS") > window[apply(define_window)];

BOOST_SPIRIT_DEFINE(query, query_parts, named_query, term, union_term, select, select_item,
                    from_items, join, relation, source, values, row, procedure, order_item,
                    frame_edge, window, named_window)

BOOST_SPIRIT_INSTANTIATE(QueryRule, Cursor, Context)
BOOST_SPIRIT_INSTANTIATE(SourceRule, Cursor, Context)
BOOST_SPIRIT_INSTANTIATE(WindowRule, Cursor, Context)
BOOST_SPIRIT_INSTANTIATE(NamedQueryRule, Cursor, Context)

}  // namespace codims::parser
