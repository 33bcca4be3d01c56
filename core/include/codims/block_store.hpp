#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// How a reader gets at blocks that lie on depots. The engine implements it.
namespace codims {

using Octets = std::array<std::uint8_t, 32>;

std::string to_hex(const Octets& bytes);
std::optional<Octets> from_hex(std::string_view text);

// 32 bytes that are written as 64 hexadecimal digits. The tag keeps the kinds apart.
template <class Tag>
struct Id {
  Octets bytes{};

  static std::optional<Id> parse(std::string_view text) {
    const std::optional<Octets> parsed = from_hex(text);
    return parsed ? std::optional(Id{*parsed}) : std::nullopt;
  }
  std::string hex() const { return to_hex(bytes); }
  auto operator<=>(const Id&) const = default;
};

using BlockHash = Id<struct BlockHashTag>;  // SHA-256 of a block; it grants nothing
using PublicKey = Id<struct PublicKeyTag>;
using ReadToken = Id<struct ReadTokenTag>;

// Bytes that never change. Copies share them.
struct Bytes {
  std::shared_ptr<const void> owner;
  std::string_view view;

  static Bytes from(std::string text);
  std::size_t size() const { return view.size(); }
};

// A node is known by its key. Its address is where it was last seen: "host:port", or the absolute
// path of its folder for a depot that processes on that machine open themselves.
struct NodeAddress {
  PublicKey key;
  std::string address;

  bool is_folder() const { return address.starts_with('/'); }
};

// Names a data set on any depot. Whoever has both parts may read its blocks, and only the holder
// of the owner's secret key may change them.
struct DataSetAccess {
  PublicKey owner;
  ReadToken token;
};

// Anything larger is stored as several blocks, which then also come from several depots at once.
inline constexpr std::size_t most_block_bytes = 16 << 20;
// The size to cut at for the best throughput.
inline constexpr std::size_t usual_block_bytes = 4 << 20;

struct StoredBlock {
  BlockHash hash;
  std::uint64_t size = 0;
  std::vector<NodeAddress> replicas;
  std::string label = {};  // for messages, such as `block 7 of "a.xnd"`; by default, the hash
};

// For one thread at a time. Dropping it abandons the blocks that are still to come.
class BlockStream {
 public:
  virtual ~BlockStream() = default;

  // The next block in the order asked for, checked against its hash, aligned to a cache line and
  // followed by buffer_slack readable bytes. Nothing after the last. Throws a data error that names
  // the block and its depots if no replica is good.
  virtual std::optional<Bytes> next() = 0;
};

// Safe to call from several threads. A stream must not outlive its store.
class BlockStore {
 public:
  virtual ~BlockStore() = default;

  // Fetches a bounded number of bytes ahead, from several replicas at once. A slow, dead, missing
  // or corrupt replica is passed over, and all but the slow ones are reported as warnings.
  virtual std::unique_ptr<BlockStream> read(const DataSetAccess& set,
                                            std::vector<StoredBlock> blocks) = 0;
};

}  // namespace codims
