#include "apps/rendering/vis_spec.hpp"

#include <doctest/doctest.h>

#include <codims/error.hpp>

namespace codims::testing {
namespace {

void check_refusal(const std::string& xml, std::initializer_list<const char*> parts) {
  std::string message = "no error";
  try {
    VisSpec::parse(xml, "view.xml");
  } catch (const Error& error) {
    message = format_error(error);
  }
  INFO(xml, " gave ", message);
  for (const char* part : parts) CHECK(message.find(part) != std::string::npos);
}

std::string in_raycasting(const std::string& xml) {
  return "<visSpec>\n<raycasting>\n" + xml + "</raycasting></visSpec>";
}

std::string in_viewport(const std::string& xml) {
  return "<visSpec><viewing_parameters><viewport_transform>" + xml +
         "</viewport_transform></viewing_parameters></visSpec>";
}

TEST_CASE("a wrong name in a visSpec gets its line and the choices") {
  check_refusal(in_raycasting("<colour_scheme/>"),
                {"\"view.xml\", line 3", "colour_scheme", "did you mean \"color_scheme\"", "scale",
                 "interval_range"});
  check_refusal(in_viewport("<camera lookat='0 0 0'/>"),
                {"<camera> has no attribute named \"lookat\"", "did you mean \"look_at\"", "fov"});
  check_refusal(in_raycasting("<camera/>"), {"it belongs in <viewport_transform>"});
  check_refusal("<VTKFile/>", {"<VTKFile>, not <visSpec>"});
  check_refusal("<visSpec version='2'><novelty/></visSpec>", {"version \"2\" is not known"});
  check_refusal("<visSpec>\n<raycasting>\n</visSpec>", {"line 3", "not well-formed XML"});
  check_refusal("", {"not well-formed XML"});
}

TEST_CASE("a wrong value in a visSpec says what is expected") {
  check_refusal(in_raycasting("<interval_range opacity='50'/>"), {"from 0 to 1, not \"50\""});
  check_refusal(in_raycasting("<interval_range opacity='0,5'/>"), {"decimals with a point"});
  check_refusal(in_raycasting("<interval_range from='1'/>"), {"needs the attribute \"opacity\""});
  check_refusal(in_raycasting("<interval_range from='2' to='1' opacity='1'/>"), {"less than"});
  check_refusal(in_raycasting("<scale min='nan'/>"), {"must be a number"});
  check_refusal(in_raycasting("<scale/><scale/>"), {"more than one <scale>"});
  check_refusal(in_raycasting("<scale>3</scale>"), {"values go in attributes"});
  check_refusal("<visSpec><raycasting step='0'/></visSpec>", {"from 0.01 to 100"});
  check_refusal(in_viewport("<camera position='1 2'/>"), {"three numbers"});
  check_refusal(in_viewport("<camera position='1,5 2,5 3'/>"), {"three numbers"});
  check_refusal(in_viewport("<camera up='0 0 0'/>"), {"a direction"});
  check_refusal(in_viewport("<camera/><camera/>"), {"needs a \"frame\""});
  check_refusal(in_viewport("<camera position='1 1 1' look_at='1 1 1'/>"), {"the same point"});
}

TEST_CASE("a visSpec that asks for two things that cannot both hold is refused") {
  check_refusal(in_raycasting("<color_scheme name='virdis'/>"), {"did you mean \"viridis\""});
  check_refusal(
      in_raycasting("<color_scheme name='gray'><stop value='0' rgb='0 0 0'/></color_scheme>"),
      {"both a name and stops"});
  check_refusal(in_viewport("<camera view_height='3'/>"), {"only an orthographic camera"});
  check_refusal(in_viewport("<camera frame='0' projection='orthographic'/>"
                            "<camera frame='1' projection='perspective'/>"),
                {"differ in projection"});
  check_refusal("<visSpec><isosurface value='1'/><raycasting mode='maximum'/></visSpec>",
                {"cannot show an isosurface"});
}

TEST_CASE("a picture past the limit is refused as the visSpec is read") {
  check_refusal(
      "<visSpec><viewing_parameters><viewport_transform width='16385'/>"
      "</viewing_parameters></visSpec>",
      {"from 1 to 16384"});
}

TEST_CASE("a visSpec reads the same as editors save it") {
  const std::string plain = in_viewport("<camera position='1 -2.5 30'/>");
  std::string utf16 = "\xff\xfe";
  for (const char letter : plain) utf16 += {letter, '\0'};
  for (const std::string& xml :
       {plain, utf16, "\xef\xbb\xbf<?xml version=\"1.0\"?>\r\n<!-- mine -->\r\n" + plain + "\r\n",
        in_viewport("<Camera Position=' +1, -2.5, 3E1 '/>"),
        in_viewport("<camera position='1\r\n\t-2.5   30'></camera>")}) {
    CHECK(VisSpec::parse(xml, "")->cameras[0].position == Vec3{1, -2.5, 30});
  }
}

}  // namespace
}  // namespace codims::testing
