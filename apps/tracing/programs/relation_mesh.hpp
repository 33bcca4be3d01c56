#pragma once

#include <codims/program.hpp>

#include "apps/tracing/programs/flow_data.hpp"

namespace codims::tracing {

// The rows of the `velocities` of flow(...), with no NULLs.
struct VelocityRows {
  Column points;
  Column times;
  Column velocities;
  Column ids;  // only if the cells name their corners by id
};

// The `cells` of flow(...), in one of three forms.
struct CellRows {
  enum Form : std::uint8_t {
    handles,    // one column, from cells(...)
    positions,  // a VEC3 column for each corner
    ids,        // an INTEGER column for each corner
  };

  Form form;
  Batch rows;
};

// The cells that a table with so many columns of corners holds.
std::optional<CellType> type_with_corners(std::size_t corners);

// Throws if a corner of a cell has no velocity, or more than one, at any of the times.
std::shared_ptr<const FlowData> dataset_of(const CellRows& cells, const VelocityRows& velocities);

}  // namespace codims::tracing
