#include <fmt/core.h>

#include <algorithm>
#include <codims/block.hpp>
#include <numeric>

#include "apps/rendering/bricks.hpp"
#include "apps/rendering/programs.hpp"
#include "apps/rendering/volume_series.hpp"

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
  const auto dataset = planner.runtime().open_dataset(options["path"].text());
  uniform_grid_of(*dataset, 0);
  if (!options.has("blocks")) {
    options.set("blocks", fewest_blocks(*dataset, planner.runtime().memory_limit()));
  }
  const std::size_t blocks = count_option(node, "blocks", Cut::max_count);
  const std::size_t frames = count_option(node, "frames", max_frames);
  for (const Field& field : block_schema()) node.columns.push_back(planner.new_column(field));
  node.wave_columns = {column_at(node, Slot::time).id};
  if (frames > 1) node.wave_columns.push_back(column_at(node, Slot::frame).id);
  node.estimated_rows = static_cast<double>(dataset->times().size() * frames * blocks);
}

bool push_condition(Plan& node, const Expr& condition, Planner& /*planner*/) {
  if (condition.columns_read() != std::vector{column_at(node, Slot::time).id}) return false;
  node.expressions.push_back(condition);
  return true;
}

// The snapshots whose times pass the conditions in the node.
std::vector<Row> wanted_snapshots(const Plan& node, const Dataset& dataset, Runtime& runtime) {
  std::vector<Row> snapshots(dataset.times().size());
  std::iota(snapshots.begin(), snapshots.end(), 0);
  for (const Expr& condition : node.expressions) {
    if (snapshots.empty()) break;
    const Batch times{{Column::of<double>(dataset.times()).take(snapshots)}, snapshots.size()};
    const Column passes = runtime.compile(condition, {&column_at(node, Slot::time), 1})(times);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < times.rows; ++i) {
      if (!passes.is_null(i) && passes.values<bool>()[i]) snapshots[kept++] = snapshots[i];
    }
    snapshots.resize(kept);
  }
  return snapshots;
}

// A visSpec names no data set, so its field does not count where the format has no names.
bool has_field_names(const Dataset& dataset) {
  return dataset.fields().size() != 1 || dataset.fields().front().name != "value";
}

std::string field_to_read(const Options& options, const Dataset& dataset) {
  if (options.has("field")) return options["field"].text();
  const Value& from_spec = options[vis_spec_field_option];
  return has_field_names(dataset) && !from_spec.is_null() ? from_spec.text() : "";
}

// A wave is a few frames of one snapshot. The frames of a snapshot share its Block objects, and
// so whatever programs have derived from them.
class BlockSplit final : public Split {
 public:
  BlockSplit(const Plan& node, Runtime& runtime)
      : node_(node),
        runtime_(runtime),
        dataset_(runtime.open_dataset(node.call.options["path"].text())),
        series_(
            std::make_shared<VolumeSeries>(dataset_, field_to_read(node.call.options, *dataset_))),
        snapshots_(wanted_snapshots(node, *dataset_, runtime)),
        frames_(count_option(node, "frames", max_frames)),
        end_frame_(frames_) {
    const bool assumed = !node.call.options.has("field") && has_field_names(*dataset_);
    volume_ = std::make_shared<Volume>(Volume{assumed ? series_->field().name : "",
                                              [series = series_] { return series->summary(); }});
  }

  bool next_wave() override {
    if (end_frame_ == frames_) {
      blocks_.clear();
      held_.reset();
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
    next_row_ = frame * block_count_;
    return true;
  }

  OperatorPtr next_task() override {
    if (next_row_ == end_frame_ * block_count_) return nullptr;
    return task_of(
        [this, row = next_row_++] { return make_row(row / block_count_, row % block_count_); });
  }

 private:
  bool needs(Slot slot) const { return column_at(node_, slot).needed; }
  bool needs_range() const { return needs(Slot::min_value) || needs(Slot::max_value); }

  void begin_snapshot(std::size_t snapshot) {
    snapshot_ = snapshot;
    grid_ = series_->grid(snapshot);
    const Cut cut(grid_.size, count_option(node_, "blocks", Cut::max_count));
    block_count_ = cut.count();
    if (!needs(Slot::block) && !needs_range()) return;
    held_ = series_->hold(snapshot);
    const Voxels voxels = Voxels::whole(held_->values, grid_.size);
    for (std::size_t id = 0; id < block_count_; ++id) {
      blocks_.push_back(std::make_shared<Block>(volume_, grid_, block_count_, id,
                                                voxels.from(cut.extent(id).first)));
    }
  }

  Batch make_row(std::size_t frame, std::size_t id) const {
    const Extent extent = Cut(grid_.size, block_count_).extent(id);
    const std::array<Vec3, 2> bounds = Geometry{subgrid(grid_, extent)}.bounds();
    const auto range = needs_range() ? value_range(*blocks_[id]) : std::nullopt;
    return batch_of(schema_, {{dataset_->times()[snapshot_], frames_ > 1 ? frame : snapshot_, id,
                               blocks_.empty() ? Value() : blocks_[id], bounds[0], bounds[1],
                               range ? range->min : Value(), range ? range->max : Value()}});
  }

  const Plan& node_;
  Runtime& runtime_;
  Schema schema_ = block_schema();
  std::shared_ptr<const Dataset> dataset_;
  std::shared_ptr<VolumeSeries> series_;
  std::shared_ptr<const Volume> volume_;
  std::vector<Row> snapshots_;
  std::size_t frames_;

  std::size_t begun_ = 0;  // of snapshots_
  std::size_t snapshot_ = 0;
  UniformGrid grid_ = {};
  std::size_t block_count_ = 0;
  std::shared_ptr<const Snapshot> held_;
  std::vector<std::shared_ptr<const Block>> blocks_;  // empty if no column needs values
  std::size_t end_frame_;
  std::size_t next_row_ = 0;  // counted within the snapshot
};

}  // namespace

TableProgram blocks_program() {
  TableProgram program{{.name = "blocks",
                        .options = {{"path", Type::text, Option::required},
                                    {"field", Type::text},
                                    {"blocks", Type::integer},
                                    {"frames", Type::integer}},
                        .traits = {.summary = "A volume cut into blocks, with one row for each "
                                              "block, time and frame."}}};
  program.bind = bind_blocks;
  program.push_condition = push_condition;
  program.open = [](const Plan& node, const std::vector<SplitPtr>&, Runtime& runtime) {
    return split_later([&]() -> SplitPtr { return std::make_unique<BlockSplit>(node, runtime); });
  };
  return program;
}

}  // namespace codims
