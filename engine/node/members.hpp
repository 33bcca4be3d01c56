#pragma once

#include <codims/block_store.hpp>
#include <mutex>
#include <set>
#include <span>

namespace codims {

// A key on each line; blank lines and anything after "#" are ignored. "-" is standard input. Throws
// a usage error that names the line but does not repeat it.
std::vector<PublicKey> read_member_keys(const std::string& path);

// The keys in the file "members" of a node's folder. Safe to call from several threads.
class Members {
 public:
  explicit Members(const std::string& folder);

  bool contains(const PublicKey& key) const;
  bool empty() const;

  // They are on the disk when this returns. Returns those that are new.
  std::vector<PublicKey> add(std::span<const PublicKey> keys);

 private:
  const std::string path_;
  std::mutex file_mutex_;
  mutable std::mutex keys_mutex_;
  std::set<PublicKey> keys_;
};

}  // namespace codims
