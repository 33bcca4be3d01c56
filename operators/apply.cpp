#include "operators/apply.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <codims/program_errors.hpp>
#include <codims/registry.hpp>

#include "operators/selection.hpp"

namespace codims {
namespace {

// Built-in programs that declare less than this are neither timed nor divided.
constexpr double costly_ns = 100;
// Long enough to hide scheduling, and short enough to balance threads and to cancel promptly.
constexpr double slice_ns = 2e6;
// A declared cost may be far off, so the first call gets one row, and the next ones grow this fast.
constexpr std::size_t trial_growth = 8;

class MeasuredKernel {
 public:
  MeasuredKernel(Kernel kernel, const ScalarProgram& program, Type type, const Context& context)
      : kernel_(std::move(kernel)),
        type_(std::move(type)),
        divisible_(program.traits.division == Division::by_rows),
        tally_(context.profile.program(program.name)),
        runtime_(context.runtime) {}

  Column operator()(const Batch& arguments) const {
    if (!divisible_ || arguments.rows == 1) return timed(arguments);
    std::vector<Column> parts;
    std::size_t done = 0;
    while (done < arguments.rows && tally_.ns < static_cast<std::int64_t>(slice_ns / 8)) {
      const auto measured = static_cast<std::size_t>(tally_.rows_in.load());
      const std::size_t rows =
          std::min(arguments.rows - done, std::max<std::size_t>(1, trial_growth * measured));
      parts.push_back(timed(arguments.slice(done, rows)));
      done += rows;
    }
    if (done < arguments.rows) run_slices(arguments.slice(done, arguments.rows - done), parts);
    return Column::concatenate(type_, parts);
  }

 private:
  void run_slices(const Batch& arguments, std::vector<Column>& parts) const {
    const double row_ns = static_cast<double>(tally_.ns) / static_cast<double>(tally_.rows_in);
    const auto rows = static_cast<std::size_t>(std::clamp(slice_ns / row_ns, 1.0, 1e9));
    const std::size_t first = parts.size();
    parts.resize(first + (arguments.rows + rows - 1) / rows);
    // Isolated, because a failure elsewhere must not leave slices silently skipped.
    tbb::task_group_context group(tbb::task_group_context::isolated);
    const auto run = [&](std::size_t part) {
      runtime_.check_cancelled();
      const std::size_t begin = (part - first) * rows;
      parts[part] = timed(arguments.slice(begin, std::min(rows, arguments.rows - begin)));
    };
    tbb::parallel_for(first, parts.size(), run, tbb::simple_partitioner(), group);
  }

  Column timed(const Batch& arguments) const {
    const std::int64_t start = now_ns();
    Column result = kernel_(arguments);
    tally_.add(arguments.rows, arguments.rows, now_ns() - start);
    check_result(result, type_, arguments.rows);
    return result;
  }

  Kernel kernel_;
  Type type_;
  bool divisible_;
  Tally& tally_;
  Runtime& runtime_;
};

Kernel skipping_nulls(Kernel kernel, const Type& type) {
  return [kernel = std::move(kernel), type](const Batch& arguments) {
    if (!may_hold_nulls(arguments)) return kernel(arguments);
    const Selection complete = Selection::complete_rows(arguments);
    if (complete.size() == arguments.rows) return kernel(arguments);
    Column result = Column::repeat(type, {}, arguments.rows);
    if (!complete.empty()) result.scatter(complete, kernel(arguments.take(complete)));
    return result;
  };
}

}  // namespace

Kernel apply_program(const Expr& call, const Context& context) {
  const ScalarProgram& program = context.runtime.registry().scalar(call.call);
  Kernel kernel =
      run_program(program, call.range, [&] { return program.create(call, context.runtime); });
  if (!program.plugin.empty() || program.traits.cost_per_row_ns >= costly_ns) {
    kernel = MeasuredKernel(std::move(kernel), program, call.type, context);
  }
  if (!program.traits.sees_nulls) kernel = skipping_nulls(std::move(kernel), call.type);
  return [kernel = std::move(kernel), &program, range = call.range](const Batch& arguments) {
    return run_program(program, range, [&] { return kernel(arguments); });
  };
}

}  // namespace codims
