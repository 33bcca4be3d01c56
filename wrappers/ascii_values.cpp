#include "wrappers/ascii_values.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <codims/buffer.hpp>
#include <numeric>
#include <vector>

#include "wrappers/parallel.hpp"
#include "wrappers/reading.hpp"

namespace codims {
namespace {

bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }

std::vector<std::string_view> cut_at_blanks(std::string_view text) {
  constexpr std::size_t chunk_size = 256 << 10;
  std::vector<std::string_view> chunks;
  while (!text.empty()) {
    std::size_t size = std::min(chunk_size, text.size());
    while (size < text.size() && !is_blank(text[size])) ++size;
    chunks.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return chunks;
}

std::size_t count_words(std::string_view text) {
  std::size_t count = is_blank(text[0]) ? 0 : 1;
  for (std::size_t i = 1; i < text.size(); ++i) {
    count +=
        static_cast<unsigned>(is_blank(text[i - 1])) & static_cast<unsigned>(!is_blank(text[i]));
  }
  return count;
}

// Returns the first word that is not a number of type T, if there is one.
template <class T>
std::string_view parse_words(std::string_view text, T* out) {
  const char* end = text.data() + text.size();
  for (const char* at = text.data();; ++out) {
    while (at != end && is_blank(*at)) ++at;
    if (at == end) return {};
    const auto parsed = [&](const char* digits) {
      if constexpr (std::is_integral_v<T>)
        return std::from_chars(digits, end, *out);
      else
        return fast_float::from_chars(digits, end, *out);
    }(at + (*at == '+' ? 1 : 0));
    const char* after = parsed.ptr + (parsed.ptr != end && *parsed.ptr == ',' ? 1 : 0);
    // Newer versions of fast_float report a real that they round to zero or infinity.
    const bool rounded = std::is_floating_point_v<T> && parsed.ec == std::errc::result_out_of_range;
    if ((parsed.ec != std::errc() && !rounded) || (after != end && !is_blank(*after))) {
      return {at, std::find_if(at, end, is_blank)};
    }
    at = after;
  }
}

}  // namespace

Array parse_ascii_values(const std::string& path, std::string_view what, ScalarType type,
                         std::string_view text) {
  const std::vector<std::string_view> chunks = cut_at_blanks(text);
  std::vector<std::size_t> starts(chunks.size() + 1);
  for_each_index(chunks.size(), [&](std::size_t i) { starts[i + 1] = count_words(chunks[i]); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const std::shared_ptr<std::byte> out = allocate(starts.back(), scalar_size(type));
  for_each_index(chunks.size(), [&](std::size_t i) {
    const std::string_view wrong = visit_scalar(type, [&]<class T>(std::type_identity<T>) {
      return parse_words(chunks[i], reinterpret_cast<T*>(out.get()) + starts[i]);
    });
    if (wrong.empty()) return;
    bad_file(path, fmt::format(R"({} holds "{}", which is not a number of type {})", what,
                               excerpt(wrong), scalar_name(type)));
  });
  return {type, 1, starts.back(), out};
}

}  // namespace codims
