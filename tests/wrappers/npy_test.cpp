#include <fmt/format.h>
#include <fmt/ranges.h>

#include <codims/text.hpp>

#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"

namespace codims::testing {
namespace {

std::string rows_of_array(std::string_view type, bool by_column, std::string_view shape,
                          std::string_view values) {
  const Scratch scratch;
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n",
                                         type, by_column ? "True" : "False", shape);
  const std::string bytes = std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) +
                            '\0' + header + std::string(values);
  try {
    const Result result =
        Session().run("SELECT * FROM " + quote_text(scratch.write("a.npy", bytes)));
    return fmt::format("{}", fmt::join(result.lines(), "|"));
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("a NumPy array is a table, in either order of axes and of bytes") {
  CHECK(rows_of_array("'|i1'", false, "(2, 3)", "\1\2\3\4\5\xff") == "1 2 3|4 5 -1");
  CHECK(rows_of_array("'|u1'", true, "(2, 3)", "\1\2\3\4\5\xff") == "1 3 5|2 4 255");
  CHECK(rows_of_array("'>f4'", false, "(1,)", {"\x3f\xc0\0\0", 4}) == "1.5");
  CHECK(rows_of_array("[('s', '<U1'), ('p', '<i2', (2,)), ('b', '|b1')]", false, "(1,)",
                      "text\1\1\2\1\1") == "257 258 true");
}

TEST_CASE("a NumPy array that is no table is refused") {
  check_mentions(rows_of_array("'<f8'", false, "(2, 3)", "short"), "its values");
  check_mentions(rows_of_array("'|u1'", false, "(1, 1, 1)", "1"), "(1, 1, 1) is no table");
  check_mentions(rows_of_array("'|O'", false, "(1,)", "pickle"), "\"|O\"");
  check_mentions(rows_of_array("'|u1'", false, "(0, 9999999999)", ""), "at most 100000 columns");
  check_mentions(rows_of_array("[('a', [('b', '<f8')])]", false, "(0,)", ""), "nested");
}

TEST_CASE("the numbers that we write to a .npy file, we read back") {
  const Scratch scratch;
  CHECK(Session()
            .run(fmt::format("COPY (SELECT 7 AS id, 'done' AS status, vec3(0.1, 2, 3) AS point) TO "
                             "'{0}'; SELECT id, x, z FROM '{0}'",
                             scratch.path("a.npy")))
            .lines()[0] == "7 0.1 3.0");
}

TEST_CASE("the names of NumPy's fields keep their accents and quotes") {
  const Scratch scratch;
  const std::string copy = fmt::format(
      "COPY (SELECT 7 AS \"Δp 'é' \\\") TO '{0}'; SELECT * FROM '{0}'", scratch.path("a.npy"));
  CHECK(Session().run(copy).schema.at(0).name == "Δp 'é' \\");
  // NumPy writes Latin-1 where it can, and under Python 2 it marked long integers.
  const std::string header =
      "{'descr': [('d\xe9j\\xe0', '|u1')], 'fortran_order': False, 'shape': (1L,)}";
  const std::string path =
      scratch.write("b.npy", std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) +
                                 '\0' + header + '\5');
  CHECK(Session().value("SELECT \"déjà\" FROM " + quote_text(path)).integer() == 5);
}

}  // namespace codims::testing
