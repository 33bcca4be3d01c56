#include <fmt/printf.h>

#include <codims/text.hpp>

#include "operators/functions/families.hpp"
#include "operators/functions/rowwise.hpp"

// Functions that make text of values of any type.
namespace codims::functions {
namespace {

constexpr Integer widest_field = 1000;

[[noreturn]] void refuse_format(Text format, const std::string& why) {
  throw Error(
      ErrorKind::query, fmt::format("printf cannot use {}: {}", quote_text(format), why),
      "a field is %[flags][width][.precision] and one of d, i, x, X, o, f, e, E, g, G and s");
}

std::string format_field(Text field, const Value& value) {
  const Text numbers = field.substr(1, field.size() - 2);
  const std::size_t dot = std::min(numbers.find('.'), numbers.size());
  for (Text digits : {numbers.substr(0, dot), numbers.substr(std::min(dot + 1, numbers.size()))}) {
    digits.remove_prefix(std::min(digits.find_first_not_of("+- #0"), digits.size()));
    if (!digits.empty() && parse_integer(digits).value_or(INT64_MAX) > widest_field)
      refuse_format(field, fmt::format("a width or precision is a number up to {}", widest_field));
  }
  const char letter = field.back();
  try {
    if (letter == 's') return fmt::sprintf(field, value.to_string());
    if (Text("feEgG").find(letter) != Text::npos && value.type().is_number())
      return fmt::sprintf(field, value.real());
    if (Text("dixXo").find(letter) != Text::npos && value.type() == Type::integer)
      return fmt::sprintf(field, value.integer());
  } catch (const fmt::format_error& error) {
    refuse_format(field, error.what());
  }
  refuse_format(field,
                fmt::format("it cannot show the {} {}", value.type().name(), value.to_sql()));
}

Column print(const Batch& in) {
  std::size_t row = 0;
  return map_rows(in, [&](const Text format) {
    std::string text;
    std::size_t argument = 1;
    Text rest = format;
    for (std::size_t start = 0; (start = rest.find('%')) != Text::npos;) {
      const std::size_t last = rest.find_first_not_of("+- #.0123456789", start + 1);
      if (last == Text::npos) refuse_format(format, "its last field has no letter");
      const Text field = rest.substr(start, last + 1 - start);
      if (field != "%%" && argument == in.columns.size())
        refuse_format(format, "it has more fields than values");
      text.append(rest.substr(0, start))
          .append(field == "%%" ? "%" : format_field(field, in[argument++].get(row)));
      rest.remove_prefix(last + 1);
    }
    ++row;
    text += rest;
    return text;
  });
}

Column concatenate(const Batch& in) {
  std::size_t row = 0;
  return map_rows(in, [&] {
    std::string text;
    for (const Column& column : in.columns) {
      if (!column.is_null(row)) text += column.get(row).to_string();
    }
    ++row;
    return text;
  });
}

Column type_names(const Batch& in) {
  const std::string name = lower_case(in[0].type().name());
  std::size_t row = 0;
  return map_rows(in, [&] { return in[0].is_null(row++) ? "null" : name; });
}

}  // namespace

void add_formatting(Registry& registry) {
  Signature printing{
      {"printf"},
      {"format", "value"},
      "The format with each field, such as %05d, %.2f or %s, filled with the next value.",
      80};
  declare(registry, printing, {Type::text}, Type::text, print);
  printing.variadic = true;
  declare(registry, printing, {Type::text, Type::any}, Type::text, print);
  declare(registry,
          {.names = {"concat"},
           .arguments = {"value"},
           .summary = "The values joined as text, leaving out NULL.",
           .cost_ns = 60,
           .sees_nulls = true,
           .variadic = true},
          {Type::any}, Type::text, concatenate);
  declare(registry,
          {.names = {"typeof"},
           .arguments = {"value"},
           .summary = "The name of the type in lower case, or 'null'.",
           .cost_ns = 10,
           .sees_nulls = true},
          {Type::any}, Type::text, type_names);
}

}  // namespace codims::functions
