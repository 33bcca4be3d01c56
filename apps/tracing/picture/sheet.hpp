#pragma once

#include <codims/image.hpp>

struct FT_LibraryRec_;
struct FT_FaceRec_;

namespace codims::tracing {

using Colour = Vec3;  // red, green and blue, from 0 to 1

// A white picture to draw and write on. What falls outside it is left out.
class Sheet {
 public:
  Sheet(int width, int height);

  void blend(int x, int y, Colour colour, double opacity);
  void fill(double left, double top, double width, double height, Colour colour);
  void line(double x0, double y0, double x1, double y1, double width, Colour colour);

  // `middle` is the height of the middle of the digits. Text wider than `room` is set smaller.
  void write(std::string_view text, double left, double middle, double size, double room,
             Colour colour);

  const std::shared_ptr<Image>& image() const { return image_; }

 private:
  std::shared_ptr<Image> image_;
  std::shared_ptr<FT_LibraryRec_> freetype_;
  FT_FaceRec_* font_ = nullptr;  // owned by freetype_
};

}  // namespace codims::tracing
