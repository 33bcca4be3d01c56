#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <codims/block_store.hpp>

namespace codims {

std::string to_hex(const Octets& bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::optional<Octets> from_hex(std::string_view text) {
  Octets bytes{};
  if (text.size() != 2 * bytes.size()) return std::nullopt;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* pair = &text[2 * i];
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2) return std::nullopt;
  }
  return bytes;
}

Bytes Bytes::from(std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  return {owner, *owner};
}

}  // namespace codims
