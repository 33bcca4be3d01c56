#pragma once

#include <codims/boundary.hpp>

namespace codims {

// Another data set as it is, for a class that changes one aspect of it.
class DatasetView : public Dataset, public Boundary {
 public:
  explicit DatasetView(std::shared_ptr<const Dataset> source)
      : source_(std::move(source)), boundary_(dynamic_cast<const Boundary*>(source_.get())) {}

  const std::string& path() const override { return source_->path(); }
  const std::vector<double>& times() const override { return source_->times(); }
  const std::vector<FieldInfo>& fields() const override { return source_->fields(); }
  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    return source_->geometry(snapshot);
  }
  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    return source_->read(field, snapshot);
  }

  std::vector<Patch> patches(std::size_t snapshot) const override {
    return boundary_ == nullptr ? std::vector<Patch>() : boundary_->patches(snapshot);
  }
  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                    std::size_t snapshot) const override {
    if (boundary_ == nullptr) return {};
    return boundary_->read_on_patches(field, snapshot);
  }

 private:
  std::shared_ptr<const Dataset> source_;
  const Boundary* boundary_;
};

}  // namespace codims
