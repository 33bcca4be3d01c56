#pragma once

#include <string>

namespace codims {

// Ends this user's `codims node --dir FOLDER` on this machine, if one runs: politely, and then by
// force. The folder must be spelled as it was there. A node is found by its command line, because
// a recorded process number may have gone to another program.
void halt_node(const std::string& folder);

}  // namespace codims
