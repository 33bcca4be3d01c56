#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <codims/dataset.hpp>
#include <codims/error.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/test_files.hpp"
#include "wrappers/vtk/snapshot.hpp"

namespace codims::testing {

using Numbers = std::vector<double>;

inline std::shared_ptr<const Dataset> open_vtk_xml(const std::string& path) {
  return vtk::open_file(path);
}

inline Numbers numbers_in(const Array& array) {
  const Array reals = array.as(ScalarType::float64);
  return {reals.values<double>().begin(), reals.values<double>().end()};
}

template <class T>
std::string bytes_of_values(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(text.find(from) != std::string::npos);
  return text.replace(text.find(from), from.size(), to);
}

// Reads every geometry and field of what `open` opens. Returns the message of the data error that
// this gives, or nothing.
template <class Open>
std::string error_in_reading(Open open, const std::string& path) {
  try {
    const auto dataset = open(path);
    for (std::size_t snapshot = 0; snapshot < dataset->times().size(); ++snapshot) {
      dataset->geometry(snapshot);
      for (const FieldInfo& field : dataset->fields()) dataset->read(field, snapshot);
    }
  } catch (const Error& error) {
    CHECK_MESSAGE(error.kind() == ErrorKind::data, std::string(error.what()));
    return error.what();
  }
  return {};
}

inline void check_mentions(const std::string& message, std::string_view part) {
  CHECK_MESSAGE(message.find(part) != std::string::npos, "expected \"", std::string(part),
                "\" in: ", message);
}

}  // namespace codims::testing
