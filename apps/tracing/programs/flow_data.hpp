#pragma once

#include <codims/dataset.hpp>
#include <codims/value.hpp>

namespace codims::tracing {

// The value of flow(...): a data set in memory, with one point field named "velocity".
class FlowData final : public Object, public Dataset {
 public:
  static constexpr const char* handle_name = "FLOW_DATA";

  // There is an array of float64 for each time.
  FlowData(std::shared_ptr<const Geometry> geometry, std::vector<double> times,
           std::vector<Array> snapshots)
      : geometry_(std::move(geometry)),
        times_(std::move(times)),
        snapshots_(std::move(snapshots)) {}

  static std::shared_ptr<const Object> decode(std::string_view bytes);
  std::string encode() const override;
  std::string type_name() const override { return handle_name; }

  const std::string& path() const override { return name_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::shared_ptr<const Geometry> geometry(std::size_t /*snapshot*/) const override {
    return geometry_;
  }
  Array read(const FieldInfo& /*field*/, std::size_t snapshot) const override {
    return snapshots_[snapshot];
  }

 private:
  std::string name_ = "flow(...)";
  std::vector<FieldInfo> fields_{{"velocity", FieldInfo::Location::points, ScalarType::float64, 3}};
  std::shared_ptr<const Geometry> geometry_;
  std::vector<double> times_;
  std::vector<Array> snapshots_;
};

}  // namespace codims::tracing
