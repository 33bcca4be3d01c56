#pragma once

#include <codims/registry.hpp>

#include "apps/tracing/field/flow_field.hpp"

// A bound call names its flow in the option "flow", as a path or as the value of flow(...), and
// its velocity in the option "field".
namespace codims::tracing {

// What the handles of cells(...) point to. A handle's part is the cell's number in the file.
class CellSet final : public Object {
 public:
  explicit CellSet(std::shared_ptr<const Geometry> geometry, std::string path)
      : geometry_(std::move(geometry)), path_(std::move(path)) {}

  static Type type() { return Type::handle_to("CELL"); }
  std::string type_name() const override { return type().name(); }
  std::string describe(std::int64_t part) const override { return "cell " + std::to_string(part); }

  const std::shared_ptr<const Geometry>& geometry() const { return geometry_; }
  const std::string& path() const { return path_; }

 private:
  std::shared_ptr<const Geometry> geometry_;
  std::string path_;
};

inline Option flow_option() { return {"flow", {}, Option::required, Option::constant_or_table}; }

// Leaves the node's flow in its options and not among its inputs, where it must be the first.
// Throws if it cannot be traced through.
std::shared_ptr<const Dataset> bind_dataset(Plan& node, Planner& planner);

// Also settles which field is the velocity.
std::shared_ptr<const Dataset> bind_velocity(Plan& node, Planner& planner);

// Each of these is built once for a statement.
std::shared_ptr<const Dataset> open_dataset(const Options& options, Runtime& runtime);
std::shared_ptr<const CellSet> open_cells(const Options& options, Runtime& runtime);
std::shared_ptr<const Domain> open_domain(const CellSet& cells, Runtime& runtime);
std::shared_ptr<const FlowField> open_field(const Options& options, Runtime& runtime);
std::shared_ptr<const FlowField> open_field(const Options& options, const FieldChoice& field,
                                            Runtime& runtime);

}  // namespace codims::tracing
