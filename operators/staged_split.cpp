#include "operators/staged_split.hpp"

namespace codims {
namespace {

class Stages final : public Split {
 public:
  explicit Stages(std::function<SplitPtr()> next_stage) : next_stage_(std::move(next_stage)) {}

  bool next_wave() override {
    while (!stage_ || !stage_->next_wave()) {
      stage_.reset();
      stage_ = next_stage_();
      if (!stage_) return false;
    }
    return true;
  }

  OperatorPtr next_task() override { return stage_->next_task(); }

 private:
  std::function<SplitPtr()> next_stage_;
  SplitPtr stage_;
};

}  // namespace

SplitPtr split_stages(std::function<SplitPtr()> next_stage) {
  return std::make_unique<Stages>(std::move(next_stage));
}

}  // namespace codims
