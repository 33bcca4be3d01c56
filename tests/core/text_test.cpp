#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <codims/error.hpp>
#include <codims/text.hpp>
#include <cstdlib>
#include <random>
#include <vector>

namespace codims {

TEST_CASE("every finite real reads back the same, and never as an integer") {
  std::mt19937_64 random(1);
  std::vector<double> values{0.0, -0.0, 5, 1e15, 1e16, 123456789012345678.0, 1e-5, 5e-324};
  for (int i = 0; i < 5000; ++i) values.push_back(std::bit_cast<double>(random()));
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const std::string text = format_real(value);
    CHECK(std::strtod(text.c_str(), nullptr) == value);
    CHECK(parse_real(text) == value);
    CHECK(!parse_integer(text));
  }
}

TEST_CASE("a number must be the whole text") {
  CHECK(parse_integer(" +12 ") == 12);
  CHECK(parse_real("+1.5e+002") == 150.0);
  CHECK(!parse_integer("9223372036854775808"));
  CHECK(!parse_integer("+-1"));
  CHECK(!parse_real("1,5"));
  CHECK(!parse_real(""));
}

TEST_CASE("quoted text cannot end its literal") { CHECK(quote_text("a'); --") == "'a''); --'"); }

TEST_CASE("a hint offers a near name and the choices") {
  const std::vector<std::string> choices{"speed", "time", "velocity"};
  CHECK(suggest("sped", choices).starts_with("did you mean \"speed\"?"));
  CHECK(suggest("TIEM", choices).starts_with("did you mean \"time\"?"));
  CHECK(suggest("vel", choices).starts_with("did you mean \"velocity\"?"));
  CHECK(suggest("pressure", choices) == "the choices are: speed, time, velocity");
}

TEST_CASE("the caret counts characters, on the right line") {
  const Error error(ErrorKind::query, "no", "try", {13, 17});
  CHECK(format_error(error, "SELECT\n'é', sped(u)") ==
        "error: no\n  2 | 'é', sped(u)\n    |      ^^^^\nhint: try\n");
}

}  // namespace codims
