#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <string>

#include "apps/python/commands.hpp"
#include "apps/python/gathered_rows.hpp"
#include "apps/python/memory_inputs.hpp"

// Between the engine's values and the plain descriptions that the package's Python code makes and
// reads; _native.pyi gives their forms. Arrays pass by the buffer protocol alone, so one build
// suits every version of NumPy. All of these need the GIL.
namespace codims::python {

namespace py = pybind11;

// Bytes that Python views in place.
struct Memory {
  std::shared_ptr<const void> owner;
  const void* data;
  std::size_t size;
  bool read_only = false;
};

// Takes the GIL to destroy the object, so any thread may be the last to hold it.
template <class T>
std::shared_ptr<T> share_among_threads(T object) {
  return {new T(std::move(object)), [](const T* held) {
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

// Bytes that are not UTF-8, as in some paths, survive both ways.
std::string text_from(py::handle text);
py::str str_of(std::string_view text);

Value value_from(py::handle value);
Keywords keywords_from(const py::dict& keywords);
MemoryColumn column_from(py::handle column);
MemoryInputs inputs_from(const py::dict& meshes, const py::dict& tables);

py::list columns_of(GatheredRows& rows);

// The points, normals and triangles of the SURFACE values.
py::tuple welded(const py::iterable& parts);
py::bytes png_of(const py::buffer& pixels, std::size_t height, std::size_t width);

}  // namespace codims::python
