#include "engine/catalog/scan_observer.hpp"

#include <mutex>
#include <utility>

namespace codims {
namespace {

class ScanObserver final : public Split {
 public:
  ScanObserver(SplitPtr scan, ScanWatch watch) : scan_(std::move(scan)), watch_(std::move(watch)) {
    sketch_.columns.resize(watch_.columns.size());
  }

  bool next_wave() override {
    whole_so_far_ = whole_so_far_ && !tasks_left_ && tasks_started_ == tasks_finished_;
    tasks_left_ = scan_->next_wave();
    if (!tasks_left_ && whole_so_far_) watch_.learned(sketch_);
    return tasks_left_;
  }

  OperatorPtr next_task() override {
    OperatorPtr task = scan_->next_task();
    if (!task) {
      tasks_left_ = false;
      return nullptr;
    }
    ++tasks_started_;
    return std::make_unique<Task>(std::move(task), *this);
  }

 private:
  class Task final : public Operator {
   public:
    Task(OperatorPtr input, ScanObserver& whole) : input_(std::move(input)), whole_(whole) {
      sketch_.columns.resize(whole.watch_.columns.size());
    }

    bool next(Batch& out) override {
      const bool more = input_->next(out);
      if (more) {
        sketch_.rows += out.rows;
        for (std::size_t i = 0; i < sketch_.columns.size(); ++i) {
          sketch_.columns[i].add(out[whole_.watch_.columns[i]]);
        }
      } else if (!std::exchange(finished_, true)) {
        const std::lock_guard lock(whole_.mutex_);
        ++whole_.tasks_finished_;
        whole_.sketch_.merge(sketch_);
      }
      return more;
    }

   private:
    OperatorPtr input_;
    ScanObserver& whole_;
    ScanSketch sketch_;
    bool finished_ = false;
  };

  SplitPtr scan_;
  ScanWatch watch_;
  bool whole_so_far_ = true;
  bool tasks_left_ = false;  // in the current wave
  std::size_t tasks_started_ = 0;

  std::mutex mutex_;
  std::size_t tasks_finished_ = 0;
  ScanSketch sketch_;
};

}  // namespace

void ScanSketch::merge(const ScanSketch& other) {
  rows += other.rows;
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (std::size_t i = 0; i < other.columns.size(); ++i) columns[i].merge(other.columns[i]);
}

SplitPtr observe_scan(SplitPtr scan, ScanWatch watch) {
  return std::make_unique<ScanObserver>(std::move(scan), std::move(watch));
}

}  // namespace codims
