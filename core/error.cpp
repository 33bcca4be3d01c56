#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/text.hpp>
#include <numeric>
#include <vector>

namespace codims {
namespace {

constexpr std::size_t most_choices_listed = 24;
constexpr std::size_t context_bytes = 70;  // of a long line, on each side of the caret

// Swapping two neighbours counts as one edit, as it is one slip of the hand.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(older, old);
    std::swap(old, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::string excerpt(std::string_view query, SourceRange range) {
  const std::size_t at = std::min<std::size_t>(range.begin, query.size());
  const std::string_view before = query.substr(0, at);
  const std::size_t line_begin = before.rfind('\n') + 1;
  const std::size_t line_end = std::min(query.find_first_of("\r\n", at), query.size());

  std::size_t begin = at - std::min(at - line_begin, context_bytes);
  std::size_t end = std::min(line_end, at + context_bytes);
  while (begin < at && !starts_character(query[begin])) ++begin;
  while (end < line_end && !starts_character(query[end])) ++end;

  const std::string_view lead = begin > line_begin ? "..." : "";
  std::string line =
      fmt::format("{}{}{}", lead, query.substr(begin, end - begin), end < line_end ? "..." : "");
  std::replace(line.begin(), line.end(), '\t', ' ');
  const std::size_t indent = lead.size() + count_characters(query.substr(begin, at - begin));
  const std::size_t width =
      count_characters(query.substr(at, std::min<std::size_t>(range.end, end) - at));
  const std::string number = std::to_string(std::count(before.begin(), before.end(), '\n') + 1);
  return fmt::format("  {} | {}\n  {} | {}{}\n", number, line, std::string(number.size(), ' '),
                     std::string(indent, ' '), std::string(std::max<std::size_t>(width, 1), '^'));
}

}  // namespace

Error::Error(ErrorKind kind, const std::string& message, std::string hint, SourceRange range)
    : std::runtime_error(message), kind_(kind), hint_(std::move(hint)), range_(range) {}

void Error::locate(SourceRange range) {
  if (range_.empty()) range_ = range;
}

const std::string* nearest(std::string_view name, std::span<const std::string> choices) {
  const std::string wanted = lower_case(name.substr(0, 100));
  const std::string* best = nullptr;
  const std::size_t far = (wanted.size() + 1) / 3 + 1;
  std::size_t best_distance = far + 1;
  for (const std::string& choice : choices) {
    const std::string candidate = lower_case(std::string_view(choice).substr(0, 100));
    std::size_t distance = edit_distance(wanted, candidate);
    if (distance >= far) {
      const bool abbreviates = wanted.size() >= 3 && candidate.find(wanted) != std::string::npos;
      distance = abbreviates ? far : SIZE_MAX;
    }
    if (distance < best_distance) {
      best = &choice;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view name, std::span<const std::string> choices) {
  std::vector<std::string> distinct;
  for (const std::string& choice : choices) {
    if (distinct.size() > most_choices_listed) break;
    if (std::find(distinct.begin(), distinct.end(), choice) == distinct.end()) {
      distinct.push_back(choice);
    }
  }
  const std::string* near = nearest(name, choices);
  std::string hint = near != nullptr ? fmt::format("did you mean \"{}\"?", *near) : "";
  const std::size_t fewest_listed = near != nullptr ? 2 : 1;
  if (distinct.size() >= fewest_listed && distinct.size() <= most_choices_listed) {
    hint += fmt::format("{} {}: {}", near != nullptr ? " The" : "the",
                        distinct.size() == 1 ? "only choice is" : "choices are",
                        fmt::join(distinct, ", "));
  }
  return hint;
}

std::string format_error(const Error& error, std::string_view query) {
  std::string text = fmt::format("error: {}\n", error.what());
  if (!error.range().empty() && !query.empty() && error.range().begin <= query.size()) {
    text += excerpt(query, error.range());
  }
  if (!error.hint().empty()) text += fmt::format("hint: {}\n", error.hint());
  return text;
}

}  // namespace codims
