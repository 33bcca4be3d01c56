#pragma once

#include <sys/types.h>

#include <codims/files.hpp>
#include <string>

#include "wrappers/importer/importer.hpp"

namespace codims {

// A running importer, for one thread at a time. Errors name the `path` that is being read.
class ImporterChild {
 public:
  ImporterChild(const ImportedFormat& format, const std::string& path);
  ImporterChild(const ImporterChild&) = delete;
  ImporterChild& operator=(const ImporterChild&) = delete;
  ~ImporterChild();

  // False once it has ended, as Ctrl-C makes it, and in a fork of the process that started it.
  bool can_read(const ImportedFormat& format);

  void send(const std::string& path, std::string_view message);
  InputFile receive(const std::string& path);

 private:
  struct Descriptor {
    int number = -1;

    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();
  };

  std::string complaint() const;
  int end();
  [[noreturn]] void fail(const std::string& path);

  const ImportedFormat& format_;
  Descriptor socket_;
  Descriptor messages_;  // a file in memory, which unlike a pipe never fills
  pid_t parent_;
  pid_t pid_ = 0;
};

}  // namespace codims
