#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <codims/file_version.hpp>
#include <codims/unaligned.hpp>
#include <cstring>
#include <mutex>
#include <utility>

#include "wrappers/file_dataset.hpp"
#include "wrappers/parallel.hpp"
#include "wrappers/volumes/deflate.hpp"
#include "wrappers/volumes/payload.hpp"

namespace codims {
namespace {

// A compressed series up to this size is held whole, and a larger one in runs of about a quarter.
constexpr std::size_t most_held_bytes = std::size_t{16} << 20;

class LaidOutDataset final : public FileDataset, public UnalignedSource {
 public:
  explicit LaidOutDataset(VolumeLayout layout)
      : layout_(std::move(layout)),
        geometry_(std::make_shared<const Geometry>(Geometry{layout_.grid})),
        share_(layout_.bytes / layout_.files.size()) {
    check_axes();
    check_sizes();
    for (std::size_t i = 0; i < layout_.time.size; ++i) {
      times_.push_back(layout_.first_time + static_cast<double>(i) * layout_.time_step);
    }
    fields_.push_back(
        {"value", FieldInfo::Location::points, value_type(), layout_.components.size, true});
  }

  const std::string& path() const override { return layout_.path; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::shared_ptr<const Geometry> geometry(std::size_t) const override { return geometry_; }
  std::size_t declared_points() const override { return geometry_->point_count(); }
  std::vector<std::string> warnings() const override { return warnings_; }
  std::string anatomical_space() const override { return layout_.anatomical_space; }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    return read(field, snapshot, Alignment::natural);
  }

  Array read(const FieldInfo&, std::size_t snapshot, Alignment alignment) const override {
    Array values{layout_.type, layout_.components.size, geometry_->point_count(),
                 snapshot_bytes(snapshot)};
    if (alignment == Alignment::natural || layout_.swapped || layout_.vector_frame || is_scaled()) {
      values = adopt_values(values, layout_.swapped);
    }
    if (is_scaled())
      return value_type() == ScalarType::float32 ? scaled<float>(values) : scaled<double>(values);
    return layout_.vector_frame ? in_frame(values, *layout_.vector_frame) : values;
  }

 private:
  bool is_scaled() const { return layout_.slope != 1 || layout_.intercept != 0; }

  ScalarType value_type() const {
    if (!layout_.vector_frame && !is_scaled()) return layout_.type;
    const bool narrow = scalar_size(layout_.type) <= 2 || layout_.type == ScalarType::float32;
    return narrow && is_scaled() ? ScalarType::float32 : ScalarType::float64;
  }

  void check_axes() const {
    for (const Vec3& axis : layout_.grid.axes) {
      if (std::isnormal(std::hypot(axis.x, axis.y, axis.z))) continue;
      bad_file(path(), "its spacing is zero, or not a number");
    }
    const Vec3 origin = layout_.grid.origin;
    if (!std::isfinite(origin.x + origin.y + origin.z))
      bad_file(path(), "its origin is not a place");
    const double last =
        layout_.first_time + static_cast<double>(layout_.time.size) * layout_.time_step;
    if (layout_.time.size > 1 && !(last - layout_.time_step < last)) {
      bad_file(path(), "its times do not ascend");
    }
  }

  void check_sizes() {
    constexpr std::size_t most_snapshots = 10'000'000;
    if (layout_.time.size > most_snapshots) {
      bad_file(path(), fmt::format("a series may have at most {} snapshots", most_snapshots));
    }
    for (const DataFile& file : layout_.files) {
      versions_.push_back(FileVersion::of(file.path));
      const std::size_t unread = bytes_after_values(layout_, file, share_);
      constexpr std::size_t line_end = 2;
      if (file.byte_skip < 0 || unread <= line_end || !warnings_.empty()) continue;
      warnings_.push_back(
          fmt::format("{}: {} bytes follow its values, so the type, sizes or byte skip in the "
                      "header may be wrong",
                      file.path, unread));
    }
  }

  // A file is opened anew for each snapshot, so this follows each opening.
  void check_same_file(std::size_t index) const {
    const std::string& file = layout_.files[index].path;
    if (versions_[index].fate_at(file) != FileVersion::Fate::same) changed_while_read(file);
  }

  SharedBytes share(std::size_t index) const {
    const auto load = [&] {
      SharedBytes bytes = load_share(layout_, layout_.files[index], share_);
      check_same_file(index);
      return bytes;
    };
    if (layout_.encoding == VolumeLayout::Encoding::raw || share_ <= layout_.bytes / times_.size())
      return load();
    // Decoding cannot begin in the middle, so a share of several snapshots is kept.
    const std::lock_guard lock(mutex_);
    return kept(index, load);
  }

  bool is_long_stream() const {
    const std::size_t step = layout_.time.stride * scalar_size(layout_.type);
    return layout_.encoding == VolumeLayout::Encoding::deflate && layout_.files.size() == 1 &&
           layout_.files[0].byte_skip >= 0 && layout_.bytes > most_held_bytes &&
           times_.size() > 1 && step * times_.size() == layout_.bytes;
  }

  SharedBytes streamed_snapshot(std::size_t begin, std::size_t size) const {
    const std::size_t run = (most_held_bytes / 4 / size + 1) * size;
    const std::lock_guard lock(mutex_);
    if (!stream_) {
      const DataFile& file = layout_.files[0];
      stream_.emplace(file.path, open_payload(layout_, file), file.byte_skip, layout_.bytes, run);
      check_same_file(0);
    }
    return bytes_at(kept(begin / run, [&] { return stream_->run(begin / run); }), begin % run);
  }

  // The mutex must be held.
  template <class Load>
  SharedBytes kept(std::size_t index, const Load& load) const {
    if (!kept_ || kept_index_ != index) {
      kept_.reset();
      kept_ = load();
      kept_index_ = index;
    }
    return kept_;
  }

  SharedBytes stored_bytes(std::size_t begin, std::size_t size) const {
    if (is_long_stream()) return streamed_snapshot(begin, size);
    const std::size_t first = begin / share_;
    const std::size_t count = (begin + size - 1) / share_ - first + 1;
    if (count == 1) return bytes_at(share(first), begin % share_);
    const Buffer<std::byte> out(size);
    for_each_index(count, [&](std::size_t i) {
      const std::size_t from = std::max(begin, (first + i) * share_);
      const std::size_t to = std::min(begin + size, (first + i + 1) * share_);
      copy_bytes(&out[from - begin], share(first + i).get() + from % share_, to - from);
    });
    return out.owner();
  }

  // With the components varying fastest, and then x, y and z.
  SharedBytes snapshot_bytes(std::size_t snapshot) const {
    const std::size_t width = scalar_size(layout_.type);
    const std::array<Axis, 4> axes = {layout_.components, layout_.space[0], layout_.space[1],
                                      layout_.space[2]};
    std::size_t count = 1;
    std::size_t reach = 1;
    bool in_order = true;
    for (const Axis& axis : axes) {
      in_order = in_order && (axis.size == 1 || axis.stride == count);
      count *= axis.size;
      reach += (axis.size - 1) * axis.stride;
    }
    SharedBytes stored = stored_bytes(snapshot * layout_.time.stride * width, reach * width);
    if (in_order) return stored;

    const Buffer<std::byte> out(count * width);
    for_each_index(axes[3].size, [&](std::size_t z) {
      visit_scalar(layout_.type, [&]<class T>(std::type_identity<T>) {
        gather_slice<sizeof(T)>(axes, stored.get() + z * axes[3].stride * width,
                                &out[z * (count / axes[3].size) * width]);
      });
    });
    return out.owner();
  }

  template <std::size_t Width>
  static void gather_slice(const std::array<Axis, 4>& axes, const std::byte* in, std::byte* out) {
    for (std::size_t y = 0; y < axes[2].size; ++y) {
      for (std::size_t x = 0; x < axes[1].size; ++x) {
        const std::size_t point = x * axes[1].stride + y * axes[2].stride;
        for (std::size_t c = 0; c < axes[0].size; ++c, out += Width) {
          std::memcpy(out, in + (point + c * axes[0].stride) * Width, Width);
        }
      }
    }
  }

  template <class Real>
  Array scaled(const Array& stored) const {
    const Buffer<Real> out(stored.size());
    visit_scalar(stored.type, [&]<class T>(std::type_identity<T>) {
      for_blocks(out.size(), 1 << 18, [&](std::size_t begin, std::size_t end) {
        const T* const in = stored.values<T>().data();
        std::transform(in + begin, in + end, &out[begin],
                       [slope = layout_.slope, shift = layout_.intercept](T value) {
                         return static_cast<Real>(slope * static_cast<double>(value) + shift);
                       });
      });
    });
    return Array::of(out, stored.components);
  }

  static Array in_frame(const Array& vectors, const std::array<Vec3, 3>& frame) {
    const Array reals = vectors.as(ScalarType::float64);
    const auto in = reals.values<double>();
    const Buffer<Vec3> out(vectors.tuples);
    for_blocks(out.size(), 1 << 16, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        out[i] = in[3 * i] * frame[0] + in[3 * i + 1] * frame[1] + in[3 * i + 2] * frame[2];
      }
    });
    return {ScalarType::float64, 3, out.size(), out.owner()};
  }

  VolumeLayout layout_;
  std::shared_ptr<const Geometry> geometry_;
  std::size_t share_;  // bytes of values in each file
  std::vector<double> times_;
  std::vector<FieldInfo> fields_;
  std::vector<std::string> warnings_;
  std::vector<FileVersion> versions_;  // of the data files

  mutable std::mutex mutex_;
  mutable std::optional<DeflateRuns> stream_;
  mutable SharedBytes kept_;
  mutable std::size_t kept_index_ = 0;
};

}  // namespace

void VolumeLayout::pack(bool components_first) {
  std::size_t stride = 1;
  const auto append = [&](Axis& axis) {
    axis.stride = std::exchange(stride, declared_product(path, stride, axis.size));
  };
  if (components_first) append(components);
  for (std::size_t axis = 0; axis < 3; ++axis) append(space[axis] = {grid.size[axis]});
  append(time);
  if (!components_first) append(components);
  bytes = declared_product(path, stride, scalar_size(type));
}

std::shared_ptr<const Dataset> open_laid_out(VolumeLayout layout) {
  return std::make_shared<LaidOutDataset>(std::move(layout));
}

}  // namespace codims
