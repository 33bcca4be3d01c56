#include <algorithm>
#include <bit>

#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

using Unsigned = std::uint64_t;
__extension__ using Wide = unsigned __int128;

Unsigned magnitude(Integer value) {
  return value < 0 ? -static_cast<Unsigned>(value) : static_cast<Unsigned>(value);
}

Checked add(Integer a, Integer b) noexcept {
  const auto sum = static_cast<Integer>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
  return {sum, (a ^ sum) & (b ^ sum)};
}

Checked subtract(Integer a, Integer b) noexcept {
  const auto difference = static_cast<Integer>(static_cast<Unsigned>(a) - static_cast<Unsigned>(b));
  return {difference, (a ^ b) & (a ^ difference)};
}

Checked multiply(Integer a, Integer b) noexcept {
  Integer product = 0;
  const bool overflow = __builtin_mul_overflow(a, b, &product);
  return {product, overflow ? -1 : 0};
}

// Division by multiplication (Granlund and Montgomery), for a divisor other than -1, 0 and 1.
class FixedDivisor {
 public:
  explicit FixedDivisor(Integer divisor)
      : divisor_(divisor),
        shift_(static_cast<unsigned>(std::bit_width(magnitude(divisor) - 1)) - 1),
        factor_(static_cast<Unsigned>((Wide{1} << (64 + shift_)) / magnitude(divisor)) + 1) {}

  Integer quotient(Integer a) const {
    const auto high = static_cast<Unsigned>(Wide{factor_} * magnitude(a) >> 64);
    const Integer sign = (a ^ divisor_) >> 63;
    return (static_cast<Integer>(high >> shift_) ^ sign) - sign;
  }
  Integer remainder(Integer a) const { return a - quotient(a) * divisor_; }

 private:
  Integer divisor_;
  unsigned shift_;
  Unsigned factor_;
};

std::optional<Integer> quotient(Integer a, Integer b) {
  if (b == 0) return std::nullopt;
  if (b == -1 && a == INT64_MIN) throw_overflow();
  return a / b;
}

std::optional<Integer> remainder(Integer a, Integer b) {
  if (b == 0) return std::nullopt;
  return b == -1 ? 0 : a % b;
}

template <auto Divide, auto DivideByFixed>
void add_integer_division(Registry& registry, const Signature& signature) {
  ScalarProgram program;
  program.result = Type::integer;
  program.create = [](const Expr& call, Runtime&) -> Kernel {
    const Value& divisor = call.arguments[1].value;
    if (divisor.type() != Type::integer || magnitude(divisor.integer()) < 2) {
      return [](const Batch& in) {
        return map_rows(in, [](Integer a, Integer b) { return Divide(a, b); });
      };
    }
    return [fixed = FixedDivisor(divisor.integer())](const Batch& in) {
      return map_rows(in, [fixed](Integer a) noexcept { return (fixed.*DivideByFixed)(a); });
    };
  };
  declare(registry, signature, {Type::integer, Type::integer}, std::move(program));
}

void add_division(Registry& registry) {
  const Signature divide{
      {"/"}, {"a", "b"}, "The quotient, cut toward zero for integers. NULL if b is zero.", 1.5};
  add_integer_division<quotient, &FixedDivisor::quotient>(registry, divide);
  add_rowwise(
      registry, divide, [](double a, double b) noexcept { return b == 0 ? undefined : a / b; },
      [](Vec3 a, double b) {
        return b == 0 ? std::nullopt : std::optional(Vec3{a.x / b, a.y / b, a.z / b});
      });

  const Signature modulo{
      {"%"}, {"a", "b"}, "The remainder, with the sign of a. NULL if b is zero.", 2};
  add_integer_division<remainder, &FixedDivisor::remainder>(registry, modulo);
  add_rowwise(registry, modulo, [](double a, double b) { return std::fmod(a, b); });
}

// A negative count shifts the other way.
Integer shift_left(Integer bits, Integer count) {
  if (count >= 64) return 0;
  if (count >= 0) return static_cast<Integer>(static_cast<Unsigned>(bits) << count);
  return bits >> std::min<Unsigned>(magnitude(count), 63);
}

void add_bits(Registry& registry) {
  add_rowwise(registry, {{"&"}, {"a", "b"}, "The bits that are set in both.", 0.3},
              [](Integer a, Integer b) noexcept { return a & b; });
  add_rowwise(registry, {{"|"}, {"a", "b"}, "The bits that are set in either.", 0.3},
              [](Integer a, Integer b) noexcept { return a | b; });
  add_rowwise(registry, {{"~"}, {"a"}, "Every bit flipped.", 0.3},
              [](Integer a) noexcept { return ~a; });
  add_rowwise(registry, {{"<<"}, {"a", "b"}, "The bits of a, moved b places up."},
              [](Integer a, Integer b) { return shift_left(a, b); });
  add_rowwise(registry, {{">>"}, {"a", "b"}, "The bits of a, moved b places down; the sign stays."},
              [](Integer a, Integer b) { return shift_left(a, -std::max<Integer>(b, -64)); });
}

}  // namespace

void add_arithmetic(Registry& registry) {
  add_rowwise(
      registry, {{"+"}, {"a", "b"}, "The sum.", 0.4},
      [](Integer a, Integer b) noexcept { return add(a, b); },
      [](double a, double b) noexcept { return a + b; },
      [](Vec3 a, Vec3 b) noexcept { return a + b; });
  add_rowwise(
      registry, {{"-"}, {"a", "b"}, "The difference.", 0.4},
      [](Integer a, Integer b) noexcept { return subtract(a, b); },
      [](double a, double b) noexcept { return a - b; },
      [](Vec3 a, Vec3 b) noexcept { return a - b; });
  add_rowwise(
      registry, {{"*"}, {"a", "b"}, "The product.", 0.6},
      [](Integer a, Integer b) noexcept { return multiply(a, b); },
      [](double a, double b) noexcept { return a * b; }, [](double a, Vec3 b) { return a * b; },
      [](Vec3 a, double b) { return b * a; });
  add_division(registry);
  add_bits(registry);
  add_rowwise(
      registry, {{"negate"}, {"a"}, "The opposite, written -a.", 0.3},
      [](Integer a) noexcept { return subtract(0, a); },
      // Subtracting never gives a negative zero, which would print as "-0.0".
      [](double a) noexcept { return 0.0 - a; }, [](Vec3 a) { return Vec3{} - a; });
  add_rowwise(
      registry, {{"abs"}, {"x"}, "The absolute value.", 0.3},
      [](Integer x) noexcept {
        const auto size = static_cast<Integer>(magnitude(x));
        return Checked{size, size};
      },
      [](double x) noexcept { return std::abs(x); });
}

}  // namespace codims::functions
