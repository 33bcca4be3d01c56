#pragma once

#include <codims/program.hpp>

#include "optimizer/cost_model.hpp"

namespace codims {

struct OptimizerSettings {
  Knowledge knowledge = {};
  bool keep_written_order = false;  // of a join's filters
};

// Makes a bound plan into one that the operators can run, with the same columns and rows.
void optimize(Plan& plan, Planner& planner, const OptimizerSettings& settings);

}  // namespace codims
