#include <fmt/core.h>

#include <array>
#include <codims/text.hpp>

#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

namespace codims::functions {
namespace {

[[noreturn]] void refuse(const Value& value, const Type& type) {
  throw Error(ErrorKind::data, fmt::format("cannot cast {} to {}", value.to_sql(), type.name()));
}

Integer real_to_integer(double value) {
  if (!(value >= -0x1p63 && value < 0x1p63)) refuse(value, Type::integer);
  return static_cast<Integer>(value);
}

std::optional<double> text_to_real(Text text) {
  const std::optional<double> value = parse_real(text);
  if (!value) refuse(text, Type::real);
  return value;
}

Integer text_to_integer(Text text) {
  if (const std::optional<Integer> whole = parse_integer(text)) return *whole;
  const std::optional<double> value = parse_real(text);
  // A number just below the range would round into it.
  if (!value || *value == -0x1p63) refuse(text, Type::integer);
  return real_to_integer(*value);
}

bool text_to_boolean(Text text) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "t" || word == "yes") return true;
  if (word == "false" || word == "f" || word == "no") return false;
  const std::optional<double> value = parse_real(text);
  if (!value) refuse(text, Type::boolean);
  return *value != 0;
}

Column to_text(const Batch& in) {
  return visit_kind(in[0].type().kind(), [&]<class T>(std::type_identity<T>) {
    return map_rows(in, [](T value) { return Value(value).to_string(); });
  });
}

template <class From, auto Convert>
Column convert(const Batch& in) {
  return map_rows(in, [](From value) { return Convert(value); });
}

template <class From, class To>
Column widen(const Batch& in) {
  return map_rows(in, [](From value) noexcept { return static_cast<To>(value); });
}

struct Conversion {
  Type::Kind from;
  Type::Kind to;
  Column (*kernel)(const Batch&);
};

constexpr std::array<Conversion, 9> conversions{{
    {Type::boolean, Type::integer, widen<bool, Integer>},
    {Type::boolean, Type::real, widen<bool, double>},
    {Type::integer, Type::boolean, widen<Integer, bool>},
    {Type::integer, Type::real, widen<Integer, double>},
    {Type::real, Type::boolean, widen<double, bool>},
    {Type::real, Type::integer, convert<double, real_to_integer>},
    {Type::text, Type::boolean, convert<Text, text_to_boolean>},
    {Type::text, Type::integer, convert<Text, text_to_integer>},
    {Type::text, Type::real, convert<Text, text_to_real>},
}};

Kernel create_cast(const Expr& call, Runtime& /*runtime*/) {
  const Type& from = call.arguments[0].type;
  const Type& to = call.type;
  if (from == to) return [](const Batch& in) { return in[0]; };
  if (from == Type::any) return [to](const Batch& in) { return Column::repeat(to, {}, in.rows); };
  if (to == Type::text) return to_text;
  for (const Conversion& conversion : conversions) {
    if (from == conversion.from && to == conversion.to) return conversion.kernel;
  }
  throw Error(ErrorKind::query, fmt::format("cannot cast {} to {}", from.name(), to.name()),
              to == Type::vec3     ? "vec3(x, y, z) makes a vector"
              : from == Type::vec3 ? "take a component such as .x, or the length with norm(...)"
                                   : "",
              call.range);
}

}  // namespace

void add_cast(Registry& registry) {
  ScalarProgram program;
  program.create = create_cast;
  declare(registry,
          {{"cast"},
           {"value"},
           "Written CAST(value AS type). A REAL is cut toward zero to give an INTEGER, and text "
           "that is not a number is an error."},
          {Type::any}, std::move(program));
}

}  // namespace codims::functions
