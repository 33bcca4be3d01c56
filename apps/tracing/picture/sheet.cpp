#include "apps/tracing/picture/sheet.hpp"

#include <stb/stb_truetype.h>

#include <codims/error.hpp>

#include "apps/tracing/field/vectors.hpp"
#include "wrappers/unicode.hpp"

namespace codims::tracing {

Sheet::Sheet(int width, int height)
    : image_(std::make_shared<Image>(width, height)),
      font_file_(InputFile::open_here(CODIMS_FONT)),
      font_(std::make_shared<stbtt_fontinfo>()) {
  if (stbtt_InitFont(font_.get(), reinterpret_cast<const unsigned char*>(font_file_.data.get()),
                     0) == 0) {
    throw Error(ErrorKind::data, "\"" CODIMS_FONT "\" is not a TrueType font");
  }
  fill(0, 0, width, height, {1, 1, 1});
}

void Sheet::blend(int x, int y, Colour colour, double opacity) {
  if (x < 0 || y < 0 || std::cmp_greater_equal(x, image_->width()) ||
      std::cmp_greater_equal(y, image_->height()))
    return;
  const std::span<std::uint8_t> pixel =
      image_->writable_row(y).subspan(3 * static_cast<std::size_t>(x), 3);
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const double under = opacity < 1 ? (1 - opacity) * pixel[channel] : 0;
    pixel[channel] =
        static_cast<std::uint8_t>(std::lround(under + opacity * 255 * colour[channel]));
  }
}

void Sheet::fill(double left, double top, double width, double height, Colour colour) {
  for (auto y = static_cast<int>(top); y < static_cast<int>(top + height); ++y) {
    for (auto x = static_cast<int>(left); x < static_cast<int>(left + width); ++x)
      blend(x, y, colour, 1);
  }
}

void Sheet::line(double x0, double y0, double x1, double y1, double width, Colour colour) {
  const Vec3 run{x1 - x0, y1 - y0, 0};
  for (auto y = static_cast<int>(std::min(y0, y1) - width); y <= std::max(y0, y1) + width; ++y) {
    for (auto x = static_cast<int>(std::min(x0, x1) - width); x <= std::max(x0, x1) + width; ++x) {
      const Vec3 offset{x + 0.5 - x0, y + 0.5 - y0, 0};
      const double along = std::clamp(dot(offset, run) / dot(run, run), 0.0, 1.0);
      blend(x, y, colour, std::clamp((width + 1) / 2 - length(offset - along * run), 0.0, 1.0));
    }
  }
}

void Sheet::write(std::string_view text, double left, double middle, double size, double room,
                  Colour colour) {
  constexpr std::size_t most_letters = 200;
  const std::u32string letters =
      decode_utf8(text).value_or(std::u32string(text.begin(), text.end())).substr(0, most_letters);
  std::vector<int> starts{0};
  for (const char32_t letter : letters) {
    int advance = 0;
    stbtt_GetCodepointHMetrics(font_.get(), static_cast<int>(letter), &advance, nullptr);
    starts.push_back(starts.back() + advance);
  }
  const double per_em = stbtt_ScaleForMappingEmToPixels(font_.get(), 1);
  const double scale = std::min(size * per_em, room / std::max(starts.back(), 1));
  const auto baseline = static_cast<int>(std::lround(middle + 0.36 * scale / per_em));
  for (std::size_t i = 0; i < letters.size(); ++i) {
    const double pen = left + scale * starts[i];
    int width = 0;
    int height = 0;
    int x = 0;
    int y = 0;
    unsigned char* cover = stbtt_GetCodepointBitmapSubpixel(
        font_.get(), static_cast<float>(scale), static_cast<float>(scale),
        static_cast<float>(pen - std::floor(pen)), 0, static_cast<int>(letters[i]), &width, &height,
        &x, &y);
    for (int at = 0; cover != nullptr && at < width * height; ++at) {
      blend(static_cast<int>(pen) + x + at % width, baseline + y + at / width, colour,
            cover[at] / 255.0);
    }
    stbtt_FreeBitmap(cover, nullptr);
  }
}

}  // namespace codims::tracing
