#pragma once

#include <codims/buffer.hpp>
#include <codims/value.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace codims {

// A finished picture: rows from the top, and three bytes (red, green, blue) for each pixel.
class Image final : public Object {
 public:
  static constexpr const char* handle_name = "IMAGE";
  static constexpr std::size_t max_side = 16384;

  // The pixels start uninitialized.
  Image(std::size_t width, std::size_t height)
      : width_(width), height_(height), pixels_(3 * width * height) {}

  std::size_t width() const { return width_; }
  std::size_t height() const { return height_; }
  std::span<const std::uint8_t> row(std::size_t y) const {
    return pixels_.span().subspan(3 * width_ * y, 3 * width_);
  }
  std::span<std::uint8_t> writable_row(std::size_t y) {
    return pixels_.span().subspan(3 * width_ * y, 3 * width_);
  }

  std::string type_name() const override { return handle_name; }
  std::string describe(std::int64_t part) const override;
  std::string encode() const override;
  static std::shared_ptr<const Image> decode(std::string_view bytes);

 private:
  std::size_t width_;
  std::size_t height_;
  Buffer<std::uint8_t> pixels_;
};

}  // namespace codims
