#include "apps/web/server/api.hpp"

#include <fmt/format.h>

#include <codims/files.hpp>

#include "apps/rendering/render_query.hpp"
#include "apps/standard/standard_registry.hpp"
#include "apps/web/server/descriptions.hpp"
#include "engine/grid/unmarked_text.hpp"
#include "engine/transport/message.hpp"
#include "wrappers/exnode/temporary_folder.hpp"
#include "wrappers/png/encoder.hpp"

namespace codims::web {
namespace {

constexpr std::size_t usual_rows = 1000;
constexpr std::size_t most_text_bytes = 4 << 20;
constexpr std::size_t most_warning_bytes = 500;  // a proxy limits the size of headers

Response json_response(const Json& json, int status = 200) {
  return Response::of("application/json", text_of(json), status);
}

// A query that fails is no fault of the request, and the browser should not log it as one.
Response error_response(const Error& error) {
  return json_response({{"error",
                         {{"message", error.what()},
                          {"hint", error.hint()},
                          {"cancelled", error.kind() == ErrorKind::cancelled},
                          {"begin", error.range().begin},
                          {"end", error.range().end}}}},
                       error.kind() == ErrorKind::usage ? 400 : 200);
}

std::string query_of(const Json& request) {
  if (!request.contains("render")) return request.at("sql");
  return render_query(options_of(request["render"]));
}

Json text_of_file(const std::string& path) {
  const InputFile file = InputFile::open(path);
  if (file.size > most_text_bytes) {
    throw Error(ErrorKind::data, fmt::format("\"{}\" is too large to edit", path));
  }
  return {{"text", unmarked_text(path, file)}};
}

}  // namespace

Api::Api(Json start, const LaneOptions& options, std::string scratch)
    : start_(std::move(start)),
      grid_(options.control.grid),
      scratch_(std::move(scratch)),
      formats_(standard_registry()),
      lanes_(options) {
  if (const char* kind = kind_of_file(start_.at("data"), formats_)) start_["kind"] = kind;
}

Response Api::answer(std::string_view call, std::string_view body) {
  try {
    return dispatch(call, parse_request(body));
  } catch (const Json::exception& fault) {
    return error_response({ErrorKind::usage, fmt::format("bad request: {}", fault.what())});
  } catch (const std::exception&) {
    return error_response(current_error());
  }
}

Response Api::dispatch(std::string_view call, const Json& request) {
  if (call == "rows") return rows(request);
  if (call == "picture") return picture(request);
  if (call == "download") return download(request);
  if (call == "data") return data(request);
  if (call == "start") return json_response(start_);
  if (call == "query-text") return json_response({{"text", query_of(request)}});
  if (call == "file-text") return json_response(text_of_file(request.at("path")));
  if (call == "folder") return json_response(describe_folder(request.at("path"), formats_));
  if (call == "nodes") return json_response(describe_nodes(grid_, request.value("path", "")));
  if (call == "tasks") return json_response(lanes_.tasks().recent());
  if (call == "progress") {
    const std::shared_ptr<Lane> lane = lanes_.find(request.at("lane"));
    return json_response({{"progress", lane ? lane->progress() : -1}});
  }
  if (call == "cancel") {
    lanes_.open(request.at("lane"))->cancel_before(request.at("number"));
  } else if (call == "close") {
    lanes_.close(request.at("lane"));
  } else {
    throw Error(ErrorKind::usage, fmt::format("no call is named \"{}\"", call));
  }
  return json_response(Json::object());
}

void Api::serve(const Json& request, Outcome& outcome, const std::function<void(Control&)>& job) {
  lanes_.open(request.at("lane"))->serve(request.at("number"), outcome, job);
}

void Api::run(const Json& request, Outcome& outcome, const std::string& output) {
  const std::string text = query_of(request);
  const Options parameters = options_of(request.value("parameters", Json::object()));
  serve(request, outcome, [&](Control& control) {
    for (const auto& [name, value] : parameters) control.scope().parameters.set(name, value);
    control.run(text, {.output = output, .explain = request.value("explain", false)});
  });
}

Response Api::rows(const Json& request) {
  Outcome outcome{.most_rows = request.value("limit", usual_rows)};
  run(request, outcome);
  Json answer{{"warnings", outcome.warnings}, {"notes", outcome.notes}};
  answer["results"] = std::move(outcome.results);
  return json_response(answer);
}

Response Api::picture(const Json& request) {
  Outcome outcome{.most_rows = 1, .wants_picture = true};
  run(request, outcome);
  if (!outcome.picture) throw Error(ErrorKind::query, "the query gave no picture");
  Response response = Response::of("image/png", encode_png(*outcome.picture));
  if (!outcome.warnings.empty()) {
    response.headers.emplace_back("X-Warning",
                                  text_of(outcome.warnings.back().substr(0, most_warning_bytes)));
  }
  return response;
}

Response Api::download(const Json& request) {
  const std::string extension = request.at("extension");
  if (extension.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") != std::string::npos) {
    throw Error(ErrorKind::usage, "an extension has only small letters and digits");
  }
  const exnode::TemporaryFolder folder(scratch_);
  const std::string path = folder.path("result." + extension);
  Outcome outcome;
  run(request, outcome, path);
  const InputFile file = InputFile::open(path);
  return {.type = "application/octet-stream", .body = file.text(), .owner = file.data};
}

Response Api::data(const Json& request) {
  Outcome outcome;
  Json description;
  serve(request, outcome, [&](Control& control) {
    control.perform([&](Runtime& runtime) {
      description = describe_data(*runtime.open_dataset(request.at("path")));
    });
  });
  description["warnings"] = outcome.warnings;
  return json_response(description);
}

}  // namespace codims::web
