#include "optimizer/binder/binder.hpp"

#include <doctest/doctest.h>

#include <codims/registry.hpp>
#include <stdexcept>

#include "operators/functions/install.hpp"
#include "parser/parser.hpp"
#include "tests/support/repeat.hpp"

namespace codims {
namespace {

using testing::repeat;
using Kind = Plan::Kind;

// Enough of an engine to bind queries whose constants are literals.
class Bench final : public Runtime {
 public:
  Bench() {
    install_functions(programs);
    TableProgram probes{{.name = "probes", .options = {{"path", Type::text}}}};
    probes.bind = [](Plan& node, Planner& planner) {
      for (const Field& field :
           Schema{{"id", Type::integer}, {"point", Type::vec3}, {"speed", Type::real, "v"}}) {
        node.columns.push_back(planner.new_column(field));
      }
    };
    programs.add(probes);
    programs.add(FileTable{{".probes"}, "probes"});
    probes.name = "blend";
    probes.options = {{"first", {}, Option::required, Option::table},
                      {"second", {}, Option::optional, Option::table},
                      {"weight", Type::real},
                      {"steps", Type::integer}};
    programs.add(probes);
  }

  Plan bind(const std::string& text) { return Binder(*this, scope).bind(*parse_query(text)); }

  // The message, and what the caret is under.
  std::string refusal(const std::string& text) {
    try {
      bind(text);
    } catch (const Error& error) {
      const SourceRange range = error.range();
      return std::string(error.what()) + " [" + text.substr(range.begin, range.end - range.begin) +
             "]";
    }
    return "accepted";
  }

  const Registry& registry() const override { return programs; }
  std::size_t memory_limit() const override { return SIZE_MAX; }
  void check_cancelled() const override {}
  void warn(const std::string& message) override { FAIL(message); }
  void report_progress(double /*fraction*/) override {}
  Batch collect(Split& /*split*/, const Schema& /*schema*/) override {
    throw std::logic_error("collect");
  }
  Batch evaluate(Plan /*plan*/, Planner& /*planner*/) override {
    throw std::logic_error("evaluate");
  }
  Evaluator compile(const Expr& /*expression*/, std::span<const PlanColumn> /*layout*/) override {
    throw std::logic_error("compile");
  }

  Registry programs;
  Scope scope;

 private:
  std::shared_ptr<void> shared_object(const std::string& /*key*/,
                                      const std::function<std::shared_ptr<void>()>& make) override {
    return make();
  }
};

// The kinds of the first inputs, from the root down.
std::vector<Kind> spine(const Plan& root) {
  std::vector<Kind> kinds = {root.kind};
  for (const Plan* plan = &root; !plan->inputs.empty(); plan = &plan->inputs.front())
    kinds.push_back(plan->inputs.front().kind);
  return kinds;
}

TEST_CASE("a SELECT has the normal form that rewrites rely on") {
  Bench bench;
  CHECK(spine(bench.bind("SELECT id FROM probes")) ==
        std::vector{Kind::project, Kind::join, Kind::table});
  CHECK(spine(bench.bind("SELECT id, sum(v) FROM probes HAVING count(*) > 1 ORDER BY 2 LIMIT 1")) ==
        std::vector{Kind::limit, Kind::sort, Kind::project, Kind::join, Kind::aggregate, Kind::join,
                    Kind::table});

  const Plan plan = bench.bind(
      "SELECT a.id AS n, a.id FROM probes a JOIN probes b USING (id), (probes c JOIN probes d ON "
      "c.v < d.v) "
      "WHERE a.v BETWEEN 0 AND 1 AND (b.v > 0 AND c.id IN (SELECT 1))");
  const Plan& join = plan.inputs.front();
  CHECK(join.inputs.size() == 4);
  CHECK(join.inputs[2].kind == Kind::mark_join);
  CHECK(join.expressions.size() == 6);
  CHECK(plan.columns[0].id == join.columns[0].id);
  CHECK(plan.columns[1].id != plan.columns[0].id);
}

TEST_CASE("a table program gets its inputs in the order of declaration") {
  Bench bench;
  const Plan plan = bench.bind(
      "SELECT * FROM blend(second => SELECT 1, steps => 1e3, first => 'a.probes', weight => 2)");
  const Plan& table = plan.inputs.front().inputs.front();
  REQUIRE(table.inputs.size() == 2);
  CHECK(table.inputs[0].call.options["path"] == Value("a.probes"));
  CHECK(table.call.options["first"] == Value(0));
  CHECK(table.call.options["second"] == Value(1));
  CHECK(table.call.options["steps"] == Value(1000));
  CHECK(table.call.options["weight"] == Value(2.0));

  CHECK(bench.refusal("SELECT * FROM blend(weight => 1)") ==
        R"(blend needs the option "first" [blend(weight => 1)])");
  CHECK(bench.refusal("SELECT * FROM blend(probes, wieght => 1)") ==
        R"(blend has no option named "wieght" [wieght])");
  CHECK(bench.refusal("SELECT * FROM blend(probes, first => probes)") ==
        R"(the option "first" of blend is given twice [first])");
  CHECK(bench.refusal("SELECT * FROM blend(probes, steps => 1.5)") ==
        R"(the option "steps" of blend must be INTEGER, but 1.5 is REAL [1.5])");
}

TEST_CASE("a program sees where its argument comes from, and the rest of its row") {
  Bench bench;
  std::string seen;
  AggregateProgram inspect{{.name = "inspect", .arguments = {{"value", Type::real}}}};
  inspect.bind = [&](Binding& call) {
    const Origin origin = call.origin(0);
    seen = origin.table == nullptr ? "computed"
           : origin.filtered       ? "filtered"
                                   : origin.column->name;
    if (std::optional<Expr> id = call.sibling(0, "id")) call.arguments().push_back(*id);
    return Schema{{"low", Type::real}, {"high", Type::real}};
  };
  bench.programs.add(inspect);
  bench.scope.views["fast"] = View::of("SELECT id, speed FROM probes", {"id", "s"});

  const Plan plan = bench.bind("SELECT a.id, inspect(b.s) FROM probes a, fast b WHERE a.v > 0");
  CHECK(seen == "speed");
  REQUIRE(plan.columns.size() == 3);
  CHECK(plan.columns[2].name == "high");
  const Plan& aggregate = plan.inputs.front();
  CHECK(aggregate.count == 1);
  CHECK(aggregate.expressions[1].arguments.at(1).column ==
        aggregate.inputs.front().inputs[1].columns[0].id);

  bench.bind("SELECT inspect(s) FROM fast WHERE id > 0 HAVING high > 1");
  CHECK(seen == "filtered");
  bench.bind("SELECT inspect(2 * s) FROM fast");
  CHECK(seen == "computed");
  CHECK(bench.refusal("SELECT 1 + inspect(s) FROM fast") ==
        "inspect gives 2 columns, so it cannot be part of an expression [inspect(s)]");
}

TEST_CASE("a plug-in's exception becomes an error that names it") {
  Bench bench;
  bench.programs.begin_plugin("tools");
  ScalarProgram broken{{.name = "broken"}};
  broken.bind = [](Binding&) -> Type { throw std::out_of_range("no luck"); };
  bench.programs.add(broken);
  CHECK(bench.refusal("SELECT 1 + broken()") ==
        R"("broken" of the plug-in tools failed: no luck [broken()])");
}

TEST_CASE("parameters are read by any spelling, and only where no column has the name") {
  Bench bench;
  for (const char* name : {"Row-Count", "speed", "input", "least"})
    bench.scope.parameters.set(name, 3);
  bench.scope.parameters.set("input", "a.probes");
  CHECK(bench.bind("SELECT speed FROM $input WHERE id > :least LIMIT row-count OFFSET $ROW_COUNT")
            .count == 3);
  CHECK(bench.scope.parameters.unread() == std::vector<std::string>{"speed"});
  CHECK(bench.refusal("SELECT 1 LIMIT number-iterations") ==
        R"(no parameter is named "number-iterations" [number-iterations])");
}

TEST_CASE("a data set's name stands wherever its path can") {
  Bench bench;
  bench.scope.dataset_path = [](const std::string& name) {
    return name == "run_1" ? std::optional<std::string>("a.probes") : std::nullopt;
  };
  for (const char* text : {"SELECT * FROM Run_1", "SELECT * FROM probes(run_1)"}) {
    CHECK(bench.bind(text).inputs.front().inputs.front().call.options["path"] == Value("a.probes"));
  }
}

TEST_CASE("errors inside a view point at its use") {
  Bench bench;
  bench.scope.views["a"] = View::of("SELECT * FROM b");
  bench.scope.views["b"] = View::of("SELECT            missing FROM probes");
  CHECK(bench.refusal("SELECT * FROM a") == R"(no column is named "missing", in the view "b" [a])");
  bench.scope.views["b"] = View::of("SELECT * FROM a");
  CHECK(bench.refusal("SELECT * FROM a") ==
        R"(the view "a" is defined by itself, in the view "b" [a])");
}

TEST_CASE("a query that would be too deep or too large is refused") {
  Bench bench;
  CHECK(bench.refusal("SELECT 1" + repeat("+1", 100'000))
            .starts_with("the query is more than 1000 operators deep"));
  CHECK(bench.refusal("SELECT 1" + repeat(" UNION SELECT 1", 5000))
            .starts_with("a UNION can have at most"));
  CHECK(bench.refusal("SELECT 1 FROM probes" + repeat(", probes", 64))
            .starts_with("FROM can join at most"));
  CHECK(bench.refusal("SELECT 1" + repeat(", (SELECT 1)", 65))
            .starts_with("one SELECT can hold at most"));
  CHECK(bench.refusal("SELECT " + repeat("(", 40) + "1" + repeat(" BETWEEN 0 AND 1)", 40))
            .starts_with("the query grows too large"));

  CHECK(bench.refusal("SELECT 1" + repeat(" EXCEPT SELECT 1", 500))
            .starts_with("the query is more than"));
  CHECK(bench.refusal("SELECT 1 FROM probes" + repeat(" FULL JOIN probes ON TRUE", 40))
            .starts_with("the query grows too large"));

  std::string doubling = "WITH t0 AS (SELECT 1)";
  std::string chain = doubling;
  for (int i = 1; i <= 500; ++i) {
    const std::string head = ", t" + std::to_string(i) + " AS (";
    const std::string select = "SELECT * FROM t" + std::to_string(i - 1);
    doubling.append(head).append(select).append(" UNION ALL ").append(select).append(")");
    chain.append(head).append(select).append(")");
  }
  CHECK(bench.refusal(doubling + " SELECT * FROM t40").starts_with("the query grows too large"));
  CHECK(bench.refusal(chain + " SELECT * FROM t500").starts_with("the query is more than"));
  CHECK(bench.refusal(chain + " SELECT * FROM t150") == "accepted");
}

TEST_CASE("long lists are bound") {
  Bench bench;
  CHECK(bench.bind("VALUES (0.5)" + repeat(", (1)", 50'000)).count == 50'001);
  CHECK(bench.refusal("SELECT 1 FROM probes WHERE v IN (0" + repeat(", 1", 50'000) + ")") ==
        "accepted");
  CHECK(bench.refusal("SELECT 0" + repeat(" + id * 2", 900) + " FROM probes") == "accepted");
}

}  // namespace
}  // namespace codims
