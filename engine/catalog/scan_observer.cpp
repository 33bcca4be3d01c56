#include "engine/catalog/scan_observer.hpp"

#include <mutex>

#include "metadata/column_sketch.hpp"

namespace codims {
namespace {

class ScanObserver final : public Split {
 public:
  ScanObserver(SplitPtr scan, const Plan& table, std::vector<std::size_t> columns,
               std::function<void(const TableStatistics&)> learned)
      : scan_(std::move(scan)),
        table_(table),
        columns_(std::move(columns)),
        learned_(std::move(learned)),
        sketches_(columns_.size()) {}

  bool next_wave() override {
    whole_so_far_ = whole_so_far_ && !tasks_left_ && tasks_started_ == tasks_finished_;
    tasks_left_ = scan_->next_wave();
    if (!tasks_left_ && whole_so_far_) learned_(statistics());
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
    Task(OperatorPtr input, ScanObserver& whole)
        : input_(std::move(input)), whole_(whole), sketches_(whole.columns_.size()) {}

    Pull next(Batch& out) override {
      const Pull state = input_->next(out);
      if (state == Pull::ready) {
        rows_ += out.rows;
        for (std::size_t i = 0; i < sketches_.size(); ++i)
          sketches_[i].add(out[whole_.columns_[i]]);
      } else if (state == Pull::done && !std::exchange(finished_, true)) {
        whole_.finish_task(rows_, sketches_);
      }
      return state;
    }

   private:
    OperatorPtr input_;
    ScanObserver& whole_;
    std::vector<metadata::ColumnSketch> sketches_;
    std::size_t rows_ = 0;
    bool finished_ = false;
  };

  void finish_task(std::size_t rows, const std::vector<metadata::ColumnSketch>& sketches) {
    const std::lock_guard lock(mutex_);
    ++tasks_finished_;
    rows_ += rows;
    for (std::size_t i = 0; i < sketches.size(); ++i) sketches_[i].merge(sketches[i]);
  }

  TableStatistics statistics() const {
    TableStatistics table{static_cast<double>(rows_)};
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      table.columns[table_.columns[columns_[i]].name] = sketches_[i].statistics();
    }
    return table;
  }

  SplitPtr scan_;
  const Plan& table_;
  std::vector<std::size_t> columns_;
  std::function<void(const TableStatistics&)> learned_;
  bool whole_so_far_ = true;
  bool tasks_left_ = false;  // in the current wave
  std::size_t tasks_started_ = 0;

  std::mutex mutex_;
  std::size_t tasks_finished_ = 0;
  std::size_t rows_ = 0;
  std::vector<metadata::ColumnSketch> sketches_;
};

}  // namespace

SplitPtr observe_scan(SplitPtr scan, const Plan& table, std::vector<std::size_t> columns,
                      std::function<void(const TableStatistics&)> learned) {
  return std::make_unique<ScanObserver>(std::move(scan), table, std::move(columns),
                                        std::move(learned));
}

}  // namespace codims
