#include <charconv>
#include <codims/block_store.hpp>
#include <codims/error.hpp>
#include <codims/runtime.hpp>

namespace codims {

std::string to_hex(const Octets& bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) text += {digits[byte / 16], digits[byte % 16]};
  return text;
}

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

BlockStore& Runtime::block_store() {
  throw Error(ErrorKind::resource, "depots cannot be reached from here");
}

}  // namespace codims
