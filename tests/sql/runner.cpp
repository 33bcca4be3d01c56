// Runs every .test file here, on one thread, on three, and on a grid of three nodes.
// SQL_TEST=name picks the files whose names start so.
// A file is records with empty lines between them, and lines that start with # :
//
//   statement ok | statement error     then SQL, and for an error `----` and lines of its message
//   query TYPES [rowsort]              then SQL, `----` and the rows; a letter of BIRTVH per column
//   explain                            then SQL, `----` and text that the plan shows, in order
//   file NAME                          then its lines; it is written to the current folder
//   parameter NAME=VALUE
//   require PROGRAM                    skips the rest if this build has no such table program
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "tests/support/local_nodes.hpp"
#include "tests/support/session.hpp"
#include "tests/support/test_files.hpp"

namespace codims::testing {
namespace {

namespace fs = std::filesystem;

struct Record {
  std::size_t line = 0;
  std::string kind, argument, modifier;
  std::string body;
  std::vector<std::string> expected;
};

std::vector<Record> read_records(const std::string& path) {
  std::vector<Record> records;
  std::istringstream text(read_file(path));
  enum { between, in_body, in_expected } place = between;
  std::size_t number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    if (line.empty()) {
      place = between;
    } else if (place == between && line[0] != '#') {
      Record& record = records.emplace_back();
      record.line = number;
      std::istringstream(line) >> record.kind >> record.argument >> record.modifier;
      place = in_body;
    } else if (place == in_body && line == "----") {
      place = in_expected;
    } else if (place == in_body) {
      records.back().body += line + "\n";
    } else if (place == in_expected) {
      records.back().expected.push_back(line);
    }
  }
  return records;
}

std::string joined(std::vector<std::string> lines, bool sorted) {
  if (sorted) std::sort(lines.begin(), lines.end());
  std::string text = "\n";
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

void check_contains(const std::string& text, const std::vector<std::string>& parts) {
  CHECK(!parts.empty());
  std::size_t position = 0;
  for (const std::string& part : parts) {
    position = text.find(part, position);
    CHECK_MESSAGE(position != std::string::npos, "expected \"", part, "\" in:\n", text);
  }
}

void check_query(Session& session, const Record& record) {
  const Result result = session.run(record.body);
  std::string types;
  for (const Field& field : result.schema) types += "NBIRTVH"[field.type.kind()];
  CHECK(types == record.argument);
  const bool sorted = record.modifier == "rowsort";
  CHECK(joined(result.lines(), sorted) == joined(record.expected, sorted));
}

void run_record(Session& session, const Scratch& scratch, const Record& record) {
  if (record.kind == "query") {
    check_query(session, record);
  } else if (record.kind == "statement" && record.argument == "error") {
    check_contains(session.error(record.body), record.expected);
  } else if (record.kind == "statement") {
    session.run(record.body);
  } else if (record.kind == "explain") {
    session.run("EXPLAIN " + record.body);
    check_contains(session.plan(), record.expected);
  } else if (record.kind == "file") {
    scratch.write(record.argument, record.body);
  } else if (record.kind == "parameter") {
    const std::size_t sign = record.argument.find('=');
    session.set(record.argument.substr(0, sign), parse_parameter(record.argument.substr(sign + 1)));
  } else {
    CHECK_MESSAGE(record.kind == "require", "unknown kind of record");
  }
}

void run_file(const std::string& path, std::size_t threads, const std::string& grid = {}) {
  const Scratch scratch;
  fs::current_path(scratch.path());
  Session session(threads, {}, {}, grid);
  for (const Record& record : read_records(path)) {
    INFO(path, ":", record.line, " on ", threads, " threads\n", record.body);
    if (record.kind == "require" &&
        session.control().registry().table_named(record.argument) == nullptr) {
      MESSAGE("skipped: this build has no ", record.argument);
      break;
    }
    try {
      run_record(session, scratch, record);
    } catch (const Error& error) {
      FAIL_CHECK(format_error(error, record.body));
    }
  }
  fs::current_path(source_path("."));
}

std::vector<std::string> test_files() {
  const char* wanted = std::getenv("SQL_TEST");
  std::vector<std::string> paths;
  for (const auto& entry : fs::directory_iterator(source_path("tests/sql"))) {
    const std::string name = entry.path().filename();
    if (name.ends_with(".test") && name.starts_with(wanted != nullptr ? wanted : "")) {
      paths.push_back(entry.path());
    }
  }
  REQUIRE(!paths.empty());
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace

TEST_CASE("SQL test files") {
  for (const std::string& path : test_files()) {
    for (const std::size_t threads : {1, 3}) run_file(path, threads);
  }
}

TEST_CASE("SQL test files on a grid") {
  const LocalNodes nodes(3);
  setenv("CODIMS_HOME", nodes.home().c_str(), 1);
  for (const std::string& path : test_files()) run_file(path, 2, nodes.grid_file());
}

}  // namespace codims::testing
