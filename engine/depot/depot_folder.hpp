#pragma once

#include <functional>

#include "engine/depot/block_state.hpp"
#include "engine/grid/keys.hpp"

namespace codims {

// What reading a block's file gave. The bytes have not been checked against the hash.
struct BlockFile {
  BlockState state = BlockState::missing;
  Bytes bytes = {};
};

// Where things lie in a depot's folder; docs/depots.md describes the format. Every name below the
// folder is made from hashes, so nothing that a peer or an exNode says can lead anywhere else.
class DepotFolder {
 public:
  // Makes what is missing. Refuses a folder that has other things under a depot's names.
  static DepotFolder create(const std::string& path);

  // Changes nothing. Throws a data error if the folder is not a depot of this version.
  static DepotFolder open(const std::string& path);

  const std::string& path() const { return path_; }
  const KeyPair& identity() const { return identity_; }

  std::string sets_path(Keep keep) const;
  std::string set_path(const DataSetAccess& set, Keep keep) const;
  std::string block_path(const DataSetAccess& set, const BlockHash& hash, Keep keep) const;
  std::string drafts_path() const { return path_ + "/drafts"; }

 private:
  DepotFolder(std::string path, const KeyPair& identity)
      : path_(std::move(path)), identity_(identity) {}

  std::string path_;
  KeyPair identity_;
};

// What a data set is called on disk and in logs. It does not reveal the token.
std::string data_set_name(const DataSetAccess& set);

// Follows no link, and reads only a regular file of a block's size.
BlockFile read_block_file(const std::string& path);

// Nothing unless it is a regular file.
std::optional<std::uint64_t> block_file_size(const std::string& path);

// The paths of the entries that are named by a hash. A folder that is missing has none.
std::vector<std::string> hash_named_entries(const std::string& folder);

}  // namespace codims
