#pragma once

// What a client, a node and its worker say to each other about a job, which is one statement.
//
// - The client opens the job with a call that lasts as long as the job does. The node's notices
//   come as its parts, and the job ends when the call does, for whatever reason.
// - Each task is a call. Its parts are packets of rows, and its answer is a report. The client
//   uses a task's rows only once it has the report.
// - Whatever else a worker needs, from the plan to a mesh, it asks the client for. The client gives
//   only what it has offered, or what the job's plans name.
#include <codims/block_store.hpp>
#include <codims/error.hpp>
#include <codims/wire.hpp>
#include <tuple>

#include "engine/catalog/scan_observer.hpp"
#include "optimizer/codec_fields.hpp"

namespace codims::jobs {

auto parts(Is<NodeAddress> auto& n) { return std::tie(n.key, n.address); }
auto parts(Is<DataSetAccess> auto& s) { return std::tie(s.owner, s.token); }
auto parts(Is<StoredBlock> auto& b) { return std::tie(b.hash, b.size, b.replicas, b.label); }

auto parts(Is<ScanSketch> auto& s) { return std::tie(s.rows, s.columns); }

// A path in a job's plans.
struct Input {
  std::string path;
  bool is_dataset = false;  // it is sent in the common data format, and not as the file that it is
  // What a node must find, to read the client's file in place.
  std::string real_path = {};
  std::string stamp = {};
};
auto parts(Is<Input> auto& i) { return std::tie(i.path, i.is_dataset, i.real_path, i.stamp); }

struct JobSpec {
  std::string version;               // of CoDIMS
  std::vector<std::string> plugins;  // names of files, in the order of loading
  std::vector<Input> inputs;
  std::vector<DataSetAccess> data_sets;  // one that the node holds admits a guest
  std::vector<NodeAddress> known;        // present addresses of depots
  ReadToken cache_token;                 // under which the client's files are kept
  bool adaptive = true;
};
auto parts(Is<JobSpec> auto& j) {
  return std::tie(j.version, j.plugins, j.inputs, j.data_sets, j.known, j.cache_token, j.adaptive);
}

// Asks for the manifest of a parcel, or for one of its pieces.
struct Ask {
  enum class Kind : std::uint8_t {
    offer,
    file,
    description,
    geometry,
    array,
    stored_block,
    patches,
    patch_values
  };
  static constexpr std::int64_t manifest = -1;

  Kind kind = Kind::offer;
  std::string path = {};
  std::uint64_t number = 0;  // of an offer or a snapshot
  std::uint64_t field = 0;
  std::int64_t piece = manifest;
  BlockHash hash = {};  // of a piece or a stored block

  auto operator<=>(const Ask&) const = default;
};
auto parts(Is<Ask> auto& a) { return std::tie(a.kind, a.path, a.number, a.field, a.piece, a.hash); }

// The first thing that a worker is sent.
struct WorkerSettings {
  std::uint64_t threads = 1;
  std::uint64_t memory = 0;
  std::vector<std::string> listed_folders;
  std::vector<std::string> plugins;  // whole paths
};
auto parts(Is<WorkerSettings> auto& w) {
  return std::tie(w.threads, w.memory, w.listed_folders, w.plugins);
}

struct Notice {
  enum class Kind : std::uint8_t { ready, ask, warning };
  Kind kind = Kind::ready;
  std::uint64_t number = 0;  // of the ask
  Ask ask = {};
  std::string text = {};
};
auto parts(Is<Notice> auto& n) { return std::tie(n.kind, n.number, n.ask, n.text); }

// An error, unless its message is empty.
struct Fault {
  std::string message = {};
  ErrorKind kind = ErrorKind::internal;
  std::string hint = {};
  SourceRange range = {};

  static Fault of(const Error& error);
  explicit operator bool() const { return !message.empty(); }
  Error error() const;
};
auto parts(Is<Fault> auto& f) {
  return std::tie(f.message, f.kind, f.hint, f.range.begin, f.range.end);
}

// The head of the answer to an ask.
struct Supply {
  std::uint64_t job = 0;
  std::uint64_t ask = 0;
  Fault fault = {};
};
auto parts(Is<Supply> auto& s) { return std::tie(s.job, s.ask, s.fault); }

struct BlockList {
  DataSetAccess set;
  std::vector<StoredBlock> blocks;
};
auto parts(Is<BlockList> auto& l) { return std::tie(l.set, l.blocks); }

// The head of a task's call. The body holds its rows, if it has any and they are not on offer.
struct TaskOrder {
  std::uint64_t job = 0;
  std::uint64_t fragment = 0;    // an offer
  std::uint64_t rows_offer = 0;  // 0 for none
  // The source's wave and its tasks there, or else the waves of a leg.
  std::uint64_t wave = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  bool ends_with_rows = false;
  // A task that was cut goes on with the same number, past the rows that it gave.
  std::uint64_t number = 0;
  std::uint64_t skip_rows = 0;
  // Whether the catalog wants statistics, and of which columns.
  bool sketches = false;
  std::vector<std::size_t> sketched_columns = {};
};
auto parts(Is<TaskOrder> auto& t) {
  return std::tie(t.job, t.fragment, t.rows_offer, t.wave, t.first, t.count, t.ends_with_rows,
                  t.number, t.skip_rows, t.sketches, t.sketched_columns);
}

// A task is cut once it has given this much, so no task's rows can fill the client's memory.
inline constexpr std::size_t most_task_bytes = 32 << 20;

// The head of a task's part. A packet may need several.
struct PacketPart {
  bool is_state = false;  // what a leg left, and not rows of the result
  bool is_last = true;
};
auto parts(Is<PacketPart> auto& p) { return std::tie(p.is_state, p.is_last); }

// The body of a task's answer.
struct TaskReport {
  Fault fault = {};
  bool crashed = false;    // the worker died, as the fault says
  bool try_again = false;  // the fault may be owed to earlier jobs, whose remains have now gone
  bool cut = false;
  std::uint64_t rows = 0;
  double seconds = 0;
  std::uint64_t waves = 0;  // these three are of a leg
  std::uint64_t rows_left = 0;
  bool gave_rows = false;
  std::vector<std::string> warnings = {};
  std::vector<std::int64_t> counters = {};  // of the profile
  std::optional<ScanSketch> sketch = {};
};
auto parts(Is<TaskReport> auto& r) {
  return std::tie(r.fault, r.crashed, r.try_again, r.cut, r.rows, r.seconds, r.waves, r.rows_left,
                  r.gave_rows, r.warnings, r.counters, r.sketch);
}

template <class Wire, class T>
void transfer(Wire& wire, T& value) {
  if constexpr (requires { parts(value); }) {
    std::apply([&](auto&... part) { (transfer(wire, part), ...); }, parts(value));
  } else if constexpr (requires { value.hex(); }) {
    for (auto& byte : value.bytes) wire.field(byte);
  } else if constexpr (Is<T, metadata::ColumnSketch>) {
    T::transfer(wire, value);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    wire.field(present);
    if constexpr (!std::is_const_v<T>) {
      if (present) value.emplace();
    }
    if (present) transfer(wire, *value);
  } else if constexpr (requires { wire.field(value); }) {
    wire.field(value);
  } else {
    wire.list(value, [&](auto& item) { transfer(wire, item); });
  }
}

template <class T>
std::string encode(const T& value) {
  WireWriter wire;
  transfer(wire, value);
  return wire.take();
}

template <class T>
T decode(std::string_view bytes) {
  WireReader wire(bytes);
  T value{};
  transfer(wire, value);
  wire.expect_end();
  return value;
}

// What a client and a node must both be.
std::string_view version();

}  // namespace codims::jobs
