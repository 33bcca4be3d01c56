#pragma once

#include <codims/error.hpp>
#include <codims/type.hpp>
#include <codims/value.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// A plan is plain data: it names programs and holds no code, so it can be printed, rewritten by
// plug-ins and sent to another process.
namespace codims {

// Unique within a plan. A column keeps its id for as long as it is passed on unchanged, through
// projections, renaming and views.
using ColumnId = std::uint32_t;

struct PlanColumn : Field {
  ColumnId id = 0;
  bool needed = true;  // false where a table node's column is read by nothing above it
};

// A registered program with its constants.
struct Call {
  std::string program;
  Options options = {};
  std::uint32_t overload = 0;  // which of the programs with this name
  Schema result = {};          // of an aggregate: one field, or several for a record
  bool distinct = false;       // of an aggregate

  friend bool operator==(const Call& a, const Call& b) {
    return a.program == b.program && a.options == b.options && a.overload == b.overload &&
           a.distinct == b.distinct;
  }
};

struct Expr {
  enum class Kind : std::uint8_t {
    constant,
    column,
    call,  // a scalar program; operators are programs named "+", "<", "not", "is null" and so on
    // These evaluate an argument only for the rows that still need it.
    all,       // AND of the arguments
    any,       // OR of the arguments
    choice,    // CASE: pairs of condition and result, then the ELSE result
    coalesce,  // the first argument that is not NULL
  };

  Kind kind = Kind::constant;
  Type type = {};
  Value value = {};
  ColumnId column = 0;
  Call call = {};
  std::vector<Expr> arguments = {};
  SourceRange range = {};

  static Expr constant(Value value);
  static Expr reference(const PlanColumn& column);

  bool is_column() const { return kind == Kind::column; }
  bool is_call_to(std::string_view program) const {
    return kind == Kind::call && call.program == program;
  }

  // Ascending, without repeats.
  std::vector<ColumnId> columns_read() const;

  // Ignores where in the text they stand.
  friend bool operator==(const Expr& a, const Expr& b);
};

struct SortOrder {
  bool descending = false;
  bool nulls_first = true;
};

// One of the things that an eddy must do to every batch, in an order of its own choosing.
struct EddyStep {
  enum class Kind : std::uint8_t {
    filter,      // one condition
    hash_join,   // equalities, each with the indexed input's side second
    index_join,  // one call to an indexed join predicate
    cross_join,
  };

  Kind kind = Kind::filter;
  std::uint32_t input = 0;                     // of a join: the input that it looks rows up in
  std::vector<std::uint32_t> conditions = {};  // positions in Plan::expressions
  double cost_ns = 1;                          // the optimizer's guesses, for each row that enters
  double rows_out = 1;
};

struct Plan {
  enum class Kind : std::uint8_t {
    // The table program `call` over any number of inputs. `expressions` are the program's own,
    // and read the columns of its inputs or of this node.
    table,
    // `count` rows of constants, row after row in `expressions`.
    values,
    // FROM and WHERE: the product of one or more inputs, with their columns in order, and the
    // rows kept for which all `expressions` are true. The optimizer moves the input that streams
    // to the front and fills `steps`.
    join,
    // As join, but of two inputs, and a row of the first with no match is kept with NULLs.
    left_join,
    // The first input with one more column, last: whether `expressions[0]` is IN the only column
    // of the second input.
    mark_join,
    // `expressions[i]` gives `columns[i]`.
    project,
    // `count` keys lead `expressions`, and calls to aggregates follow. The columns, all new, are
    // the keys and then the result fields of each call.
    aggregate,
    // By `expressions` in `order`, keeping the order of ties. If `count` is positive, only that
    // many rows are wanted.
    sort,
    // Skips `first` rows and keeps `count`, or all if that is negative.
    limit,
    // The inputs one after another, matched by position. The columns are new.
    union_all,
    // Runs `inputs[1]`, the body, for `count` rounds numbered from `first`, or until a round has
    // no rows. The columns are the round's number and then the body's, all new.
    loop,
    // The leaf of a loop's body. Its columns are new: the round's number and then those of the
    // loop's `inputs[0]`, whose rows it holds in the first round. Later it holds the rows of the
    // round before, where `expressions[i]` of the loop, over the body's columns, gives column
    // i + 1.
    loop_input,
  };

  Kind kind = Kind::values;
  std::vector<PlanColumn> columns = {};
  std::vector<Plan> inputs = {};
  std::vector<Expr> expressions = {};
  Call call = {};
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::vector<SortOrder> order = {};
  std::vector<EddyStep> steps = {};

  // Of a table node: columns whose values, taken together, never occur in two waves of its split.
  // An aggregate that groups by them hands on its groups after each wave instead of holding all;
  // the optimizer says so by copying them to its node.
  std::vector<ColumnId> wave_columns = {};

  double estimated_rows = 1000;  // a table program sets its own, and the optimizer the rest
  SourceRange range = {};

  Schema schema() const;
  const PlanColumn* find_column(std::string_view name) const;  // by name or alias; null if none
  const PlanColumn* find_column(ColumnId id) const;

  // Whether its rows change from one round of an enclosing loop to the next.
  bool reads_loop_input() const;
};

// Where a column's values come from, if a table node's column reaches `plan` unchanged.
struct Origin {
  const Plan* table = nullptr;  // null if the column is computed
  const PlanColumn* column = nullptr;
  // Whether a LIMIT, or a condition on the table's columns other than an indexed join predicate,
  // may have removed some of its rows on the way.
  bool filtered = false;
};

class Registry;
Origin find_origin(const Plan& plan, ColumnId column, const Registry& registry);

}  // namespace codims
