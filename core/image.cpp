#include <fmt/core.h>

#include <codims/bytes.hpp>
#include <codims/image.hpp>
#include <cstring>

namespace codims {

constexpr std::uint32_t image_version = 1;

std::string Image::describe(std::int64_t /*part*/) const {
  return fmt::format("image of {}x{}", width_, height_);
}

std::string Image::encode() const {
  ByteWriter out(image_version);
  out.put(width_, height_);
  out.put_bytes(pixels_.data(), pixels_.size());
  return out.finish();
}

std::shared_ptr<const Image> Image::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, image_version);
  const auto width = in.get<std::size_t>();
  const auto height = in.get<std::size_t>();
  in.require(width <= max_side && height <= max_side && height > 0);
  const std::string_view pixels = in.get_bytes(height, 3 * width);
  in.finish();
  auto image = std::make_shared<Image>(width, height);
  std::memcpy(image->pixels_.data(), pixels.data(), pixels.size());
  return image;
}

}  // namespace codims
