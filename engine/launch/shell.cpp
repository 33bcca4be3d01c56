#include "engine/launch/shell.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <codims/error.hpp>
#include <codims/files.hpp>
#include <cstring>

#include "engine/grid/private_files.hpp"
#include "engine/launch/process_handle.hpp"

namespace codims {
namespace {

constexpr std::size_t most_lines_quoted = 4;
constexpr std::size_t most_letters_quoted = 400;
constexpr int cannot_run = 127;

// Unlike a pipe it never fills, and nobody waits for a grandchild that inherited it to end.
FileHandle memory_file(std::string_view text = {}) {
  FileHandle file(memfd_create("stream", MFD_CLOEXEC));
  if (file.number() < 0) throw_file_error("make", "a file in memory");
  file.write(text, "a file in memory");
  lseek(file.number(), 0, SEEK_SET);
  return file;
}

std::string text_in(const FileHandle& file) {
  return std::string(InputFile::open(fmt::format("/proc/self/fd/{}", file.number())).text());
}

std::vector<char*> environment_without(const std::vector<std::string>& starts) {
  std::vector<char*> kept;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const auto fits = [&](const std::string& start) {
      return std::string_view(*variable).starts_with(start);
    };
    if (std::none_of(starts.begin(), starts.end(), fits)) kept.push_back(*variable);
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
      continue;
    }
    const bool escapes = letter == '\\' && i + 1 < text.size() &&
                         (quote == 0 || (quote == '"' && std::strchr("\"\\$`", text[i + 1])));
    words.back() += escapes ? text[++i] : letter;
  }
  if (quote != 0) {
    throw Error(ErrorKind::usage, fmt::format("a quote is not closed in the options: {}", text));
  }
  return words;
}

ProgramResult run_program(const ProgramCall& call) {
  const FileHandle input = memory_file(call.input);
  const FileHandle out = memory_file();
  const FileHandle err = memory_file();
  std::vector<char*> words;
  words.reserve(call.words.size() + 1);
  for (const std::string& word : call.words) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.number(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (access(call.folder.c_str(), X_OK) == 0) {
    posix_spawn_file_actions_addchdir_np(&actions, call.folder.c_str());
  }
  pid_t pid = 0;
  const int fault = posix_spawnp(&pid, words[0], &actions, nullptr, words.data(),
                                 environment_without(call.hidden).data());
  posix_spawn_file_actions_destroy(&actions);
  if (fault != 0) {
    return {.status = cannot_run,
            .complaint = fmt::format("cannot run {}: {}", words[0], std::strerror(fault))};
  }

  const ProcessHandle child(pid);
  ProgramResult result{.timed_out = !child.ends_within(call.time_limit)};
  if (result.timed_out) child.signal(SIGKILL);
  int ending = 0;
  waitpid(pid, &ending, 0);
  result.status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
  result.out = text_in(out);
  result.err = text_in(err);
  result.complaint = result.timed_out ? fmt::format("{} did not finish within {} s", words[0],
                                                    call.time_limit.count())
                                      : last_words(result.err);
  if (result.complaint.empty()) {
    result.complaint = fmt::format("{} ended with status {}", words[0], result.status);
  }
  return result;
}

std::string last_words(std::string_view messages) {
  std::vector<std::string> lines = split_at(messages, "\r\n");
  if (lines.size() > most_lines_quoted) lines.erase(lines.begin(), lines.end() - most_lines_quoted);
  for (std::string& line : lines) {
    constexpr std::string_view heading = "error: ";
    line = line.substr(line.starts_with(heading) ? heading.size() : 0, most_letters_quoted);
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

}  // namespace codims
