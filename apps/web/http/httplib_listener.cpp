#include <httplib.h>

#include <thread>

#include "apps/web/http/listener.hpp"

namespace codims::web {
namespace {

// A browser keeps up to six connections open, and each has a thread to itself.
constexpr std::size_t connection_threads = 128;

// The library would compress a plain body with Brotli at its slowest, but leaves a provided one.
void send(const Response& answer, httplib::Response& response, bool then_close = false) {
  response.status = answer.status;
  for (const auto& [name, value] : answer.headers) response.set_header(name, value);
  if (answer.body.empty()) return;
  response.set_content_provider(answer.body.size(), answer.type,
                                [body = answer.body, owner = answer.owner, then_close](
                                    std::size_t offset, std::size_t size, httplib::DataSink& sink) {
                                  const std::string_view part = body.substr(offset, size);
                                  return sink.write(part.data(), part.size()) && !then_close;
                                });
}

// The library's limit holds only for a body whose length is stated and is its true one.
bool has_plain_body(const httplib::Request& request) {
  if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding")) {
    return false;
  }
  const std::string length = request.get_header_value("Content-Length");
  if (request.method == "POST") return !length.empty();
  return (request.method == "GET" || request.method == "HEAD") && (length.empty() || length == "0");
}

httplib::Server::HandlerResponse screen(const httplib::Request& request,
                                        httplib::Response& response) {
  // Every answer is whole. The library does not check a range against the body.
  const_cast<httplib::Request&>(request).ranges.clear();
  if (has_plain_body(request)) return httplib::Server::HandlerResponse::Unhandled;
  // The unread body must not be taken for the next request.
  send(Response::of("text/plain", "only GET, and POST with a plain body of stated length\n", 400),
       response, true);
  return httplib::Server::HandlerResponse::Handled;
}

}  // namespace

int codims_listen(int port, const Handler& handler) {
  const auto server = std::make_shared<httplib::Server>();
  const auto answer = [handler](const httplib::Request& request, httplib::Response& response) {
    send(handler({request.method, request.path, request.get_param_value("token"),
                  request.get_header_value("Host"), request.get_header_value("Origin"),
                  request.body}),
         response);
  };
  server->Get(".*", answer).Post(".*", answer).set_pre_routing_handler(screen);
  server->set_payload_max_length(most_request_bytes).set_tcp_nodelay(true);
  server->set_keep_alive_max_count(100'000);
  server->new_task_queue = [] { return new httplib::ThreadPool(connection_threads); };
  // The library's own options would let a second server share the port.
  const auto listening = std::make_shared<int>(-1);
  server->set_socket_options([listening](int socket) {
    const int on = 1;
    setsockopt(*listening = socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  const char* loopback = "127.0.0.1";
  const int bound = port == 0                              ? server->bind_to_any_port(loopback)
                    : server->bind_to_port(loopback, port) ? port
                                                           : -1;
  if (bound < 0) return -1;
  listen(*listening, SOMAXCONN);  // its queue holds only five
  std::thread([server] { server->listen_after_bind(); }).detach();
  return bound;
}

}  // namespace codims::web
