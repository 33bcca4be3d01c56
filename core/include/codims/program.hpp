#pragma once

#include <codims/batch.hpp>
#include <codims/operator.hpp>
#include <codims/plan.hpp>
#include <codims/runtime.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The kinds of program that a plug-in can register. Each has two stages. Binding runs where the
// query was typed: it checks the call, and writes all that the program needs into the plan.
// Creation may run in another process, and sees only the plan.
namespace codims {

// How a program's first input may be divided among threads and nodes.
enum class Division : std::uint8_t { by_rows, whole };

// Where a program may run when there is a grid. On a node it can read only what the text options
// of its call name, and only by InputFile::open or Runtime::open_dataset.
enum class Site : std::uint8_t {
  usual,  // a source runs where the query was typed, and any other program on any node
  any_node,
  client,
};

struct Traits {
  bool deterministic = true;
  double cost_per_row_ns = 5;  // a first guess; the eddy replaces it with what it measures
  bool sees_nulls = false;     // otherwise rows with a NULL argument are left out of its calls
  Division division = Division::by_rows;
  std::string summary = {};  // a sentence for the shell's help and the reference page
  Site site = Site::usual;
};

struct Argument {
  std::string name;
  Type type = {};  // the binder converts to this type; Type::any takes every type as it is
};

// A constant of a call, written `name => value`. A table program takes them by position too.
struct Option {
  enum Need : std::uint8_t { optional, required };
  enum Form : std::uint8_t {
    constant,
    table,              // a quoted path, a view, a table program or a query, which becomes an input
    constant_or_table,  // as table, but a path or any other constant stays a constant
  };

  std::string name;
  Type type = {};
  Need need = optional;
  Form form = constant;
};

struct Program {
  std::string name;
  std::vector<Argument> arguments = {};
  bool variadic = false;  // the last argument may repeat
  std::vector<Option> options = {};
  Traits traits = {};
  std::string plugin = {};  // set by the registry
};

// What binding and rewrites may ask of the optimizer.
class Planner {
 public:
  virtual ~Planner() = default;

  virtual Runtime& runtime() = 0;
  virtual PlanColumn new_column(Field field) = 0;

  // A parameter of the run (`-p dt=0.01`), or NULL. Asking counts as reading it.
  virtual Value parameter(std::string_view name) = 0;
  virtual Value setting(std::string_view name) const = 0;

  // Bind other programs as a query would. `inputs` go with the options of table form.
  virtual Plan bind_table(std::string_view program, Options options,
                          std::vector<std::pair<std::string, Plan>> inputs = {}) = 0;
  virtual Expr bind_scalar(std::string_view program, std::vector<Expr> arguments) = 0;
  virtual Expr convert(Expr expression, const Type& type) = 0;  // as CAST does
};

// A call to a scalar program or an aggregate while it is being bound.
class Binding {
 public:
  virtual ~Binding() = default;

  virtual Planner& planner() = 0;
  virtual std::vector<Expr>& arguments() = 0;
  virtual Options& options() = 0;

  // Where an argument comes from. The pointers last until binding returns.
  virtual Origin origin(std::size_t argument) = 0;

  // The column `name` of the relation in FROM that an argument is a column of, if there is one.
  // A program that needs more of a row than the query passes appends this to its arguments.
  virtual std::optional<Expr> sibling(std::size_t argument, std::string_view name) = 0;
};

// Returns one value for each of the batch's rows. Called from several threads.
using Kernel = std::function<Column(const Batch& arguments)>;

// Pairs of rows for which a join predicate is true.
struct Matches {
  std::vector<Row> probe_rows;  // ascending
  std::vector<Row> indexed_rows;
};

// Appends the matches of a batch of the arguments that are not indexed. Called from several
// threads. Neither side holds NULLs.
using JoinIndex = std::function<void(const Batch& probe_arguments, Matches& out)>;

struct JoinIndexing {
  std::vector<std::size_t> indexed_arguments;  // ascending, counting those that binding appended
  double matches_per_probe = 1;
  std::function<JoinIndex(const Batch& indexed_arguments, const Expr& call, Runtime&)> build;
};

// Several scalar programs or aggregates may share a name; the binder picks the one that needs the
// fewest conversions.
struct ScalarProgram : Program {
  Type result = {};
  std::function<Type(Binding&)> bind = {};  // if set, it gives the result type instead
  std::function<Kernel(const Expr& call, Runtime&)> create = {};

  // Makes a BOOLEAN program an indexed join predicate. The optimizer uses the index when the
  // indexed arguments all come from one relation and the others do not, and else the kernel.
  std::optional<JoinIndexing> indexing = {};
};

// The states of one aggregate for many groups, numbered from 0. One thread at a time uses it.
// States travel as columns, so partial results merge the same way across threads and nodes.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void grow(std::size_t group_count) = 0;  // new groups start empty

  // Row i belongs to groups[i]. Rows and states arrive in no fixed order.
  virtual void add(std::span<const Row> groups, const Batch& arguments) = 0;
  virtual void merge(std::span<const Row> groups, const Batch& states) = 0;

  // One row for each group. Either is the last call. The types of the states are the same for
  // every accumulator of a call.
  virtual Batch states() = 0;
  virtual Batch results() = 0;
};

struct AggregateProgram : Program {
  Schema result = {};                         // one field, or several for a record
  std::function<Schema(Binding&)> bind = {};  // if set, it gives the result instead
  std::function<std::unique_ptr<Accumulator>(const Expr& call, Runtime&)> create = {};
  bool drops_null_groups = false;  // a group whose first result field is NULL gives no row
};

// A program that carries rows of state forward in waves, inside the engine's loop. The engine
// holds the state, so every task is a pure function of its rows and its wave. On a grid, a stepper
// may be given the state of a cohort that one in another process started.
class Stepper {
 public:
  struct Wave {
    std::size_t rows_per_task = batch_rows;
    Options window = {};  // what the wave's tasks are to do, such as how many steps to take
  };
  struct Advance {
    Batch output;  // in the columns of the plan node
    Batch state;   // for the next wave; the loop ends when no state is left
  };

  virtual ~Stepper() = default;

  // The input is taken in cohorts of this many rows, each run to its end before the next.
  virtual std::size_t cohort_rows() const = 0;

  // The place to warn of a cohort as a whole. A node has only a part of one, and does not call it.
  virtual void review(const Batch& /*cohort*/) const {}

  // These two run alone and may use all threads. plan_wave may reorder or replace the state.
  virtual Batch start(const Batch& cohort) = 0;
  virtual Wave plan_wave(Batch& state) = 0;

  // Called from several threads, each with consecutive rows of the state.
  virtual Advance advance(const Batch& state, const Wave& wave) const = 0;
};

// A relation in FROM: a source if it has no inputs, and else an operator.
struct TableProgram : Program {
  // Gets a table node with its options, and one input for each option of table form that was
  // given, in the order of their declaration; such an option holds the position of its input.
  // Fills in the columns and the estimate, or replaces the node with any other plan.
  std::function<void(Plan& node, Planner&)> bind = {};

  // Set one of these two. Batches have one column for each of the node's, but a column that is
  // not needed may be left default-constructed. A stepper has one input.
  std::function<SplitPtr(const Plan& node, std::vector<SplitPtr> inputs, Runtime&)> open = {};
  std::function<std::unique_ptr<Stepper>(const Plan& node, Runtime&)> stepper = {};

  // Is offered each condition that reads only the node's columns, and may note it in the node to
  // save work. Returns true only if no row that fails it will be produced.
  std::function<bool(Plan& node, const Expr& condition, Planner&)> push_condition = {};
};

// Writes one result. If it is destroyed before finish returns, it must leave no trace.
class Writer {
 public:
  virtual ~Writer() = default;

  // Called from several threads, to do the costly part. What it returns is then called for each
  // batch in the order of the result, one at a time.
  virtual std::function<void()> prepare(const Batch& rows) = 0;
  virtual void finish() = 0;
};

struct SinkTarget {
  std::string path;  // "-" is standard output
  Schema schema;
  Options options = {};
};

struct SinkProgram : Program {
  std::vector<std::string> extensions = {};  // in lower case, with the dot

  // Runs before the query does, so it should refuse here what it cannot write.
  std::function<std::unique_ptr<Writer>(const SinkTarget&, Runtime&)> create = {};
};

// Is offered every node of a newly bound plan, from the root down, before any other
// optimization. A replacement must have the same columns, with the same ids.
struct Rewrite {
  std::string name;
  std::function<void(Plan& node, Planner&)> apply;
};

}  // namespace codims
