#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/support/session.hpp"

namespace codims::testing {

struct MessageKind {
  std::string example;
  std::function<void(std::string_view)> read;
};

// What one process may be sent by another. The session must outlive them.
std::vector<MessageKind> message_kinds(Session& session);

}  // namespace codims::testing
