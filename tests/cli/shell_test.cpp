#include <csignal>
#include <filesystem>

#include "tests/cli/checks.hpp"

namespace codims::testing {
namespace {

// The shell on a terminal, in a folder that is also its home.
class Typist {
 public:
  explicit Typist(const Scratch& folder)
      : shell_({.arguments = {"--threads", "1"},
                .environment = {{"CODIMS_HOME", folder.path()},
                                {"HOME", folder.path()},
                                {"TERM", "xterm"},
                                {"LC_ALL", "C"}},
                .folder = folder.path(),
                .on_terminal = true}) {
    see("codims> ");
  }

  // Waits for text to appear after what was seen before.
  void see(const std::string& text) {
    eventually([&] { return shell_.out().find(text, seen_) != std::string::npos; });
    const std::string fresh = shell_.out().substr(seen_);
    REQUIRE(doctest::String(fresh.c_str()) == doctest::Contains(text.c_str()));
    seen_ += fresh.find(text) + text.size();
  }

  void ask(const std::string& keys, const std::string& answer) {
    shell_.type(keys);
    see(answer);
    see("codims> ");
  }

  Process& shell() { return shell_; }

 private:
  Process shell_;
  std::size_t seen_ = 0;
};

}  // namespace

TEST_CASE("piped input is a script") {
  const Finished run = run_codims({"-p", "a=1"},
                                  "\xEF\xBB\xBF.param b = 2\r\nCREATE VIEW v AS\nSELECT $a + $b AS "
                                  "n, '\n.quit\n' AS t;\nSELECT n FROM v;\nexit\nSELECT 4;");
  CHECK(run.status == 0);
  CHECK(run.out == "n\n3\n");
  CHECK(run.err == "");
  CHECK(run_codims({}, "SELECT 5 AS n").out == "n\n5\n");
  CHECK(run_codims({}, "").status == 0);
}

TEST_CASE("a script stops at its first error, which has its line") {
  const Finished run = run_codims({}, "SELECT 1 AS a;\n.timer off\n\nSELECT nope;\nSELECT 2 AS b;");
  check_fails(run, 1, "  4 | SELECT nope;");
  CHECK(run.out == "a\n1\n");
}

TEST_CASE("a statement ends at its semicolon, and the shell goes on after an error") {
  const Scratch folder;
  Typist user(folder);
  user.ask("SELECT 'a;\nb' AS t, -- not yet;\n6 * 7 AS n\n;\n", "a;\\nb  42\r\n(1 row)\r\nTime: ");
  user.ask("SELECT nope;\n", "error: ");
  user.ask("SELECT 2 ^ 3;\n", "pow(x, y)");
  user.ask(
      "BEGIN p PROCEDURE FOR i = 1 TO 3 DO\nSELECT a * 2 AS a FROM (SELECT 1 AS a);\n"
      "END p PROCEDURE;\n",
      "3  8");
  user.ask("SELECT upper('größe') || 1;\n", "GRößE1");
  user.ask(".help median\n", "median(");
  user.ask(".hlep\n", "did you mean \".help\"?");
  user.shell().type("\004");
  CHECK(user.shell().wait().status == 0);
}

TEST_CASE("Tab completes keywords, functions, views, paths and commands") {
  const Scratch folder;
  folder.write("data set/it's größer.csv", "n\n41\n");
  folder.write("script.sql", "SELECT 20 + 3;");
  Typist user(folder);
  user.ask("CREATE VIEW probes AS SEL\t * FROM 'dat\tit''s grö\t;\n", "Time: ");
  user.ask("select medi\t(n) + 1 from prob\t;\n", "42.0");
  user.ask(".rea\t 'scr\t\n", "23");
  user.shell().type("select arg_m\t");
  user.see("arg_max  arg_min");
  user.ask("i\tn(1, 2) + 98;\025\033[200~select\t5\tas\tarray;\033[201~\n", "array\r\n-----");
}

TEST_CASE("history holds whole statements, lasts to the next shell, and is private") {
  const Scratch folder;
  Typist first(folder);
  Typist second(folder);
  first.ask("SELECT 100 -- a comment\n+ 11;\n", "111");
  second.ask("SELECT 200 + 22;\n", "222");
  Typist third(folder);
  third.ask("\033[A\033[A\n", "111");
  using std::filesystem::perms;
  CHECK(std::filesystem::status(folder.path("history")).permissions() ==
        (perms::owner_read | perms::owner_write));
}

TEST_CASE("Ctrl-C cancels a query or a half-typed statement, and keeps the shell") {
  const Scratch folder;
  Typist user(folder);
  user.ask("CREATE VIEW kept AS SELECT 40 + 2;\n", "Time: ");
  for (int round = 0; round < 2; ++round) {
    user.shell().type(endless_query + ";\n");
    user.see("Running ");
    user.ask("\003", "\r\033[Kerror: the query was cancelled");
  }
  user.shell().type("SELECT nope\n");
  user.see("...> ");
  user.ask("FROM\003", "FROM");
  user.ask("SELECT * FROM kept;\n", "42");
}

TEST_CASE("a request to end the process ends the shell too") {
  const Scratch folder;
  Typist user(folder);
  user.shell().type(endless_query + ";\n");
  user.see("Running ");
  user.shell().signal(SIGTERM);
  CHECK(user.shell().wait().status == 128 + SIGTERM);
}

}  // namespace codims::testing
