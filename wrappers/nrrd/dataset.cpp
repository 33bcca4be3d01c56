#include <bzlib.h>
#include <fmt/core.h>
#include <libdeflate.h>
#include <sodium.h>

#include <algorithm>
#include <codims/unaligned.hpp>
#include <cstring>
#include <mutex>

#include "wrappers/ascii_values.hpp"
#include "wrappers/file_dataset.hpp"
#include "wrappers/install.hpp"
#include "wrappers/nrrd/header.hpp"
#include "wrappers/parallel.hpp"

namespace codims::nrrd {
namespace {

using Encoding = Header::Encoding;

// Where `size` bytes of values begin within `present` bytes.
std::size_t values_start(const DataFile& file, std::size_t present, std::size_t size) {
  const auto skip =
      static_cast<std::size_t>(file.byte_skip < 0 ? -(file.byte_skip + 1) : file.byte_skip);
  if (size > present || skip > present - size) {
    cut_short(file.path, fmt::format("its values ({} of {})", present, size + skip));
  }
  return file.byte_skip < 0 ? present - size - skip : skip;
}

// What follows the header and the skipped lines.
InputFile open_payload(const Header& header, const DataFile& file) {
  const InputFile input = InputFile::open(file.path);
  std::size_t start = std::min(file.start, input.size);
  for (std::size_t line = 0; line < header.line_skip && start < input.size; ++line) {
    start = std::min(input.text().find('\n', start), input.size - 1) + 1;
  }
  return {bytes_at(input.data, start), input.size - start};
}

// Nothing if the values need more room than `capacity`.
std::optional<InputFile> gunzip(const std::string& path, const InputFile& in,
                                std::size_t capacity) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const Buffer<std::byte> out(capacity);
  std::size_t read = 0;
  std::size_t written = 0;
  do {  // parallel compressors write several members
    std::size_t member_read = 0;
    std::size_t member_written = 0;
    const libdeflate_result result = libdeflate_gzip_decompress_ex(
        state.get(), in.data.get() + read, in.size - read, out.data() + written, capacity - written,
        &member_read, &member_written);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
    if (result != LIBDEFLATE_SUCCESS) bad_file(path, "its gzip data is truncated or damaged");
    read += member_read;
    written += member_written;
  } while (in.text().substr(read).starts_with("\x1f\x8b"));
  return InputFile{out.owner(), written};
}

InputFile gunzip_at_least(const std::string& path, const InputFile& in, std::size_t size) {
  const std::size_t most = in.size * max_deflate_ratio;
  if (size > most) cut_short(path, "its compressed values");
  for (std::size_t capacity = size;; capacity *= 2) {
    if (std::optional<InputFile> plain = gunzip(path, in, capacity)) return *plain;
    if (capacity > most) bad_file(path, "its gzip data is truncated or damaged");
  }
}

// The first `size` bytes. Parallel compressors write several streams.
InputFile bunzip(const std::string& path, std::string_view in, std::size_t size) {
  const Buffer<char> out(size);
  constexpr std::size_t most_at_once = std::size_t{1} << 30;
  for (std::size_t written = 0; written < size;) {
    bz_stream stream{};
    int state = BZ2_bzDecompressInit(&stream, 0, 0);
    stream.next_in = const_cast<char*>(in.data());
    stream.next_out = out.data() + written;
    while (state == BZ_OK && written < size) {
      stream.avail_in = static_cast<unsigned>(std::min(in.size(), most_at_once));
      stream.avail_out = static_cast<unsigned>(std::min(size - written, most_at_once));
      state = BZ2_bzDecompress(&stream);
      in.remove_prefix(static_cast<std::size_t>(stream.next_in - in.data()));
      written = static_cast<std::size_t>(stream.next_out - out.data());
      if (state == BZ_OK && in.empty()) state = BZ_UNEXPECTED_EOF;
    }
    BZ2_bzDecompressEnd(&stream);
    if (state < 0) bad_file(path, "its bzip2 data is truncated or damaged");
  }
  return {out.owner(), size};
}

SharedBytes decode_hex(const std::string& path, std::string_view text, std::size_t size) {
  const Buffer<unsigned char> out(text.size() / 2);
  std::size_t written = 0;
  if (sodium_hex2bin(out.data(), out.size(), text.data(), text.size(), " \t\r\n", &written,
                     nullptr) != 0) {
    bad_file(path, "its values are not pairs of hexadecimal digits");
  }
  if (written < size) cut_short(path, "its values");
  return out.owner();
}

SharedBytes decode_text(const Header& header, const std::string& path, std::string_view text,
                        std::size_t size) {
  const std::size_t count = size / scalar_size(header.type);
  if (text.size() < count) cut_short(path, "its values");
  if (header.encoding == Encoding::hex) return decode_hex(path, text, size);
  const Array values = parse_ascii_values(path, "it", header.type, text);
  if (values.size() != count) {
    bad_file(path,
             fmt::format("it has {} values where its sizes call for {}", values.size(), count));
  }
  return values.data;
}

// The share of the values that one file holds.
SharedBytes load_share(const Header& header, const DataFile& file, std::size_t size) {
  InputFile payload = open_payload(header, file);
  if (file.byte_skip < 0 && header.encoding != Encoding::raw && header.encoding != Encoding::gzip) {
    bad_file(header.path, "a negative \"byte skip\" needs the encoding raw or gzip");
  }
  const auto skip = static_cast<std::size_t>(std::max<std::int64_t>(file.byte_skip, 0));
  if (header.encoding == Encoding::gzip) {
    payload = gunzip_at_least(file.path, payload, skip + size);
  } else if (header.encoding == Encoding::bzip2) {
    payload = bunzip(file.path, payload.text(), skip + size);
  } else if (header.encoding != Encoding::raw) {
    return decode_text(header, file.path, payload.text().substr(std::min(skip, payload.size)),
                       size);
  }
  return bytes_at(payload.data, values_start(file, payload.size, size));
}

class NrrdDataset final : public FileDataset, public UnalignedSource {
 public:
  explicit NrrdDataset(const std::string& path)
      : header_(read_header(path)),
        geometry_(std::make_shared<const Geometry>(Geometry{header_.grid})),
        share_(header_.bytes / header_.files.size()) {
    check_sizes();
    for (std::size_t i = 0; i < header_.time.size; ++i) {
      times_.push_back(header_.first_time + static_cast<double>(i) * header_.time_step);
    }
    fields_.push_back({"value", FieldInfo::Location::points,
                       header_.vector_frame ? ScalarType::float64 : header_.type,
                       header_.components.size, true});
  }

  const std::string& path() const override { return header_.path; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::shared_ptr<const Geometry> geometry(std::size_t) const override { return geometry_; }
  std::size_t declared_points() const override { return geometry_->point_count(); }
  std::vector<std::string> warnings() const override { return warnings_; }

  Array read(const FieldInfo& field, std::size_t snapshot) const override {
    return read(field, snapshot, Alignment::natural);
  }

  Array read(const FieldInfo&, std::size_t snapshot, Alignment alignment) const override {
    Array values{header_.type, header_.components.size, geometry_->point_count(),
                 snapshot_bytes(snapshot)};
    if (alignment == Alignment::natural || header_.swapped || header_.vector_frame) {
      values = adopt_values(values, header_.swapped);
    }
    return header_.vector_frame ? in_frame(values, *header_.vector_frame) : values;
  }

 private:
  void check_sizes() {
    constexpr std::size_t most_snapshots = 10'000'000;
    if (header_.time.size > most_snapshots) {
      bad_file(path(), fmt::format("a series may have at most {} snapshots", most_snapshots));
    }
    if (header_.encoding != Encoding::raw) return;
    for (const DataFile& file : header_.files) {
      const std::size_t present = open_payload(header_, file).size;
      const std::size_t unread = present - values_start(file, present, share_) - share_;
      constexpr std::size_t line_end = 2;
      if (file.byte_skip < 0 || unread <= line_end || !warnings_.empty()) continue;
      warnings_.push_back(
          fmt::format("{}: {} bytes follow its values, so the type, sizes or byte skip in the "
                      "header may be wrong",
                      file.path, unread));
    }
  }

  SharedBytes share(std::size_t index) const {
    const auto load = [&] { return load_share(header_, header_.files[index], share_); };
    if (header_.encoding == Encoding::raw || share_ <= header_.bytes / times_.size()) return load();
    // A compressed stream of several snapshots cannot be entered in the middle, so it is kept.
    const std::lock_guard lock(mutex_);
    if (!kept_ || kept_index_ != index) {
      kept_.reset();
      kept_ = load();
      kept_index_ = index;
    }
    return kept_;
  }

  SharedBytes stored_bytes(std::size_t begin, std::size_t size) const {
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
    const std::size_t width = scalar_size(header_.type);
    const std::array<Axis, 4> axes = {header_.components, header_.space[0], header_.space[1],
                                      header_.space[2]};
    std::size_t count = 1;
    std::size_t reach = 1;
    bool in_order = true;
    for (const Axis& axis : axes) {
      in_order = in_order && (axis.size == 1 || axis.stride == count);
      count *= axis.size;
      reach += (axis.size - 1) * axis.stride;
    }
    SharedBytes stored = stored_bytes(snapshot * header_.time.stride * width, reach * width);
    if (in_order) return stored;

    const Buffer<std::byte> out(count * width);
    for_each_index(axes[3].size, [&](std::size_t z) {
      visit_scalar(header_.type, [&]<class T>(std::type_identity<T>) {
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

  Header header_;
  std::shared_ptr<const Geometry> geometry_;
  std::size_t share_;  // bytes of values in each file
  std::vector<double> times_;
  std::vector<FieldInfo> fields_;
  std::vector<std::string> warnings_;

  mutable std::mutex mutex_;
  mutable SharedBytes kept_;
  mutable std::size_t kept_index_ = 0;
};

}  // namespace
}  // namespace codims::nrrd

std::shared_ptr<const codims::Dataset> codims::open_nrrd(const std::string& path) {
  return std::make_shared<nrrd::NrrdDataset>(path);
}
