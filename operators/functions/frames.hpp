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

}  // namespace codims::functions
