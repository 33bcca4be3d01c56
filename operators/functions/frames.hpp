#pragma once

#include <codims/program.hpp>
#include <span>

namespace codims::functions {

// Consecutive rows of a batch.
struct Frame {
  Row begin;
  Row end;

  Row size() const { return end - begin; }
  friend bool operator==(Frame, Frame) = default;
};

// The result of any aggregate with one result field, for each frame of its arguments.
Column aggregate_frames(const Expr& call, const Batch& arguments, std::span<const Frame> frames,
                        Runtime& runtime);

// A quantile's state holds all of its values, so merging states would take time with the size of
// each frame. This takes time with how far the frames move.
bool is_quantile(const AggregateProgram& program);
Column quantile_frames(const Expr& call, const Column& values, std::span<const Frame> frames,
                       const Runtime& runtime);

}  // namespace codims::functions
