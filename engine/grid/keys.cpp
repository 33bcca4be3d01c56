#include "engine/grid/keys.hpp"

#include <fmt/core.h>
#include <sodium.h>
// OpenSSL's newer calls read its configuration, which takes time and which a worker may not open.
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

#include <codims/error.hpp>
#include <codims/files.hpp>
#include <codims/text.hpp>
#include <filesystem>

#include "engine/grid/private_files.hpp"

namespace codims {
namespace {

constexpr std::string_view key_file_heading = "codims secret key 1\n";

// This also picks the fastest code for the processor.
void start_sodium() {
  static const bool started = sodium_init() >= 0;
  if (!started) throw Error(ErrorKind::resource, "the system gives no random numbers");
}

Octets random_octets() {
  start_sodium();
  Octets bytes;
  randombytes_buf(bytes.data(), bytes.size());
  return bytes;
}

KeyPair pair_of(const Octets& secret) {
  start_sodium();
  KeyPair pair{.secret = secret};
  crypto_scalarmult_base(pair.public_key.bytes.data(), secret.data());
  return pair;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string identity_path() { return codims_home() + "/identity"; }

}  // namespace

KeyPair KeyPair::generate() { return pair_of(random_octets()); }

std::optional<KeyPair> KeyPair::load(const std::string& path) {
  if (!file_exists(path)) return std::nullopt;
  const InputFile file = InputFile::open_here(path);
  if (file.text().starts_with(key_file_heading)) {
    const auto secret = from_hex(trim(file.text().substr(key_file_heading.size())));
    if (secret) return pair_of(*secret);
  }
  throw Error(ErrorKind::data, fmt::format("\"{}\" is not a key file of version 1", path));
}

KeyPair KeyPair::load_or_create(const std::string& path) {
  if (!file_exists(path)) {
    save_private_file(path, fmt::format("{}{}\n", key_file_heading, to_hex(random_octets())),
                      IfPresent::keep);
  }
  return load(path).value();
}

std::string codims_home() {
  std::filesystem::path home = environment("CODIMS_HOME");
  if (home.empty()) {
    if (const std::string data = environment("XDG_DATA_HOME"); !data.empty()) {
      home = data + "/codims";
    } else if (const std::string user = environment("HOME"); !user.empty()) {
      home = user + "/.local/share/codims";
    } else {
      throw Error(ErrorKind::usage, "there is no folder for keys", "set CODIMS_HOME or HOME");
    }
  }
  return std::filesystem::weakly_canonical(std::filesystem::absolute(home));
}

KeyPair user_identity() {
  make_private_folder(codims_home());
  return KeyPair::load_or_create(identity_path());
}

KeyPair reader_identity() {
  const bool has_home =
      !(environment("CODIMS_HOME") + environment("XDG_DATA_HOME") + environment("HOME")).empty();
  const std::optional<KeyPair> pair = has_home ? KeyPair::load(identity_path()) : std::nullopt;
  return pair ? *pair : KeyPair::generate();
}

ReadToken random_token() { return {random_octets()}; }

BlockHash hash_block(std::string_view bytes) {
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, bytes.data(), bytes.size());
  BlockHash hash;
  SHA256_Final(hash.bytes.data(), &state);
  return hash;
}

PublicKey parse_public_key(std::string_view text, std::string_view where) {
  if (const auto key = PublicKey::parse(trim(text))) return *key;
  throw Error(ErrorKind::usage, fmt::format("{} is not a public key", where),
              "a key is 64 hexadecimal digits, as `codims key` prints it");
}

}  // namespace codims
