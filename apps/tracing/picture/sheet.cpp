#include "apps/tracing/picture/sheet.hpp"

#include <codims/error.hpp>

#include "apps/tracing/field/vectors.hpp"
#include "apps/tracing/picture/freetype_calls.hpp"
#include "wrappers/unicode.hpp"

// The font is part of the program, so that a picture looks the same on a machine with no fonts.
asm(".pushsection .rodata\ncodims_font_begin: .incbin \"" CODIMS_FONT
    "\"\ncodims_font_end:\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const FT_Byte codims_font_begin[], codims_font_end[];

namespace codims::tracing {

Sheet::Sheet(int width, int height) : image_(std::make_shared<Image>(width, height)) {
  FT_Library library = nullptr;
  if (freetype().init(&library) != 0) throw std::bad_alloc();
  freetype_.reset(library, freetype().done);
  if (freetype().new_memory_face(library, codims_font_begin, codims_font_end - codims_font_begin, 0,
                                 &font_) != 0) {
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
  std::vector<FT_Fixed> starts{0};
  for (const char32_t letter : letters) {
    FT_Fixed advance = 0;
    freetype().get_advance(font_, freetype().get_char_index(font_, letter), FT_LOAD_NO_SCALE,
                           &advance);
    starts.push_back(starts.back() + advance);
  }
  const double em = std::min(size, room * font_->units_per_EM / std::max(starts.back(), 1L));
  const auto baseline = static_cast<int>(std::lround(middle + 0.36 * em));
  constexpr double parts_of_pixel = 64;
  freetype().set_char_size(font_, 0, std::lround(std::max(em, 1.0) * parts_of_pixel), 0, 0);
  for (std::size_t i = 0; i < letters.size(); ++i) {
    const double pen = left + em * starts[i] / font_->units_per_EM;
    FT_Vector shift{std::lround((pen - std::floor(pen)) * parts_of_pixel), 0};
    freetype().set_transform(font_, nullptr, &shift);
    if (freetype().load_char(font_, letters[i], FT_LOAD_RENDER | FT_LOAD_NO_HINTING) != 0) continue;
    const FT_GlyphSlotRec& glyph = *font_->glyph;
    for (int y = 0; std::cmp_less(y, glyph.bitmap.rows); ++y) {
      for (int x = 0; std::cmp_less(x, glyph.bitmap.width); ++x) {
        blend(static_cast<int>(pen) + glyph.bitmap_left + x, baseline - glyph.bitmap_top + y,
              colour, glyph.bitmap.buffer[y * glyph.bitmap.pitch + x] / 255.0);
      }
    }
  }
}

}  // namespace codims::tracing
