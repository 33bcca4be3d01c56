#include "apps/cli/line_editor.hpp"

#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <codims/files.hpp>
#include <csignal>
#include <cstdio>

#include "apps/cli/edit_calls.hpp"
#include "apps/cli/reference.hpp"
#include "engine/grid/keys.hpp"
#include "engine/grid/private_files.hpp"

namespace codims::cli {
namespace {

constexpr int history_entries = 1000;
constexpr std::size_t most_choices_shown = 200;

// A terminal that knows these marks the start and end of what is pasted.
constexpr const char* mark_pastes = "\033[?2004h";
constexpr const char* stop_marking_pastes = "\033[?2004l";

using HistoryPtr = std::unique_ptr<History, decltype(&history_end)>;

template <class... Arguments>
bool on_history(const HistoryPtr& entries, int operation, Arguments... arguments) {
  HistEvent event;
  return edit().history(entries.get(), &event, operation, arguments...) >= 0;
}

std::string history_path() { return codims_home() + "/history"; }

HistoryPtr saved_history() {
  HistoryPtr entries(edit().history_init(), edit().history_end);
  on_history(entries, H_SETSIZE, history_entries);
  on_history(entries, H_SETUNIQUE, 1);
  try {
    on_history(entries, H_LOAD, history_path().c_str());
  } catch (const Error&) {
    // With no home there is no history yet, and saving says so.
  }
  return entries;
}

// As a signal, Ctrl-C would be missed whenever the next key arrived with it. libedit restores the
// terminal after each line.
void read_interrupt_as_key() {
  termios modes{};
  if (tcgetattr(STDIN_FILENO, &modes) != 0) return;
  modes.c_cc[VINTR] = _POSIX_VDISABLE;
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

// Of sorted words, in whole characters.
std::string common_start(const std::vector<std::string>& words) {
  const std::string& first = words.front();
  auto end = std::mismatch(first.begin(), first.end(), words.back().begin(), words.back().end());
  while (end.first != first.begin() && end.first != first.end() &&
         continues_character(*end.first)) {
    --end.first;
  }
  return {first.begin(), end.first};
}

}  // namespace

struct LineEditor::State {
  static State& of(EditLine* editor) {
    void* state = nullptr;
    edit().get(editor, EL_CLIENTDATA, &state);
    return *static_cast<State*>(state);
  }

  static char* prompt_of(EditLine* editor) { return of(editor).prompt.data(); }

  template <bool Starts>
  static unsigned char on_paste(EditLine* editor, int /*key*/) {
    of(editor).pasting = Starts;
    return CC_NORM;
  }

  static unsigned char on_interrupt(EditLine* editor, int /*key*/) {
    of(editor).interrupted = true;
    edit().push(editor, "\n");
    return CC_NORM;
  }

  static unsigned char on_tab(EditLine* editor, int /*key*/) {
    try {
      return of(editor).complete_at_cursor();
    } catch (const std::exception&) {
      return CC_ERROR;  // it cannot pass through libedit
    }
  }

  unsigned char complete_at_cursor() const {
    const LineInfo* line = edit().line(editor.get());
    const std::string typed(line->buffer, line->cursor);
    if (pasting || typed.find_first_not_of(" \t") == std::string::npos) {
      edit().insertstr(editor.get(), "\t");
      return CC_REFRESH;
    }
    Completions found = completer(typed);
    if (found.choices.empty()) return CC_ERROR;
    const std::string start = common_start(found.choices);
    if (found.choices.size() == 1 || start.size() > found.replaced) {
      const auto characters =
          std::count_if(typed.end() - static_cast<std::ptrdiff_t>(found.replaced), typed.end(),
                        std::not_fn(continues_character));
      edit().deletestr(editor.get(), static_cast<int>(characters));
      edit().insertstr(editor.get(), start.c_str());
      return CC_REFRESH;
    }
    if (found.choices.size() > most_choices_shown) {
      found.choices.resize(most_choices_shown);
      found.choices.emplace_back("...");
    }
    std::fputs(("\n" + wrapped(found.choices, "  ")).c_str(), stderr);
    return CC_REDISPLAY;
  }

  Completer completer;
  HistoryPtr entries = saved_history();
  std::unique_ptr<EditLine, decltype(&el_end)> editor{edit().init("codims", stdin, stderr, stderr),
                                                      edit().end};
  std::string prompt = {};
  bool pasting = false;
  bool interrupted = false;
};

LineEditor::LineEditor(Completer completer) {
  // Queries are UTF-8 whatever the locale, and in "C" libedit would drop all other letters.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  state_ = std::make_unique<State>(State{std::move(completer)});
  EditLine* editor = state_->editor.get();
  edit().set(editor, EL_CLIENTDATA, state_.get());
  edit().set(editor, EL_PROMPT, State::prompt_of);
  edit().set(editor, EL_EDITOR, "emacs");
  edit().set(editor, EL_SIGNAL, 1);
  edit().set(editor, EL_HIST, edit().history, state_->entries.get());
  // The narrow form of this call leaks its copies of the names.
  edit().wset(editor, EL_ADDFN, L"complete", L"Complete a word or a path", State::on_tab);
  edit().wset(editor, EL_ADDFN, L"paste-start", L"Take tabs as they are", State::on_paste<true>);
  edit().wset(editor, EL_ADDFN, L"paste-end", L"Complete on tabs", State::on_paste<false>);
  edit().wset(editor, EL_ADDFN, L"interrupt", L"Drop the statement", State::on_interrupt);
  for (const auto& [keys, action] : {std::pair{"^I", "complete"},
                                     {"^C", "interrupt"},
                                     {"^R", "em-inc-search-prev"},
                                     {"^W", "ed-delete-prev-word"},
                                     {"\\e[1~", "ed-move-to-beg"},
                                     {"\\e[3~", "ed-delete-next-char"},
                                     {"\\e[4~", "ed-move-to-end"},
                                     {"\\e[1;5C", "em-next-word"},
                                     {"\\e[1;5D", "ed-prev-word"},
                                     {"\\e[200~", "paste-start"},
                                     {"\\e[201~", "paste-end"}}) {
    edit().set(editor, EL_BIND, keys, action, nullptr);
  }
  edit().source(editor, nullptr);

  // A Ctrl-C that comes just after its query has ended must not end the shell.
  struct sigaction action {};
  action.sa_handler = [](int) {};
  sigaction(SIGINT, &action, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Outcome LineEditor::read(const std::string& prompt, std::string& line) {
  state_->prompt = prompt;
  std::fputs(mark_pastes, stderr);
  // libedit shows the prompt first, and a key pressed in between would be taken as in a plain read.
  edit().set(state_->editor.get(), EL_PREP_TERM, 1);
  read_interrupt_as_key();
  int count = 0;
  const char* typed = edit().gets(state_->editor.get(), &count);
  const bool signalled = count < 0 && errno == EINTR;
  std::fputs(stop_marking_pastes, stderr);
  if (typed == nullptr) std::fputs("\n", stderr);
  if (std::exchange(state_->interrupted, false) || signalled) {
    state_->pasting = false;
    return Outcome::interrupted;
  }
  if (typed == nullptr) return Outcome::end;
  line = typed;
  return Outcome::line;
}

bool LineEditor::remember(const std::string& entry) {
  on_history(state_->entries, H_ENTER, entry.c_str());
  try {
    // Read anew, to keep what other shells have added.
    const HistoryPtr saved = saved_history();
    on_history(saved, H_ENTER, entry.c_str());
    make_private_folder(codims_home());
    OutputFile file(history_path());
    file.close();
    // Newer releases of libedit leave the mode as it is.
    if (chmod(file.draft_path().c_str(), S_IRUSR | S_IWUSR) != 0) return false;
    if (!on_history(saved, H_SAVE, file.draft_path().c_str())) return false;
    file.commit();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace codims::cli
