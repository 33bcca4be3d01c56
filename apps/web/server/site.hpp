#pragma once

#include "apps/web/server/api.hpp"
#include "apps/web/server/gate.hpp"

namespace codims::web {

// A refusal, a file of the page, or the answer to a call.
Response answer_request(const Request& request, Gate& gate, Api& api);

}  // namespace codims::web
