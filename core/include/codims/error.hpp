#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace codims {

// Byte offsets into the text of a query. An empty range points nowhere.
struct SourceRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  bool empty() const { return begin == end; }
};

enum class ErrorKind : std::uint8_t {
  usage,      // a wrong command line
  query,      // wrong query text, or wrong arguments to a program
  data,       // a missing, damaged or unsupported input
  resource,   // memory, disk or a stated limit
  cancelled,  // the user asked to stop
  internal,   // a fault in CoDIMS or in a plug-in
};

// The message names the cause, in lower case and without a full stop. The hint says what to do.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::string hint = {}, SourceRange range = {});

  ErrorKind kind() const { return kind_; }
  const std::string& hint() const { return hint_; }
  SourceRange range() const { return range_; }

  // Keeps a range that is already set, since the innermost one is the most exact.
  void locate(SourceRange range);

 private:
  ErrorKind kind_;
  std::string hint_;
  SourceRange range_;
};

// The choice that `name` is most likely a slip for, or null.
const std::string* nearest(std::string_view name, std::span<const std::string> choices);

// A hint for an unknown name: the nearest choice if one is near, then the choices if they are few.
std::string suggest(std::string_view name, std::span<const std::string> choices);

// The text that users see, ending in a newline. `query` is what the error's range points into.
std::string format_error(const Error& error, std::string_view query = {});

}  // namespace codims
