#include "apps/web/server/site.hpp"

#include "apps/web/server/page_files.hpp"

namespace codims::web {
namespace {

constexpr std::string_view api_folder = "api/";

// Only the page's own files run, and nothing can be loaded from or sent to another host.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'self'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

Response refusal(int status, const std::string& reason) {
  return Response::of("text/plain; charset=utf-8", reason + "\n", status);
}

std::string media_type_of(std::string_view name) {
  if (name.ends_with(".svg")) return "image/svg+xml";
  const std::string type = name.ends_with(".js")    ? "text/javascript"
                           : name.ends_with(".css") ? "text/css"
                                                    : "text/html";
  return type + "; charset=utf-8";
}

Response page_file(std::string_view name, const std::string& token) {
  constexpr std::string_view token_mark = "@TOKEN@";
  for (const PageFile& file : page_files()) {
    if (file.name != name) continue;
    std::string text(file.text);
    if (name == "index.html") text.replace(text.find(token_mark), token_mark.size(), token);
    return Response::of(media_type_of(name), std::move(text));
  }
  return refusal(404, "there is no such page");
}

Response route(const Request& request, Gate& gate, Api& api) {
  const Gate::Verdict verdict = gate.judge(request, std::chrono::steady_clock::now());
  if (verdict.status != 200) return refusal(verdict.status, verdict.text);
  const std::string& name = verdict.text;
  const bool is_call = name.starts_with(api_folder);
  if (is_call != (request.method == "POST")) return refusal(405, "calls are POST, and files GET");
  if (is_call) return api.answer(name.substr(api_folder.size()), request.body);
  return page_file(name.empty() ? "index.html" : name, gate.token());
}

}  // namespace

Response answer_request(const Request& request, Gate& gate, Api& api) {
  Response response = route(request, gate, api);
  response.headers.insert(response.headers.end(), {{"Content-Security-Policy", content_policy},
                                                   {"X-Content-Type-Options", "nosniff"},
                                                   {"Referrer-Policy", "same-origin"},
                                                   {"Cross-Origin-Resource-Policy", "same-origin"},
                                                   {"Cross-Origin-Opener-Policy", "same-origin"},
                                                   {"Cache-Control", "no-store"}});
  return response;
}

}  // namespace codims::web
