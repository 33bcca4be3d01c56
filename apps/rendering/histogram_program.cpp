// Each block is counted where it lies, by a scalar program, and only its counts travel.
#include <fmt/format.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <cmath>
#include <codims/block.hpp>
#include <codims/bytes.hpp>

#include "apps/rendering/programs.hpp"

namespace codims {
namespace {

constexpr std::int64_t most_bins = 1 << 16;

struct BinCounts final : Object {
  static constexpr const char* handle_name = "BIN_COUNTS";
  static constexpr std::uint32_t version = 1;

  std::string type_name() const override { return handle_name; }
  std::string encode() const override {
    ByteWriter out(version);
    out.put(counts.size());
    out.put_bytes(counts.data(), counts.size() * sizeof(std::int64_t));
    return out.finish();
  }
  static std::shared_ptr<const BinCounts> decode(std::string_view bytes) {
    ByteReader in(bytes, handle_name, version);
    auto decoded = std::make_shared<BinCounts>();
    for (auto left = in.get<std::size_t>(); left > 0; --left) {
      decoded->counts.push_back(in.get<std::int64_t>());
    }
    in.finish();
    return decoded;
  }

  std::vector<std::int64_t> counts;
};

struct Bins {
  double low;
  double high;
  std::int64_t count;

  void check() const {
    if (count < 1 || count > most_bins) {
      throw Error(ErrorKind::query,
                  fmt::format("bins must be from 1 to {}, not {}", most_bins, count));
    }
    if (!(low < high) || !std::isfinite(high - low)) {
      throw Error(ErrorKind::query, fmt::format("bins cannot run from {} to {}", low, high),
                  "give a finite low => and a greater high =>");
    }
  }
  double edge(std::int64_t i) const {
    return std::lerp(low, high, static_cast<double>(i) / static_cast<double>(count));
  }
};

// A plane that two blocks share counts in the later one, and a doubled slice counts once.
Index3 own_points(const Block& block) {
  Index3 size;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const bool is_last = block.extent().last[axis] + 1 == block.grid().size[axis];
    size[axis] = block.extent().points(axis) - (is_last && !block.volume()->doubled[axis] ? 0 : 1);
  }
  return size;
}

template <class T>
void count_line(std::span<const T> line, const Bins bins, std::int64_t* counts) {
  const double length = bins.high - bins.low;
  for (const T stored : line) {
    const auto value = static_cast<double>(stored);
    if (!(value >= bins.low && value <= bins.high)) continue;
    // Dividing last puts a whole number that lies on an edge in the bin that starts there.
    const double place = (value - bins.low) * static_cast<double>(bins.count) / length;
    ++counts[static_cast<std::int64_t>(std::min(place, static_cast<double>(bins.count - 1)))];
  }
}

std::shared_ptr<BinCounts> count_block(const Block& block, const Bins& bins, Runtime& runtime) {
  bins.check();
  auto result = std::make_shared<BinCounts>();
  result->counts.resize(bins.count);
  const Index3 size = own_points(block);
  const Voxels& voxels = block.voxels();
  tbb::enumerable_thread_specific<std::vector<std::int64_t>> parts(result->counts);
  tbb::parallel_for(std::size_t{0}, size[2], [&](std::size_t z) {
    runtime.check_cancelled();
    std::int64_t* const counts = parts.local().data();
    visit_scalar(voxels.array.type, [&]<class T>(std::type_identity<T>) {
      for (std::size_t y = 0; y < size[1]; ++y) {
        count_line<T>({reinterpret_cast<const T*>(voxels.address({0, y, z})), size[0]}, bins,
                      counts);
      }
    });
  });
  for (const std::vector<std::int64_t>& part : parts) {
    for (std::size_t i = 0; i < part.size(); ++i) result->counts[i] += part[i];
  }
  return result;
}

ScalarProgram bin_counts_program() {
  ScalarProgram program{
      {.name = "bin_counts",
       .arguments = {{"block", handle_to<Block>()},
                     {"low", Type::real},
                     {"high", Type::real},
                     {"bins", Type::integer}},
       .traits = {.cost_per_row_ns = 1e7, .summary = "What histogram counts in one block."}},
      handle_to<BinCounts>()};
  program.create = [](const Expr& call, Runtime& runtime) {
    return row_by_row(call.type, [&runtime](const Batch& in, std::size_t row) {
      return count_block(object_at<Block>(in[0], row),
                         {in[1].get(row).real(), in[2].get(row).real(), in[3].get(row).integer()},
                         runtime);
    });
  };
  return program;
}

Expr block_column(const Plan& blocks, std::string_view name) {
  if (const PlanColumn* column = blocks.find_column(name)) return Expr::reference(*column);
  throw Error(ErrorKind::query, fmt::format("histogram needs the column \"{}\" of blocks", name),
              "write histogram((SELECT * FROM blocks(...) WHERE ...))");
}

Plan projection_of(const Plan& input, const std::vector<Expr>& expressions, Planner& planner) {
  Plan project{.kind = Plan::Kind::project, .inputs = {input}, .expressions = expressions};
  for (const Expr& expression : expressions) {
    project.columns.push_back(planner.new_column({"value", expression.type}));
  }
  return project;
}

// From the least value to the greatest, with some room if those are the same.
std::array<double, 2> range_of_blocks(const Plan& blocks, Planner& planner) {
  const std::vector<Expr> ends = {planner.convert(block_column(blocks, "min_value"), Type::real),
                                  planner.convert(block_column(blocks, "max_value"), Type::real)};
  const Batch ranges = planner.runtime().evaluate(projection_of(blocks, ends, planner), planner);
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (std::size_t row = 0; row < ranges.rows; ++row) {
    if (ranges[0].is_null(row) || ranges[1].is_null(row)) continue;
    low = std::min(low, ranges[0].values<double>()[row]);
    high = std::max(high, ranges[1].values<double>()[row]);
  }
  if (low > high) return {0, 1};
  return {low, low < high ? high : low + std::max(1.0, std::abs(low))};
}

Bins bins_of(const Options& options) {
  return {options["low"].real(), options["high"].real(), options["bins"].integer()};
}

void bind_histogram(Plan& node, Planner& planner) {
  Options& options = node.call.options;
  Plan& blocks = node.inputs[0];
  const Expr block = block_column(blocks, "block");
  if (!options.has("bins")) options.set("bins", 256);
  if (!options.has("low") || !options.has("high")) {
    const auto [low, high] = range_of_blocks(blocks, planner);
    if (!options.has("low")) options.set("low", low);
    if (!options.has("high")) options.set("high", high);
  }
  const Bins bins = bins_of(options);
  bins.check();
  const Expr counts = planner.bind_scalar(
      "bin_counts",
      {block, Expr::constant(bins.low), Expr::constant(bins.high), Expr::constant(bins.count)});
  blocks = projection_of(blocks, {counts}, planner);
  for (const Field& field :
       Schema{{"low", Type::real}, {"high", Type::real}, {"count", Type::integer}}) {
    node.columns.push_back(planner.new_column(field));
  }
  node.estimated_rows = static_cast<double>(bins.count);
}

Batch add_up(const Plan& node, const Batch& blocks) {
  const Bins bins = bins_of(node.call.options);
  std::vector<std::vector<Value>> rows;
  for (std::int64_t i = 0; i < bins.count; ++i) {
    std::int64_t count = 0;
    for (std::size_t row = 0; row < blocks.rows; ++row) {
      if (!blocks[0].is_null(row)) count += object_at<BinCounts>(blocks[0], row).counts.at(i);
    }
    rows.push_back({bins.edge(i), bins.edge(i + 1), count});
  }
  return batch_of(node.schema(), rows);
}

}  // namespace

void install_histograms(Registry& registry) {
  TableProgram program{
      {.name = "histogram",
       .options = {{"blocks", {}, Option::required, Option::table},
                   {"bins", Type::integer},
                   {"low", Type::real},
                   {"high", Type::real}},
       .traits = {.division = Division::whole,
                  .summary = "How many values of a volume's blocks fall in each of equal bins."}}};
  program.bind = bind_histogram;
  program.open = [](const Plan& node, std::vector<SplitPtr> inputs, Runtime& runtime) {
    return split_later([&node, &runtime, input = std::shared_ptr<Split>(std::move(inputs[0]))] {
      return split_rows(add_up(node, runtime.collect(*input, node.inputs[0].schema())));
    });
  };
  registry.add(std::move(program));
  registry.add(bin_counts_program());
  registry.add(handle_type<BinCounts>());
}

}  // namespace codims
