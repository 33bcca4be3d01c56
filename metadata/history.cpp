#include "metadata/history.hpp"

#include <cmath>

#include "metadata/file_stamp.hpp"

namespace codims::metadata {
namespace {

using namespace std::chrono_literals;

// A read delays a result, while a write comes after it. A list is itself the result.
constexpr Patience read_patience = 5ms;
constexpr Patience write_patience = 200ms;
constexpr Patience list_patience = 900ms;
constexpr std::size_t most_postponed = 100;

// How far a node's figure moves toward a new measurement.
constexpr double node_blend = 0.3;

constexpr const char* history_version_1 = R"(
  CREATE TABLE jobs (
    id INTEGER PRIMARY KEY, started TEXT NOT NULL, seconds REAL NOT NULL, status TEXT NOT NULL,
    rows INTEGER, statement TEXT NOT NULL, error TEXT, folder TEXT NOT NULL) STRICT;
  CREATE TABLE sources (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, reader TEXT NOT NULL, stamp TEXT NOT NULL,
    rows INTEGER NOT NULL, measured TEXT NOT NULL, UNIQUE (path, reader)) STRICT;
  CREATE TABLE source_columns (
    source INTEGER REFERENCES sources ON DELETE CASCADE, name TEXT,
    distinct_values INTEGER NOT NULL, null_share REAL NOT NULL, low REAL, high REAL,
    PRIMARY KEY (source, name)) STRICT, WITHOUT ROWID;
  CREATE TABLE costs (
    program TEXT, plugin TEXT, recent_ns REAL NOT NULL, recent_rows REAL NOT NULL,
    rows INTEGER NOT NULL, measured TEXT NOT NULL,
    PRIMARY KEY (program, plugin)) STRICT, WITHOUT ROWID;
  CREATE TABLE nodes (
    node TEXT PRIMARY KEY, startup_seconds REAL, bytes_per_second REAL,
    last_seen TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE node_work (
    node TEXT REFERENCES nodes ON DELETE CASCADE, work TEXT, seconds_per_unit REAL NOT NULL,
    measurements INTEGER NOT NULL, PRIMARY KEY (node, work)) STRICT, WITHOUT ROWID)";

template <class T>
Value or_null(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

std::optional<double> optional_real(const Value& value) {
  return value.type().is_number() ? std::optional(value.real()) : std::nullopt;
}

Value plausible_figure(const std::optional<double>& figure) {
  return figure && std::isfinite(*figure) && *figure > 0 ? Value(*figure) : Value();
}

// Cuts between the characters of UTF-8.
void shorten(std::string& text) {
  std::size_t end = History::most_text_bytes;
  if (text.size() <= end) return;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;
  text = text.substr(0, end) + "...";
}

}  // namespace

History::History(std::string home)
    : store_(std::move(home), {.file = "history.db",
                               .application_id = 0x436F4468,  // "CoDh"
                               .durable = false,
                               .migrations = {history_version_1}}) {}

std::optional<TableStatistics> History::statistics(const Source& source) {
  const Rows rows = peek(R"(
    SELECT stamp, rows, name, distinct_values, null_share, low, high
    FROM sources LEFT JOIN source_columns ON source = id WHERE path = ? AND reader = ?)",
                         {source.path, source.reader});
  if (rows.empty()) return std::nullopt;
  if (rows[0][0] != Value(source.stamp)) {
    postpone([this, path = source.path] { forget_other_states(path); });
    return std::nullopt;
  }
  TableStatistics table{optional_real(rows[0][1]).value_or(0)};
  for (const auto& row : rows) {
    if (row[2].type() != Type::text) continue;
    table.columns[row[2].text()] = {optional_real(row[3]).value_or(0),
                                    optional_real(row[4]).value_or(0), optional_real(row[5]),
                                    optional_real(row[6])};
  }
  return table;
}

std::optional<double> History::cost_per_row_ns(const std::string& program,
                                               const std::string& plugin) {
  const Rows rows =
      peek("SELECT recent_ns / recent_rows FROM costs WHERE program = ? AND plugin = ?",
           {program, plugin});
  return rows.empty() ? std::nullopt : optional_real(rows[0][0]);
}

void History::record(JobReport job) {
  shorten(job.statement);
  if (job.error) shorten(*job.error);
  write([this, job = std::move(job)] {
    write_job(job);
    for (const Scan& scan : job.scans) write_scan(scan);
    for (const ProgramTime& time : job.programs) write_time(time);
  });
}

NodeSpeed History::node_speed(const std::string& node, const std::string& work) {
  const Rows rows = peek(R"(
    SELECT (SELECT seconds_per_unit FROM node_work WHERE node = ?1 AND work = ?2),
           startup_seconds, bytes_per_second
    FROM nodes WHERE node = ?1)",
                         {node, work});
  if (rows.empty()) return {};
  return {optional_real(rows[0][0]), optional_real(rows[0][1]), optional_real(rows[0][2])};
}

void History::record_node(const std::string& node, const std::string& work,
                          const NodeSpeed& measured) {
  write([this, node, work, measured] {
    store_.run(R"(
      INSERT INTO nodes VALUES (?1, ?2, ?3, strftime('%Y-%m-%dT%H:%M:%SZ')) ON CONFLICT DO UPDATE
      SET startup_seconds = coalesce(startup_seconds * (1 - ?4) + ?2 * ?4, startup_seconds, ?2),
          bytes_per_second = coalesce(bytes_per_second * (1 - ?4) + ?3 * ?4, bytes_per_second, ?3),
          last_seen = excluded.last_seen)",
               {node, plausible_figure(measured.startup_seconds),
                plausible_figure(measured.bytes_per_second), node_blend});
    if (const Value seconds = plausible_figure(measured.seconds_per_unit); !seconds.is_null()) {
      store_.run(R"(
        INSERT INTO node_work VALUES (?1, ?2, ?3, 1) ON CONFLICT DO UPDATE
        SET seconds_per_unit = seconds_per_unit * (1 - ?4) + ?3 * ?4,
            measurements = measurements + 1)",
                 {node, work, seconds, node_blend});
    }
    store_.run(R"(
      DELETE FROM nodes WHERE node IN (
        SELECT node FROM nodes ORDER BY last_seen LIMIT max(0, (SELECT count(*) FROM nodes) - ?)))",
               {most_nodes});
  });
}

Rows History::list_statistics() {
  Rows rows = list(R"(
    SELECT path, reader, rows, name, distinct_values, null_share, low, high, measured, stamp
    FROM sources LEFT JOIN source_columns ON source = id ORDER BY path, reader, name)");
  Rows current;
  std::string path;
  std::string stamp;
  for (std::vector<Value>& row : rows) {
    if (row.front().text() != path) {
      path = row.front().text();
      stamp = FileStamp::of(path).text;
    }
    if (row.back().text() != stamp) continue;
    row.pop_back();
    current.push_back(std::move(row));
  }
  return current;
}

Rows History::list_costs() {
  return list(R"(
    SELECT program, nullif(plugin, ''), recent_ns / recent_rows, rows, measured
    FROM costs ORDER BY program, plugin)");
}

Rows History::list_jobs() {
  return list(
      "SELECT id, started, seconds, status, rows, statement, error, folder FROM jobs ORDER BY id");
}

Rows History::list_nodes() {
  return list(R"(
    SELECT node, work, seconds_per_unit, measurements, startup_seconds, bytes_per_second, last_seen
    FROM nodes LEFT JOIN node_work USING (node) ORDER BY node, work)");
}

Rows History::peek(const char* sql, const std::vector<Value>& parameters) {
  const std::lock_guard lock(mutex_);
  Rows rows;
  try {
    store_.read(read_failed_ ? 0ms : read_patience, [&] { rows = store_.run(sql, parameters); });
    read_failed_ = false;
  } catch (const StoreError& error) {
    read_failed_ = true;
    note_failure(error);
  }
  return rows;
}

Rows History::list(const char* sql) {
  const std::lock_guard lock(mutex_);
  Rows rows;
  try {
    store_.read(list_patience, [&] { rows = store_.run(sql); });
  } catch (const StoreError& error) {
    if (error.cause() != StoreError::Cause::damaged) throw;
    note_failure(error);
    throw Error(error.kind(), error.what(), "it held only measurements, and a new one is started");
  }
  return rows;
}

void History::postpone(std::function<void()> change) {
  const std::lock_guard lock(mutex_);
  if (postponed_.size() == most_postponed) postponed_.pop_front();
  postponed_.push_back(std::move(change));
}

void History::write(std::function<void()> change) {
  postpone(std::move(change));
  const std::lock_guard lock(mutex_);
  try {
    store_.write(locked_out_ ? 0ms : write_patience, [&] {
      for (const auto& postponed : postponed_) postponed();
    });
    locked_out_ = false;
  } catch (const StoreError& error) {
    note_failure(error);
    locked_out_ = error.cause() == StoreError::Cause::locked;
  }
  if (!locked_out_) postponed_.clear();
}

void History::note_failure(const StoreError& error) {
  if (error.cause() == StoreError::Cause::damaged) store_.set_aside();
}

void History::forget_other_states(const std::string& path) {
  store_.run("DELETE FROM sources WHERE path = ? AND stamp <> ?", {path, FileStamp::of(path).text});
}

void History::write_job(const JobReport& job) {
  const std::chrono::duration<double> started = job.started.time_since_epoch();
  store_.run(R"(
    INSERT INTO jobs (started, seconds, status, rows, statement, error, folder)
    VALUES (strftime('%Y-%m-%dT%H:%M:%fZ', ?, 'unixepoch'), ?, ?, ?, ?, ?, ?))",
             {started.count(), job.seconds, job.status, or_null(job.rows), job.statement,
              or_null(job.error), job.folder});
  store_.run("DELETE FROM jobs WHERE id <= last_insert_rowid() - ?", {most_jobs});
}

void History::write_scan(const Scan& scan) {
  const Source& source = scan.source;
  forget_other_states(source.path);
  if (FileStamp::of(source.path).text != source.stamp) return;
  const Rows added = store_.run(
      R"(
    INSERT INTO sources (path, reader, stamp, rows, measured)
    VALUES (?1, ?2, ?3, ?4, strftime('%Y-%m-%dT%H:%M:%SZ'))
    ON CONFLICT DO UPDATE SET stamp = ?3, rows = ?4, measured = excluded.measured RETURNING id)",
      {source.path, source.reader, source.stamp, std::llround(scan.statistics.rows)});
  const std::int64_t id = added.at(0).at(0).integer();
  for (const auto& [name, column] : scan.statistics.columns) {
    store_.run("REPLACE INTO source_columns VALUES (?, ?, ?, ?, ?, ?)",
               {id, name, std::llround(column.distinct), column.null_share, or_null(column.low),
                or_null(column.high)});
  }
  store_.run("DELETE FROM sources WHERE id <= ?", {id - most_sources});
}

// Earlier runs count half as much each time, and a run counts by its rows.
void History::write_time(const ProgramTime& time) {
  store_.run(R"(
    INSERT INTO costs VALUES (?1, ?2, ?3, ?4, ?4, strftime('%Y-%m-%dT%H:%M:%SZ'))
    ON CONFLICT DO UPDATE SET recent_ns = recent_ns / 2 + ?3, recent_rows = recent_rows / 2 + ?4,
                              rows = rows + ?4, measured = excluded.measured)",
             {time.program, time.plugin, time.ns, time.rows});
}

}  // namespace codims::metadata
