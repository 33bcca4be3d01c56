#include <unistd.h>

#include "apps/python/conversion.hpp"
#include "apps/python/forks.hpp"
#include "apps/python/session.hpp"

namespace codims::python {
namespace {

// `query` is the text that the error may point into.
void set_python_error(const Error& error, std::string_view query = {}) {
  const py::object exception =
      py::module_::import("codims._errors")
          .attr("error_of")(py::cast(error.kind()).attr("name"), str_of(format_error(error, query)),
                            str_of(error.what()), str_of(error.hint()));
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
}

// `callable` takes columns, and returns a column or the text of its failure.
Kernel kernel_of(const py::object& callable) {
  return [callable = share_among_threads(callable)](const Batch& arguments) {
    GatheredRows gathered;
    for (const Column& argument : arguments.columns) {
      gathered.emplace_back(Field{"", argument.type()}).append(argument);
    }
    const py::gil_scoped_acquire gil;
    const py::object result = (*callable)(columns_of(gathered));
    if (py::isinstance<py::str>(result)) throw Error(ErrorKind::query, text_from(result));
    const MemoryColumn column = column_from(result);
    return column.read(0, column.values.rows);
  };
}

// A forked child has none of the threads that a session would wait for as it ends.
struct DeleteUnlessInherited {
  pid_t owner = getpid();

  void operator()(const Session* session) const {
    if (getpid() == owner) delete session;
  }
};

using SessionPtr = std::unique_ptr<Session, DeleteUnlessInherited>;

SessionPtr make_session(const std::shared_ptr<Definitions>& definitions, const py::dict& settings,
                        const py::iterable& functions) {
  check_not_forked_midway();
  const cli::Command connect{
      .name = "connect",
      .flags = {{"grid", Type::text}, {"threads", Type::integer}, {"memory", Type::text}}};
  const Options given = options_of(connect, keywords_from(settings));
  ControlOptions options;
  if (given.has("grid")) options.grid = given["grid"].text();
  if (given.has("threads")) options.threads = cli::thread_count(given["threads"].integer());
  if (given.has("memory")) options.memory_limit = cli::parse_size("memory", given["memory"].text());
  std::vector<Function> programs;
  for (const py::handle function : functions) {
    programs.push_back({text_from(function.attr("name")), function.attr("type").cast<Type::Kind>(),
                        kernel_of(function.cast<py::object>())});
  }
  return SessionPtr(new Session(options, definitions, programs));
}

Request request_from(const py::object& job, const py::function& listener) {
  Request request{.inputs = inputs_from(job.attr("meshes"), job.attr("tables"))};
  for (const auto& [name, value] : job.attr("parameters").cast<py::dict>()) {
    request.parameters.set(text_from(name), value_from(value));
  }
  if (const py::object rows = job.attr("batch_rows"); !rows.is_none()) {
    request.batch_rows = rows.cast<std::size_t>();
  }
  request.tell = [&listener](const char* kind, const std::string& text) {
    const py::gil_scoped_acquire gil;
    listener(kind, str_of(text));
  };
  request.deliver = [&listener](GatheredRows& rows) {
    const py::gil_scoped_acquire gil;
    listener("rows", columns_of(rows));
  };
  return request;
}

void run_job(Session& session, const py::object& job, const py::function& listener) {
  Request request = request_from(job, listener);
  const std::string command_name = text_from(job.attr("command"));
  if (command_name == "upload") {
    const Options given =
        options_of(command_named(command_name), keywords_from(job.attr("options")));
    const py::gil_scoped_release others_run;
    return session.upload(std::move(request), given);
  }
  const bool is_typed = command_name == "query";
  std::string text = text_from(job.attr("text"));
  const RunOptions options{text_from(job.attr("output")), job.attr("explain").cast<bool>(),
                           text_from(job.attr("profile"))};
  if (!is_typed) {
    const cli::Command command = command_named(command_name);
    text = command.query(options_of(command, keywords_from(job.attr("options"))));
    if (options.explain) request.tell("plan", text + "\n\n");
  }
  try {
    const py::gil_scoped_release others_run;
    session.run(std::move(request), text, options);
  } catch (const Error& error) {
    set_python_error(error, is_typed ? text : "");
    throw py::error_already_set();
  }
}

py::dict help_of(const std::string& command) {
  py::dict help;
  for (const cli::Flag& flag : command_named(command).flags) {
    help[str_of(keyword_of(flag))] = flag.help;
  }
  return help;
}

void add_enumerations(py::module_& module) {
  py::enum_<ErrorKind>(module, "ErrorKind")
      .value("usage", ErrorKind::usage)
      .value("query", ErrorKind::query)
      .value("data", ErrorKind::data)
      .value("resource", ErrorKind::resource)
      .value("cancelled", ErrorKind::cancelled)
      .value("internal", ErrorKind::internal);
  py::enum_<Type::Kind>(module, "Type")
      .value("boolean", Type::boolean)
      .value("integer", Type::integer)
      .value("real", Type::real)
      .value("text", Type::text)
      .value("vec3", Type::vec3);
  py::enum_<vtk::Piece::Kind>(module, "PieceKind")
      .value("unstructured", vtk::Piece::Kind::unstructured)
      .value("polygonal", vtk::Piece::Kind::polygonal)
      .value("image", vtk::Piece::Kind::image)
      .value("rectilinear", vtk::Piece::Kind::rectilinear)
      .value("curvilinear", vtk::Piece::Kind::curvilinear);
}

py::buffer_info view_of(const Memory& memory) {
  static std::uint8_t nothing = 0;  // NumPy refuses a null address
  return {memory.size == 0 ? &nothing : const_cast<void*>(memory.data), 1, "B",
          static_cast<py::ssize_t>(memory.size), memory.read_only};
}

void define_module(py::module_& module) {
  module.attr("version") = CODIMS_VERSION;
  module.attr("mesh_ending") = mesh_ending;
  module.attr("table_ending") = table_ending;
  add_enumerations(module);
  py::register_local_exception_translator([](std::exception_ptr failure) {
    try {
      std::rethrow_exception(std::move(failure));
    } catch (const Error& error) {
      set_python_error(error);
    }
  });

  py::class_<Memory>(module, "Memory", py::buffer_protocol()).def_buffer(&view_of);
  py::class_<Value>(module, "SurfacePart").def("__repr__", &Value::to_string);
  py::class_<Definitions, std::shared_ptr<Definitions>>(module, "Definitions").def(py::init());
  py::class_<Session, SessionPtr>(module, "Session")
      .def(py::init(&make_session))
      .def("run", &run_job)
      .def("cancel", &Session::cancel)
      .def("progress", &Session::progress);
  module.def("help_of", &help_of);
  module.def("welded", &welded);
  module.def("png_of", &png_of);
}

}  // namespace
}  // namespace codims::python

PYBIND11_MODULE(_native, module) { codims::python::define_module(module); }
