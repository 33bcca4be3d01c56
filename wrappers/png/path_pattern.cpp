#include "wrappers/png/path_pattern.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <codims/error.hpp>
#include <codims/text.hpp>

namespace codims {
namespace {

constexpr std::int64_t widest_padding = 20;

bool is_name(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c > 127;
  });
}

std::size_t width_of(std::string_view inside) {
  const std::size_t colon = inside.find(':');
  if (colon == std::string_view::npos) return 0;
  const std::optional<std::int64_t> width = parse_integer(inside.substr(colon + 1));
  if (!width || *width < 1 || *width > widest_padding) {
    throw Error(ErrorKind::query, fmt::format("{{{}}} in the path has no valid width", inside),
                "{frame:04} fills four places with zeros");
  }
  return *width;
}

std::string text_of(const Value& value, std::size_t width) {
  if (!value.type().is_number()) return value.to_string();
  if (value.type() == Type::integer) return fmt::format("{:0{}}", value.integer(), width);
  // Adding zero turns -0 into 0, and a whole number prints without a point.
  return fmt::format("{:0{}}", value.real() + 0.0, width);
}

}  // namespace

PathPattern::PathPattern(std::string_view pattern, const Schema& schema) {
  for (const Field& field : schema) {
    if (field.type.kind() != Type::handle && field.type != Type::vec3)
      choices_.push_back(field.name);
  }
  while (!pattern.empty()) {
    const std::size_t close = pattern.front() == '{' ? pattern.find('}') : std::string_view::npos;
    const std::string_view inside =
        close == std::string_view::npos ? "" : pattern.substr(1, close - 1);
    const std::string name(inside.substr(0, inside.find(':')));
    if (!is_name(name)) {
      text_after_ += pattern.front();
      pattern.remove_prefix(1);
      continue;
    }
    const std::optional<std::size_t> column = find_field(schema, name);
    if (!column || std::count(choices_.begin(), choices_.end(), schema[*column].name) == 0) {
      throw Error(ErrorKind::query,
                  fmt::format("{{{}}} in the path is no column of numbers or text", name),
                  suggest(name, choices_));
    }
    slots_.push_back({std::exchange(text_after_, {}), name, *column, width_of(inside)});
    pattern.remove_prefix(close + 1);
  }
}

std::string PathPattern::expand(const Batch& rows, std::size_t row) const {
  std::string path;
  for (const Slot& slot : slots_) {
    const Value value = rows[slot.column].get(row);
    const std::string text = text_of(value, slot.width);
    // Dots alone, or nothing, could make ".." or "/" with what stands around them.
    if (value.is_null() || text.find_first_not_of('.') == std::string::npos ||
        text.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
      throw Error(ErrorKind::query, fmt::format("{} cannot stand for {{{}}} in a file name",
                                                value.to_sql(), slot.name));
    }
    path += slot.text_before + text;
  }
  return path + text_after_;
}

std::string PathPattern::advice() const {
  if (choices_.empty()) return "select a column that tells them apart, and put it in the path";
  return fmt::format("put what tells them apart in the path: {{{}}}", fmt::join(choices_, "}, {"));
}

}  // namespace codims
