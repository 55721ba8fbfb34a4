#include "remote/rclone_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <random>
#include <system_error>
#include <vector>

#include "model/text.hpp"

namespace sparkwatch {
namespace {

constexpr auto kStartTimeout = std::chrono::seconds(60);
constexpr std::string_view kNotInstalled =
    "reading this needs rclone 1.60 or later, and there is none on PATH that can be run; "
    "install it with `apt install rclone`, or from https://rclone.org/install/";

constexpr auto kCommand = std::to_array<const char*>({
    "rclone",
    "rcd",
    "--rc-addr=127.0.0.1:0",
    "--rc-serve",
    "--use-server-modtime",  // or each file's time costs a request
    "--rc-job-expire-duration=1s",
    "--rc-job-expire-interval=1s",  // or it keeps every listing for a minute
    "--low-level-retries=3",
    "--contimeout=10s",
    "--timeout=30s",
    "--ask-password=false",
    nullptr,
});

std::string random_password() {
  std::random_device device("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

std::vector<std::string> environment_with(const RcloneEnvironment& changes) {
  // These would open the server to others, move its announcement, or have it speak to systemd in our name.
  static const RE2 kWithheld("RCLONE_(RC|LOG|SYSLOG|QUIET|VERBOSE|DUMP|PROGRESS).*|NOTIFY_SOCKET|JOURNAL_STREAM");
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const std::string name(text.substr(0, text.find('=')));
    if (!changes.contains(name) && !RE2::FullMatch(name, kWithheld)) variables.emplace_back(text);
  }
  for (const auto& [name, value] : changes) {
    if (!value.empty()) variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

// In the child of a process with threads, so it must not allocate.
[[noreturn]] void become_rclone(pid_t parent, int output, char* const* environment) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  ::setsid();  // a terminal's Ctrl-C is for the parent
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  ::execvpe(kCommand.front(), const_cast<char* const*>(kCommand.data()), environment);
  ::_exit(::write(STDERR_FILENO, kNotInstalled.data(), kNotInstalled.size()) < 0 ? 2 : 1);
}

}  // namespace

RcloneProcess::RcloneProcess(const RcloneEnvironment& changes) : password_(random_password()) {
  RcloneEnvironment all = changes;
  all["RCLONE_RC_USER"] = kUser;
  all["RCLONE_RC_PASS"] = password_;
  std::promise<std::string> promise;
  std::future<std::string> url = promise.get_future();
  supervisor_ = std::thread(&RcloneProcess::supervise, this, std::move(all), std::move(promise));
  try {
    if (url.wait_for(kStartTimeout) != std::future_status::ready) throw std::runtime_error("rclone hangs as it starts");
    url_ = url.get();
  } catch (...) {
    end();
    throw;
  }
}

RcloneProcess::~RcloneProcess() { end(); }

// The kernel kills the child when the thread that forked it ends, so this one lasts as long as the child.
void RcloneProcess::supervise(const RcloneEnvironment& changes, std::promise<std::string> url) {
  std::vector<std::string> variables = environment_with(changes);
  std::vector<char*> environment(variables.size() + 1);
  for (size_t index = 0; index < variables.size(); ++index) environment[index] = variables[index].data();
  const pid_t parent = ::getpid();
  std::array<int, 2> pipe{-1, -1};
  const pid_t child = ::pipe2(pipe.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  if (child == 0) become_rclone(parent, pipe[1], environment.data());
  std::string last_line = child < 0 ? std::generic_category().message(errno) : "it said nothing";
  id_ = child;
  ::close(pipe[1]);

  // Once it listens its output is dropped: that can quote credentials, and each failure also comes as a reply.
  static const RE2 kAnnouncement(R"(Serving remote control on \[?(http://127\.0\.0\.1:\d+))");
  std::string address;
  if (std::FILE* output = ::fdopen(pipe[0], "r")) {
    for (std::array<char, 1024> line{}; std::fgets(line.data(), line.size(), output) != nullptr;) {
      if (!address.empty() || trimmed(line.data()).empty()) continue;
      last_line = trimmed(line.data());
      if (RE2::PartialMatch(last_line, kAnnouncement, &address)) url.set_value(address);
    }
    std::fclose(output);
  }
  ended_ = true;
  if (!address.empty()) return;
  RE2::Replace(&last_line, R"(^[\d/]+ [\d:]+ )", "");
  const std::string reason = last_line == kNotInstalled ? last_line : "rclone did not start: " + last_line;
  url.set_exception(std::make_exception_ptr(std::runtime_error(reason)));
}

void RcloneProcess::kill() {
  ended_ = true;
  if (id_ <= 0) return;
  ::kill(id_, SIGKILL);
  ::kill(-id_, SIGKILL);  // and any helper that it runs for credentials
}

void RcloneProcess::end() {
  kill();
  supervisor_.join();
  if (id_ > 0) ::waitpid(id_, nullptr, 0);
}

}  // namespace sparkwatch
