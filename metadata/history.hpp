#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "metadata/statistics.hpp"
#include "metadata/store.hpp"

namespace codims::metadata {

// One state of a file, read as a relation in one way.
struct Source {
  std::string path;    // absolute
  std::string reader;  // the table program and its other options
  std::string stamp;   // FileStamp::text
};

struct Scan {
  Source source;
  TableStatistics statistics;  // adds to the columns that are known already
};

struct ProgramTime {
  std::string program;
  std::string plugin;
  std::int64_t rows = 0;  // positive
  std::int64_t ns = 0;
};

struct JobReport {
  std::chrono::system_clock::time_point started;
  double seconds = 0;
  std::string status = {};
  std::optional<std::int64_t> rows = {};
  std::string statement = {};
  std::optional<std::string> error = {};
  std::string folder = {};
  std::vector<Scan> scans = {};
  std::vector<ProgramTime> programs = {};
};

// Each figure is missing until it has been measured.
struct NodeSpeed {
  std::optional<double> seconds_per_unit = {};  // of one kind of work
  std::optional<double> startup_seconds = {};
  std::optional<double> bytes_per_second = {};
};

// What earlier runs measured. No answer depends on it, so only the lists throw: the other calls
// wait briefly for a lock and then go without. Safe to call from several threads.
class History {
 public:
  static constexpr std::int64_t most_jobs = 1000;
  static constexpr std::int64_t most_sources = 1000;
  static constexpr std::int64_t most_nodes = 10'000;
  static constexpr std::size_t most_text_bytes = 4000;  // of a job's statement or error

  explicit History(std::string home);

  std::optional<TableStatistics> statistics(const Source& source);
  std::optional<double> cost_per_row_ns(const std::string& program, const std::string& plugin);
  void record(JobReport job);

  // `node` is a public key in hex, and `work` any name for a kind of work, such as "trace".
  NodeSpeed node_speed(const std::string& node, const std::string& work);

  // Blends in the figures that are given, finite and positive, and notes that the node was seen.
  void record_node(const std::string& node, const std::string& work, const NodeSpeed& measured);

  // path, reader, rows, column, distinct values, null share, low, high, measured
  Rows list_statistics();
  Rows list_costs();  // program, plug-in, ns per row, rows, measured
  Rows list_jobs();   // id, started, seconds, status, rows, statement, error, folder
  // node, work, seconds per unit, measurements, start-up seconds, bytes per second, last seen
  Rows list_nodes();

 private:
  Rows peek(const char* sql, const std::vector<Value>& parameters);
  Rows list(const char* sql);
  void postpone(std::function<void()> change);
  void write(std::function<void()> change);
  void note_failure(const StoreError& error);
  void forget_other_states(const std::string& path);

  void write_job(const JobReport& job);
  void write_scan(const Scan& scan);
  void write_time(const ProgramTime& time);

  std::mutex mutex_;
  Store store_;
  std::deque<std::function<void()>> postponed_;  // until the next write that gets the lock

  // A lock that is never given back is waited for once, not once for each call.
  bool read_failed_ = false;
  bool locked_out_ = false;  // of the last write
};

}  // namespace codims::metadata
