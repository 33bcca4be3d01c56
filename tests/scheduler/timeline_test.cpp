#include <doctest/doctest.h>

#include "tests/scheduler/simulation/timeline_picture.hpp"

namespace codims::scheduling {
namespace {

int picture_height(const Timeline& timeline) {
  const std::string svg = to_svg(timeline);
  return std::stoi(svg.substr(svg.find("height='") + 8));
}

TEST_CASE("a timeline's names stay text") {
  const std::string svg = to_svg({"a < b", {"<script>&"}, {}});
  CHECK(svg.find("a &#60; b") != std::string::npos);
  CHECK(svg.find("&#60;script&#62;&#38;") != std::string::npos);
  CHECK(svg.find("nan") == std::string::npos);
}

TEST_CASE("a node gets another lane only for instances that overlap") {
  const auto after = [](Seconds begin) {
    return Timeline{
        "", {"a"}, {{0, Timeline::Kind::accepted, 0, 2}, {0, Timeline::Kind::failed, begin, 3}}};
  };
  CHECK(picture_height(after(2)) == picture_height({"", {"a"}, {}}));
  CHECK(picture_height(after(1)) > picture_height(after(2)));
}

}  // namespace
}  // namespace codims::scheduling
