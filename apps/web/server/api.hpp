#pragma once

#include "apps/web/http/listener.hpp"
#include "apps/web/server/lanes.hpp"

namespace codims::web {

// The calls that the page makes. Each is a POST of a JSON object; docs/viewer.md lists them.
class Api {
 public:
  // `start` is what a page opens with, and `scratch` a private folder within the confinement.
  Api(Json start, const LaneOptions& options, std::string scratch);

  // A failure is an answer too. Safe to call from several threads.
  Response answer(std::string_view call, std::string_view body);

  Lanes& lanes() { return lanes_; }

 private:
  Response dispatch(std::string_view call, const Json& request);
  void serve(const Json& request, Outcome& outcome, const std::function<void(Control&)>& job);
  void run(const Json& request, Outcome& outcome, const std::string& output = {});

  Response rows(const Json& request);
  Response picture(const Json& request);
  Response download(const Json& request);
  Response data(const Json& request);

  Json start_;
  std::string grid_;
  std::string scratch_;
  Registry formats_;
  Lanes lanes_;
};

}  // namespace codims::web
