#include "wrappers/anatomy.hpp"

#include <codims/error.hpp>
#include <codims/text.hpp>

#include "wrappers/dataset_view.hpp"
#include "wrappers/file_dataset.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

class MirroredVolume final : public DatasetView {
 public:
  MirroredVolume(const std::shared_ptr<const Dataset>& source, Vec3 signs)
      : DatasetView(source), signs_(signs), first_(mirror(*source->geometry(0))) {}

  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    const std::shared_ptr<const Geometry> own = DatasetView::geometry(snapshot);
    return own == DatasetView::geometry(0) ? first_ : mirror(*own);
  }

 private:
  std::shared_ptr<const Geometry> mirror(const Geometry& geometry) const {
    if (!std::holds_alternative<UniformGrid>(geometry.shape)) bad_file(path(), "it is no volume");
    UniformGrid grid = std::get<UniformGrid>(geometry.shape);
    const auto flip = [&](Vec3& v) { v = {signs_.x * v.x, signs_.y * v.y, signs_.z * v.z}; };
    flip(grid.origin);
    for (Vec3& axis : grid.axes) flip(axis);
    return std::make_shared<const Geometry>(Geometry{grid});
  }

  Vec3 signs_;
  std::shared_ptr<const Geometry> first_;
};

}  // namespace

std::string anatomical_space(const Dataset& dataset) {
  const auto* file = dynamic_cast<const FileDataset*>(&dataset);
  return file == nullptr ? "" : file->anatomical_space();
}

Vec3 signs_toward(const Dataset& dataset, const std::string& space) {
  const std::string wanted = lower_case(space);
  if (wanted != "ras" && wanted != "lps" && wanted != "las") {
    throw Error(ErrorKind::query,
                "the space must be 'RAS', 'LPS' or 'LAS', not " + quote_text(space));
  }
  const std::string stated = lower_case(anatomical_space(dataset));
  if (stated.empty())
    bad_file(dataset.path(), "it does not say which way its axes point in a patient");
  return {wanted[0] == stated[0] ? 1.0 : -1.0, wanted[1] == stated[1] ? 1.0 : -1.0, 1};
}

std::shared_ptr<const Dataset> mirrored(const std::shared_ptr<const Dataset>& volume, Vec3 signs) {
  return std::make_shared<MirroredVolume>(volume, signs);
}

}  // namespace codims
