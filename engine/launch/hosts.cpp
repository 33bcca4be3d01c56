#include "engine/launch/hosts.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/files.hpp>
#include <filesystem>

#include "engine/grid/unmarked_text.hpp"
#include "engine/launch/shell.hpp"

namespace codims {
namespace {

constexpr std::size_t most_hosts_file_bytes = 4 << 20;

bool is_setting(std::string_view word) {
  const std::size_t sign = word.find('=');
  return sign != std::string_view::npos && sign > 0 && word[0] != '-';
}

[[noreturn]] void refuse_host_count(const std::string& source, std::string_view count) {
  throw Error(ErrorKind::usage, fmt::format("{} names {} hosts, and a grid has 1 to {}", source,
                                            count, most_grid_nodes));
}

std::string hosts_file_text(const std::string& path) {
  const InputFile file = InputFile::open(path);
  if (file.size > most_hosts_file_bytes) {
    throw Error(ErrorKind::usage, fmt::format("\"{}\" is too large to be a list of hosts", path));
  }
  return unmarked_text(path, file);
}

}  // namespace

std::optional<SshTarget> SshTarget::parse(std::string_view text) {
  const std::size_t sign = text.rfind('@');
  const std::string_view user = sign == std::string_view::npos ? "" : text.substr(0, sign);
  const std::optional<Endpoint> endpoint = Endpoint::parse(text.substr(sign + 1));
  const bool plain_user = std::all_of(user.begin(), user.end(), [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("._-@").find(letter) != std::string_view::npos;
  });
  if (!endpoint || !plain_user || sign == 0 || text[0] == '-' || endpoint->host[0] == '-' ||
      endpoint->host.find_first_not_of("0123456789") == std::string::npos) {
    return std::nullopt;
  }
  return SshTarget{std::string(user), *endpoint};
}

std::vector<std::string> read_hosts(const std::string& list_or_path) {
  std::error_code no_such_file;
  const bool is_file = list_or_path.find('/') != std::string::npos ||
                       std::filesystem::is_regular_file(list_or_path, no_such_file);
  const std::string source = is_file ? '"' + list_or_path + '"' : "--ssh";
  std::vector<std::string> hosts;
  for (const std::string& line :
       split_at(is_file ? hosts_file_text(list_or_path) : list_or_path, "\r\n")) {
    for (const std::string& word : split_at(line.substr(0, line.find('#')), ", \t")) {
      if (is_file && is_setting(word)) continue;
      if (!SshTarget::parse(word)) {
        throw Error(ErrorKind::usage,
                    fmt::format("\"{}\" in {} is not a host", word.substr(0, 80), source),
                    "write each as [USER@]HOST[:PORT], in ASCII, and spell out ranges");
      }
      if (hosts.size() == most_grid_nodes) refuse_host_count(source, "too many");
      hosts.push_back(word);
    }
  }
  if (hosts.empty()) refuse_host_count(source, "no");
  return hosts;
}

bool is_loopback(const std::string& host) {
  const std::string name = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  addrinfo* found = nullptr;
  const addrinfo any_family{};
  if (getaddrinfo(name.c_str(), nullptr, &any_family, &found) != 0) return false;
  bool loopback = true;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) {
      const in_addr address = reinterpret_cast<const sockaddr_in*>(entry->ai_addr)->sin_addr;
      loopback &= ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    } else {
      const in6_addr address = reinterpret_cast<const sockaddr_in6*>(entry->ai_addr)->sin6_addr;
      loopback &= IN6_IS_ADDR_LOOPBACK(&address) != 0;
    }
  }
  freeaddrinfo(found);
  return loopback;
}

}  // namespace codims
