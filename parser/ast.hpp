#pragma once

#include <codims/error.hpp>
#include <codims/value.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// Statements as they were typed. No name has been looked up and no type checked.
namespace codims::ast {

struct Name {
  std::string text;  // empty where an optional name is missing
  SourceRange range = {};
  bool quoted = false;
};

struct Query;
struct Window;
using QueryPtr = std::shared_ptr<const Query>;

struct Expr {
  enum class Kind : std::uint8_t {
    literal,    // `value`
    name,       // `names`, which had dots between them
    parameter,  // `$name` or `:name`, in `names[0]`
    star,       // `*`, or `t.*` with the table in `names[0]`
    call,       // `names[0](operands)`
    option,     // the argument `names[0] => operands[0]`
    // `operands` with the operators `names` between them. Precedence is left to the binder, which
    // alone knows whether `a-b` is one name.
    arithmetic,
    operation,  // the operator `names[0]`, spelled as its program is, on `operands`
    all,        // AND
    any,        // OR
    choice,     // CASE: pairs of condition and result, then the ELSE result
    match,      // CASE x: x, pairs of value and result, then the ELSE result
    cast,       // `operands[0]` to the type `names[0]`
    between,    // value, low, high
    in_query,   // `operands[0] IN query`
    subquery,   // `(query)`
    exists,     // `EXISTS (query)`
  };

  Kind kind = Kind::literal;
  bool distinct = false;  // of a call
  SourceRange range = {};
  Value value = {};
  std::vector<Name> names = {};
  std::vector<Expr> operands = {};
  QueryPtr query = {};
  std::shared_ptr<const Expr> filter = {};    // of a call: FILTER (WHERE filter)
  std::shared_ptr<const Window> window = {};  // of a call: OVER window
};

struct OrderItem {
  Expr expression;
  bool descending = false;
  std::optional<bool> nulls_first = {};
};

// One end of a window's frame.
struct FrameEdge {
  int direction = 0;                  // -1 is PRECEDING, 0 CURRENT ROW and 1 FOLLOWING
  std::optional<Expr> distance = {};  // none is UNBOUNDED
};

struct Window {
  Name name = {};  // that the WINDOW clause gives it
  Name base = {};  // the named window that it adds to
  std::vector<Expr> partition_by = {};
  std::vector<OrderItem> order_by = {};
  bool counts_rows = false;           // ROWS rather than RANGE
  std::vector<FrameEdge> frame = {};  // nothing, the start, or the start and the end
  SourceRange range = {};
};

// One relation in FROM, and how it joins those before it.
struct FromItem {
  enum class Join : std::uint8_t { inner, left, right, full };

  // A path (literal or parameter), a view (name), a table program (call) or a subquery.
  Expr source = {};
  std::vector<FromItem> group = {};  // joins in parentheses, in place of `source`
  Name alias = {};
  std::vector<Name> column_aliases = {};
  Join join = Join::inner;
  bool natural = false;
  std::optional<Expr> on = {};
  std::vector<Name> using_columns = {};
};

struct SelectItem {
  Expr expression;
  Name alias = {};
  std::string text = {};  // of the expression
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items = {};
  std::vector<FromItem> from = {};
  std::optional<Expr> where = {};
  std::vector<Expr> group_by = {};
  bool group_by_all = false;
  std::optional<Expr> having = {};
  std::vector<Window> windows = {};
};

struct Values {
  std::vector<std::vector<Expr>> rows;
};

// BEGIN name PROCEDURE FOR variable = first TO last DO body END name PROCEDURE
struct Procedure {
  Name name;
  Name variable = {};
  Expr first = {};
  Expr last = {};
  QueryPtr body = {};
};

// One operand of a chain of UNION, EXCEPT and INTERSECT.
struct Term {
  enum class Link : std::uint8_t { union_all, union_distinct, except, intersect };

  std::variant<Select, Values, Procedure, QueryPtr> form;
  Link link = Link::union_all;  // to those before it
  SourceRange range = {};
};

// `name (columns) AS query`, in WITH and in CREATE VIEW.
struct NamedQuery {
  Name name;
  std::vector<Name> columns = {};
  QueryPtr query = {};
};

struct Query {
  std::vector<NamedQuery> with;
  bool recursive = false;
  std::vector<Term> terms;  // at least one
  std::vector<OrderItem> order_by;
  std::optional<Expr> limit;
  std::optional<Expr> offset;
  SourceRange range;
  std::shared_ptr<const std::string>
      script;  // what the ranges point into; null if it was not typed

  std::string_view text() const {
    return script ? std::string_view(*script).substr(range.begin, range.end - range.begin) : "";
  }
};

struct CreateView {
  NamedQuery view;
  std::string text = {};  // of the query alone
  bool replace = false;
  bool persistent = false;
  bool if_missing = false;
};

struct CreateDataset {
  Name name;
  Expr path = {};
  bool replace = false;
};

struct Drop {
  enum class Kind : std::uint8_t { view, dataset };

  Kind kind = Kind::view;
  Name name = {};
  bool if_exists = false;
};

// A bare word as the value (`SET fuse = off`) is a name; see Binder::setting_value.
struct Set {
  Name name;
  Expr value = {};
};

struct Copy {
  QueryPtr query;  // `COPY name TO` is parsed as `COPY (SELECT * FROM name) TO`
  Expr path = {};
  std::vector<Expr> options = {};  // each of the kind `option`
};

struct Load {
  Expr path;
};

enum class Explain : std::uint8_t { no, plan, analyze };

struct Statement {
  std::variant<QueryPtr, CreateView, CreateDataset, Drop, Set, Copy, Load> form;
  Explain explain = Explain::no;  // only a query or a COPY is explained
  SourceRange range = {};
};

}  // namespace codims::ast
