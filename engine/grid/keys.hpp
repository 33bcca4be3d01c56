#pragma once

#include <codims/block_store.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace codims {

// A Curve25519 pair. The secret half goes only to its key file, never to a command line or a log.
struct KeyPair {
  PublicKey public_key;
  Octets secret{};

  static KeyPair generate();

  // Nothing if there is no such file. Throws a data error if it is not a key file.
  static std::optional<KeyPair> load(const std::string& path);

  // A new file has mode 0600. Processes that race to make it all get the same pair.
  static KeyPair load_or_create(const std::string& path);
};

// $CODIMS_HOME, by default "codims" in the XDG data folder, as an absolute path. It may not exist.
std::string codims_home();

// Who this user is to nodes: the pair in the file "identity" there, made on first use.
KeyPair user_identity();

// The user's pair if there is one, or else a throwaway, so that reading leaves nothing behind.
KeyPair reader_identity();

ReadToken random_token();
BlockHash hash_block(std::string_view bytes);

// Throws a usage error that does not repeat the text, which may be a secret given by mistake.
PublicKey parse_public_key(std::string_view text, std::string_view where);

}  // namespace codims
