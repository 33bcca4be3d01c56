#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <codims/files.hpp>
#include <codims/text.hpp>
#include <csignal>
#include <cstring>

#include "wrappers/png/picture_column.hpp"
#include "wrappers/png/png_sink.hpp"

namespace codims {
namespace {

std::vector<std::string> ffmpeg_words(double fps) {
  // Players take only even sizes and this pixel format. Each encoder ignores the other's quality.
  return {"ffmpeg",
          "-loglevel",
          "error",
          "-f",
          "image2pipe",
          "-c:v",
          "ppm",
          "-framerate",
          fmt::format("{}", fps),
          "-i",
          "pipe:0",
          "-vf",
          "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709",
          "-colorspace",
          "bt709",
          "-pix_fmt",
          "yuv420p",
          "-crf",
          "16",
          "-q:v",
          "2",
          "-f",
          "mp4",
          "-y",
          "file:/proc/self/fd/1"};
}

// An ffmpeg that encodes what it is sent into an open file. It does not outlive this object.
class Encoder {
 public:
  Encoder(std::string path, int file, double fps) : path_(std::move(path)) {
    // Unlike a pipe, a socket can be written to without a signal when its reader has gone.
    std::array<int, 2> ends = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    input_ = ends[0];
    std::vector<std::string> words = ffmpeg_words(fps);
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int fault = 0;
    int target = STDIN_FILENO;
    for (const int source : {ends[1], file, messages_}) {
      if (fault == 0) fault = posix_spawn_file_actions_adddup2(&actions, source, target++);
    }
    if (fault == 0) {
      fault = posix_spawnp(&child_, pointers[0], &actions, nullptr, pointers.data(), environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (fault == 0) return;
    close(input_);
    close(messages_);
    throw Error(ErrorKind::resource,
                fmt::format("writing \"{}\" needs ffmpeg, which {}", path_,
                            fault == ENOENT ? "is not installed" : "cannot be run"),
                "install ffmpeg, or write numbered pictures, as in 'frame_{frame:04}.png'");
  }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() {
    if (child_ != 0) {
      kill(child_, SIGKILL);
      wait_for_end();
    }
    close(input_);
    close(messages_);
  }

  void send_bytes(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t sent = send(input_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) fail();
      bytes.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }

  void finish() {
    shutdown(input_, SHUT_WR);
    // After some faults in writing, such as a full disk, it complains but ends well.
    if (wait_for_end() != 0 || !complaint().empty()) fail();
  }

 private:
  int wait_for_end() {
    int ending = 0;
    while (child_ != 0 && waitpid(child_, &ending, 0) < 0 && errno == EINTR) continue;
    child_ = 0;
    return ending;
  }

  std::string complaint() const {
    std::array<char, 300> text = {};
    const ssize_t size = pread(messages_, text.data(), text.size(), 0);
    const std::string_view all = trim({text.data(), size > 0 ? static_cast<std::size_t>(size) : 0});
    return std::string(all.substr(0, all.find('\n')));
  }

  [[noreturn]] void fail() {
    shutdown(input_, SHUT_WR);
    wait_for_end();
    const std::string cause = complaint();
    throw Error(ErrorKind::resource, fmt::format("ffmpeg could not write \"{}\"{}{}", path_,
                                                 cause.empty() ? "" : ": ", cause));
  }

  std::string path_;
  int messages_ = memfd_create("ffmpeg", MFD_CLOEXEC);
  int input_ = -1;
  pid_t child_ = 0;
};

double frame_rate(const Options& options) {
  const double fps = options.has("fps") ? options["fps"].real() : 25;
  if (fps >= 0.01 && fps <= 1000) return fps;
  throw Error(ErrorKind::query, fmt::format("fps must be from 0.01 to 1000, not {}", fps));
}

class Mp4Writer final : public Writer {
 public:
  Mp4Writer(const SinkTarget& target, Runtime& runtime)
      : pictures_(target),
        runtime_(runtime),
        file_(target.path),
        encoder_(target.path, file_.descriptor(), frame_rate(target.options)) {}

  std::function<void()> prepare(const Batch& rows) override {
    return [this, rows] {
      for (std::size_t row = 0; row < rows.rows; ++row) add_frame(pictures_.at(rows, row));
    };
  }

  void finish() override {
    if (header_.empty()) pictures_.refuse_none();
    encoder_.finish();
    runtime_.check_cancelled();
    file_.commit();
  }

 private:
  void add_frame(const Image& image) {
    runtime_.check_cancelled();
    const std::string header = fmt::format("P6\n{} {}\n255\n", image.width(), image.height());
    if (header_.empty()) header_ = header;
    if (header != header_) throw Error(ErrorKind::query, "the pictures of a film differ in size");
    encoder_.send_bytes(header);
    encoder_.send_bytes(
        {reinterpret_cast<const char*>(image.row(0).data()), image.row(0).size() * image.height()});
  }

  PictureColumn pictures_;
  Runtime& runtime_;
  OutputFile file_;
  Encoder encoder_;
  std::string header_;  // of the first frame
};

}  // namespace

SinkProgram mp4_sink() {
  SinkProgram sink{{.name = "mp4",
                    .options = {{"fps", Type::real}},
                    .traits = {.summary = "A film of the rows' pictures, encoded by ffmpeg."}},
                   {".mp4"}};
  sink.create = [](const SinkTarget& target, Runtime& runtime) {
    return std::make_unique<Mp4Writer>(target, runtime);
  };
  return sink;
}

}  // namespace codims
