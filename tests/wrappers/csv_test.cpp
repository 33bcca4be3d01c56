#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <codims/text.hpp>
#include <random>

#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"
#include "wrappers/csv/csv_file.hpp"

namespace codims::testing {
namespace {

// The columns with their types, and then the rows, each after a "|".
std::string table_in(std::string_view text, std::string_view options = {},
                     std::string_view name = "a.csv") {
  const Scratch scratch;
  try {
    const Result result = Session().run(fmt::format(
        "SELECT * FROM read_csv({}{})", quote_text(scratch.write(name, text)), options));
    std::string shown;
    for (const Field& field : result.schema) shown += field.name + ":" + field.type.name()[0] + " ";
    for (const std::string& line : result.lines()) shown += "|" + line;
    return shown;
  } catch (const Error& error) {
    return error.what();
  }
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
  for (const std::string_view text : {
           "id,x,y\n1,0.5,-2.25\n2,1500.0,3\n",
           "id,x,y\r\n1,0.5,-2.25\r\n2,1.5e3,3",
           "id,x,y\r1,.5,-2.25\r2,1.5D+03,+3\r",
           "\xef\xbb\xbfid;x;y\n1;0,5;-2,25\n2;1500;3\n",
           "sep=|\nid|x|y\n1|0.5|-2.25\n2|1500|3\n",
           "id\tx\ty\n1\t0,5\t-2,25\n2\t1500\t3\n",
           "  id    x      y\n   1  0.5\t-2.25  \n   2  1500     3\n",
           "id , x , y\n 1 , 0.5 , -2.25\n 2 , 1500 , 3 \n",
           "\"id\",\"x\",\"y\"\n\"1\",\"0,5\",\"-2,25\"\n\"2\",\"1500\",\"3\"\n",
           "id,x,y,\n1,0.5,-2.25,\n2,1500,3,\n",
           "id,x,y\n1,0.5,-2.25,\n2,1500,3,\n",
           "\n\nid,x,y\n\n1,0.5,-2.25\n,,\n  \n2,1500,3\n\n\n",
           "Seeds of run 3\nby the inlet\nid,x,y\n1,0.5,-2.25\n2,1500,3\n",
           "Seeds,,\nCount,2,\n,,\nid,x,y\n1,0.5,-2.25\n2,1500,3\n",
           "Seeds, second try\n\nid;x;y\n1;0,5;-2,25\n2;1500;3\n",
           "# made, by \"hand\nid,x,y\n1,0.5,-2.25\n#7,8,9\n2,1500,3\n",
           "# made with NumPy 2\n# id x y\n1 0.5 -2.25\n2 1500 3\n",
           "id,x,y\n,-,-\n1,0.5,-2.25\n2,1500,3\n",
           "id,x,y\n,(m),\n1,0.5,-2.25\n2,1500,3\n",
           "% Model: pipe.mph\n% Nodes: 2\n% id,x,y\n1,0.5,-2.25\n2,1500,3\n",
           "id x y\n1 0,5 -2,25\n2 1500 3\n",
           "id,x,y\n1,0.5,-2.25\n2,\"1,500.00\",3\n",
           "id;x;y\n1;0,5;-2,25\n2;1.500,00;3\n",
           "id;x;y\n1;0,5;-2,25\n2;1\u202f500;3\n",
           "id\tx\ty\n1\t0,5\t-2,25\n2\t1 500,0\t3\n",
           "id;x;y\n1;0.5;-2.25\n2;1'500.0;3\n",
           "#id,x,y\n1,0.5,-2.25\n2,1500,3\n",
           "id,x,y\n,[m],[m]\n1,0.5,\u22122.25\n2,1500,3\n",
       }) {
    INFO(std::string(text));
    CHECK(table_in(text) == "id:I x:R y:R |1 0.5 -2.25|2 1500.0 3.0");
  }
  CHECK(table_in(std::string_view("\xff\xfex\0\n\0\x37\0", 8)) == "x:I |7");
}

TEST_CASE("headers are told from data") {
  CHECK(table_in("1,2\n3,4\n") == "column1:I column2:I |1 2|3 4");
  CHECK(table_in("0.5 1 2\n") == "column1:R column2:I column3:I |0.5 1 2");
  CHECK(table_in("My seeds\n1 2 3\n4 5 6\n") == "column1:I column2:I column3:I |1 2 3|4 5 6");
  CHECK(table_in("a,1.5\nb,2\n") == "column1:T column2:R |a 1.5|b 2.0");
  CHECK(table_in("\"Points:0\",\"Points:1\"\n1,2\n") == "Points:0:I Points:1:I |1 2");
  CHECK(table_in("t,1,2\n0.5,3,4\n") == "t:R 1:I 2:I |0.5 3 4");
  CHECK(table_in(",a,A\n0,1,2\n") == "column1:I a:I A_2:I |0 1 2");
  CHECK(table_in("0,1\n0.5,2.0\n") == "0:R 1:R |0.5 2.0");
  CHECK(table_in(",0,1\n0,5,2\n") == "column1:I 0:I 1:I |0 5 2");
  CHECK(table_in("0,1\n0.5,2\n") == "column1:R column2:I |0.0 1|0.5 2");
  CHECK(table_in("% change,price\n1,2\n") == "% change:I price:I |1 2");
  CHECK(table_in("a,b\n") == "a:I b:I ");
  CHECK(table_in("a,b\nc,d\n") == "a:T b:T |c d");
  CHECK(table_in("a,b\nc,d\n", ", header => false") == "column1:T column2:T |a b|c d");
  CHECK(table_in("1,2\n3,4\n", ", header => true") == "1:I 2:I |3 4");
  CHECK(table_in("9,9\na,b\n3,4\n", ", skip => 1") == "a:I b:I |3 4");
  CHECK(table_in("name\nSample 1\nSample 2\n") == "name:T |Sample 1|Sample 2");
  CHECK(table_in("colour,n\n#f00,1\nred,2\n# remark\n") == "colour:T n:I |#f00 1|red 2");
  CHECK(table_in("a,b\nx,y\nz,\n1,2\n") == "a:T b:T |x y|z NULL|1 2");
}

TEST_CASE("types and missing values") {
  CHECK(table_in("a,b,c\n1,,NA\nNA,TRUE,x\n,false,\"\"\n") ==
        "a:I b:B c:T |1 NULL NA|NULL true x|NULL false (empty)");
  CHECK(table_in("a\n1\nnan\n-inf\n") == "a:R |1.0|nan|-inf");
  CHECK(table_in("a\n-9223372036854775808\n") == "a:I |-9223372036854775808");
  CHECK(table_in("a\n9223372036854775808\n") == "a:T |9223372036854775808");
  CHECK(table_in("a,b\n007,1\n", ", as_text => 'a'") == "a:T b:I |007 1");
  CHECK(table_in("a,b\n\"x \"\"y\"\"\nz\",5\" pipe\n") == "a:T b:T |x \"y\"\nz 5\" pipe");
  CHECK(table_in("a\n\xe9\n", ", encoding => 'latin1'") == "a:T |\xc3\xa9");
  CHECK(table_in("a;b\n1,500;2\n") == "a:R b:I |1.5 2");
  CHECK(table_in("a\tb\n1,500\t2\n", ", decimal => ','") == "a:R b:I |1.5 2");
}

TEST_CASE("thousands separators are read where the file shows what they are") {
  CHECK(table_in("a\tb\n1,500\t-2,000.25\n") == "a:I b:R |1500 -2000.25");
  CHECK(table_in("a\tb\n1.500\t1\n2.000.000\t2\n") == "a:I b:I |1500 1|2000000 2");
  CHECK(table_in("a\tb\n1,500\t2\n", ", decimal => '.'") == "a:I b:I |1500 2");
  CHECK(table_in("a;b\n1,500;1\n2 000;2\n") == "a:R b:I |1.5 1|2000.0 2");
  CHECK(table_in("host,n\n192.168.100.101,1\n") == "host:T n:I |192.168.100.101 1");
  CHECK(table_in("rgb,n\n\"255,128,100\",1.5\n") == "rgb:T n:R |255,128,100 1.5");
  CHECK(table_in("a;b\n1,500.5;1\n2,5;2\n") == "a:T b:I |1,500.5 1|2,5 2");
  CHECK(table_in("a;b\n1,50.5;1\n2;2\n") == "a:T b:I |1,50.5 1|2 2");
}

TEST_CASE("text stays text, in a spreadsheet and when it is read back") {
  const Scratch scratch;
  const Result result = Session().run(fmt::format(
      "COPY (SELECT '007' AS \"=a\", ' =1+1' AS b, '\uff1d1' AS c, '-5' AS d, -5 AS e) TO '{0}';"
      "SELECT * FROM '{0}'",
      scratch.path("a.csv")));
  CHECK(read_file(scratch.path("a.csv")) == "'=a,b,c,d,e\n\"007\",\"' =1+1\",'\uff1d1,'-5,-5\n");
  CHECK(result.at(0, "=a").text() == "007");
  CHECK(result.at(0, "b").text() == " =1+1");
  CHECK(result.at(0, "d").text() == "-5");
}

TEST_CASE("reals of every size are written with the fewest digits") {
  std::mt19937_64 random(2);
  for (int round = 0; round < 100'000; ++round) {
    const double digits = static_cast<double>(static_cast<std::int64_t>(random()) >> random() % 63);
    const double value = digits / std::pow(10.0, static_cast<double>(random() % 26));
    if (value != std::trunc(value)) REQUIRE(format_real(value) == fmt::format("{}", value));
  }
}

TEST_CASE("what is ambiguous or malformed is refused with its line") {
  check_mentions(table_in("a\tb\n7\t2\n1,500\t2\n"), "\"1,500\" in line 3, column \"a\"");
  check_mentions(table_in("a;b\n1.500;2,5\n"), "\"1.500\" in line 2");
  check_mentions(table_in("x\n1,5\n2,5\n"), "\"1,5\" in line 2 may be two numbers");
  check_mentions(table_in("x,y\n1,5,2,5\n3,5,4,5\n"), "line 1 has 2 cells where the table has 4");
  check_mentions(table_in("1 2\n1 2 3\n4 5 6\n"), "line 1 has 2 cells");
  check_mentions(table_in("a,b\n1,2\n3,4\n5"), "line 4 has 1 cell where the table has 2");
  check_mentions(table_in("a,b\n" + repeated("1,2\n", 200'000) + "1,2,3\n"), "line 200002 has 3");
  check_mentions(table_in("a,b\n1,\"2\n3,4\n"), "a quote in line 2 is never closed");
  check_mentions(table_in("a\n\xe9\n"), "line 2 is not UTF-8");
  check_mentions(table_in(repeated("1,", 150'000)), "at most 100000 columns");
  check_mentions(table_in(""), "no rows");
}

TEST_CASE("the last row decides a type as much as the first") {
  const Scratch scratch;
  const std::string path =
      scratch.write("a.csv", "a,b,c\n" + repeated("1,2,3\n", 200'000) + "0.5,two,3\n");
  Session session;
  CHECK(session.run(fmt::format("SELECT sum(a), max(b), sum(c) FROM '{}'", path)).lines()[0] ==
        "200000.5 two 600003");
  REQUIRE(session.warnings().size() == 1);
  check_mentions(session.warnings()[0], "\"two\" in line 200002");
}

TEST_CASE("no line that may be a row is left out without a warning") {
  const Scratch scratch;
  const std::string gappy = "name,v\nfoo,high\n\nbar,low\nq,1\nr,2\n";
  for (const std::string& text : {gappy, std::string("1,abc,3\n4,5,6\n7,8,9\n")}) {
    Session session;
    session.run(fmt::format("SELECT * FROM '{}'", scratch.write("a.csv", text)));
    REQUIRE(session.warnings().size() == 1);
    check_mentions(session.warnings()[0], "use read_csv(path, header =>");
  }
  CHECK(table_in(gappy, ", header => true") == "name:T v:T |foo high|bar low|q 1|r 2");
}

TEST_CASE("a last row of totals is kept, with a warning") {
  const Scratch scratch;
  Session session;
  const std::string path = scratch.write("a.csv", "n,name,x\n1,a,1\n2,b,2\n,Total:,3\n");
  CHECK(session.value(fmt::format("SELECT sum(x) FROM '{}'", path)).integer() == 6);
  REQUIRE(session.warnings().size() == 1);
  check_mentions(session.warnings()[0], "\"Total:\" in line 4");
}

TEST_CASE("a node finds each chunk of a table without reading the others") {
  const Scratch scratch;
  // Only the last chunk is malformed.
  const csv::CsvFile file(scratch.write("a.csv", "a,b\r\n" + repeated("1,22\r\n", 100'000) + "3"),
                          {});
  const csv::Chunk second = file.find_chunk(1);
  CHECK(second.begin == file.find_chunk(0).end);
  const Batch rows =
      file.read(second, {{"a", Type::integer}, {"b", Type::real}}, std::vector<std::size_t>{1});
  CHECK(rows.rows * 6 == second.end - second.begin);
  CHECK(rows[1].values<double>().back() == 22);
  CHECK_THROWS_AS(file.find_chunk(2), Error);
}

TEST_CASE("line ends within quotes do not mislead the threads") {
  const Scratch scratch;
  std::mt19937 random(3);
  std::string text = "n,note\n";
  std::vector<std::string> notes;
  for (int row = 0; row < 3000; ++row) {
    // These look like rows, and one is longer than a thread's share.
    notes.push_back(repeated("1,x\n", row == 1500 ? 200'000 : random() % 300) + "end");
    text += fmt::format("{},\"{}\"\r\n", row, notes.back());
  }
  const Result result =
      Session(3).run(fmt::format("SELECT * FROM '{}'", scratch.write("a.csv", text)));
  REQUIRE(result.size() == notes.size());
  const auto read = result.column("note").values<std::string_view>();
  CHECK(std::equal(notes.begin(), notes.end(), read.begin()));
}

TEST_CASE("what we write, we read back") {
  const Scratch scratch;
  std::mt19937_64 random(11);
  std::vector<double> reals;
  std::vector<std::string> texts;
  std::string values;
  for (int row = 0; row < 1500; ++row) {
    const auto real = std::bit_cast<double>(random());
    reals.push_back(std::isfinite(real) && row % 3 != 0 ? real : 0.25);
    std::string& text = texts.emplace_back();
    constexpr std::string_view letters = "ab1 ,;\t\n\r\"'=+-@#|";
    for (auto size = random() % 5; size > 0; --size) text += letters[random() % letters.size()];
    values += fmt::format("{} SELECT {} AS t, {} AS r", row == 0 ? "" : " UNION ALL",
                          quote_text(text), format_real(reals.back()));
  }
  Session session;
  for (const char* name : {"a.csv", "a.tsv"}) {
    const Result result = session.run(
        fmt::format("COPY ({0}) TO '{1}'; SELECT * FROM '{1}'", values, scratch.path(name)));
    REQUIRE(result.size() == reals.size());
    CHECK(std::equal(reals.begin(), reals.end(), result.column("r").values<double>().begin()));
    for (std::size_t row = 0; row < texts.size(); ++row) {
      REQUIRE(result.at(row, "t").to_sql() == quote_text(texts[row]));
    }
  }
}

TEST_CASE("any text is read or refused, and nothing worse") {
  const Scratch scratch;
  std::mt19937 random(5);
  Session session(1);
  std::size_t read = 0;
  for (int round = 0; round < 2000; ++round) {
    constexpr std::string_view letters = "11122ae..,,,;\t \n\n\r\"#-";
    std::string text;
    for (auto size = random() % 24; size > 0; --size) text += letters[random() % letters.size()];
    INFO(text);
    try {
      session.run(fmt::format("SELECT * FROM '{}'", scratch.write("a.txt", text)));
      ++read;
    } catch (const Error& error) {
      CHECK_MESSAGE(error.kind() == ErrorKind::data, std::string(error.what()));
    }
  }
  CHECK(read > 200);
}

}  // namespace codims::testing
