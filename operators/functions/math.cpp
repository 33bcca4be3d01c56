#include <algorithm>
#include <array>
#include <numbers>
#include <random>

#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

using std::numbers::pi;

void add_real_function(Registry& registry, const Signature& signature, double (*function)(double)) {
  ScalarProgram program;
  program.result = Type::real;
  program.create = [function](const Expr&, Runtime&) -> Kernel {
    return [function](const Batch& in) {
      return map_rows(in, [function](double x) { return function(x); });
    };
  };
  declare(registry, signature, {Type::real}, std::move(program));
}

// The C library gives minus infinity at zero, which SQL counts as outside the domain.
double positive(double x) { return x == 0 ? undefined : x; }

void add_powers(Registry& registry) {
  add_rowwise(registry, {{"sqrt"}, {"x"}, "The square root. NULL if x is negative."},
              [](double x) noexcept { return std::sqrt(x); });
  add_real_function(registry, {{"cbrt"}, {"x"}, "The cube root.", 15}, std::cbrt);
  add_rowwise(registry, {{"pow", "power"}, {"x", "y"}, "x to the power y.", 15},
              [](double x, double y) { return y == 2 ? x * x : std::pow(x, y); });
  add_rowwise(registry, {{"hypot"}, {"x", "y"}, "The length of the vector (x, y).", 8},
              [](double x, double y) { return std::hypot(x, y); });
  add_real_function(registry, {{"exp"}, {"x"}, "e to the power x.", 6}, std::exp);
  add_real_function(registry, {{"ln"}, {"x"}, "The natural logarithm. NULL unless x > 0.", 6},
                    [](double x) { return std::log(positive(x)); });
  add_real_function(registry,
                    {{"log", "log10"}, {"x"}, "The logarithm to base 10. NULL unless x > 0.", 9},
                    [](double x) { return std::log10(positive(x)); });
  add_real_function(registry, {{"log2"}, {"x"}, "The logarithm to base 2. NULL unless x > 0.", 6},
                    [](double x) { return std::log2(positive(x)); });
  add_rowwise(registry, {{"log"}, {"base", "x"}, "The logarithm to any base.", 12},
              [](double base, double x) {
                return base == 1 ? undefined : std::log(positive(x)) / std::log(positive(base));
              });
}

void add_trigonometry(Registry& registry) {
  const auto add = [&](const char* name, const char* summary, double (*function)(double)) {
    add_real_function(registry, {{name}, {"x"}, summary, 12}, function);
  };
  add("sin", "The sine of an angle in radians.", std::sin);
  add("cos", "The cosine of an angle in radians.", std::cos);
  add("tan", "The tangent of an angle in radians.", std::tan);
  add("asin", "The arc sine, in radians.", std::asin);
  add("acos", "The arc cosine, in radians.", std::acos);
  add("atan", "The arc tangent, in radians.", std::atan);
  add("sinh", "The hyperbolic sine.", std::sinh);
  add("cosh", "The hyperbolic cosine.", std::cosh);
  add("tanh", "The hyperbolic tangent.", std::tanh);
  add("asinh", "The inverse hyperbolic sine.", std::asinh);
  add("acosh", "The inverse hyperbolic cosine.", std::acosh);
  add("atanh", "The inverse hyperbolic tangent.", std::atanh);
  add_rowwise(registry, {{"atan2"}, {"y", "x"}, "The angle of the point (x, y), in radians.", 20},
              [](double y, double x) { return std::atan2(y, x); });
  add_rowwise(registry, {{"degrees"}, {"radians"}, "An angle in degrees.", 0.4},
              [](double angle) noexcept { return angle * (180 / pi); });
  add_rowwise(registry, {{"radians"}, {"degrees"}, "An angle in radians.", 0.4},
              [](double angle) noexcept { return angle * (pi / 180); });
  add_rowwise(registry, {{"pi"}, {}, "The number pi.", 0.1}, [] { return pi; });
}

double power_of_ten(Integer exponent) {
  static const auto powers = [] {
    std::array<double, 309> table{};
    for (std::size_t i = 0; i < table.size(); ++i)
      table[i] = std::pow(10.0, static_cast<double>(i));
    return table;
  }();
  return powers[static_cast<std::size_t>(exponent)];
}

// Rounds the decimal that users see: 2.675 gives 2.68, although its binary value is a little less.
double round_to(double x, Integer digits) {
  const double power = power_of_ten(std::abs(std::clamp<Integer>(digits, -308, 308)));
  const auto unscale = [&](double value) { return digits < 0 ? value * power : value / power; };
  const double size = std::abs(x);
  const double below = std::floor(digits < 0 ? size / power : size * power);
  if (!(below < 0x1p52)) return x;
  return std::copysign(unscale(size >= unscale(below + 0.5) ? below + 1 : below), x) + 0.0;
}

// Adding zero turns a negative zero, which would print as "-0.0", into zero.
void add_rounding(Registry& registry) {
  const auto whole = [](Integer x) { return x; };
  add_rowwise(registry, {{"floor"}, {"x"}, "The largest whole number that is at most x.", 0.5},
              whole, [](double x) noexcept { return std::floor(x); });
  add_rowwise(registry,
              {{"ceil", "ceiling"}, {"x"}, "The smallest whole number that is at least x.", 0.5},
              whole, [](double x) noexcept { return std::ceil(x) + 0.0; });
  add_rowwise(registry, {{"trunc"}, {"x"}, "x without its fraction.", 0.5}, whole,
              [](double x) noexcept { return std::trunc(x) + 0.0; });
  add_rowwise(registry, {{"round"}, {"x"}, "The nearest whole number; halves go away from zero."},
              [](double x) noexcept { return std::round(x) + 0.0; });
  add_rowwise(registry,
              {{"round"}, {"x", "digits"}, "x to that many decimals; -2 gives hundreds.", 5},
              [](double x, Integer digits) { return round_to(x, digits); });
  add_rowwise(
      registry, {{"mod"}, {"x", "y"}, "The remainder of x / y, with the sign of x.", 10},
      [](double x, double y) { return std::fmod(x, y); },
      // As a REAL, a large integer would lose just the digits that are asked for.
      [](Integer x, Integer y) {
        return y == 0 ? undefined : static_cast<double>(y == -1 ? 0 : x % y);
      });
  add_rowwise(
      registry, {{"sign"}, {"x"}, "-1, 0 or 1."},
      [](Integer x) noexcept { return Integer{x > 0} - Integer{x < 0}; },
      [](double x) {
        return std::isnan(x) ? std::nullopt : std::optional(Integer{x > 0} - Integer{x < 0});
      });
}

// SplitMix64. Queries generate data with it, so its values must never change.
std::uint64_t mix(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

Column random_reals(const Batch& in) {
  thread_local std::mt19937_64 seeds(std::random_device{}());
  std::uint64_t counter = seeds();
  return map_rows(in, [&] { return static_cast<double>(mix(counter++) >> 11) * 0x1p-53; });
}

void add_randomness(Registry& registry) {
  add_rowwise(registry,
              {{"hash"}, {"i"}, "A scrambled, non-negative integer; always the same for one i."},
              [](Integer i) noexcept {
                return static_cast<Integer>(mix(static_cast<std::uint64_t>(i)) >> 1);
              });
  ScalarProgram random;
  random.traits.deterministic = false;
  random.result = Type::real;
  random.create = [](const Expr&, Runtime&) -> Kernel { return random_reals; };
  declare(registry, {{"random"}, {}, "A random number from 0 up to 1, new in each row and run."},
          {}, std::move(random));
}

}  // namespace

void add_math(Registry& registry) {
  add_powers(registry);
  add_trigonometry(registry);
  add_rounding(registry);
  add_randomness(registry);
  add_rowwise(registry, {{"isnan"}, {"x"}, "Whether x is NaN.", 0.3},
              [](double x) noexcept { return std::isnan(x); });
  add_rowwise(registry, {{"isinf"}, {"x"}, "Whether x is infinite.", 0.3},
              [](double x) noexcept { return std::isinf(x); });
  add_rowwise(registry, {{"isfinite"}, {"x"}, "Whether x is neither infinite nor NaN.", 0.3},
              [](double x) noexcept { return std::isfinite(x); });
}

}  // namespace codims::functions
