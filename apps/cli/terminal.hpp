#pragma once

#include "engine/client.hpp"

namespace codims::cli {

// Results go to standard output, as a table on a terminal and otherwise as CSV. Everything else
// goes to standard error.
class Terminal final : public Client {
 public:
  std::unique_ptr<Writer> open_result(const Schema& schema, Runtime& runtime) override;
  void show_plan(const std::string& text) override;
  void warn(const std::string& message) override;

  void show_error(const Error& error, std::string_view query);
};

}  // namespace codims::cli
