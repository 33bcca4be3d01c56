// Programs that a node must survive.
#include <netinet/in.h>
#include <sys/socket.h>

#include <chrono>
#include <codims/plugin.hpp>
#include <csignal>
#include <fstream>
#include <thread>

namespace {

using Integers = std::span<const std::int64_t>;
using Results = std::span<std::int64_t>;

void crash(Integers /*in*/, Results /*out*/) {
  std::signal(SIGSEGV, SIG_DFL);  // or a sanitizer would report it
  std::raise(SIGSEGV);
}

void refuse(Integers in, Results /*out*/) {
  throw std::runtime_error("no answer for " + std::to_string(in[0]));
}

void makes_socket(Integers /*in*/, Results out) {
  std::fill(out.begin(), out.end(), socket(AF_INET, SOCK_STREAM, 0) >= 0 ? 1 : 0);
}

void reads_file(std::span<const std::string_view> paths, Results out) {
  for (std::size_t i = 0; i < out.size(); ++i)
    out[i] = std::ifstream(std::string(paths[i])) ? 1 : 0;
}

// Takes that many megabytes, unless it is stopped.
void hoard(Integers in, Results out) {
  std::vector<std::string> heap(in[0]);
  for (std::string& megabyte : heap) megabyte.assign(1 << 20, 'x');
  std::fill(out.begin(), out.end(), heap.size());
}

// Takes that many milliseconds for each row, and never looks for cancellation.
void dawdle(Integers in, Results out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(in[i]));
    out[i] = in[i];
  }
}

// Zero, once the named pipe has ended, if there is one.
void awaits(std::span<const std::string_view> paths, Results out) {
  std::ifstream(std::string(paths[0])).get();
  std::fill(out.begin(), out.end(), 0);
}

}  // namespace

CODIMS_PLUGIN(unruly, registry) {
  const codims::Traits unfoldable{.deterministic = false};
  registry.add_scalar("crash", crash, unfoldable);
  registry.add_scalar("refuse", refuse, unfoldable);
  registry.add_scalar("makes_socket", makes_socket, unfoldable);
  registry.add_scalar("reads_file", reads_file, unfoldable);
  registry.add_scalar("hoard", hoard, unfoldable);
  registry.add_scalar("dawdle", dawdle, unfoldable);
  registry.add_scalar("awaits", awaits, unfoldable);
}
