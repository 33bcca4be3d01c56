// The pictures in reference/ come from the reference renderer, by way of make_references.py.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <random>

#include "apps/rendering/partial_image.hpp"
#include "apps/rendering/ray_caster.hpp"
#include "tests/rendering/studio.hpp"

namespace codims::testing {
namespace {

std::string reference_file(const std::string& name) {
  return source_path("tests/rendering/reference/" + name);
}

TEST_CASE("pictures agree with the reference renderer on every target") {
  Studio studio;
  on_each_target([&] {
    for (const std::string type : {"uint8", "int16", "float32"}) {
      for (const char* view : {"lit", "unlit", "inside"}) {
        const std::string scene = reference_file(type + "_" + view);
        CAPTURE(scene);
        const Picture expected = Picture::read_ppm(scene + ".ppm");
        const Picture whole = studio.render(reference_file(type + ".nrrd"), scene + ".xml");
        CHECK(largest_difference(whole, expected) <= 1);
        CHECK(psnr(whole, expected) >= 55);
        const Picture cut = studio.render(reference_file(type + ".nrrd"), scene + ".xml", 7);
        CHECK(largest_difference(cut, whole) <= 2);
      }
    }
  });
}

TEST_CASE("any number of blocks gives the same picture") {
  Studio studio;
  for (const std::string& view :
       {reference_file("uint8_lit.xml"), reference_file("uint8_inside.xml")}) {
    const Picture whole = studio.render(reference_file("uint8.nrrd"), view);
    for (const std::size_t blocks : {2, 3, 8, 13, 64, 500, 1'000'000}) {
      CAPTURE(blocks);
      CHECK(largest_difference(studio.render(reference_file("uint8.nrrd"), view, blocks), whole) <=
            2);
    }
  }
}

// Cameras at whole numbers send rays along the very planes that blocks share.
TEST_CASE("no sample is lost or doubled between blocks, from any side") {
  Studio studio;
  std::mt19937 random(7);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  for (int round = 0; round < 40; ++round) {
    const Index3 size = {2 + random() % 12, 2 + random() % 12, 2 + random() % 12};
    const std::string volume = studio.write(VolumeFile{size, [&](Vec3) { return below(100); }});
    std::array<int, 3> target = {below(3), below(3), below(3)};
    std::array<int, 3> eye = target;
    eye[round % 3] += (1 + below(20)) * (round % 2 == 0 ? 1 : -1);
    if (round % 4 == 0) eye[(round + 1) % 3] += below(30) - 15;
    const std::string camera = fmt::format("position='{} {} {}' look_at='{} {} {}' fov='70'",
                                           eye[0], eye[1], eye[2], target[0], target[1], target[2]);
    CAPTURE(camera);
    const std::string view = studio.write(Shot{
        .camera = camera,
        .raycasting = "<color_scheme><stop value='0' rgb='1 0 0'/><stop value='99' rgb='0 1 1'/>"
                      "</color_scheme><interval_range from='20' opacity='0.3'/>",
        .lighting = "<lighting specular='0.5'/>",
        .step = round % 5 == 0 ? 2 : 0.4});
    CHECK(largest_difference(studio.render(volume, view, 2 + random() % 60),
                             studio.render(volume, view)) <= 2);
  }
}

TEST_CASE("a block whose values span more than 32 bits of offset looks the same") {
  Studio studio;
  const Result row = studio.session.run(
      fmt::format("SELECT block, visspec('{}') AS spec FROM blocks('{}')",
                  reference_file("uint8_lit.xml"), reference_file("uint8.nrrd")));
  const auto& block = row.at(0, "block").handle().as<Block>();
  const Index3 size = block.grid().size;
  // Only the start of each plane is ever touched.
  constexpr std::size_t plane_stride = 1 << 29;
  const std::size_t length = size[2] * plane_stride;
  const std::shared_ptr<std::byte> spread(
      static_cast<std::byte*>(mmap(nullptr, length, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      [&](std::byte* start) { munmap(start, length); });
  for (std::size_t z = 0; z < size[2]; ++z) {
    std::memcpy(spread.get() + z * plane_stride, block.voxels().address({0, 0, z}),
                size[0] * size[1]);
  }
  const Block huge(block.volume(), block.grid(), 1, 0,
                   Voxels{{ScalarType::uint8, 1, length, spread}, 0, size[0], plane_stride});
  const auto partial = RayCaster().cast(huge, row.at(0, "spec").handle().as<VisSpec>(), 0);
  CHECK(largest_difference(Picture::of(partial->composite()),
                           Picture::read_ppm(reference_file("uint8_lit.ppm"))) <= 1);
}

TEST_CASE("blocks, visSpecs and pictures survive the way to another process") {
  Studio studio;
  const std::string volume = reference_file("int16.nrrd");
  const std::string view = studio.folder.write(
      "open.xml",
      "<visSpec><viewing_parameters><viewport_transform width='40' height='30'/>"
      "</viewing_parameters></visSpec>");
  const Result rows = studio.session.run(fmt::format(
      "SELECT block, visspec('{}') AS spec FROM blocks('{}', blocks => 5)", view, volume));
  const auto bytes_of = [&](std::size_t row, const char* column) {
    return rows.at(row, column).handle().object->encode();
  };
  std::optional<PartialImage> all;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto part = PartialImage::decode(RayCaster()
                                               .cast(*Block::decode(bytes_of(row, "block")),
                                                     *VisSpec::decode(bytes_of(row, "spec")), 0)
                                               ->encode());
    if (!all) all.emplace(part->canvas);
    all->add(*part);
  }
  const Picture picture = Picture::of(Image::decode(all->composite()->encode()));
  CHECK(picture.count_brighter_than(30) > 100);
  // A partial picture travels with 12 bits to a value.
  CHECK(largest_difference(picture, studio.render(volume, view, 5)) <= 1);

  const std::string block = bytes_of(0, "block");
  CHECK_THROWS_WITH(Block::decode(block.substr(0, block.size() - 1)),
                    "an encoded BLOCK is damaged");
}

}  // namespace
}  // namespace codims::testing
