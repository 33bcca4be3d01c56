#include <fmt/core.h>

#include <algorithm>
#include <codims/block.hpp>
#include <codims/notes.hpp>
#include <codims/warm.hpp>
#include <numeric>

#include "apps/rendering/block_shelf.hpp"
#include "apps/rendering/bricks.hpp"
#include "apps/rendering/programs.hpp"
#include "apps/rendering/volume_source.hpp"
#include "wrappers/raw/raw.hpp"

namespace codims {
namespace {

enum class Slot : std::uint8_t { time, frame, id, block, low, high, min_value, max_value };

Schema block_schema() {
  return {{"time", Type::real},
          {"frame", Type::integer},
          {"id", Type::integer, "block_id"},
          {"block", Type::handle_to(Block::handle_name)},
          {"low", Type::vec3},
          {"high", Type::vec3},
          {"min_value", Type::real},
          {"max_value", Type::real}};
}

const PlanColumn& column_at(const Plan& node, Slot slot) {
  return node.columns[static_cast<std::size_t>(slot)];
}

std::size_t count_option(const Plan& node, std::string_view name, std::int64_t most) {
  const Value& value = node.call.options[name];
  if (value.is_null()) return 1;
  if (value.integer() < 1 || value.integer() > most) {
    throw Error(ErrorKind::query,
                fmt::format("{} must be from 1 to {}, not {}", name, most, value.integer()));
  }
  return value.integer();
}

// A ray can stop early only within a block, so a volume is cut only if it does not fit in memory.
std::size_t fewest_blocks(const Dataset& dataset, std::size_t memory) {
  std::size_t widest = 1;
  for (const FieldInfo& field : dataset.fields())
    widest = std::max(widest, scalar_size(field.type));
  return std::min(dataset.geometry(0)->point_count() * widest / memory + 1, Cut::max_count);
}

void bind_blocks(Plan& node, Planner& planner) {
  Options& options = node.call.options;
  bind_volume(options, planner.runtime());
  const auto dataset = open_volume(options, planner.runtime());
  uniform_grid_of(*dataset, 0);
  if (!options.has("blocks")) {
    const auto* stored = dynamic_cast<const StoredVolume*>(dataset.get());
    options.set("blocks", stored != nullptr
                              ? stored->block_count()
                              : fewest_blocks(*dataset, planner.runtime().memory_limit()));
  }
  const std::size_t blocks = count_option(node, "blocks", Cut::max_count);
  const std::size_t frames = count_option(node, "frames", max_frames);
  for (const Field& field : block_schema()) node.columns.push_back(planner.new_column(field));
  node.wave_columns = {column_at(node, Slot::time).id};
  if (frames > 1) node.wave_columns.push_back(column_at(node, Slot::frame).id);
  node.estimated_rows = static_cast<double>(dataset->times().size() * frames * blocks);
}

bool is_about_time(const Expr& condition, const Plan& node) {
  return condition.columns_read() == std::vector{column_at(node, Slot::time).id};
}

// The bounds and range of a stored block are known, so one that fails the condition is no task.
bool push_condition(Plan& node, const Expr& condition, Planner& planner) {
  const auto dataset = open_volume(node.call.options, planner.runtime());
  const std::vector<ColumnId> read = condition.columns_read();
  const bool about_stored_blocks =
      stored_in(*dataset, count_option(node, "blocks", Cut::max_count)) != nullptr &&
      !read.empty() && std::none_of(read.begin(), read.end(), [&](ColumnId id) {
        return id == column_at(node, Slot::block).id || id == column_at(node, Slot::frame).id;
      });
  if (!is_about_time(condition, node) && !about_stored_blocks) return false;
  node.expressions.push_back(condition);
  return true;
}

// The rows that pass the node's conditions about time, or else its other ones.
std::vector<Row> passing_rows(const Plan& node, bool about_time, const Batch& rows,
                              Runtime& runtime) {
  std::vector<Row> passing(rows.rows);
  std::iota(passing.begin(), passing.end(), 0);
  const auto layout = std::span(node.columns).first(rows.columns.size());
  for (const Expr& condition : node.expressions) {
    if (passing.empty() || is_about_time(condition, node) != about_time) continue;
    const Column passes = runtime.compile(condition, layout)(rows.take(passing));
    std::size_t kept = 0;
    for (std::size_t i = 0; i < passing.size(); ++i) {
      if (!passes.is_null(i) && passes.values<bool>()[i]) passing[kept++] = passing[i];
    }
    passing.resize(kept);
  }
  return passing;
}

std::vector<Row> wanted_snapshots(const Plan& node, const Dataset& dataset, Runtime& runtime) {
  const Batch times{{Column::of<double>(dataset.times())}, dataset.times().size()};
  return passing_rows(node, true, times, runtime);
}

class StoredBlockTask final : public Operator, public StoredTask {
 public:
  StoredBlockTask(OperatorPtr row, std::function<StoredReads()> reads)
      : row_(std::move(row)), reads_(std::move(reads)) {}

  bool next(Batch& out) override { return row_->next(out); }
  StoredReads stored_reads() const override { return reads_(); }

 private:
  OperatorPtr row_;
  std::function<StoredReads()> reads_;
};

// A visSpec names no data set, so its field does not count where the format has no names.
bool has_field_names(const Dataset& dataset) {
  return dataset.fields().size() != 1 || dataset.fields().front().name != "value";
}

std::string field_to_read(const Options& options, const Dataset& dataset) {
  if (options.has("field")) return options["field"].text();
  const Value& from_spec = options[vis_spec_field_option];
  return has_field_names(dataset) && !from_spec.is_null() ? from_spec.text() : "";
}

std::shared_ptr<BlockShelf> shelf_for(const Plan& node, const Dataset& dataset, Runtime& runtime) {
  const Options& options = node.call.options;
  return BlockShelf::open(
      {options, field_to_read(options, dataset), !options.has("field") && has_field_names(dataset),
       count_option(node, "blocks", Cut::max_count)},
      warm_runtime(runtime, options["path"].text()));
}

// A wave is a few frames of one snapshot. Only tasks read values, so on a grid the client and each
// node pass cheaply over those that are not theirs.
class BlockSplit final : public Split {
 public:
  BlockSplit(const Plan& node, Runtime& runtime)
      : node_(node),
        runtime_(runtime),
        dataset_(open_volume(node.call.options, runtime)),
        shelf_(shelf_for(node, *dataset_, runtime)),
        snapshots_(wanted_snapshots(node, *dataset_, runtime)),
        frames_(count_option(node, "frames", max_frames)),
        end_frame_(frames_) {
    if (dataset_->fields().size() > 1 && field_to_read(node.call.options, *dataset_).empty()) {
      Notes::of(runtime).add(fmt::format("the field is \"{}\"", shelf_->series().field().name));
    }
  }

  bool next_wave() override {
    if (end_frame_ == frames_) {
      if (begun_ == snapshots_.size()) return false;
      begin_snapshot(snapshots_[begun_++]);
      end_frame_ = 0;
    }
    const std::size_t frame = end_frame_;
    runtime_.report_progress(static_cast<double>((begun_ - 1) * frames_ + frame) /
                             static_cast<double>(snapshots_.size() * frames_));
    // With several pictures in a wave, no thread idles while another compresses one.
    constexpr std::size_t rows_per_wave = 4;
    end_frame_ = std::min(frames_, frame + std::max<std::size_t>(1, rows_per_wave / block_count_));
    next_row_ = frame * ids_.size();
    return true;
  }

  OperatorPtr next_task() override {
    if (next_row_ == end_frame_ * ids_.size()) return nullptr;
    const std::size_t frame = next_row_ / ids_.size();
    const std::size_t id = ids_[next_row_++ % ids_.size()];
    OperatorPtr task = task_of([=, this] { return batch_of(schema_, {make_row(frame, id)}); });
    if (stored_ == nullptr) return task;
    return std::make_unique<StoredBlockTask>(std::move(task), [this, id, snapshot = snapshot_] {
      StoredReads reads = stored_->block_reads({shelf_->series().field(), snapshot, id});
      if (!needs(Slot::block)) reads.blocks.clear();
      return reads;
    });
  }

 private:
  bool needs(Slot slot) const { return column_at(node_, slot).needed; }
  bool needs_range() const { return needs(Slot::min_value) || needs(Slot::max_value); }

  void begin_snapshot(std::size_t snapshot) {
    snapshot_ = snapshot;
    row_ = shelf_->row(snapshot);
    grid_ = shelf_->series().grid(snapshot);
    block_count_ = Cut(grid_.size, count_option(node_, "blocks", Cut::max_count)).count();
    ids_.resize(block_count_);
    std::iota(ids_.begin(), ids_.end(), 0);
    if (stored_ == nullptr) return;
    std::vector<std::vector<Value>> rows;
    rows.reserve(block_count_);
    for (const Row id : ids_) rows.push_back(make_row(0, id));
    ids_ = passing_rows(node_, false, batch_of(schema_, rows), runtime_);
  }

  std::vector<Value> make_row(std::size_t frame, std::size_t id) const {
    const Extent extent = Cut(grid_.size, block_count_).extent(id);
    const std::array<Vec3, 2> bounds = Geometry{subgrid(grid_, extent)}.bounds();
    const bool needs_block = stored_ != nullptr || needs(Slot::block) || needs_range();
    const std::shared_ptr<const Block> block = needs_block ? row_->block(id, frames_ > 1) : nullptr;
    const auto range = stored_ != nullptr || needs_range() ? value_range(*block) : std::nullopt;
    return {dataset_->times()[snapshot_],
            frames_ > 1 ? frame : snapshot_,
            id,
            block ? block : Value(),
            bounds[0],
            bounds[1],
            range ? range->min : Value(),
            range ? range->max : Value()};
  }

  const Plan& node_;
  Runtime& runtime_;
  Schema schema_ = block_schema();
  std::shared_ptr<const Dataset> dataset_;
  std::shared_ptr<BlockShelf> shelf_;
  const StoredVolume* stored_ = shelf_->stored();
  std::vector<Row> snapshots_;
  std::size_t frames_;

  std::size_t begun_ = 0;  // of snapshots_
  std::size_t snapshot_ = 0;
  UniformGrid grid_ = {};
  std::size_t block_count_ = 0;
  std::shared_ptr<BlockShelf::Row> row_;
  std::vector<Row> ids_;  // of the blocks that pass the conditions
  std::size_t end_frame_;
  std::size_t next_row_ = 0;  // counted within the snapshot
};

}  // namespace

TableProgram blocks_program() {
  TableProgram program{
      {.name = "blocks",
       .options = with_raw_options({{"path", Type::text, Option::required},
                                    {"field", Type::text},
                                    {"blocks", Type::integer},
                                    {"frames", Type::integer},
                                    {"space", Type::text}}),
       .traits = {.summary =
                      "A volume, or a resampled mesh, cut into blocks, with one row for each "
                      "block, time and frame.",
                  .site = Site::any_node}}};
  program.bind = bind_blocks;
  program.push_condition = push_condition;
  program.open = [](const Plan& node, const std::vector<SplitPtr>&, Runtime& runtime) {
    return split_later([&]() -> SplitPtr { return std::make_unique<BlockSplit>(node, runtime); });
  };
  return program;
}

}  // namespace codims
