#include <algorithm>

#include "engine/worker/client_inputs.hpp"
#include "wrappers/boundary_bytes.hpp"

namespace codims::jobs {
namespace {

class ClientDataset final : public Dataset, public Boundary {
 public:
  ClientDataset(std::string path, ClientInputs& inputs)
      : path_(std::move(path)),
        inputs_(inputs),
        description_(unpack_description(inputs.fetch({Ask::Kind::description, path_}))),
        first_(unpack_geometry(inputs.fetch({Ask::Kind::geometry, path_}))),
        as_first_(description_.times.size()) {
    as_first_.at(0) = true;
  }

  const std::string& path() const override { return path_; }
  const std::vector<double>& times() const override { return description_.times; }
  const std::vector<FieldInfo>& fields() const override { return description_.fields; }

  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override {
    if (as_first_.at(snapshot)) return first_;
    if (auto own = unpack_geometry(inputs_.fetch({Ask::Kind::geometry, path_, snapshot})))
      return own;
    as_first_[snapshot] = true;
    return first_;
  }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    return unpack_array(inputs_.fetch({Ask::Kind::array, path_, snapshot, position_of(field)}));
  }

  std::vector<Patch> patches(std::size_t snapshot) const override {
    const std::shared_ptr<const Geometry> own = geometry(snapshot);
    const Parcel parcel = inputs_.fetch({Ask::Kind::patches, path_, own == first_ ? 0 : snapshot});
    return decode_patches(parcel.bulks.at(0).view, own->point_count());
  }

  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                    std::size_t snapshot) const override {
    const std::vector<Patch> all = patches(snapshot);
    if (all.empty()) return {};
    const Parcel parcel =
        inputs_.fetch({Ask::Kind::patch_values, path_, snapshot, position_of(field)});
    return decode_patch_values(parcel.bulks.at(0).view, all, field);
  }

 private:
  std::uint64_t position_of(const FieldInfo& field) const {
    const auto found = std::find_if(fields().begin(), fields().end(), [&](const FieldInfo& own) {
      return own.name == field.name && own.location == field.location;
    });
    return static_cast<std::uint64_t>(found - fields().begin());
  }

  std::string path_;
  ClientInputs& inputs_;
  Description description_;
  std::shared_ptr<const Geometry> first_;
  mutable std::vector<std::atomic<bool>> as_first_;
};

}  // namespace

std::shared_ptr<const Dataset> open_client_dataset(const std::string& path, ClientInputs& inputs) {
  return std::make_shared<ClientDataset>(path, inputs);
}

}  // namespace codims::jobs
