// As built against headers of a later version, which have a function that this one lacks.
void function_of_a_later_version();

namespace {

struct Entry {
  int interface_version;
  const char* name;
  void (*install)();
};

}  // namespace

extern "C" {
Entry codims_plugin{9999, "other_version", [] { function_of_a_later_version(); }};
}
