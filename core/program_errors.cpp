#include <fmt/core.h>

#include <codims/program_errors.hpp>

namespace codims {

void rethrow_from(const Program& program, SourceRange call) {
  const auto failure = [&](std::string_view cause) {
    return fmt::format("\"{}\"{} failed: {}", program.name,
                       program.plugin.empty() ? "" : " of the plug-in " + program.plugin, cause);
  };
  try {
    throw;
  } catch (Error& error) {
    // One that already points somewhere comes from a program further in.
    if (program.plugin.empty() || error.kind() == ErrorKind::cancelled || !error.range().empty()) {
      error.locate(call);
      throw;
    }
    throw Error(error.kind(), failure(error.what()), error.hint(), call);
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::resource, failure("out of memory"), {}, call);
  } catch (const std::exception& error) {
    throw Error(ErrorKind::internal, failure(error.what()), {}, call);
  } catch (...) {
    throw Error(ErrorKind::internal, failure("it threw something that is no exception"), {}, call);
  }
}

void plan_with_program(const Program& program, SourceRange call,
                       const std::function<void()>& code) {
  try {
    code();
  } catch (Error& error) {
    error.locate(call);
    throw;
  } catch (...) {
    rethrow_from(program, call);
  }
}

void check_result(const Column& column, const Type& type, std::size_t rows) {
  if (column.size() == rows && (rows == 0 || column.type().kind() == type.kind())) return;
  throw Error(ErrorKind::internal,
              fmt::format("it returned {} values of type {} where {} of type {} were due",
                          column.size(), column.type().name(), rows, type.name()));
}

}  // namespace codims
