#include <fmt/core.h>

#include <codims/program_errors.hpp>
#include <codims/registry.hpp>

#include "operators/context.hpp"
#include "operators/leg.hpp"
#include "operators/step_loop.hpp"

namespace codims {
namespace {

// Checks what a table program produces, and cuts it into batches that stay in the cache.
class Scan final : public Operator {
 public:
  Scan(OperatorPtr task, const Plan& plan, const TableProgram& program)
      : task_(std::move(task)), plan_(plan), program_(program) {}

  bool next(Batch& out) override {
    while (taken_ == produced_.rows) {
      produced_ = {};
      taken_ = 0;
      if (!run_program(program_, plan_.range, [&] { return produce(); })) {
        produced_ = {};
        return false;
      }
    }
    out = produced_.slice(taken_, std::min(batch_rows, produced_.rows - taken_));
    taken_ += out.rows;
    return true;
  }

 private:
  bool produce() {
    if (!task_->next(produced_)) return false;
    if (produced_.empty()) return true;
    if (produced_.columns.size() != plan_.columns.size()) {
      throw Error(ErrorKind::internal, fmt::format("it returned {} columns where {} were due",
                                                   produced_.columns.size(), plan_.columns.size()));
    }
    for (std::size_t i = 0; i < plan_.columns.size(); ++i) {
      if (plan_.columns[i].needed) {
        check_result(produced_[i], plan_.columns[i].type, produced_.rows);
      } else {
        produced_.columns[i] = {};
      }
    }
    return true;
  }

  OperatorPtr task_;
  const Plan& plan_;
  const TableProgram& program_;
  Batch produced_;
  std::size_t taken_ = 0;
};

class ScanSplit final : public Split {
 public:
  ScanSplit(SplitPtr split, const Plan& plan, const TableProgram& program)
      : split_(std::move(split)), plan_(plan), program_(program) {}

  bool next_wave() override {
    return run_program(program_, plan_.range, [&] { return split_->next_wave(); });
  }

  OperatorPtr next_task() override {
    OperatorPtr task = run_program(program_, plan_.range, [&] { return split_->next_task(); });
    return task ? std::make_unique<Scan>(std::move(task), plan_, program_) : nullptr;
  }

 private:
  SplitPtr split_;
  const Plan& plan_;
  const TableProgram& program_;
};

SplitPtr open_program(const TableProgram& program, const Plan& plan,
                      const std::vector<Prepared>& prepared, const Context& context) {
  Runtime& runtime = context.runtime;
  std::vector<SplitPtr> inputs;
  inputs.reserve(prepared.size());
  for (const Prepared& input : prepared) inputs.push_back(input());
  if (!program.stepper) return program.open(plan, std::move(inputs), runtime);
  return step_loop(program.stepper(plan, runtime), std::move(inputs.at(0)), plan.inputs[0].schema(),
                   leg_of(plan, context));
}

}  // namespace

Prepared prepare_table(const Plan& plan, const Context& context) {
  const TableProgram& program = context.runtime.registry().table(plan.call);
  std::vector<Prepared> inputs;
  for (const Plan& input : plan.inputs) inputs.push_back(prepare(input, context));
  return [&program, &plan, inputs = std::move(inputs), context]() -> SplitPtr {
    SplitPtr opened = run_program(program, plan.range,
                                  [&] { return open_program(program, plan, inputs, context); });
    auto scan = std::make_unique<ScanSplit>(std::move(opened), plan, program);
    return context.observe ? context.observe(plan, std::move(scan)) : std::move(scan);
  };
}

}  // namespace codims
