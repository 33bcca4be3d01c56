#include "engine/jobs/protocol.hpp"

#include "engine/transport/message.hpp"

namespace codims::jobs {

Fault Fault::of(const Error& error) {
  return {error.what(), error.kind(), error.hint(), error.range()};
}

Error Fault::error() const {
  return {kind <= ErrorKind::internal ? kind : ErrorKind::internal, printable_text(message),
          printable_text(hint), range};
}

std::string_view version() { return CODIMS_VERSION; }

}  // namespace codims::jobs
