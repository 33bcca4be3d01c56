#include "parser/parser.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "tests/support/repeat.hpp"

namespace codims {
namespace {

using testing::repeat;
using Kind = ast::Expr::Kind;

ast::Select select_of(const std::string& text) {
  return std::get<ast::Select>(parse_query(text)->terms.front().form);
}

ast::Expr expression_of(const std::string& text) {
  return select_of("SELECT " + text).items.front().expression;
}

// An expression as nested lists, with the names of each node first.
std::string show(const ast::Expr& node) {
  if (node.kind == Kind::literal) return node.value.to_sql();
  std::string text = node.kind == Kind::all       ? "and"
                     : node.kind == Kind::any     ? "or"
                     : node.kind == Kind::between ? "between"
                                                  : "";
  for (const ast::Name& name : node.names) text += (text.empty() ? "" : ".") + name.text;
  if (node.operands.empty()) return text;
  for (const ast::Expr& operand : node.operands) text += " " + show(operand);
  return "(" + text + ")";
}

std::string shape(const std::string& text) { return show(expression_of(text)); }

template <class Form>
Form only(const std::string& text) {
  const std::vector<ast::Statement> statements = parse(text);
  REQUIRE(statements.size() == 1);
  return std::get<Form>(statements.front().form);
}

// The message, what the caret is under, and the hint.
std::string refusal(const std::string& text) {
  try {
    parse(text);
  } catch (const Error& error) {
    const SourceRange range = error.range();
    return std::string(error.what()) + " [" + text.substr(range.begin, range.end - range.begin) +
           "] " + error.hint();
  }
  return "accepted";
}

TEST_CASE("operators have the precedence of SQL") {
  CHECK(shape("a OR b AND NOT c OR d") == "(or a (and b (not c)) d)");
  CHECK(shape("NOT a = b") == "(not (= a b))");
  CHECK(shape("a < b == c != d") == "(<> (= (< a b) c) d)");
  CHECK(shape("a BETWEEN 1 AND 2 AND b") == "(and (between a 1 2) b)");
  CHECK(shape("a + 1 NOT IN (2, 3)") == "(not (in (+ a 1) 2 3))");
  CHECK(shape("a IS NOT NULL") == "(not (is null a))");
  CHECK(shape("a IS NOT DISTINCT FROM b") == "(not (is distinct from a b))");
  CHECK(shape("a NOT LIKE 'x' ESCAPE '!'") == "(not (like a 'x' '!'))");
  CHECK(shape("- a * (b + c)") == "(* (negate a) (+ b c))");
  CHECK(shape("2*p.time-instant") == "(*.- 2 p.time instant)");
  CHECK(shape("f(a, order => 2).x") == "(x (f a (order 2)))");
}

TEST_CASE("literals") {
  CHECK(expression_of("-9223372036854775808").value == Value(INT64_MIN));
  CHECK(expression_of("9223372036854775808").value == Value(0x1p63));
  CHECK(expression_of("1e3").value == Value(1000.0));
  CHECK(expression_of(".5").value == Value(0.5));
  CHECK(expression_of("2.").value == Value(2.0));
  CHECK(expression_of("0xFf").value == Value(255));
  CHECK(expression_of("'it''s -- /* é'").value == Value("it's -- /* é"));
  CHECK(expression_of("tRuE").value == Value(true));
  CHECK(shape("a -1") == "(- a 1)");
}

TEST_CASE("the words that scientists use are names") {
  for (const std::string word :
       {"time",   "step", "point", "field", "status", "value",      "values", "frame",
        "block",  "cell", "i",     "first", "last",   "begin",      "end",    "left",
        "offset", "view", "load",  "set",   "Δt",     "température"}) {
    const ast::Select select =
        select_of(fmt::format("SELECT ({0}), t.{0} AS {0} FROM t ORDER BY {0}", word));
    CHECK(show(select.items[0].expression) == word);
    CHECK(select.items[1].alias.text == word);
  }
  CHECK(shape(R"("from ""here""")") == R"(from "here")");
  CHECK(shape("time-limit") == "(- time limit)");
  CHECK(select_of("SELECT 1 AS time-instant").items[0].alias.text == "time_instant");
}

TEST_CASE("text as editors save it") {
  CHECK(parse("\xEF\xBB\xBFselect\xC2\xA0"
              "1 -- one;\r\n;; /* ; */ SELECT\t2;\r\n-- end")
            .size() == 2);
  CHECK(parse(" -- nothing").empty());
}

TEST_CASE("statements") {
  const auto view = only<ast::CreateView>(
      "CREATE OR REPLACE PERSISTENT VIEW v (a, b) AS SELECT 1, /* x */ 2 -- y");
  CHECK(view.replace);
  CHECK(view.persistent);
  CHECK(view.view.columns.size() == 2);
  CHECK(view.text == "SELECT 1, /* x */ 2");
  CHECK_FALSE(only<ast::CreateView>("CREATE VIEW v AS SELECT 1").replace);
  CHECK(only<ast::CreateDataset>("create or replace dataset d as 'a.pvd'").replace);
  CHECK(only<ast::Drop>("DROP DATASET IF EXISTS d").kind == ast::Drop::Kind::dataset);
  CHECK_FALSE(only<ast::Drop>("DROP VIEW v").if_exists);
  CHECK(only<ast::Set>("SET fuse = on").value.value == Value(true));
  CHECK(only<ast::Load>("LOAD 'lib.so'").path.value == Value("lib.so"));
  CHECK(only<ast::Copy>("COPY v TO 'a.csv' (header => false, in => 1)").options.size() == 2);
  CHECK(only<ast::Copy>("COPY (SELECT 1) TO $out (header => false)").options.size() == 1);
  CHECK(parse("EXPLAIN ANALYZE COPY (SELECT 1) TO 'a.csv'").front().explain ==
        ast::Explain::analyze);
}

TEST_CASE("the paper's procedure") {
  const ast::QueryPtr query = parse_query(R"(Begin TCP procedure
    for i= 1 to number-iterations do
      select part-id, trajectory(p.part-id, p.point, v.velocity)
      from Particles p, Geometry g, Velocity v
      where contains (p.point, g.tetrahedron) and matches(g.tetrahedron, v.point, p.time-instant)
    end TCP procedure)");
  const auto& procedure = std::get<ast::Procedure>(query->terms.front().form);
  CHECK(procedure.variable.text == "i");
  CHECK(show(procedure.last) == "(- number iterations)");
  CHECK(std::get<ast::Select>(procedure.body->terms.front().form).from.size() == 3);
}

TEST_CASE("a query without parentheses ends at the next option") {
  const ast::Select select =
      select_of("SELECT * FROM flow(cells => SELECT a, b FROM c, d, velocities => e)");
  CHECK(select.from.front().source.operands.size() == 2);
}

TEST_CASE("errors say what was expected, and where") {
  CHECK(refusal("SELEC 1") == R"(unexpected "SELEC" [SELEC] did you mean SELECT?)");
  CHECK(refusal("SELECT a FORM t") == R"(unexpected "t" [t] did you mean FROM?)");
  CHECK(refusal("SELECT * FROM t WHER a") == R"(unexpected "a" [a] did you mean WHERE?)");
  CHECK(refusal("SELECT a FROM t GROUP a") == R"(expected BY, but found "a" [a] )");
  CHECK(refusal("SELECT (1 + 2") == "expected \")\", but the query ends here [2] ");
  CHECK(refusal("SELECT 1 +") == "expected an expression, but the query ends here [+] ");
  CHECK(refusal("SELECT a, FROM t") ==
        R"(expected an expression, but found "FROM" [FROM] remove the comma before it)");
  CHECK(refusal("SELECT f(a b)") == "expected \",\" or \")\", but found \"b\" [b] ");
  CHECK(refusal("SELECT a NOT b") == R"(expected IN, BETWEEN or LIKE, but found "b" [b] )");
  CHECK(refusal("SELECT 1 AS order").ends_with(R"(a reserved word needs double quotes: "order")"));
  CHECK(refusal("SELECT 'abc").starts_with("this text has no closing quote [']"));
  CHECK(refusal("SELECT 1 /* a") == "this comment has no closing */ [/*] ");
  CHECK(refusal("SELECT 12ab").starts_with("12ab is not a number [12ab]"));
  CHECK(refusal("SELECT ‘a’").starts_with("a curly quote"));
  CHECK(refusal("SELECT * FROM a WHERE b GLOB c").ends_with("there is no GLOB: use LIKE"));
  CHECK(refusal("SELECT 1\nSELECT 2").ends_with("[SELECT] put a semicolon between two statements"));
  CHECK(refusal("BEGIN a PROCEDURE FOR i = 1 TO 2 DO SELECT 1 END b PROCEDURE") ==
        R"(the procedure "a" ends with another name, "b" [b] )");
}

TEST_CASE("deep nesting is refused, and long lists are not") {
  for (const char* part :
       {"(", "NOT ", "- ", "f(", "CASE WHEN ", "(SELECT ", "* FROM (SELECT ", "1 IN ("}) {
    CHECK(refusal("SELECT " + repeat(part, 20'000) + "a")
              .starts_with("the query is nested more than"));
  }
  CHECK(refusal("SELECT * FROM " + repeat("(", 20'000) + "a").starts_with("the query is nested"));
  CHECK(refusal("SELECT 1" + repeat(" = 1", 20'000)).starts_with("a chain can have at most 8"));
  CHECK(refusal(std::string(max_query_bytes + 1, ' ')).starts_with("the query is longer than"));
  CHECK(refusal(std::string(max_tokens + 1, ',')).starts_with("the query has more than"));
  CHECK(shape(repeat("(", max_nesting - 2) + "1" + repeat(")", max_nesting - 2)) == "1");
  CHECK(expression_of("a IN (0" + repeat(", 1", 50'000) + ")").operands.size() == 50'002);
  CHECK(expression_of("a" + repeat(" OR a", 50'000)).operands.size() == 50'001);
}

TEST_CASE("a damaged query is parsed or refused with a caret") {
  const std::vector<std::string> words = {
      "WITH",   "w",        "AS",  "(",     "VALUES", "(",  "1",    ",",     "'a'",   ")",   ")",
      "SELECT", "DISTINCT", "t",   ".",     "*",      ",",  "CASE", "a",     "WHEN",  "$p",  "THEN",
      "-",      "b",        "END", "FROM",  "f",      "(",  "k",    "=>",    "2",     ")",   "t",
      "LEFT",   "JOIN",     "w",   "USING", "(",      "a",  ")",    "WHERE", "a",     "NOT", "IN",
      "(",      "SELECT",   "1",   ")",     "ORDER",  "BY", "1",    "DESC",  "LIMIT", "3",   ";"};
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    std::vector<std::string> damaged = words;
    for (int edit = 0; edit < round % 4; ++edit)
      damaged[random() % words.size()] = random() % 2 == 0 ? "" : words[random() % words.size()];
    std::string text;
    for (const std::string& word : damaged) text += word + " ";
    const std::string outcome = refusal(text);
    CAPTURE(text);
    CHECK(outcome.find("[]") == std::string::npos);
    if (round % 4 == 0) CHECK(outcome == "accepted");
  }
}

}  // namespace
}  // namespace codims
