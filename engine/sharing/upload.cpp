#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <codims/mapped.hpp>
#include <codims/memory.hpp>
#include <codims/text.hpp>
#include <filesystem>

#include "core/pipeline.hpp"
#include "engine/grid/private_files.hpp"
#include "engine/remote/forecast.hpp"
#include "engine/sharing/replicator.hpp"
#include "engine/sharing/sharing.hpp"
#include "engine/sharing/upload_source.hpp"
#include "wrappers/exnode/exnode_file.hpp"
#include "wrappers/exnode/pieces.hpp"
#include "wrappers/reading.hpp"

namespace codims::sharing {
namespace {

namespace fs = std::filesystem;
using exnode::Part;
using exnode::Piece;

std::size_t choose_replicas(const UploadOptions& options, std::size_t depots, Runtime& runtime) {
  constexpr std::size_t usual_replicas = 3;
  const std::size_t replicas =
      options.replicas.value_or(std::clamp<std::size_t>(depots, 1, usual_replicas));
  check_replica_count(replicas);
  if (replicas > depots) {
    throw Error(ErrorKind::resource,
                fmt::format("cannot place {} on {}", counted(replicas, "replica"),
                            counted(depots, "depot")),
                options.grid.empty() ? "name a grid with --grid; `codims grid up` starts one"
                                     : "ask for fewer replicas, or add nodes to the grid");
  }
  if (!options.replicas && !options.grid.empty() && replicas < usual_replicas) {
    runtime.warn(fmt::format("the grid has only {}, so each block gets {}",
                             counted(depots, "depot"), counted(replicas, "replica")));
  }
  return replicas;
}

// Blocks of a few megabytes give each depot many tasks, and each task enough work.
std::size_t usual_block_count(const ExNode& node) {
  std::size_t widest = 1;
  for (const exnode::StoredField& field : node.fields) {
    widest = std::max(widest, field.info.components * scalar_size(field.info.type));
  }
  const Index3& size = std::get<UniformGrid>(node.shapes[0]).size;
  const std::size_t by_size = size[0] * size[1] * size[2] * widest / (2 * usual_block_bytes) + 1;
  const std::size_t arrays = std::max<std::size_t>(1, node.snapshots.size() * node.fields.size());
  const std::size_t room = exnode::most_mappings / 4 / (node.replicas * arrays);
  return std::clamp<std::size_t>(room, 1, std::bit_ceil(by_size));
}

// Each piece costs the exNode a hash, so a large data set takes the largest pieces.
void lay_out_pieces(ExNode& node, const std::string& path) {
  node.piece_bytes = most_block_bytes;
  node.lay_out(path);
  constexpr std::size_t large = std::size_t{16} << 30;
  std::size_t total = 0;
  for (const Part& part : node.parts) total += part.size();
  if (total > large) return;
  // A buffer just below this size is reused, where a larger one is mapped and cleared each time.
  node.piece_bytes = usual_block_bytes - 2 * buffer_slack;
  node.lay_out(path);
}

// The reader refuses what is not finite, as a volume of infinities may give.
bool is_storable(const VolumeSummary& summary) {
  double sum = summary.background + summary.quantiles.front() + summary.quantiles.back();
  for (const Vec3 point : summary.outline) sum += point.x + point.y + point.z;
  return std::isfinite(sum);
}

// An exNode is the only way to its blocks, so an earlier one is kept. It is copied and not moved,
// so that its name never leads to nothing.
void set_aside(const std::string& output, Runtime& runtime) {
  if (std::error_code absent; !fs::is_regular_file(output, absent) || fs::is_empty(output)) return;
  // The new one is written through a link too.
  const fs::path earlier = fs::is_symlink(output) ? fs::canonical(output) : fs::path(output);
  const std::string name = earlier.filename();
  const std::size_t dot = std::min(lower_case(name).rfind(".xnd"), name.size());
  std::string kept;
  for (std::size_t number = 1; kept.empty() || file_exists(kept); ++number) {
    kept = earlier.parent_path() /
           fmt::format("{}.{}{}", name.substr(0, dot), number, name.substr(dot));
  }
  save_exnode(InputFile::open(earlier).text(), kept, Readers::owner);
  fs::permissions(kept, fs::status(earlier).permissions());
  runtime.warn(
      fmt::format("the earlier \"{}\" is now \"{}\"; `codims rm` frees its blocks", output, kept));
}

class Upload {
 public:
  Upload(const UploadOptions& options, Runtime& runtime)
      : options_(options),
        runtime_(runtime),
        source_(options.data ? UploadSource(options.data, runtime)
                             : UploadSource(options.source, options.as_files, runtime)),
        depots_(options.grid.empty() ? std::vector{embedded_depot()}
                                     : grid_addresses(options.grid)),
        client_(client_options(runtime, user_identity(), depots_)) {}

  Outcome run() {
    describe();
    const std::vector<DepotId> open = add_depots(node_, depots_);
    begin_or_resume();
    Replicator replicator(node_, client_, runtime_, open, weights());
    replicator.plan_placement();
    replicator.refresh(CheckDepth::presence);
    try {
      replicator.restore([&] { send_missing(replicator); });
      if (!replicator.complete()) throw replicator.shortfall();
    } catch (const Error& error) {
      const bool stopped = error.kind() == ErrorKind::cancelled;
      throw Error(error.kind(), stopped ? "the upload was stopped" : error.what(),
                  error.hint() + (error.hint().empty() ? "" : "; ") +
                      "the same command resumes the upload, and `codims rm --unfinished` with the "
                      "output's name frees what it has stored");
    }
    summarize();
    runtime_.check_cancelled();
    // Were the note to outlive the upload, a later one could take the finished set for its own.
    const bool gzipped = lower_case(options_.output).ends_with(".gz");
    save_exnode(exnode::format_exnode(node_, gzipped), options_.output, Readers::owner, [&] {
      set_aside(options_.output, runtime_);
      fs::remove(note_path_);
    });
    const bool is_local = std::all_of(depots_.begin(), depots_.end(), [](const NodeAddress& depot) {
      return depot.is_folder() || depot.address.starts_with("127.");
    });
    return {true, summary_line() + (is_local ? "; only this machine reaches its depots" : "")};
  }

 private:
  struct Prepared {
    std::size_t piece = 0;
    Bytes bytes = {};
    BlockHash hash = {};
    Range range = {};
  };

  // The bounds keep one odd measurement from filling a disk.
  std::vector<double> weights() const {
    std::vector<double> weights;
    if (options_.history == nullptr) return weights;
    for (const NodeAddress& depot : depots_) {
      weights.push_back(std::clamp(jobs::standing(*options_.history, depot.key), 0.25, 4.0));
    }
    return weights;
  }

  void describe() {
    node_.name = fs::path(options_.source).filename();
    node_.replicas = choose_replicas(options_, depots_.size(), runtime_);
    source_.describe(node_);
    if (node_.holds_volume()) {
      node_.block_count = options_.blocks ? *options_.blocks : usual_block_count(node_);
    } else if (options_.blocks) {
      runtime_.warn("only a volume is cut into a given number of blocks");
    }
    lay_out_pieces(node_, options_.source);
  }

  void begin_or_resume() {
    ExNode note{fs::absolute(options_.source).lexically_normal(), client_.new_data_set()};
    if (file_exists(note_path_)) {
      ExNode earlier = exnode::read_exnode(note_path_);
      resumed_ = earlier.name == note.name && earlier.access.owner == note.access.owner;
      if (resumed_) {
        note.access = earlier.access;
        add_depots(node_, earlier.depots);
        add_depots(node_, depots_);
      } else {
        client_.remove(earlier.access, earlier.depots);
      }
    }
    node_.access = note.access;
    note.depots = node_.depots;
    make_private_folder(fs::path(note_path_).parent_path());
    save_private_file(note_path_, exnode::format_exnode(note, false), IfPresent::replace);
  }

  // One array at a time, so that only one is in memory.
  void send_missing(Replicator& replicator) {
    for (std::size_t next = 0; next < node_.parts.size();) {
      const Part& first = node_.parts[next];
      const std::span<const Part> parts = node_.parts_of(first.of, first.owner, first.index);
      next += parts.size();
      std::vector<std::size_t> missing;
      for (std::size_t piece = first.first_piece; piece < parts.back().end_piece; ++piece) {
        if (node_.pieces[piece].depots.empty()) missing.push_back(piece);
      }
      std::stable_sort(missing.begin(), missing.end(), [&](std::size_t a, std::size_t b) {
        return exnode::begins_earlier(node_, node_.pieces[a], node_.pieces[b]);
      });
      if (!missing.empty()) send(source_.read(node_, first), missing, replicator);
    }
  }

  void send(const Array& whole, const std::vector<std::size_t>& pieces, Replicator& replicator) {
    std::size_t taken = 0;
    const auto take = [&]() -> std::optional<Prepared> {
      runtime_.check_cancelled();
      if (taken == pieces.size()) return std::nullopt;
      return Prepared{pieces[taken++]};
    };
    const auto prepare = [&](Prepared& prepared) {
      const Piece& piece = node_.pieces[prepared.piece];
      const Array values = exnode::gather_piece(node_, piece, whole);
      if (node_.parts[piece.part].of == Part::Of::field) prepared.range = range_of(values);
      prepared.bytes = exnode::encode_piece(values);
      prepared.hash = hash_block(prepared.bytes.view);
    };
    const auto store = [&](const Prepared& prepared) { hand_over(prepared, replicator); };
    constexpr std::size_t most_bytes_at_once = 32 << 20;
    run_pipeline(most_bytes_at_once / node_.piece_bytes, take, prepare, store);
    release_mapped(whole, 0, whole.size() * scalar_size(whole.type));
  }

  void hand_over(const Prepared& prepared, Replicator& replicator) {
    Piece& piece = node_.pieces[prepared.piece];
    if (piece.stored_size == 0) {
      piece.stored_size = prepared.bytes.size();
      piece.hash = prepared.hash;
      node_.parts[piece.part].range.add(prepared.range);
      if (resumed_ && replicator.find(prepared.piece)) {
        ++found_;
        return;
      }
    } else if (piece.hash != prepared.hash) {
      changed_while_read(options_.source);
    }
    replicator.put(prepared.piece, prepared.bytes);
  }

  void summarize() {
    if (!node_.holds_volume() || !options_.summarize) return;
    for (exnode::StoredField& field : node_.fields) {
      runtime_.check_cancelled();
      const auto summary = options_.summarize(source_.dataset(), field.info);
      if (summary && is_storable(*summary)) field.summary = summary;
    }
  }

  std::string summary_line() const {
    std::size_t size = 0;
    std::size_t stored = 0;
    for (const Piece& piece : node_.pieces) {
      size += piece.size;
      stored += piece.stored_size;
    }
    return fmt::format(
        "stored {} as {} in {}, {} each{}", format_bytes(size), format_bytes(stored),
        counted(node_.block_total(), "block"), counted(node_.replicas, "replica"),
        found_ == 0 ? "" : fmt::format("; resumed after {}%", 100 * found_ / node_.pieces.size()));
  }

  const UploadOptions& options_;
  Runtime& runtime_;
  UploadSource source_;
  std::vector<NodeAddress> depots_;
  DepotClient client_;
  std::string note_path_ = unfinished_upload_path(options_.output);
  ExNode node_;
  bool resumed_ = false;
  std::size_t found_ = 0;
};

}  // namespace

Outcome upload(const UploadOptions& options, Runtime& runtime) {
  if (!exnode::is_exnode_path(options.output)) {
    throw Error(ErrorKind::usage,
                fmt::format("the name of an exNode ends in .xnd or .xnd.gz, and \"{}\" does not",
                            options.output));
  }
  if (options.blocks && (*options.blocks < 1 || *options.blocks > Cut::max_count)) {
    throw Error(ErrorKind::usage,
                fmt::format("a volume can have from 1 to {} blocks", Cut::max_count));
  }
  // An output that cannot be written should not cost the whole upload.
  OutputFile(options.output).close();
  const FileHandle lock = lock_exnode(options.output);
  return Upload(options, runtime).run();
}

}  // namespace codims::sharing
